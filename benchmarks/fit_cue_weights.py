"""Refit the readiness rules' cue weights to data/readiness/train.jsonl, and print them for weights.py.

It is a logistic regression pulled toward the current weights, so a cue that the rows seldom show keeps
its value. Zero is moved to CENTRE, since a false block costs more than a missed one.
"""

import json
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from adjudge.modules.readiness.board import Board
from adjudge.modules.readiness.decision import is_blocker
from adjudge.modules.readiness.findings import Findings
from adjudge.modules.readiness.tasks import read_task
from adjudge.modules.readiness.weights import FILE_WEIGHTS, NAME_WEIGHTS

POINTS_PER_LOGIT, CENTRE, PULL = 1.8, 0.3, 1.0


def refit(examples: list[tuple[set[str], bool]], current: dict[str, float]) -> dict[str, float]:
    cues = sorted({"base", *current, *(cue for seen, _ in examples for cue in seen)} - {"section:"})
    shown = np.array([[cue in seen or cue == "base" for cue in cues] for seen, _ in examples], float)
    blocks = np.array([answer for _, answer in examples])
    start = np.array([current.get(cue, 0.0) for cue in cues]) / POINTS_PER_LOGIT

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits, drift = shown @ weights + CENTRE, weights - start
        value = np.logaddexp(0, logits).sum() - logits @ blocks + PULL / 2 * drift @ drift
        return value, shown.T @ (expit(logits) - blocks) + PULL * drift

    fitted = (minimize(loss, start, jac=True, method="L-BFGS-B").x * POINTS_PER_LOGIT).round(1)
    return {cue: float(weight) for cue, weight in zip(cues, fitted, strict=True) if weight}


mentions = {}
for line in (Path(__file__).parent.parent / "data/readiness/train.jsonl").read_text().splitlines():
    row = json.loads(line)
    if "scenario" not in row:  # The other rows are so dense with traps that plain tasks would be misread.
        continue
    task = read_task(row["task"])
    findings = Findings(task, Board(row["board"], task.id))
    for each in [*findings.files, *findings.names]:
        if (answer := is_blocker(row["expected"], each)) is not None:
            mentions[each.is_file, each.subject, each.passage] = each.cues, answer
for is_file, name, weights in ((False, "NAME_WEIGHTS", NAME_WEIGHTS), (True, "FILE_WEIGHTS", FILE_WEIGHTS)):
    print(name, "=", json.dumps(refit([m for key, m in mentions.items() if key[0] == is_file], weights)))
