"""Fit a feature space, and classifiers over it. Time and memory grow linearly with the rows."""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import numpy as np
import scipy.linalg
import scipy.sparse
from sklearn.svm import LinearSVC

from adjudge.modules.learned.heads.features import (
    KERNEL_SHARPNESS,
    Classifier,
    FeatureSpace,
    Sketch,
    any_word_grams,
    letter_grams,
    likeness_to,
)
from adjudge.modules.learned.heads.neighbours import centred, kernel
from adjudge.runtime.encoder.encoder import Vectors

_MOST_LANDMARKS = 2000
_MOST_TERMS = 60_000
_RIDGE = 0.05
_SVM_SHARE = 0.25
_FEW_ROWS = 20
_UNLABELLED_WEIGHT = 0.5
_HINGE_STEPS = 12
_ROWS_AT_ONCE = 4000
_SKETCHED_TERMS, _SKETCH_SIZE, _SKETCH_LANDMARKS, _SKETCH_RIDGE = 5000, 128, 1500, 0.15


def in_turns(groups: Sequence[Any], seed: int) -> list[int]:
    """The positions of some rows. Groups take turns, so that a rare type is among them too."""
    members: dict[Any, list[int]] = {}
    for row in np.random.default_rng(seed).permutation(len(groups)):
        members.setdefault(groups[row], []).append(row)
    return [row for turn in zip_longest(*members.values()) for row in turn if row is not None][
        :_MOST_LANDMARKS
    ]


def kernel_ridge(rows: Vectors, targets: Any) -> Any:
    """Exact weights, for a few centred rows."""
    gram = kernel(rows @ rows.T).astype(np.float64) + _RIDGE * np.eye(len(rows))
    return scipy.linalg.solve(gram, targets, assume_a="pos").astype(np.float32)


def fit_space(
    texts: Sequence[str],
    vectors: Vectors,
    groups: Sequence[Any],
    seed: int,
    unlabelled: Vectors | None = None,
) -> FeatureSpace:
    counts: Counter[str] = Counter()
    for text in texts:
        found, grams = any_word_grams(text)
        counts.update(dict.fromkeys([*grams, *(gram for word in found for gram in letter_grams(word))], 1))
    common = counts.most_common(_MOST_TERMS) or [("=", 1)]
    rarity = 1 + np.log((1 + len(texts)) / (1 + np.array([count for _, count in common], np.float32)))
    others = vectors[:0] if unlabelled is None else unlabelled
    centre = np.vstack([vectors, others]).mean(0)
    landmarks = centred(np.vstack([vectors[in_turns(groups, seed)], others])[:_MOST_LANDMARKS], centre)
    return FeatureSpace(centre, landmarks, [term for term, _ in common], rarity.astype(np.float32), version=2)


def term_matrix(space: FeatureSpace, texts: Sequence[str]) -> Any:
    terms, weights = zip(*map(space.terms, texts), strict=True)
    starts, shape = np.cumsum([0, *map(len, terms)]), (len(texts), len(space.vocabulary))
    return scipy.sparse.csr_matrix((np.concatenate(weights), np.concatenate(terms), starts), shape)


def fit_sketch(
    space: FeatureSpace, texts: Sequence[str], vectors: Vectors, groups: Sequence[Any], seed: int
) -> Sketch:
    """A ridge regression from the commonest terms to the main directions of the encoder's vectors."""
    terms = term_matrix(space, texts)[:, :_SKETCHED_TERMS]
    directions = np.linalg.svd(space.landmarks, full_matrices=False)[2][:_SKETCH_SIZE]
    targets = centred(vectors, space.centre) @ directions.T
    if terms.shape[0] < terms.shape[1]:  # The same weights, from the smaller matrix.
        by_term = terms.T @ _ridge(terms @ terms.T, targets)
    else:
        by_term = _ridge(terms.T @ terms, terms.T @ targets)
    by_term = np.ascontiguousarray(by_term.astype(np.float16), np.float32)
    landmarks = terms[in_turns(groups, seed)[:_SKETCH_LANDMARKS]] @ by_term
    return Sketch(by_term, centred(landmarks, np.zeros(1, np.float32)))


def _ridge(products: Any, targets: Any) -> Any:
    gram = products.toarray()
    gram[np.diag_indices_from(gram)] += _SKETCH_RIDGE
    return scipy.linalg.cho_solve(scipy.linalg.cho_factor(gram.T, overwrite_a=True), targets)


