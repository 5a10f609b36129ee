"""Trains the stage for waits: which words of a question name nothing in the output."""

from __future__ import annotations

from collections import Counter

from adjudge.modules.core.values import labelled
from adjudge.modules.finished.observation import printed_in
from adjudge.modules.finished.stage import ToolStates, tokens_in
from adjudge.modules.finished.things import things_in
from adjudge.modules.learned.protocol import Fitted, Learning

_LEAST_USES = 2


def train_tool_states(job: Learning) -> Fitted:
    rows, held_out = job.split()
    balance: Counter[str] = Counter()
    for row in rows:
        inputs = labelled(job.program, row)[0].inputs
        names = tokens_in(" ".join(each.name for each in things_in(printed_in(inputs["observation"]))))
        balance.update({word: -1 if word in names else 1 for word in tokens_in(inputs["question"])})
    common = [word for word, uses in balance.items() if uses >= _LEAST_USES and word.isalpha()]
    return job.measure(ToolStates(common), held_out)
