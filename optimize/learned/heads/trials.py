"""Try heads on rows that they were not fitted on, and learn from that how far to trust a guess."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from adjudge.modules.core.decision import Decision
from adjudge.modules.learned.heads.calibration import Calibration
from adjudge.modules.learned.heads.head import Head, Prediction
from adjudge.modules.learned.heads.shape import Shape
from adjudge.modules.learned.heads.stage import outcome_of, typed_value
from adjudge.modules.schema.case import NO_ANSWER, Row
from adjudge.modules.schema.tidying import scored_form
from adjudge.optimize.dataset import TAUGHT, may_certify
from adjudge.optimize.learned.bounds import Graded
from adjudge.optimize.learned.heads.fit_head import Example
from adjudge.optimize.learned.logistic import LEAST_ROWS_TO_CALIBRATE
from adjudge.runtime.json_schema import resolve

FEW_ROWS = 3000
"""Up to here, every row is tried."""
_FOLDS = 4
_ENOUGH_TRIALS, _ENOUGH_NONE_TRIALS, _PLENTY_OF_TRIALS = 2000, 60, 20_000
_LEAST_NONE_WEIGHT, _MOST_A_ROW = 0.2, 0.01


@dataclass(frozen=True)
class Item:
    row: Row
    case: Any
    shape: Shape
    example: Example

    @property
    def is_tried(self) -> bool:
        """Rows that a model wrote or labelled while compiling only train."""
        return self.row.get("picked") != TAUGHT


@dataclass(frozen=True)
class Trial:
    item: Item
    prediction: Prediction
    outcome: str | None
    """None if the guess fails a check, and so would never be given."""
    right: bool
    head: Head | None = None


@dataclass(frozen=True)
class Tried:
    """Trials on rows that the heads had not seen, and what was learnt from them."""

    trials: list[Trial]
    known: Calibration
    none_below: float

    def graded(self, trials: Sequence[Trial] | None = None) -> list[Graded]:
        known = self.known

        def confidence(trial: Trial) -> float | None:
            item = trial.item
            is_covered = known.covers(item.shape) and known.is_familiar(item.example.text, trial.prediction)
            found = known.confidence(trial.prediction) if is_covered else None
            return (
                found
                if found and trial.outcome is not None and known.is_above_floor(trial.outcome, found)
                else None
            )

        return [
            Graded(t.item.row, confidence(t), t.outcome, t.right)
            for t in (self.trials if trials is None else trials)
        ]

    def drawn(self) -> list[Graded]:
        """Only rows that are like traffic say what traffic will get."""
        return [each for each in self.graded() if may_certify(each.row)]


def wrong_fields(item: Item, prediction: Prediction) -> list[str]:
    """Of those that the head gives, if it has the type right."""
    if prediction.name != item.example.name or prediction.name is None:
        return []
    schema = item.shape.schemas[prediction.name]
    fields = {
        name: each for name, each in schema.get("properties", {}).items() if name not in prediction.left
    }

    def scored(given: dict[str, Any], name: str) -> Any:
        value = given.get(name, resolve(fields[name], schema).get("default"))
        return None if value in (None, []) else scored_form(value, fields[name], schema)

    return [name for name in fields if scored(item.example.fields, name) != scored(prediction.fields, name)]


def try_head(decision: Decision[Any], head: Head, item: Item) -> Trial:
    prediction = head.predict(item.example.text, item.shape.given, item.shape.allow_none)
    return judged(decision, head, item, prediction)


def judged(decision: Decision[Any], head: Head, item: Item, prediction: Prediction) -> Trial:
    if prediction.left:
        is_right = prediction.name == item.example.name and not wrong_fields(item, prediction)
        return Trial(item, prediction, prediction.name, is_right, head)
    value = typed_value(decision, item.case, prediction, lambda name: None)
    if value is NO_ANSWER:
        return Trial(item, prediction, None, False, head)
    expected = decision.read_expected(item.case, item.row["expected"])
    right = decision.is_right(item.case, expected, decision.to_plain(item.case, value))
    return Trial(item, prediction, outcome_of(decision, item.case, prediction, value), right, head)


def cross_validate(
    decision: Decision[Any],
    folds: Sequence[int],
    items: Sequence[Item],
    fit: Callable[[Sequence[Item]], Head],
    count: int = _FOLDS,
) -> tuple[list[Trial], float]:
    """Out-of-fold trials, and the lead under which the answer is "none of these".

    `folds` numbers each item's input, so that copies of one input fall in one fold.
    """
    wanted_none = min(_ENOUGH_NONE_TRIALS, sum(item.example.name is None for item in items))
    tried: list[tuple[Head, Trial]] = []
    for fold in range(count):
        head = fit(
            [
                item
                for number, item in zip(folds, items, strict=True)
                if number % count != fold or not item.is_tried
            ]
        )
        held = [
            item
            for number, item in zip(folds, items, strict=True)
            if number % count == fold and item.is_tried
        ]
        tried += [(head, try_head(decision, head, item)) for item in held[:_PLENTY_OF_TRIALS]]
        none_tried = sum(trial.item.example.name is None for _, trial in tried)
        is_enough = len(items) > FEW_ROWS and len(tried) >= _ENOUGH_TRIALS and none_tried >= wanted_none
        if is_enough or len(tried) >= _PLENTY_OF_TRIALS:
            break
    none_below = _none_below([trial for _, trial in tried])
    for head, _ in tried:
        head.none_below = none_below
    trials = [try_head(decision, head, t.item) if t.prediction.lead < none_below else t for head, t in tried]
    return trials, none_below


def _none_below(trials: Sequence[Trial]) -> float:
    """People collect far fewer "none" rows than traffic brings, so twenty of them count for a fifth."""
    is_none = np.array([trial.item.example.name is None for trial in trials])
    if is_none.all() or not is_none.any():
        return 0.0
    share = max(min(_LEAST_NONE_WEIGHT, _MOST_A_ROW * is_none.sum()), is_none.mean())
    chose_right = np.array([trial.prediction.name == trial.item.example.name for trial in trials])
    gains = np.where(is_none, share / is_none.sum(), -(1 - share) / (~is_none).sum() * chose_right)
    leads = np.array([trial.prediction.lead for trial in trials])
    # A soft step, since a few dozen rows would put a hard one on whichever of them lies luckily.
    candidates = np.linspace(leads.min(), np.median(leads), 200)
    softness = leads.std() / 10 + 1e-6
    totals = [gains @ (1 + np.tanh((candidate - leads) / (2 * softness))) for candidate in candidates]
    return float(candidates[np.argmax(totals)])


def fit_trust(trials: Sequence[Trial]) -> list[float] | None:
    usable = [trial for trial in trials if trial.outcome is not None]
    if len(usable) < LEAST_ROWS_TO_CALIBRATE:
        return None
    signals, right = (
        np.array([trial.prediction.signals for trial in usable]),
        [trial.right for trial in usable],
    )
    # One imagined miss and one hit keep the fit defined, and short of certainty, when all went alike.
    low, high = np.quantile(signals, [0.02, 0.98], axis=0)
    model = LogisticRegression(C=10, max_iter=500).fit(np.vstack([signals, low, high]), [*right, False, True])
    return [*model.coef_[0].tolist(), float(model.intercept_[0])]
