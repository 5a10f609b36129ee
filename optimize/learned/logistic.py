"""Logistic regressions, by scikit-learn."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from adjudge.modules.learned.odds import log_odds
from adjudge.runtime.errors import require_extra

LEAST_ROWS_TO_CALIBRATE = 20


def require_learned(*modules: str) -> None:
    require_extra("learned", "the learned stage (leave it out with --no-learned)", "sklearn", *modules)


def fit_logistic(
    examples: Iterable[Mapping[str, float]], answers: Sequence[bool], *, strength: float, smallest: float
) -> dict[str, float]:
    """A weight for each feature that matters. `strength` is scikit-learn's C."""
    require_learned()
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.linear_model import LogisticRegression

    vectorizer, model = DictVectorizer(), LogisticRegression(C=strength, fit_intercept=False, max_iter=1000)
    model.fit(vectorizer.fit_transform(examples), answers)
    weights = zip(vectorizer.feature_names_, model.coef_[0].round(3).tolist(), strict=True)
    return {name: weight for name, weight in weights if abs(weight) >= smallest}


def fit_platt(scores: Sequence[float], right: Sequence[bool]) -> tuple[float, float]:
    """The slope and intercept that map a score to the chance that its answer is right (Platt scaling)."""
    from sklearn.linear_model import LogisticRegression

    hits = sum(right)
    # Softened targets keep the curve short of certainty when every row is right.
    targets = [(hits + 1) / (hits + 2) if hit else 1 / (len(right) - hits + 2) for hit in right]
    model = LogisticRegression(C=1e4, tol=1e-6).fit(
        [[score] for score in scores] * 2,
        [True] * len(right) + [False] * len(right),
        [*targets, *(1 - target for target in targets)],
    )
    if (slope := float(model.coef_[0, 0])) > 0:
        return slope, float(model.intercept_[0])
    return 0.0, log_odds(sum(targets) / len(targets))
