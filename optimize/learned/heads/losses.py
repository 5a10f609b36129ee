"""Where the errors lie: in which classes, and in which fields."""

from __future__ import annotations

import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from adjudge.modules.core.decision import Decision
from adjudge.modules.learned.heads.calibration import Calibration
from adjudge.optimize.learned.heads.trials import Item, Trial, wrong_fields

_LOST_SHARE, _LEAST_LOST = 0.5, 2
_FEW_ROWS, _RARER_BY = 10, 5
_MOST_LISTED = 20


def _class_of(program: Decision[Any], item: Item) -> str | None:
    if item.shape.given is None:
        return item.example.name or "(none)"
    return program.label_of(item.case, program.read_expected(item.case, item.row["expected"]))


def _by_class(program: Decision[Any], trials: Sequence[Trial]) -> dict[str, list[Trial]]:
    found = defaultdict(list)
    for trial in trials:
        if (name := _class_of(program, trial.item)) is not None:
            found[name].append(trial)
    return found


def _lost(name: str, trials: Sequence[Trial]) -> list[Trial]:
    """The trials that went to another class, if most did."""
    taken = [trial for trial in trials if not trial.right and trial.outcome not in (None, name, "")]
    return taken if len(taken) >= _LEAST_LOST and len(taken) > _LOST_SHARE * len(trials) else []


def floors_of(program: Decision[Any], trials: Sequence[Trial], known: Calibration) -> dict[str, float]:
    """A bound can hold while a rare class is always wrong, so the region that takes it in is given up."""
    floors: dict[str, float] = {}
    for name, own in _by_class(program, trials).items():
        for trial in _lost(name, own):
            outcome = str(trial.outcome)
            floors[outcome] = max(floors.get(outcome, 0.0), known.confidence(trial.prediction) or 0.0)
    return floors


def by_class(program: Decision[Any], items: Sequence[Item], trials: Sequence[Trial]) -> dict[str, Any]:
    tried = _by_class(program, trials)
    counts = Counter(name for item in items if (name := _class_of(program, item)) is not None)
    wrong = {name: [sum(not trial.right for trial in own), len(own)] for name, own in tried.items()}
    usual = statistics.median_high(counts.values()) if counts else 0
    rare = [
        name
        for name, count in counts.items()
        if count < _FEW_ROWS and max(count, _FEW_ROWS // 2) * _RARER_BY <= usual
    ]
    worst = sorted(
        (name for name in wrong if wrong[name][0]), key=lambda name: -wrong[name][0] / wrong[name][1]
    )
    return {
        "wrong_by_class": {name: wrong[name] for name in worst[:_MOST_LISTED]},
        "lost_classes": [name for name in worst if _lost(name, tried[name])],
        "rare_classes": rare,
    }


def by_field(trials: Sequence[Trial]) -> dict[str, float]:
    """The share of trials that each field is wrong in, the worst first."""
    counts = Counter(
        name for trial in trials if not trial.right for name in wrong_fields(trial.item, trial.prediction)
    )
    return {name: round(count / len(trials), 4) for name, count in counts.most_common(_MOST_LISTED)}
