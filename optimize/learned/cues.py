"""Trains readiness's stage: a logistic model over a mention's cues and nearby words."""

from __future__ import annotations

from adjudge.modules.core.values import labelled
from adjudge.modules.learned.protocol import LEAST_ROWS, Fitted, Learning
from adjudge.modules.readiness.cues.findings import is_blocker
from adjudge.modules.readiness.cues.stage import Cues, mention_features
from adjudge.optimize.learned.logistic import fit_logistic


def train_cues(job: Learning) -> Fitted:
    rows, held_out = job.split()  # With the rows that rules answer: their mentions teach too.
    taught = {}
    for row in rows:
        case, expected = labelled(job.program, row)
        for mention in [*case.findings.files, *case.findings.names]:
            if (blocks := is_blocker(expected, mention)) is not None:
                features = mention_features(mention)
                taught[mention.subject, tuple(features), blocks] = features
    answers = [blocks for _, _, blocks in taught]
    if min(sum(answers), len(answers) - sum(answers)) < LEAST_ROWS or not held_out:
        return Fitted(
            {"skipped": f"it needs {LEAST_ROWS} labelled blockers, and as many mentions that do not block"}
        )
    return job.measure(Cues(fit_logistic(taught.values(), answers, strength=0.3, smallest=0.02)), held_out)