class _Kernel:
    """Ridge regression on some rows' likeness to landmarks. Rows after the `labelled` ones weigh less."""

    def __init__(self, landmarks: Vectors, vectors: Vectors, labelled: int) -> None:
        gram = _RIDGE * np.exp(KERNEL_SHARPNESS * (landmarks @ landmarks.T - 1), dtype=np.float64)
        self._weights = np.where(np.arange(len(vectors)) < labelled, 1, _UNLABELLED_WEIGHT)[:, None]
        self._likeness = np.empty((len(vectors), len(landmarks)), np.float32)
        for start in range(0, len(vectors), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            self._likeness[rows] = likeness_to(landmarks, vectors[rows])
            exact = self._likeness[rows] * np.sqrt(self._weights[rows], dtype=np.float64)
            gram += exact.T @ exact
        gram[np.diag_indices_from(gram)] += 1e-5  # Copies of one text make it singular.
        self._factor = scipy.linalg.cho_factor(gram)

    def _solve(self, targets: Any) -> Any:
        weighted = (targets * self._weights).astype(np.float32)
        return scipy.linalg.cho_solve(self._factor, self._likeness.T @ weighted, check_finite=False)

    def fit(self, is_answer: Any, hinge: bool, guessed: Any = None) -> Vectors:
        weights = self._solve(is_answer if guessed is None else np.vstack([is_answer, guessed]))
        earlier = None
        for step in range(_HINGE_STEPS * hinge):
            scores = self._likeness @ weights.astype(np.float32)
            ahead = scores if earlier is None else scores + step / (step + 3) * (scores - earlier)
            weights = self._solve(np.where(is_answer, np.maximum(ahead, 1), np.minimum(ahead, 0)))
            earlier = scores
        return np.ascontiguousarray(weights.T, np.float32)


class Design:
    """Some rows in a feature space, ready for any number of classifiers. Unlabelled ones come last."""

    def __init__(
        self, space: FeatureSpace, texts: Sequence[str], vectors: Vectors, unlabelled: Vectors | None = None
    ) -> None:
        self._terms, self._sketched = term_matrix(space, texts), None
        vectors = vectors if unlabelled is None else np.vstack([vectors, unlabelled])
        self._kernel = _Kernel(space.landmarks, vectors - space.centre, len(texts))
        if sketch := space.sketch:
            sketched = self._terms[:, : len(sketch.by_term)] @ sketch.by_term
            self._sketched = _Kernel(sketch.landmarks, sketched, len(texts))

    def fit(
        self,
        labels: list[Any],
        answers: Sequence[int],
        *,
        hinge: bool = False,
        guessed: Any = None,
        term_share: float = 1.0,
    ) -> Classifier:
        """`answers` are positions in `labels`, each of which occurs. `guessed` is for the unlabelled rows.

        With `hinge`, scores beyond their target cost nothing. That suits clean labels, and not noisy ones.
        """
        is_answer = np.arange(len(labels)) == np.array(answers)[:, None]
        by_landmark = self._kernel.fit(is_answer, hinge, guessed)
        by_sketch = self._sketched.fit(is_answer, hinge) if self._sketched else None
        by_term, bias = np.zeros((self._terms.shape[1], len(labels))), np.zeros(len(labels))
        if len(labels) > 1 and term_share:
            with warnings.catch_warnings(action="ignore"):  # Of many classes, or of stopping early.
                svm = LinearSVC(dual=True, tol=0.05, max_iter=60, random_state=0).fit(self._terms, answers)
            sides = np.array([-1, 1]) if len(labels) == 2 else 1  # Two classes share one hyperplane.
            # With many labels and few rows of each, most words that matter have not been seen.
            share = _SVM_SHARE / 2 if len(labels) > _FEW_ROWS > len(answers) / len(labels) else _SVM_SHARE
            share *= term_share
            by_term, bias = share * svm.coef_.T * sides, share * svm.intercept_ * sides
        # Half precision is plenty for these, and halves the saved program.
        by_term = np.ascontiguousarray(by_term.astype(np.float16), np.float32)
        return Classifier(labels, by_landmark, by_term, bias.astype(np.float32), by_sketch)
