"""Find the words that state a label's value, and learn a slot's readings from where they were found."""

from __future__ import annotations

import datetime
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse

from adjudge.modules.learned.heads.words import AnyWords
from adjudge.modules.learned.values.dates import date_words, filler_words
from adjudge.modules.learned.values.quantities import currencies, numbers_in
from adjudge.modules.learned.values.slots import DATED, FACTORS, NUMBERS, UNITS, Slot, features_of
from adjudge.modules.schema.tidying import scored_form
from adjudge.optimize.learned.descent import descend
from adjudge.runtime.text import quoted

Place = tuple[int, int]
_LONGEST_DATE, _LONGEST_NUMBER, _LONGEST_CLOCK, _LONGEST_PHRASE = 9, 6, 4, 5
_LEAST_USES, _LEAST_GAIN = 2, 0.03
_PENALTY, _ITERATIONS = 0.1, 60


class Wanted(NamedTuple):
    words: Any
    now: Any
    value: Any


def is_same(slot: Slot, reading: Any, value: Any) -> bool:
    if slot.kind in NUMBERS:
        return not isinstance(value, bool) and Decimal(str(reading)) == Decimal(str(value))
    schema = {"format": slot.kind}
    return bool(
        reading == value
        or (slot.kind != "text" and scored_form(reading, schema, {}) == scored_form(value, schema, {}))
    )


def places_of(slot: Slot, wanted: Wanted) -> list[Place]:
    """Where the value is stated, the fullest statement first."""
    words, found = wanted.words, dict[Place, set[Any]]()
    for place in _candidates(slot, words, wanted.value):
        if slot.kind != "time" or not any(_holds(each, place) for each in found):
            readings = set(map(quoted, (read := slot.readings(words, *place, wanted.now)).values()))
            if any(is_same(slot, each, wanted.value) for each in read.values()):
                found[place] = readings

    def stands_alone(place: Place) -> bool:
        start, end = words.spans[place[0]][0], words.spans[place[1] - 1][1]
        return not re.search(r"[A-Za-z\d]", words.text[max(0, start - 1) : start] + words.text[end : end + 1])

    # dateparser reads past words that change nothing, and those may be another field's.
    return [
        slot.whole(words, *place)
        for place, readings in found.items()
        if not any(
            inner != place and _holds(place, inner) and found[inner] == readings and stands_alone(inner)
            for inner in found
        )
    ]


def _holds(outer: Place, inner: Place) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1]


def _candidates(slot: Slot, words: AnyWords, value: Any) -> Iterator[Place]:
    count, languages = len(words.spans), words.languages
    if slot.phrases:
        yield from (each for each in _stretches(count, _LONGEST_PHRASE) if words.key(*each) in slot.phrases)
    if slot.kind == "text":
        ending_at, size, first = (
            {end: n + 1 for n, (_, end) in enumerate(words.spans)},
            len(str(value)),
            str(value)[:1].lower(),
        )
        starts = (n for n, word in enumerate(words.lower) if word[:1] == first[:1])
        yield from (
            (n, ending_at[words.spans[n][0] + size])
            for n in starts
            if size and words.spans[n][0] + size in ending_at
        )
        yield from (
            (n, n + 1)
            for n in range(count)
            if "currency" in slot.ways and words.lower[n] in currencies(languages)
        )
    else:
        is_number = [bool(numbers_in(word, languages)) for word in words.lower]
        if slot.kind == "time":
            yield from (
                each
                for each in _stretches(count, _LONGEST_CLOCK)
                if is_number[each[0]] and is_number[each[1] - 1] and not _is_inside_a_time(words, each[0])
            )
        if slot.kind in NUMBERS:
            yield from (
                (start, end)
                for start, end in _stretches(count, _LONGEST_NUMBER)
                if is_number[end - 1]
                and (is_number[start] or is_number[start + 1])
                and not currencies(languages).get(words.lower[start])
            )
        if slot.kind not in NUMBERS or slot.units:
            yield from _dated_stretches(words, is_number, _LONGEST_DATE + 5 * (slot.kind == "date-time"))


def _is_inside_a_time(words: AnyWords, place: int) -> bool:
    return bool(re.search(r"\d:$", words.text[: words.spans[place][0]][-2:]))


def _stretches(count: int, longest: int) -> Iterator[Place]:
    return ((start, start + size) for size in range(longest, 0, -1) for start in range(count - size + 1))


