"""Set the fast tier's gate, from the rows that plan the certificate and never from those that test it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.special import bdtr

from adjudge.modules.learned.heads.calibration import Calibration
from adjudge.modules.learned.heads.quick import Quick, predict_quickly
from adjudge.optimize.learned.heads.material import Material
from adjudge.optimize.learned.heads.trials import Trial, fit_trust, judged

_MOST_OF_BUDGET = 0.7
_MOST_ACCURACY_LOST = 0.0015
_LEAST_SHARE, _PLANNED_RISK = 0.2, 0.03


def tried_quickly(material: Material, known: Calibration, trial: Trial) -> Trial | None:
    item, text = trial.item, trial.item.example.text
    if trial.head is None or not known.covers(item.shape) or len(item.case.text) > known.most_characters:
        return None
    prediction = predict_quickly(trial.head, material.reader, item.case.text, item.shape.given, text.now)
    quick = judged(material.program, trial.head, item, prediction) if prediction else None
    return (
        quick if quick and quick.outcome is not None and quick.outcome not in (known.floors or ()) else None
    )


def fit_quick(material: Material, known: Calibration, planning: Sequence[Trial], tested: int) -> Quick | None:
    """The widest gate that loses next to no accuracy, and that `tested` such rows would surely certify."""
    pairs = [(quick, full) for full in planning if (quick := tried_quickly(material, known, full))]
    if (trust := fit_trust([quick for quick, _ in pairs])) is None:
        return None
    gate, budget = Quick(trust, 1.0), material.settings.max_error
    pairs.sort(key=lambda pair: -gate.confidence(pair[0].prediction))
    wrong = np.cumsum([not quick.right for quick, _ in pairs])
    lost = np.cumsum([full.right - quick.right for quick, full in pairs])
    taken, scale = np.arange(1, len(pairs) + 1), tested / len(planning)
    is_safe = (wrong <= _MOST_OF_BUDGET * budget * taken) & (lost <= _MOST_ACCURACY_LOST * len(planning))
    is_safe &= (
        bdtr(np.ceil((wrong + np.sqrt(wrong)) * scale), np.ceil(taken * scale).astype(int), budget)
        <= _PLANNED_RISK
    )
    if not is_safe.any() or (last := np.flatnonzero(is_safe)[-1]) < _LEAST_SHARE * len(planning):
        return None
    return Quick(trust, gate.confidence(pairs[last][0].prediction))
