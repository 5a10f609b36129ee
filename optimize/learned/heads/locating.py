"""Find the words that state a label's value, and learn a slot's readings from where they were found."""

from __future__ import annotations

import datetime
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse

from adjudge.modules.learned.heads.words import AnyWords
from adjudge.modules.learned.values.dates import date_words, filler_words
from adjudge.modules.learned.values.quantities import currencies, numbers_in
from adjudge.modules.learned.values.slots import DATED, NUMBERS, UNITS, Slot, features_of
from adjudge.modules.schema.tidying import scored_form
from adjudge.optimize.learned.descent import descend
from adjudge.runtime.text import quoted

Place = tuple[int, int]
_LONGEST_DATE, _LONGEST_NUMBER, _LONGEST_CLOCK = 9, 6, 4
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
    words, found = wanted.words, list[Place]()
    for start, end in _candidates(slot, words, wanted.value):
        # A day can be read from words that also hold a time, so its shorter statements may be needed.
        is_needless = slot.kind != "date" and any(first <= start and end <= last for first, last in found)
        if not is_needless and any(
            is_same(slot, each, wanted.value)
            for each in slot.readings(words, start, end, wanted.now).values()
        ):
            found.append((start, end))
    return found


def _candidates(slot: Slot, words: AnyWords, value: Any) -> Iterator[Place]:
    count, languages = len(words.spans), words.languages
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
                if is_number[each[0]] and is_number[each[1] - 1]
            )
        if slot.kind in NUMBERS:
            yield from (
                (start, end)
                for start, end in _stretches(count, _LONGEST_NUMBER)
                if is_number[end - 1]
                and (is_number[start] or is_number[start + 1])
                and not currencies(languages).get(words.lower[start])
            )
        if slot.kind not in NUMBERS or slot.ways:
            yield from _dated_stretches(words, is_number)
    yield from (each for each in _stretches(count, 2) if slot.phrases and words.key(*each) in slot.phrases)


def _stretches(count: int, longest: int) -> Iterator[Place]:
    return ((start, start + size) for size in range(longest, 0, -1) for start in range(count - size + 1))


def _dated_stretches(words: AnyWords, is_number: list[bool]) -> Iterator[Place]:
    known, fillers = date_words(words.languages), filler_words(words.languages)
    fits = [
        number or word in known or word[0].isdigit()
        for word, number in zip(words.lower, is_number, strict=True)
    ]
    for start, end in _stretches(len(fits), _LONGEST_DATE):
        if all(fits[start:end]) and words.lower[start] not in fillers and words.lower[end - 1] not in fillers:
            yield start, end


def learn_ways(slot: Slot, rows: Sequence[Wanted], missing: Sequence[Wanted]) -> None:
    """Give the slot the further readings that find what was `missing`."""
    texts = slot.kind == "text"
    for way in ("currency", "lower", "upper", "title") if texts else UNITS if slot.kind in NUMBERS else ():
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
    for (phrase, _), rows in sorted(
        uses.items(), key=lambda each: (-(len(each[1]) ** 2) / holders[each[0][0]], len(each[0][0]))
    ):
        if len(rows - explained) > _LEAST_USES and len(rows) >= 0.7 * holders[phrase]:
            slot.phrases.setdefault(phrase, values[min(rows)])
            explained |= rows


def phrases_in(words: AnyWords) -> set[str]:
    return {words.key(*each) for each in _stretches(len(words.spans), 2)}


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
