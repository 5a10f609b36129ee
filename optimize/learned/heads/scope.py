"""Keep some rows with the program and, if none of them expects null, find where its scope ends."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.special

from adjudge.modules.learned.heads.neighbours import Neighbours, centred
from adjudge.modules.learned.names import unrelated_below
from adjudge.optimize.learned.heads.fit_classifier import in_turns, kernel_ridge
from adjudge.optimize.learned.heads.fit_head import Example
from adjudge.runtime.encoder.encoder import Vectors
from adjudge.runtime.text import shorten

USUAL_NONE_SHARE = 0.3
_LEAST_ROWS, _FOLDS = 20, 4
_LOW_SHARE, _TRAFFICS_SAY = 0.1, 2 / 3


def fit_neighbours(
    examples: Sequence[Example],
    texts: Sequence[str],
    labels: Sequence[Any],
    headings: Sequence[Example],
    seed: int,
) -> Neighbours:
    kept = in_turns([example.name for example in examples], seed)
    vectors = np.array([each.text.encoded.vector for each in [*(examples[n] for n in kept), *headings]])
    return Neighbours(
        vectors.astype(np.float16).astype(np.float32),
        [shorten(texts[n]) for n in kept],
        [labels[n] for n in kept],
    )


def _model(vectors: Vectors, answers: Any) -> Neighbours:
    targets = np.unique(answers) == answers[:, None]
    weights = kernel_ridge(centred(vectors, vectors.mean(0)), targets.astype(np.float32))
    # With one type left, a model would give it every text. The full one gives a strange text half.
    return Neighbours(vectors, [], [], np.ascontiguousarray(weights.T) / (2 if targets.shape[1] == 1 else 1))


def fit_scope(kept: Neighbours, names: list[Any], unlabelled: Vectors, share: float | None) -> float:
    """Set `kept.scope_below`, and return the share of traffic that was taken to be out of scope.

    Rows of a type that a model was not shown stand in for texts of no type.
    """
    rows, answers = len(kept.texts), np.array([names.index(name) for name in [*kept.labels, *names]])
    kept.scope_below = unrelated_below(len(names))
    is_measured = rows >= _LEAST_ROWS and len(names) > 1
    if is_measured:
        kept.weights = _model(kept.vectors, answers).weights
    traffic = np.array([kept.scope(vector) for vector in unlabelled])
    if share is not None and len(traffic):
        kept.scope_below = float(np.quantile(traffic, share))
        return share
    if not is_measured:
        return float(np.mean(traffic < kept.scope_below)) if len(traffic) else USUAL_NONE_SHARE

    def held_out(is_held: Any) -> list[float]:
        model = _model(kept.vectors[~is_held], answers[~is_held])
        return [model.scope(vector) for vector in kept.vectors[:rows][is_held[:rows]]]

    # Halves, since real messages are less like the rows than the rows are like each other.
    halves = np.r_[np.random.default_rng(0).permutation(rows) % 2, np.full(len(names), -1)]
    inside = np.concatenate([held_out(halves == half) for half in (0, 1)])
    folds = min(_FOLDS, len(names))
    outside = np.concatenate([held_out(answers % folds == fold) for fold in range(folds)])
    assumed = USUAL_NONE_SHARE if share is None else share
    # Where the types are close to each other, the stand-ins are too hard to show any cut.
    cut = max(_best_cut(inside, outside, assumed), float(np.quantile(inside, assumed / 4)))
    if len(traffic):
        assumed = _share_outside(inside, traffic)
        cut += _TRAFFICS_SAY * (float(np.quantile(traffic, assumed)) - cut)
    kept.scope_below = cut
    return assumed


def _best_cut(inside: Any, outside: Any, share: float) -> float:
    cuts, softness = np.linspace(0, np.median(inside), 200)[:, None], inside.std() / 5 + 1e-6
    passing = [scipy.special.expit((scores - cuts) / softness).mean(1) for scores in (inside, outside)]
    return float(cuts[np.argmax((1 - share) * passing[0] - share * passing[1]), 0])


def _share_outside(inside: Any, traffic: Any) -> float:
    """How much more of the traffic than of the rows scores low."""
    low = float(np.mean(traffic < np.quantile(inside, _LOW_SHARE)))
    return min(max((low - _LOW_SHARE) / (1 - _LOW_SHARE), 0.02), 0.6)
