"""Find training rows whose label is likely wrong."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from adjudge.modules.core.decision import Decision
from adjudge.modules.learned.heads.calibration import Calibration
from adjudge.modules.learned.heads.head import Head
from adjudge.optimize.learned.heads.trials import Item, Trial, try_head
from adjudge.runtime.text import shorten

_LEAST_CONFIDENCE, _SURER_THAN = 0.5, 0.25
_MOST_ROWS, _MOST_KEPT = 20_000, 100


def doubtful_labels(
    program: Decision[Any], items: Sequence[Item], trials: Sequence[Trial], head: Head, known: Calibration
) -> list[dict[str, Any]]:
    """Rows where a sure guess gives another class, the surest first.

    Of many rows, some have no trial. `head` has seen those, but seldom learns one of so many by heart.
    """
    tried = {id(trial.item) for trial in trials}
    others = [item for item in items if id(item) not in tried and item.is_tried and not item.example.fields]
    # Against the right guesses, since many wrong labels lower every confidence.
    right = sorted(known.confidence(trial.prediction) or 0.0 for trial in trials if trial.right) or [1.0]
    least = max(_LEAST_CONFIDENCE, right[int(len(right) * _SURER_THAN)])
    found: list[dict[str, Any]] = []
    for trial in [*trials, *(try_head(program, head, item) for item in others[:_MOST_ROWS] if known.trust)]:
        item, confidence = trial.item, known.confidence(trial.prediction) or 0.0
        if trial.right or trial.outcome is None or confidence < least:
            continue
        label = program.label_of(item.case, program.read_expected(item.case, item.row["expected"]))
        if label not in (None, trial.outcome):
            about = {"label": label, "guess": trial.outcome, "confidence": round(confidence, 3)}
            found.append({"text": shorten(item.case.text), **about})
    return sorted(found, key=lambda each: -each["confidence"])[:_MOST_KEPT]