def _dated_stretches(words: AnyWords, is_number: list[bool], longest: int) -> Iterator[Place]:
    known, fillers = date_words(words.languages), filler_words(words.languages)
    fits = [
        number or word in known or word[0].isdigit()
        for word, number in zip(words.lower, is_number, strict=True)
    ]
    found = (
        (start, end)
        for start, end in _stretches(len(fits), longest)
        if all(fits[start:end]) and words.lower[start] not in fillers and words.lower[end - 1] not in fillers
    )
    # By letters, so that a day's name comes before a short word that could be one too.
    yield from sorted(found, key=lambda place: -len(words.stretch(*place)))


def learn_ways(slot: Slot, rows: Sequence[Wanted], missing: Sequence[Wanted]) -> None:
    """Give the slot the further readings that find what was `missing`."""
    ways = {"text": ("currency", "lower", "upper", "title"), **dict.fromkeys(NUMBERS, (*UNITS, *FACTORS))}
    for way in ways.get(slot.kind, ()):
        if way == "currency" and not all(
            isinstance(row.value, str) and len(row.value) == 3 and row.value.isupper() for row in rows
        ):
            continue
        if len(missing) >= max(_LEAST_USES, _LEAST_GAIN * len(rows)):
            slot.ways.append(way)
            still = [row for row in missing if not places_of(slot, row)]
            if len(missing) - len(still) < max(_LEAST_USES, _LEAST_GAIN * len(rows)):
                slot.ways.pop()
            else:
                missing = still


def learn_phrases(slot: Slot, missing: Sequence[Wanted], holders: Counter[str]) -> None:
    """Words that go with one value nearly wherever they stand. `holders` counts the rows with each."""
    if slot.kind in DATED and slot.kind != "date":
        return
    uses: dict[tuple[str, str], set[int]] = defaultdict(set)
    values = [
        (datetime.date.fromisoformat(row.value) - row.now.date()).days if slot.kind == "date" else row.value
        for row in missing
    ]
    for number, (row, value) in enumerate(zip(missing, values, strict=True)):
        for phrase in phrases_in(row.words):
            uses[phrase, quoted(value)].add(number)
    explained: set[int] = set()
    # The longest of equally good ones, since a part of it may mean something else in other words.
    for (phrase, _), rows in sorted(
        uses.items(), key=lambda each: (-(len(each[1]) ** 2) / holders[each[0][0]], -len(each[0][0]), each[0])
    ):
        if len(rows - explained) > _LEAST_USES and len(rows) >= 0.7 * holders[phrase]:
            slot.phrases.setdefault(phrase, values[min(rows)])
            explained |= rows


def phrases_in(words: AnyWords) -> set[str]:
    return {words.key(*each) for each in _stretches(len(words.spans), _LONGEST_PHRASE)}


def fit_readings(found: Sequence[tuple[Slot, Wanted, Place]]) -> dict[str, float]:
    """Weights under which the conventions that give each row's value are together the likeliest."""
    index: dict[str, int] = {}
    columns, is_right, owners = [], [], []
    for number, (slot, row, place) in enumerate(found):
        seen = slot.surroundings(row.words, *place)
        for convention, value in slot.readings(row.words, *place, row.now).items():
            columns.append([index.setdefault(name, len(index)) for name in features_of(convention, seen)])
            is_right.append(is_same(slot, value, row.value))
            owners.append(number)
    if not index:
        return {}
    starts = np.cumsum([0, *map(len, columns)])
    matrix = scipy.sparse.csr_matrix(
        (np.ones(starts[-1]), np.concatenate(columns), starts), (len(columns), len(index))
    )

    def loss(weights: Any) -> tuple[float, Any]:
        odds = np.exp(np.clip(matrix @ weights, -30, 30))
        totals, rights = np.bincount(owners, odds) + 1, np.bincount(owners, odds * is_right) + 1e-30
        slope = matrix.T @ (odds / totals[owners] - odds * is_right / rights[owners])
        return np.log(totals / rights).sum() + _PENALTY / 2 * weights @ weights, slope + _PENALTY * weights

    weights = descend(loss, len(index), _ITERATIONS)
    return {
        name: round(weight, 3)
        for name, weight in zip(index, weights.tolist(), strict=True)
        if abs(weight) > 0.01
    }
