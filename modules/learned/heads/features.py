"""What the classifiers see of a text: its likeness to stored examples, and its n-grams.

Saved weights depend on every detail here and in the tagger. A change needs a new `version`.
"""

from __future__ import annotations

import functools
import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray

from adjudge.runtime.encoder.encoder import Vectors

KERNEL_SHARPNESS = 1.5
_WORD = re.compile(r"\w+")
_WORD_OR_SIGN = regex.compile(r"\w+|[\p{S}%#]|(?<!\w)-(?=\d)")
_LONGEST_WORD = 40


def dot_rows(rows: Vectors, vector: Vectors) -> Vectors:
    """`rows @ vector` on this thread alone. BLAS's own threads spin afterwards, and starve the encoder."""
    products: Vectors = np.vecdot(rows, vector)
    return products


def word_grams(text: str) -> tuple[list[str], list[str]]:
    """The text's words, and its word and word-pair terms."""
    found = [word[:_LONGEST_WORD] for word in _WORD.findall(text.lower())]
    return found, [*(f"={word}" for word in found), *(f"={a} {b}" for a, b in pairwise(found))]


def any_word_grams(wording: str) -> tuple[list[str], list[str]]:
    """Like `word_grams`, with signs, emoji, marks, given terms, and characters where there are no spaces."""
    text, _, given = wording.partition("\0")
    found = [word[:_LONGEST_WORD] for word in _WORD_OR_SIGN.findall(text.lower())]
    grams = [*(f"={word}" for word in found), *(f"={a} {b}" for a, b in pairwise(found)), *given.split()]
    if not text.isascii():
        joined = [word for word in found if len(word) > 1 and word[0] >= "\u0e00"]
        grams += [
            f"~{word[start : start + size]}"
            for word in joined
            for size in (1, 2)
            for start in range(len(word))
        ]
    return found, grams


def letter_grams(word: str) -> list[str]:
    padded = f" {word} "
    return [padded[start : start + size] for size in (3, 4) for start in range(len(padded) - size + 1)]


@dataclass(frozen=True)
class Features:
    likeness: Vectors
    """A kernel's value at each landmark."""
    terms: NDArray[np.intp]
    weights: Vectors
    is_sketched: bool = False
    """The landmarks are the sketch's."""


def likeness_to(landmarks: Vectors, vectors: Vectors) -> Vectors:
    """For one vector, or a row for each of many."""
    unit = vectors / (np.sqrt((vectors * vectors).sum(-1, keepdims=True)) + 1e-9)
    cosines = dot_rows(landmarks, unit) if unit.ndim == 1 else unit @ landmarks.T
    kernel: Vectors = np.exp(KERNEL_SHARPNESS * (cosines - 1))
    return kernel


@dataclass
class Sketch:
    """The fast tier's stand-in for the encoder: common terms have vectors that add up to about a text's."""

    by_term: Vectors
    landmarks: Vectors

    def of(self, terms: NDArray[np.intp], weights: Vectors) -> Features:
        is_common = terms < len(self.by_term)
        vector = weights[is_common] @ self.by_term[terms[is_common]]
        return Features(likeness_to(self.landmarks, vector), terms, weights, is_sketched=True)


@dataclass
class FeatureSpace:
    centre: Vectors
    landmarks: Vectors
    vocabulary: list[str]
    rarity: Vectors
    version: int = 1
    sketch: Sketch | None = None

    @functools.cached_property
    def _index(self) -> dict[str, int]:
        return {term: position for position, term in enumerate(self.vocabulary)}

    @functools.cached_property
    def _letters_of(self) -> Any:
        index = self._index
        return functools.lru_cache(20_000)(lambda word: [index[g] for g in letter_grams(word) if g in index])

    def terms(self, text: str) -> tuple[NDArray[np.intp], Vectors]:
        return self.terms_and_known_share(text)[:2]

    def terms_and_known_share(self, text: str) -> tuple[NDArray[np.intp], Vectors, float]:
        """Known terms, their weights, and the share of words known. Words and letters weigh half each."""
        found, grams = word_grams(text) if self.version == 1 else any_word_grams(text)
        by_word = {position for gram in grams if (position := self._index.get(gram)) is not None}
        by_letters = {position for word in found for position in self._letters_of(word)}
        terms = np.array([*by_word, *by_letters], np.intp)
        weights = self.rarity[terms]
        for part in (weights[: len(by_word)], weights[len(by_word) :]):
            part *= (2 * float(part @ part) + 1e-9) ** -0.5
        return terms, weights, sum(gram in self._index for gram in grams[: len(found)]) / max(1, len(found))

    def of(self, vector: Vectors, wording: str) -> Features:
        return Features(likeness_to(self.landmarks, vector - self.centre), *self.terms(wording))


@dataclass
class Classifier:
    """A kernel model on the encoder's vector, plus a linear SVM on n-grams."""

    labels: list[Any]
    by_landmark: Vectors
    """A row for each label."""
    by_term: Vectors
    bias: Vectors
    by_sketch: Vectors | None = None

    def scores(self, features: Features) -> Vectors:
        kernel = self.by_sketch if features.is_sketched and self.by_sketch is not None else self.by_landmark
        scores: Vectors = features.weights @ self.by_term[features.terms] + self.bias
        return scores + dot_rows(kernel, features.likeness)
