"""Cut a text of any script into the words that a field can start and end at."""

from __future__ import annotations

import functools
import unicodedata
from collections.abc import Iterator, Sequence

import numpy as np
import regex

from adjudge.modules.learned.heads.tagger import Words
from adjudge.modules.learned.values.dates import date_words
from adjudge.modules.learned.values.quantities import currencies, numbers_in
from adjudge.runtime.encoder.encoder import Encoded

# Where no space parts the words, or particles are joined on, each character stands for one.
_JOINED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
_DIGITS = r"\d+(?:[.,]\d+|['’\u00a0\u2009\u202f]\d{3}\b)*|(?<=\p{Sc})\.\d+"
WORD = regex.compile(rf"{_DIGITS}|[\p{{L}}--[{_JOINED}]][[\p{{L}}\p{{M}}]--[{_JOINED}]]*|(?!\s)\X", regex.V1)
JOINED_TEXT = regex.compile(f"[{_JOINED}]")
LEAST_STEM = 3
_CONTEXT, _LONGEST_NUMBER = 4, 14


class AnyWords(Words):
    """`suffixes` are cut off a word, and the tagger decides whether they belong to a field."""

    def __init__(self, text: str, suffixes: Sequence[str] = (), languages: Sequence[str] = ()) -> None:
        self.text, self.languages = text, tuple(languages)
        self.spans = [span for match in WORD.finditer(text) for span in _parted(match, suffixes)]
        if languages:
            self.spans = list(_with_numbers_whole(text, self.spans, self.languages))
        self.written = [text[start:end] for start, end in self.spans]
        self.lower = [word.lower() for word in self.written]

    def with_vectors(self, encoded: Encoded) -> AnyWords:
        """A word's vector is the mean of its tokens'."""
        if not (encoded.spans and self.spans):
            self.vectors = np.zeros((len(self.spans), encoded.tokens.shape[1]), np.float16)
            return self
        (starts, ends), (from_, to) = np.array(encoded.spans).T, np.array(self.spans).T
        first = np.minimum(np.searchsorted(ends, from_, "right"), len(ends) - 1)
        sums = np.vstack(
            [
                np.zeros_like(encoded.tokens[:1]),
                (encoded.tokens if encoded.inner is None else encoded.inner).cumsum(0),
            ]
        )
        tokens = sums[np.maximum(np.searchsorted(starts, to), first + 1)] - sums[first]
        self.vectors = (tokens / (np.linalg.norm(tokens, axis=1, keepdims=True) + 1e-9)).astype(np.float16)
        return self

    @functools.cached_property
    def kinds(self) -> list[str]:
        return [_kind(word, self.languages) for word in self.lower]

    def shapes(self) -> list[str]:
        return [_shape(word) for word in self.written]

    def hints(self) -> list[list[str]]:
        kinds = ["^", *self.kinds, "$"]
        count = len(self.lower)
        reach = _CONTEXT * (3 if JOINED_TEXT.search(self.text) else 1)  # A word there is several characters.
        return [
            [
                *(f"k {kinds[n + 1]}", f"kkk {' '.join(kinds[n : n + 3])}", f"end {min(count - n, 4)}"),
                *(f"before {word}" for word in self.lower[max(0, n - reach) : n]),
                *(f"after {word}" for word in self.lower[n + 1 : n + 1 + reach]),
            ]
            for n in range(count)
        ]


def _parted(match: regex.Match[str], suffixes: Sequence[str]) -> list[tuple[int, int]]:
    start, end = match.span()
    for suffix in suffixes:
        if match[0].endswith(suffix) and end - start - len(suffix) >= LEAST_STEM:
            return [(start, end - len(suffix)), (end - len(suffix), end)]
    return [(start, end)]


def _with_numbers_whole(
    text: str, spans: list[tuple[int, int]], languages: tuple[str, ...]
) -> Iterator[tuple[int, int]]:
    """A number in several words, such as forty-five, is one word, so that no field takes a part of it."""
    is_spelled = [
        text[start].isalpha() and _kind(text[start:end].lower(), languages) == "number"
        for start, end in spans
    ]
    first = 0
    while first < len(spans):
        reach = range(min(first + _LONGEST_NUMBER, len(spans)) - 1, first, -1) if is_spelled[first] else ()
        lasts = (
            n for n in reach if is_spelled[n] and numbers_in(text[spans[first][0] : spans[n][1]], languages)
        )
        yield spans[first][0], spans[last := next(lasts, first)][1]
        first = last + 1


@functools.lru_cache(20_000)
def _shape(word: str) -> str:
    if not word.isascii() and unicodedata.category(word[0]) == "Lo":
        return unicodedata.name(word[0], "?").partition(" ")[0]  # Its script, which has no case.
    for pattern, mark in ((r"[\p{Ll}\p{M}]+", "x"), (r"\p{Lu}+", "X"), (r"\d+", "9")):
        word = regex.sub(pattern, mark, word)
    return word[:6]


@functools.lru_cache(20_000)
def _kind(word: str, languages: tuple[str, ...]) -> str:
    if not languages:  # No field is worked out.
        return ""
    if word[0].isdigit() or numbers_in(word, languages):
        return "number"
    return "money" if word in currencies(languages) else "date" if word in date_words(languages) else "word"
