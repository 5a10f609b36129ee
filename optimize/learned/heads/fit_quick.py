"""Certify the fast tier and the encoder together. Only the threshold is set by the rows that test it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from adjudge.modules.learned.heads.calibration import Calibration
from adjudge.modules.learned.heads.quick import Quick, predict_quickly
from adjudge.optimize.learned.bounds import QUICK, Graded
from adjudge.optimize.learned.certify import Tiered, certified_threshold, plan_thresholds
from adjudge.optimize.learned.heads.material import Material
from adjudge.optimize.learned.heads.trials import Trial, Tried, fit_trust, judged

_MOST_OF_BUDGET, _MOST_ACCURACY_LOST, _LEAST_SHARE = 0.8, 0.0015, 0.2
_NEVER = (-1.0, False)


def certify_in_tiers(
    material: Material, tried: Tried, held: Sequence[Trial]
) -> tuple[Quick, float | None, list[Graded]] | None:
    """The gate, the threshold of both tiers, and the held-out rows' fate."""
    quick, quick_held = (
        [_quickly(material, tried.known, each) for each in rows] for rows in (tried.trials, held)
    )
    if (gate := _gate(quick, tried.trials, budget := material.settings.max_error)) is None:
        return None
    plan = plan_thresholds(_tiered(gate, quick, tried.graded()), len(held) / len(quick), budget)
    threshold = certified_threshold(plan, _tiered(gate, quick_held, graded := tried.graded(held)), budget)
    gate = replace(gate, least_confidence=max(gate.least_confidence, threshold or 0.0))
    for place, each in enumerate(quick_held):
        if each and _score(gate, each) != _NEVER:
            graded[place] = Graded(each.item.row, QUICK, each.outcome, each.right)
    return gate, threshold, graded


def _score(gate: Quick, quick: Trial | None) -> tuple[float, bool]:
    if quick is None or (confidence := gate.confidence(quick.prediction)) < gate.least_confidence:
        return _NEVER
    return confidence, quick.right


def _tiered(gate: Quick, quick: Sequence[Trial | None], graded: Sequence[Graded]) -> Tiered:
    return [
        (*_score(gate, first), *(_NEVER if second.confidence is None else (second.confidence, second.right)))
        for first, second in zip(quick, graded, strict=True)
    ]


def _quickly(material: Material, known: Calibration, trial: Trial) -> Trial | None:
    item, text = trial.item, trial.item.example.text
    if trial.head is None or not known.covers(item.shape) or len(item.case.text) > known.most_characters:
        return None
    prediction = predict_quickly(trial.head, material.reader, item.case.text, item.shape.given, text.now)
    quick = judged(material.program, trial.head, item, prediction) if prediction else None
    return quick if quick and quick.outcome not in (None, *(known.floors or ())) else None


def _gate(quick: Sequence[Trial | None], planning: Sequence[Trial], budget: float) -> Quick | None:
    """The widest that loses next to no accuracy, and leaves some of the budget to the encoder."""
    pairs = [(each, full) for each, full in zip(quick, planning, strict=True) if each]
    if (trust := fit_trust([each for each, _ in pairs])) is None:
        return None
    gate = Quick(trust, 1.0)
    pairs.sort(key=lambda pair: -gate.confidence(pair[0].prediction))
    wrong = np.cumsum([not each.right for each, _ in pairs])
    lost = np.cumsum([full.right - each.right for each, full in pairs])
    is_safe = wrong <= _MOST_OF_BUDGET * budget * np.arange(1, len(pairs) + 1)
    is_safe &= lost <= _MOST_ACCURACY_LOST * len(planning)
    if not is_safe.any() or (last := np.flatnonzero(is_safe)[-1]) < _LEAST_SHARE * len(planning):
        return None
    return Quick(trust, gate.confidence(pairs[last][0].prediction))
