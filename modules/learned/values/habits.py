"""Notice words that could change a value, where no training row had such words."""

from __future__ import annotations

import functools
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from adjudge.modules.learned.values.dates import filler_words
from adjudge.modules.learned.values.slots import DATED, NUMBERS, Slot

Placed = Sequence[tuple[Slot, int, int]]  # each value's slot, its first word, and the word after its last
_REACH, _LEAST_USES = 3, 5
_YEAR = re.compile(r"\d{4}|\d+[-/.]\d+[-/.]\d")
_PUNCTUATION = frozenset(".,;:!?\"'’“”。、\uff0c\uff01\uff1f")


@dataclass
class Habits:
    borders: list[str]
    """What stood beside worked-out values, such as a sign, a currency or another number."""
    taken: list[str]
    """Words that were always part of a value."""

    @classmethod
    def of(cls, rows: Sequence[tuple[Any, Placed]]) -> Habits:
        inside, outside = Counter[str](), set[str]()
        for words, placed in rows:
            covered = _covered(placed)
            for place in range(len(words.spans)):
                (inside if place in covered else outside).update([_mark(words, place)])
        return cls(
            sorted({border for row in rows for border in _borders(*row)}),
            sorted(mark for mark, uses in inside.items() if uses >= _LEAST_USES and mark not in outside),
        )

    @functools.cached_property
    def _sets(self) -> tuple[set[str], set[str]]:
        return set(self.borders), set(self.taken)

    def are_kept(self, words: Any, placed: Placed) -> bool:
        (borders, taken), covered = self._sets, _covered(placed)
        left_over = (_mark(words, place) for place in range(len(words.spans)) if place not in covered)
        return taken.isdisjoint(left_over) and borders.issuperset(_borders(words, placed))


def _covered(placed: Placed) -> set[int]:
    return {place for _, start, end in placed for place in range(start, end)}


def _mark(words: Any, place: int) -> str:
    return "a number" if words.kinds[place] == "number" else str(words.lower[place])


def _borders(words: Any, placed: Placed) -> Iterator[str]:
    covered = _covered(placed)
    for slot, start, end in (each for each in placed if each[0].kind != "text"):
        is_timed = slot.kind not in NUMBERS or bool(slot.units)
        family = "time" if is_timed else "number"
        for edge, step in ((start, -1), (end - 1, 1)):
            yield from (f"{family} {step} {mark}" for mark in _beside(words, edge, step, covered, is_timed))
        if slot.kind == "time":
            yield from (f"clock {word}" for word in words.lower[start:end] if not word[0].isalnum())
        elif slot.kind in DATED and "number" in words.kinds[start:end]:
            yield f"year {bool(_YEAR.search(words.stretch(start, end)))}"
        elif not is_timed:
            yield f"{slot.path} {'money' in words.kinds[max(0, start - 1) : end + 1]}"


def _beside(words: Any, edge: int, step: int, covered: set[int], is_timed: bool) -> Iterator[str]:
    touches = True  # In a script without case or spaces, that says nothing.
    for place in range(edge + step, min(max(edge + step * (_REACH + 1), -1), len(words.spans)), step):
        word, kind = words.lower[place], words.kinds[place]
        first, second = sorted((place, place - step))
        touches &= words.spans[first][1] == words.spans[second][0] and unicodedata.category(word[0]) != "Lo"
        is_word = len(word) == 3 and words.written[place].islower()  # Such as "all", and no code.
        if kind == "money" and not (is_timed or is_word):
            yield word
        elif place in covered:
            return
        elif kind == "number":
            yield "a number"
            return
        elif touches and word not in _PUNCTUATION:
            yield f"touching {word}"
        elif not (is_timed and (word == "," or word in filler_words(words.languages))):
            yield from [word] * (is_timed and kind == "date" and len(word) != 2)  # Not "we", for Wednesday.
            return
