"""Find which stretch of a text each field copies: a linear-chain CRF over words."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from adjudge.modules.learned.heads.features import dot_rows
from adjudge.runtime.encoder.encoder import Encoded, Vectors

Span = tuple[int, int, int]  # a field, its first word, and the word after its last
IMPOSSIBLE = -1e4
LONGEST_KNOWN_VALUE = 8
_WORD = re.compile(r"\d+(?:[.,]\d+)+|[^\W\d_\u3040-\u9fff]+|\d+|\S")
_SHAPES = ((re.compile(r"[a-z]+"), "x"), (re.compile(r"[A-Z]+"), "X"), (re.compile(r"\d+"), "9"))


class Words:
    def __init__(self, encoded: Encoded) -> None:
        self.text = encoded.text
        matches = list(_WORD.finditer(self.text))
        self.spans = [match.span() for match in matches]
        self.written = [match[0] for match in matches]
        self.lower = [word.lower() for word in self.written]
        # A word's vector is that of the token which it starts in.
        ends = [end for _, end in encoded.spans]
        first = np.minimum(np.searchsorted(ends, [start for start, _ in self.spans], "right"), len(ends) - 1)
        tokens = encoded.tokens[first] if ends else np.zeros((len(matches), encoded.vector.size), np.float32)
        self.vectors = (tokens / (np.linalg.norm(tokens, axis=1, keepdims=True) + 1e-9)).astype(np.float16)

    def shapes(self) -> list[str]:
        return list(map(_shape, self.written))

    def hints(self) -> list[list[str]]:
        """Further features of each word."""
        return [[] for _ in self.spans]

    def stretch(self, start: int, end: int) -> str:
        return self.text[self.spans[start][0] : self.spans[end - 1][1]]

    def key(self, start: int, end: int) -> str:
        return " ".join(self.lower[start:end])


@functools.lru_cache(20_000)
def _shape(word: str) -> str:
    for pattern, mark in _SHAPES:
        word = pattern.sub(mark, word)
    return word[:6]


def word_features(words: Words, fields_with_value: Callable[[str], list[int]]) -> list[list[str]]:
    lower = ["^", "^", *words.lower, "$", "$"]
    shapes = ["^", *words.shapes(), "$"]
    spans, hints, features = words.spans, words.hints(), []
    for index, word in enumerate(words.lower):
        far_left, left, _, right, far_right = lower[index : index + 5]
        joined = f"{index > 0 and spans[index - 1][1] == spans[index][0]:d}"
        joined += f"{index + 1 < len(spans) and spans[index][1] == spans[index + 1][0]:d}"
        shape = shapes[index + 1]
        features.append(
            [
                *("bias", f"w {word}", f"l {left}", f"r {right}", f"ll {far_left}", f"rr {far_right}"),
                *(
                    f"lw {left} {word}",
                    f"wr {word} {right}",
                    f"lll {far_left} {left}",
                    f"rrr {right} {far_right}",
                ),
                *(
                    f"head {word[:3]}",
                    f"tail {word[-3:]}",
                    f"s {shape}",
                    f"ls {left} {shape}",
                    f"j {joined} {shape}",
                ),
                f"sss {shapes[index]} {shape} {shapes[index + 2]}",
                *hints[index],
            ]
        )
    for start in range(len(spans)):
        for end in range(start + 1, min(start + LONGEST_KNOWN_VALUE, len(spans)) + 1):
            for field in fields_with_value(words.key(start, end)):
                for index in range(start, end):
                    features[index].append(f"known {field} {index == start:d} {min(end - start, 3)}")
    return features


def typed(features: list[list[str]], of_type: str) -> list[list[str]]:
    return (
        [[*names, f"t {of_type}", f"t {of_type} {names[2]}"] for names in features] if of_type else features
    )


def with_neighbours(vectors: NDArray[np.float16]) -> Vectors:
    padded = np.zeros((len(vectors) + 2, vectors.shape[1]), np.float32)
    padded[1:-1] = vectors
    return np.hstack([padded[1:-1], padded[:-2] / 2, padded[2:] / 2])


def allowed_moves(fields: int) -> NDArray[np.bool_]:
    """Tag 0 is outside; field f begins with tag 2f+1 and goes on with 2f+2. The last row is the start."""
    tags = 2 * fields + 1
    allowed = np.ones((tags + 1, tags), bool)
    for inside in range(2, tags, 2):
        allowed[:, inside] = False
        allowed[[inside - 1, inside], inside] = True
    return allowed


@dataclass
class Tagger:
    repeats: list[bool]
    """For each field, whether it may take several stretches."""
    known_values: dict[str, list[int]]
    vocabulary: list[str]
    by_feature: Vectors
    by_vector: Vectors
    """A row for each tag."""
    moves: Vectors

    @functools.cached_property
    def _index(self) -> dict[str, int]:
        return {feature: position for position, feature in enumerate(self.vocabulary)}

    def tag(self, words: Words, of_type: str = "", fields: Sequence[int] = ()) -> tuple[list[Span], float]:
        """The likeliest spans, and their probability. A shared tagger is told the type, and its `fields`."""
        if not words.spans:
            return [], 1.0
        index = self._index
        features = word_features(words, lambda key: self.known_values.get(key, []))
        found = [[index[name] for name in names if name in index] for names in typed(features, of_type)]
        starts = np.cumsum([0, *map(len, found[:-1])])
        emissions = np.add.reduceat(self.by_feature[[each for row in found for each in row]], starts)
        if self.by_vector.size:
            emissions += dot_rows(self.by_vector, with_neighbours(words.vectors)[:, None])
        if of_type:
            emissions[:, [2 * each + 1 for each in range(len(self.repeats)) if each not in fields]] = (
                IMPOSSIBLE
            )
        spans, score = self._best(emissions, attempts=2)
        return spans, float(np.exp(min(0.0, score - self._log_total(emissions))))

    def _best(self, emissions: Vectors, attempts: int) -> tuple[list[Span], float]:
        tags, score = self._viterbi(emissions)
        spans = list(_spans(tags))
        fields = [field for field, _, _ in spans]
        twice = next((field for field in fields if fields.count(field) > 1 and not self.repeats[field]), None)
        if twice is None:
            return spans, score
        if not attempts:
            return spans, IMPOSSIBLE
        # A field has one value, so let it begin at just one of its places, and keep the best.
        options = []
        for start in [start for field, start, _ in spans if field == twice][:3]:
            narrowed = emissions.copy()
            narrowed[np.arange(len(tags)) != start, 2 * twice + 1] = IMPOSSIBLE
            options.append(self._best(narrowed, attempts - 1))
        return max(options, key=lambda option: option[1])

    def _viterbi(self, emissions: Vectors) -> tuple[list[int], float]:
        moves, best = self.moves[:-1], [self.moves[-1] + emissions[0]]
        for emission in emissions[1:]:
            best.append((best[-1][:, None] + moves).max(0) + emission)
        tags = [int(best[-1].argmax())]
        for scores in best[-2::-1]:
            tags.append(int((scores + moves[:, tags[-1]]).argmax()))
        return tags[::-1], float(best[-1].max())

    def _log_total(self, emissions: Vectors) -> float:
        peaks = emissions.max(1)
        factors, moves = (
            np.exp((emissions - peaks[:, None]).astype(np.float64)),
            np.exp(self.moves, dtype=np.float64),
        )
        total, reach = float(peaks.sum()), moves[-1]
        for factor in factors:
            weights = reach * factor
            total += float(np.log(scale := weights.sum() + 1e-300))
            reach = weights / scale @ moves[:-1]
        return total


def _spans(tags: list[int]) -> Iterator[Span]:
    for start, tag in enumerate(tags):
        if tag % 2:
            end = start + 1
            while end < len(tags) and tags[end] == tag + 1:
                end += 1
            yield tag // 2, start, end
