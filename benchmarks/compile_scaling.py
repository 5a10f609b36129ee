"""Compile time and peak memory for CLINC150, and for its rows repeated with other last words. Linux only."""

import json
import re
import sys
import time
import warnings
from pathlib import Path

import adjudge

ENDINGS = ["", "please", "thanks", "now", "okay", "again", "quickly", "sorry", "hmm", "cheers"]

warnings.simplefilter("ignore", adjudge.DataWarning)
rows = [json.loads(line) for line in (Path(sys.argv[1]) / "clinc150/train.jsonl").read_text().splitlines()]
for copies in (1, 10):
    many = [{**row, "context": f"{row['context']} {end}"} for end in ENDINGS[:copies] for row in rows]
    started = time.perf_counter()
    adjudge.compile(adjudge.Choose(lm="none"), many, progress=False)
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) >> 10
    print(f"{len(many):,} rows: {time.perf_counter() - started:.0f} s, {peak:,} MB", flush=True)
