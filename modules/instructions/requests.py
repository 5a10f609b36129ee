"""The learned stage for the caller's own operations: split a message into requests, and put each to heads."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from adjudge.modules.instructions.case import InstructionsCase
from adjudge.modules.instructions.drafts import Draft
from adjudge.modules.instructions.resolving import resolve_stated
from adjudge.modules.learned.heads.stage import Heads
from adjudge.modules.learned.protocol import Guess
from adjudge.modules.schema.case import NO_ANSWER
from adjudge.modules.storage.checking import Number, json_file
from adjudge.runtime.text import as_bytes, words

JOIN = re.compile(
    r"(?:\s*(?:[,;]|[.!?](?=\s)|\n\s*(?:[-*•]|\d+[.)])?|\s(?=(?:and|then|also|plus|but)\b)))"
    r"(?:[\s,]*\b(?:and|then|also|plus|but|after that|afterwards|finally)\b)*[\s,]*",
    re.IGNORECASE,
)
NEGATED = re.compile(
    r"^\W*(?:(?:please|but|and|oh|actually|just)\W+)*(?:don['’]?t|do not|never|no need to)\b(?! forget)",
    re.IGNORECASE,
)
_STRONG = re.compile(r"[;\n]|\b(then|also|after that|afterwards|finally)\b", re.IGNORECASE)


def join_features(before: str, join: str, after: str) -> list[str]:
    left, right = ["^", "^", *words(before[-60:])][-2:], [*words(after[:200]), "$", "$", "$"]
    return [
        *("bias", f"strong {bool(_STRONG.search(join)):d}", f"last {left[1]}", f"first {right[0]}"),
        *(f"opens {right[0]} {right[1]}", f"second {right[1]}", f"third {right[2]}"),
        f"short {len(before.split()) < 2:d} {min(len(right) - 3, 3)}",
    ]


def joins_in(text: str) -> Iterator[re.Match[str]]:
    for join in JOIN.finditer(text):
        if join.start() > 0 and join.end() < len(text) and text.count('"', 0, join.start()) % 2 == 0:
            yield join


def split_requests(text: str, weights: Mapping[str, float]) -> list[tuple[int, int]]:
    parts, start = [], 0
    for join in joins_in(text):
        features = join_features(text[start : join.start()], join[0], text[join.end() :])
        if sum(weights.get(feature, 0.0) for feature in features) > 0 or NEGATED.match(
            text[join.end() :][:100]
        ):
            parts.append((start, join.start()))
            start = join.end()
    return [*parts, (start, len(text))]


def _drafts_of(guess: Guess, case: InstructionsCase) -> list[Draft]:
    assert case.own
    return [resolve_stated(case.own.untyped(each), case) for each in guess.value.operations]


class Requests(Heads):
    kind = "requests"

    def __init__(self, heads: Heads, joins: dict[str, float]) -> None:
        super().__init__(heads.calibration, heads.heavy_part().content)
        self._joins = joins

    def save(self) -> dict[str, Any]:
        return {**super().save(), "weights.json": as_bytes(self._joins)}

    @classmethod
    def load(cls, state: dict[str, Any]) -> Requests:
        return cls(Heads.load(state), json_file(state, "weights.json", dict[str, Number]))

    def guess(self, decision: Any, case: InstructionsCase) -> Guess:
        if case.has_board_operations:
            return Guess()
        guess = self._guess_all(decision, case)
        if (
            guess.value is NO_ANSWER
            or guess.certified
            or guess.is_expected
            or guess.is_sure
            or not any(guess.value.destructive)
        ):
            return guess
        return Guess(case.wary_proposal(_drafts_of(guess, case)), ranking=guess.ranking, is_familiar=False)

    def _guess_all(self, decision: Any, case: InstructionsCase) -> Guess:
        spans = split_requests(case.text, self._joins)
        if len(spans) == 1 and not NEGATED.match(case.text):
            guess = super().guess(decision, case)
            return (
                replace(guess, certified=False, is_expected=False, is_familiar=False)
                if case.history
                else guess
            )
        guesses = self._guess_each(decision, case, spans)
        ranking = list(dict.fromkeys(name for each in guesses for name in each.ranking[:3]))
        if any(each.value is NO_ANSWER for each in guesses):
            return Guess(
                ranking=ranking, failed_checks=[name for each in guesses for name in each.failed_checks]
            )
        drafts = [draft for guess in guesses for draft in _drafts_of(guess, case)]
        return Guess(
            case.proposal(drafts),
            is_sure=all(each.certified for each in guesses),
            is_familiar=all(each.is_familiar for each in guesses),
            ranking=ranking,
        )

    def _guess_each(self, decision: Any, case: InstructionsCase, spans: list[tuple[int, int]]) -> list[Guess]:
        parts, guesses = [case.text[start:end] for start, end in spans], list[Guess]()
        for number, part in enumerate(parts):
            if NEGATED.match(part):
                continue
            guess = super().guess(decision, replace(case, text=part))
            if guess.value is NO_ANSWER and guesses and not NEGATED.match(parts[number - 1]):
                # It is no request by itself, so it was the end of the one before.
                both = case.text[spans[number - 1][0] : spans[number][1]]
                guesses[-1] = super().guess(decision, replace(case, text=both))
            else:
                guesses.append(guess)
        return guesses
