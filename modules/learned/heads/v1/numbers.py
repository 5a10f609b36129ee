"""Read a number from the words that state it."""

from __future__ import annotations

import re

_SMALL = (
    "zero one two three four five six seven eight nine ten "
    "eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: value for value, word in enumerate(_SMALL.split())}
_WORDS |= {word: 20 + 10 * index for index, word in enumerate(_TENS.split())}
_WORDS |= {"once": 1, "twice": 2, "dozen": 12}
_DIGITS = re.compile(r"-?(?:[0-9]{1,3}(?:,[0-9]{3}){1,5}|[0-9]{1,18})(\.[0-9]{1,15})?")


def read_number(text: str) -> int | float | None:
    if digits := _DIGITS.fullmatch(text):
        plain = text.replace(",", "")
        return float(plain) if digits[1] else int(plain)
    values = [_WORDS.get(word, -1) for word in re.split(r"[ -]", text.lower())]
    is_compound = len(values) == 2 and values[0] >= 20 and 0 < values[1] < 10
    return sum(values) if is_compound or (len(values) == 1 and values[0] >= 0) else None
