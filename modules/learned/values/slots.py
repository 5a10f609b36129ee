"""A slot is one value to find in a text: where it goes in the object, and how its words are read."""

from __future__ import annotations

import datetime
import math
from collections import defaultdict
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

import regex

from adjudge.modules.learned.values import dates
from adjudge.modules.learned.values.quantities import currencies, numbers_in
from adjudge.runtime.text import plain, quoted

DATED = ("date", "time", "date-time")
NUMBERS = ("integer", "number", "amount")
UNITS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86_400, "weeks": 604_800}
FACTORS = {"negated": "-1", "hundredths": "0.01", "thousands": "1000", "millions": "1000000"}
"""The words around a number, such as brackets, "cents" or "k", say whether one of these applies."""
_SIGN_AND_CURRENCY = regex.compile(r"(?:(?<!\w)[-\u2212]|\b(?i:minus) )\p{Lu}{0,3}\p{Sc} ?$")
_MOST_WORDS, _NEARBY = 14, 4
_LONGEST_NUMBER = 8


@dataclass
class Slot:
    path: list[str]
    """Its keys in the object, or in an item of the list that `within` leads to."""
    within: list[str] | None
    kind: str
    """text, duration, or one of `DATED` and `NUMBERS`."""
    ways: list[str] = field(default_factory=list)
    """The further readings that the rows use: a text's case, currency, or a number's unit or factor."""
    phrases: dict[str, Any] = field(default_factory=dict)
    """Words that no library reads, and what the rows give for them. For a date, that is days from now."""
    weights: dict[str, float] = field(default_factory=dict)
    """From a convention and the words around, to its odds."""
    default: list[Any] = field(default_factory=list)
    """What a list's item has where the text is silent, if anything."""
    side: float | None = None
    """How often it stands before the slot that each item of its list has. None for that slot itself."""

    @property
    def units(self) -> set[str]:
        """Those of time that a number is read in."""
        return UNITS.keys() & self.ways

    def readings(self, words: Any, start: int, end: int, now: datetime.datetime) -> dict[str, Any]:
        """JSON values, by convention."""
        written = words.stretch(start, end)
        if (key := words.key(start, end)) in self.phrases:
            value = self.phrases[key]
            return {
                "phrase": (now.date() + datetime.timedelta(value)).isoformat()
                if self.kind == "date"
                else value
            }
        if self.kind == "text":
            cased = {way: getattr(written, way)() for way in self.ways if way != "currency"}
            codes = currencies(words.languages).get(key, ()) if "currency" in self.ways else ()
            return {
                **({} if "currency" in self.ways else {"copy": written}),
                **cased,
                **{code: code for code in codes},
            }
        if end - start > _MOST_WORDS:
            return {}
        if self.kind in NUMBERS:
            return self._numbers(written, words.text[: words.spans[start][0]][-12:], words.languages)
        if self.kind == "duration":
            return {"span": plain(span)} if (span := dates.duration_of(written, words.languages)) else {}
        is_numbers = all(numbers_in(words.lower[edge], words.languages) for edge in (start, end - 1))
        if (
            self.kind == "time"
            and is_numbers
            and (
                times := dates.clock_readings(
                    words.lower[start:end], words.text[words.spans[end - 1][1] :][:40], words.languages
                )
            )
        ):
            return {key: each.isoformat() for key, each in times.items()}
        moments = dates.moment_readings(written.lower(), now, words.languages)
        part: Any = {"date": datetime.datetime.date, "time": datetime.datetime.time}.get(
            self.kind, lambda whole: whole
        )
        return {key: part(each.replace(microsecond=0)).isoformat() for key, each in moments.items()}

    def _numbers(self, written: str, before: str, languages: tuple[str, ...]) -> dict[str, Any]:
        sign = -1 if _SIGN_AND_CURRENCY.search(before) else 1
        numbers = {key: sign * each for key, each in numbers_in(written, languages).items()}
        numbers |= {
            f"{key} {way}": each * Decimal(FACTORS[way])
            for key, each in numbers.items()
            for way in self.ways
            if way in FACTORS
        }
        if not numbers and self.units and (span := dates.duration_of(written, languages)):
            numbers = {way: Decimal(int(span.total_seconds())) / UNITS[way] for way in sorted(self.units)}
        if self.kind == "amount":
            return {key: str(each) for key, each in numbers.items()}
        return {
            key: int(each) if each == int(each) else float(each)
            for key, each in numbers.items()
            if self.kind == "number" or each == int(each)
        }

    def surroundings(self, words: Any, start: int, end: int) -> list[str]:
        def shape(word: str) -> str:
            return (
                word
                if not word[0].isdigit()
                else "big"
                if word.isdecimal() and int(word[:9]) > 12
                else "digits"
            )

        inside = [shape(word) for word in words.lower[start:end]]
        is_worded = any(word.isalpha() for word in inside[1:-1])
        return [
            *(
                f"worded {is_worded}",
                f"just before {words.key(end, end + 1)}",
                f"just after {words.key(max(0, start - 2), start)}",
            ),
            *("always", f"for {self.path}", f"is {' '.join(inside)}", *(f"in {word}" for word in inside)),
            *(f"before {word}" for word in words.lower[max(0, start - _NEARBY) : start]),
            *(f"after {word}" for word in words.lower[end : end + _NEARBY]),
        ]

    def value(self, words: Any, start: int, end: int, now: datetime.datetime) -> tuple[Any, float]:
        """The likeliest reading and its probability, or None."""
        if self.kind == "text" and not (self.ways or self.phrases):
            return words.stretch(start, end), 1.0
        readings, seen = self.readings(words, start, end, now), self.surroundings(words, start, end)
        odds: dict[str, float] = defaultdict(float)
        for convention, value in readings.items():
            score = sum(self.weights.get(feature, 0.0) for feature in features_of(convention, seen))
            odds[quoted(value)] += math.exp(min(score, 30.0))
        if not odds:
            return None, 0.0
        best = max(readings.values(), key=lambda value: odds[quoted(value)])
        # The one is the odds of a reading that the rows never bore out.
        return best, odds[quoted(best)] / (sum(odds.values()) + 1)

    def whole(self, words: Any, start: int, end: int) -> tuple[int, int]:
        """With a sign, scale or unit that the tagger has left beside a number: it changes the value."""
        is_span = self.kind == "duration" or self.units
        lacks_unit = is_span and words.kinds[end - 1 : end + 1] == ["number", "date"]
        if lacks_unit and dates.duration_of(words.stretch(start, end + 1), words.languages):
            return start, end + 1
        return _whole_number(words, start, end) if self.kind in NUMBERS else (start, end)


def _whole_number(words: Any, start: int, end: int) -> tuple[int, int]:
    def is_number(first: int, last: int) -> bool:
        is_hyphen = words.lower[first] == "-" and words.text[: words.spans[first][0]][-1:].isalnum()
        added = [*words.lower[first:start], *words.lower[end:last]]
        is_wordy = all(word.isalpha() or word in "-\u2212" for word in added)
        return not is_hyphen and is_wordy and bool(numbers_in(words.stretch(first, last), words.languages))

    first, last = start, end
    while last - first < _LONGEST_NUMBER:
        if first and is_number(first - 1, last):
            first -= 1
        elif last < len(words.spans) and is_number(first, last + 1):
            last += 1
        else:
            break
    return first, last


def features_of(convention: str, seen: list[str]) -> list[str]:
    """Each part of a convention's name has weights of its own, so "pm" is learnt only once."""
    return [f"{part}|{feature}" for part in convention.split() for feature in seen]
