"""Numbers in digits or words, and currencies by sign, code or name."""

from __future__ import annotations

import contextlib
import functools
import re
from collections import defaultdict
from decimal import Decimal

from adjudge.modules.schema.spellings import POINT, number_readings

SPELLED_IN = ("en", "de", "fr", "es", "pt", "it", "nl")
_MINUS = re.compile(r"(?:minus|negative|moins|menos|meno|min)\s+")


@functools.lru_cache(20_000)
def numbers_in(text: str, languages: tuple[str, ...]) -> dict[str, Decimal]:
    """The whole text as a number, under each convention."""
    from text_to_num import alpha2digit

    if sign := _MINUS.match(text := text.lower()):
        return {key: -number for key, number in numbers_in(text[sign.end() :], languages).items()}
    if re.search(r"^[(,]|^\.\D|[-.,]$|^-\s", text):  # In prose, those are punctuation.
        return {}
    if found := number_readings(text):
        return found
    for language in (each for each in languages if each in SPELLED_IN):
        with contextlib.suppress(ValueError):
            digits = alpha2digit(text, language, 0)
            if found := number_readings(digits):
                return {"words": found.get(POINT if language == "en" else "", next(reversed(found.values())))}
            if (scaled := re.fullmatch(r"(.*\d) (10{3,})", digits)) and not text[-1].isdigit():  # 1.5 million
                return {key: each * int(scaled[2]) for key, each in number_readings(scaled[1]).items()}
    return {}


def number_of(text: str, languages: tuple[str, ...]) -> Decimal | None:
    return next(iter(numbers_in(text, languages).values()), None)


@functools.cache
def currencies(languages: tuple[str, ...]) -> dict[str, set[str]]:
    """The codes that each word may stand for. A dollar is many, and the rows show which is meant."""
    from babel import Locale
    from babel.core import get_global
    from babel.numbers import get_currency_name, get_territory_currencies

    codes = {code for place in get_global("territory_currencies") for code in get_territory_currencies(place)}
    found = defaultdict(set)
    for locale in map(Locale.parse, languages):
        for code in codes:
            names = [get_currency_name(code, count, locale) for count in (1, 2)]
            last_words = [re.split(r"[ -]", name)[-1] for name in names]
            for word in (code, locale.currency_symbols.get(code, code)[-1:], *last_words):
                if len(word) > 1 or not word.isascii() or word == "$":
                    found[word.lower()].add(code)
    return dict(found)
