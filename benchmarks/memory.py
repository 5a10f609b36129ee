"""Resident memory over 100,000 decisions on a scripted model, one in ten of them retried. Linux only."""

import re
from pathlib import Path

import adjudge
from adjudge.testing import ScriptedLM

lm = ScriptedLM(lambda request: "no" if lm.calls % 10 == 0 else {"choice": "a"}, keep_requests=0)
decision = adjudge.Choose(["a", "b"], lm=lm)
for number in range(1, 100_001):
    assert decision(context=f"row {number}").value == "a"
    if number in (1000, 10_000, 50_000, 100_000):
        print(number, re.search(r"VmRSS:\s*(.*)", Path("/proc/self/status").read_text())[1])
