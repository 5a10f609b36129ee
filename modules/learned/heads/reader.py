"""Turn an input into what the heads see: its parts kept apart, and weighed by how much they matter."""

from __future__ import annotations

import bisect
import datetime
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from adjudge.modules.learned.heads.cleaning import new_and_quoted, with_emoji_named, without_noise
from adjudge.modules.learned.heads.text import Text
from adjudge.modules.learned.heads.words import AnyWords
from adjudge.modules.schema.spellings import POINT, number_readings
from adjudge.runtime.encoder.encoder import Encoded, Vectors
from adjudge.runtime.text import plain, text_of, words

MOST_WORDING = 20_000
PASSAGES = ("opening", "start", "end", "quoted")
_OPENING, _START, _END = 200, 650, 300
_SHORT_WORDS = 30
_WAVES = np.pi * np.array([0.5, 1, 2, 4])


@dataclass
class Part:
    path: str
    """An object's field, or nothing for a plain text."""
    kind: str
    """One of `PASSAGES`, number or category."""
    weight: float = 1.0
    values: list[Any] = field(default_factory=list)
    """A number's quantiles, or the categories."""
    is_always_given: bool = False

    def passage(self, value: Any) -> str:
        new, quoted = new_and_quoted(text_of(value)) if value is not None else ("", "")
        text = without_noise(quoted if self.kind == "quoted" else new)
        opening = text.partition("\n")[0][:_OPENING]
        if self.kind == "end":
            return text[max(_START, len(text) - _END) :]
        return opening if self.kind == "opening" else text[:_START]

    def rank(self, value: Any) -> int | None:
        if self.kind == "category":
            key = text_of(value).strip().casefold()
            return self.values.index(key) if key in self.values else None
        number = None if "," in (text := text_of(value)) else number_readings(text).get(POINT)
        return None if number is None else bisect.bisect(self.values, float(number))

    def is_strange(self, value: Any) -> bool:
        if value is None:
            return self.is_always_given
        return self.kind not in PASSAGES and self.rank(value) is None

    def vector(self, value: Any) -> Vectors:
        """Of a number or a category. Numbers of nearly the same rank get nearly the same."""
        rank = self.rank(value)
        if self.kind == "category":
            return np.array(np.arange(len(self.values)) == rank, np.float32)
        angles = _WAVES * (rank or 0) / max(1, len(self.values))
        return np.array([*np.cos(angles), *np.sin(angles)], np.float32) * np.float32((rank is not None) / 2)

    def terms(self, value: Any) -> list[str]:
        name = "_".join(words(self.path))
        if self.kind in PASSAGES:
            found = words(passage := self.passage(value))
            marked = [*found, *re.findall("[?!]", passage), f"^{next(iter(found), '')}"]
            is_short = self.kind in ("opening", "start") and len(found) <= _SHORT_WORDS
            return [f"{name}:{word}" for word in marked] if is_short else []
        if (rank := self.rank(value)) is None:
            return []
        if self.kind == "category":
            return [f"{name}={rank}"]
        return [f"{name}{'>' if cut < rank else '<'}{cut}" for cut in range(len(self.values))]


@dataclass
class Reader:
    parts: dict[str, Part]
    """The main one first. With none, the input is read as one text."""
    fields: list[str]
    """Those of the training rows, if they were objects."""
    most_characters: int
    keeps_quotes: bool = False
    has_words: bool = False
    copies: bool = False
    """Fields are found in the text, which must then stay as it is written."""
    suffixes: list[str] = field(default_factory=list)
    languages: list[str] = field(default_factory=list)

    def main_text(self, text: str) -> tuple[str, int, list[str]]:
        """Of an input that is read as one text: what is read, its length uncut, and what is left out."""
        new, quoted = (text, "") if self.keeps_quotes else new_and_quoted(text)
        left_out = ["the learned stage did not read the quoted history"] * bool(quoted)
        if len(new) > self.most_characters:
            left_out.append(f"the learned stage read only the first {self.most_characters:,} characters")
        return new[: self.most_characters], len(new), left_out

    def read(
        self, encode: Callable[[str], Encoded], text: str, content: Any, now: datetime.datetime | None
    ) -> Text:
        if self.parts:
            read = self._in_parts(encode, self.values_of(text, content))
        else:
            main, length, left_out = self.main_text(text)
            encoded = encode(main if self.copies else with_emoji_named(main))
            read = Text(encoded, wording=main.replace("\0", " "), length=length, left_out=left_out)
        if self.has_words:
            read._words = self.words_of(read.encoded)
        read.now = now
        return read

    def words_of(self, encoded: Encoded) -> AnyWords:
        return AnyWords(encoded.text, self.suffixes, self.languages).with_vectors(encoded)

    def values_of(self, text: str, content: Any) -> dict[str, Any]:
        is_object = self.fields and isinstance(data := plain(content), dict)
        return dict(leaves(data)) if is_object else {"": text}

    def _in_parts(self, encode: Callable[[str], Encoded], values: dict[str, Any]) -> Text:
        parts, unknown = (
            list(self.parts.values()),
            [path for path in values if path not in (self.fields or [""])],
        )
        if unknown and not any(
            values.get(part.path) for part in parts
        ):  # Something is better to go on than nothing.
            values = {parts[0].path: text_of(values)}
        passages = [part.passage(values.get(part.path)) if part.kind in PASSAGES else "" for part in parts]
        main = encode(with_emoji_named(passages[0]))
        vectors = []
        for part, passage in zip(parts, passages, strict=True):
            if part.kind not in PASSAGES:
                vectors.append(part.weight * part.vector(values.get(part.path)))
            elif part.weight:
                vector = (
                    encode(with_emoji_named(passage)).vector
                    if passage and part is not parts[0]
                    else main.vector
                )
                vectors.append(part.weight * bool(passage) * vector)
        whole, paths = (
            np.concatenate(vectors),
            dict.fromkeys(part.path for part in parts if part.kind in PASSAGES),
        )
        texts = [new_and_quoted(text_of(values[path]))[0] for path in paths if values.get(path) is not None]
        terms = [term for part in parts for term in part.terms(values.get(part.path))]
        wording = without_noise("\n".join(texts)).replace("\0", " ")
        left_out = [
            f"the learned stage did not read {path or 'the text'}, which no training row had"
            for path in unknown
        ]
        if sum(map(len, texts)) > MOST_WORDING:
            left_out.append(f"the learned stage read only the first {MOST_WORDING:,} characters, and the end")
        encoded = replace(main, vector=whole / (np.linalg.norm(whole) + 1e-9))
        return Text(
            encoded,
            None,
            f"{wording[:MOST_WORDING]}\0{' '.join(terms)}",
            None,
            sum(map(len, texts)),
            bool(unknown) or any(part.is_strange(values.get(part.path)) for part in parts),
            left_out,
        )


def leaves(data: dict[str, Any], above: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in data.items():
        if isinstance(value, dict):
            yield from leaves(value, f"{above}{key}.")
        elif value not in (None, "") and value == value:  # pandas writes NaN for an empty cell.
            yield f"{above}{key}", value
