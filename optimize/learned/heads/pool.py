"""Guess the labels of unlabelled rows, each from its own scores and from those of its neighbours."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.sparse
import scipy.special

from adjudge.modules.learned.heads.neighbours import centred, kernel
from adjudge.modules.learned.names import SHARPNESS
from adjudge.optimize.learned.heads.fit_classifier import kernel_ridge
from adjudge.runtime.encoder.encoder import Vectors

_MOST_NEIGHBOURS, _ROWS_AT_ONCE = 10, 2000
_STEPS, _FROM_NEIGHBOURS = 8, 0.7
_SHARPENING = 3
_CLUSTER_ROUNDS, _CLUSTER_SHARPNESS, _LEAST_CLUSTERS, _MOST_SURPRISE = 2, 19, 5, 0.14
_BALANCE = 0.65  # 1 would force each label to its expected share, which suits only balanced traffic.
_EVEN_ROWS = 2


class Pool:
    """`by_names` is each row's score for each type's name, for when there are no labels to go on."""

    def __init__(self, texts: list[str], vectors: Vectors, by_names: Vectors | None, labels: int) -> None:
        self.texts, self.vectors, self._by_names = texts, vectors, by_names
        rows = self._rows = centred(vectors, vectors.mean(0))
        count = min(max(len(rows) // (4 * labels), 2), _MOST_NEIGHBOURS, len(rows) - 1)
        places, weights = [], []
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            cosines = rows[start : start + _ROWS_AT_ONCE] @ rows.T
            np.fill_diagonal(cosines[:, start:], -1)
            places.append(np.argpartition(-cosines, count, 1)[:, :count].copy())
            weights.append(np.take_along_axis(cosines, places[-1], 1).clip(1e-2) ** 3)
        starts = np.arange(len(rows) + 1) * count
        links = scipy.sparse.csr_matrix(
            (np.vstack(weights).ravel(), np.vstack(places).ravel(), starts), (len(rows), len(rows))
        )
        links += links.T
        self._graph = scipy.sparse.diags(1 / np.asarray(links.sum(1)).ravel()) @ links

    def guessed(self, vectors: Vectors, answers: Sequence[int], drawn: Sequence[int], *, named: int) -> Any:
        """Each row's probability for each label.

        `answers` label `vectors`, whose last `named` rows are the types' names. `drawn` are the answers of
        those rows that came from traffic as it is, and so show how common each label is.
        """
        labels = max(answers) + 1
        rows = centred(vectors, centre := vectors.mean(0))
        weights = kernel_ridge(rows, np.eye(labels)[answers])
        scores = kernel(centred(self.vectors, centre) @ rows.T) @ weights
        if self._by_names is not None and labels == named:
            share = 1 / (1 + 2 * (len(vectors) - named) / named)
            scores = share * self._by_names + (1 - share) * scores
        shares = np.bincount(np.array(drawn, int), minlength=labels) + _EVEN_ROWS
        shares = shares / shares.sum()
        first = scipy.special.softmax(SHARPNESS * scores, 1)
        chances = self._spread(first, shares)
        # Clusters help where labels are about as common as expected. Elsewhere they split the large ones.
        is_as_expected = scipy.special.rel_entr(first.mean(0), shares).sum() < _MOST_SURPRISE
        for _ in range(_CLUSTER_ROUNDS if is_as_expected and labels >= _LEAST_CLUSTERS else 0):
            centres = centred(chances.T @ self._rows, np.zeros(1, np.float32))
            blended = SHARPNESS * scores + _CLUSTER_SHARPNESS * self._rows @ centres.T
            chances = self._spread(scipy.special.softmax(blended / 2, 1), shares)
        return chances

    def _spread(self, chances: Any, shares: Any) -> Any:
        chances = own = _balanced(chances, shares)
        for _ in range(_STEPS):
            chances = _FROM_NEIGHBOURS * (self._graph @ chances) + (1 - _FROM_NEIGHBOURS) * own
        return _summing_to_one(chances**_SHARPENING + 1e-12)


def _summing_to_one(chances: Any) -> Any:
    return chances / chances.sum(1, keepdims=True)


def _balanced(chances: Any, shares: Any) -> Any:
    """Part of the way to the expected shares, since a vague name would otherwise draw in every row."""
    boosts = np.ones(len(shares))
    for _ in range(10):
        boosts = (boosts * shares / (_summing_to_one(chances * boosts).mean(0) + 1e-9)) ** _BALANCE
    return _summing_to_one(chances * boosts)
