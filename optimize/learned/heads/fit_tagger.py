"""Fit the CRF that finds copied fields, by L-BFGS on its likelihood."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.sparse

from adjudge.modules.learned.heads.tagger import (
    IMPOSSIBLE,
    LONGEST_KNOWN_VALUE,
    Span,
    Tagger,
    allowed_moves,
    typed,
    with_neighbours,
    word_features,
)
from adjudge.optimize.learned.descent import descend
from adjudge.optimize.learned.heads.swapping import Tagged

_ITERATIONS, _FEW_ROWS = 50, 1000
_PENALTY = 0.1
_LEANING = 1.2  # Towards starting a field, since a value that no row had is easily missed.
_VECTOR_SCALE = 2.5  # Unit vectors would otherwise count for little beside the sparse features.


def fit_taggers(tagged: Sequence[Tagged], repeats: list[bool], *, plain_too: bool) -> list[Tagger]:
    """One on words and their vectors and, if asked for, one on the words alone."""
    rows = sorted(tagged, key=lambda row: -len(row.words.spans))
    real = sum(not row.is_swapped for row in rows)
    values = [Counter((row.words.key(start, end), field) for field, start, end in row.spans) for row in rows]
    known: dict[str, Counter[int]] = {}
    for row, own in zip(rows, values, strict=True):
        for (key, field), count in own.items():
            if key.count(" ") < LONGEST_KNOWN_VALUE and not row.is_swapped:
                known.setdefault(key, Counter())[field] += count
    features = []
    for row, own in zip(rows, values, strict=True):
        # A row's own values are not known to it, or "known" would look infallible.
        plain = word_features(
            row.words,
            lambda key, own=own: [f for f, n in known.get(key, {}).items() if n > own[key, f]],  # type: ignore[misc]
        )
        features += typed(plain, row.of_type)
    counts = Counter(name for names in features for name in names)
    least = 2 if real > 500 else 1
    index = {name: position for position, name in enumerate(name for name, n in counts.items() if n >= least)}
    columns = [[index[name] for name in names if name in index] for names in features]
    starts = np.cumsum([0, *map(len, columns)])
    ones = np.ones(starts[-1], np.float32)
    sparse = scipy.sparse.csr_matrix(
        (ones, [c for row in columns for c in row], starts), (len(columns), len(index))
    )
    dense = np.vstack([with_neighbours(row.words.vectors) for row in rows]) * np.float32(_VECTOR_SCALE)
    tags, taggers = [_tags(len(row.words.spans), row.spans) for row in rows], []
    known_values = {key: sorted(fields) for key, fields in known.items()}
    for vectors in (dense, dense[:, :0])[: 1 + plain_too]:
        # Swapped rows are no new evidence, and must not make it surer.
        loss = _Loss(sparse, vectors, tags, len(repeats), _PENALTY * len(rows) / real)
        by_feature, by_vector, moves = loss.unpack(descend(loss, loss.size, _ITERATIONS))
        by_feature[index["bias"], 1::2] += _LEANING * min(1, _FEW_ROWS / real) ** 0.5
        by_feature = by_feature.astype(np.float16).astype(np.float32)  # It halves the saved program.
        taggers.append(
            Tagger(
                repeats,
                known_values,
                list(index),
                by_feature,
                by_vector.T.copy() * np.float32(_VECTOR_SCALE),
                moves,
            )
        )
    return taggers


def _tags(length: int, spans: list[Span]) -> list[int]:
    tags = [0] * length
    for field, start, end in spans:
        tags[start:end] = [2 * field + 1] + [2 * field + 2] * (end - start - 1)
    return tags


class _Loss:
    """Forward-backward over all rows at once. Rows come longest first, so step t takes a prefix of them."""

    def __init__(self, sparse: Any, dense: Any, tags: list[list[int]], fields: int, penalty: float) -> None:
        self._penalty = penalty
        self._sparse, self._sparse_transposed, self._dense = sparse, sparse.T.tocsr(), dense
        self._allowed, self._tags = allowed_moves(fields), 2 * fields + 1
        lengths = np.array([len(row) for row in tags])
        firsts = np.cumsum([0, *lengths[:-1]])
        self._steps = [firsts[lengths > step] + step for step in range(lengths[0])]
        self._gold = np.concatenate(tags)
        self._gold_moves = np.zeros(self._allowed.shape)
        np.add.at(
            self._gold_moves, (np.concatenate([[self._tags, *row[:-1]] for row in tags]), self._gold), 1
        )
        self.size = (sparse.shape[1] + dense.shape[1] + self._tags + 1) * self._tags

    def unpack(self, weights: Any) -> tuple[Any, Any, Any]:
        matrix = weights.reshape(-1, self._tags)
        by_feature, by_vector, moves = np.split(
            matrix, np.cumsum([self._sparse.shape[1], self._dense.shape[1]])
        )
        return by_feature, by_vector, np.where(self._allowed, moves, np.float32(IMPOSSIBLE))

    def __call__(self, weights: Any) -> tuple[float, Any]:
        by_feature, by_vector, log_moves = self.unpack(weights)
        emissions = (self._sparse @ by_feature + self._dense @ by_vector).astype(np.float64)
        emissions -= emissions.max(1, keepdims=True)
        factors, moves = np.exp(emissions), np.exp(log_moves.astype(np.float64))
        forward: list[Any] = []
        scales = []
        for words in self._steps:
            reach = forward[-1][: len(words)] @ moves[:-1] if forward else moves[-1]
            weighted = reach * factors[words]
            scales.append(weighted.sum(1, keepdims=True) + 1e-300)
            forward.append(weighted / scales[-1])
        marginals, expected_moves = np.empty_like(factors), np.zeros_like(moves)
        following = np.zeros((0, self._tags))
        for step in reversed(range(len(self._steps))):
            words, going_on = self._steps[step], len(following)
            backward = np.ones((len(words), self._tags))
            backward[:going_on] = following @ moves[:-1].T
            expected_moves[:-1] += forward[step][:going_on].T @ following * moves[:-1]
            marginals[words] = forward[step] * backward
            following = backward * factors[words] / scales[step]
        expected_moves[-1] = marginals[self._steps[0]].sum(0)
        every_word = np.arange(len(self._gold))
        gold_score = emissions[every_word, self._gold].sum() + (self._gold_moves * log_moves).sum()
        value = (
            sum(np.log(scale).sum() for scale in scales)
            - gold_score
            + self._penalty / 2 * (weights @ weights)
        )
        marginals[every_word, self._gold] -= 1
        misses = marginals.astype(np.float32)
        parts = [self._sparse_transposed @ misses, self._dense.T @ misses, expected_moves - self._gold_moves]
        return float(value), np.vstack(parts, dtype=np.float32).ravel() + self._penalty * weights
