"""What a text may stand for, where a field is no text: a number, a date, a truth or a list."""

from __future__ import annotations

import ast
import contextlib
import datetime
import functools
import json
import re
import unicodedata
from decimal import Decimal
from typing import Any

import pydantic

Readings = dict[str, Any]
"""The value under each convention that can read a text."""

POINT, COMMA = "a decimal point", "a decimal comma"
DAY_FIRST, MONTH_FIRST = "the day first", "the month first"
COMMAS, MARKS = "commas between items", "commas within items"

_LONGEST = 60
_LOCALES = ((POINT, "en", ","), (POINT, "en_IN", ","), (COMMA, "de", "."))
_NUMBER = re.compile(r"[+-]?[\d.,]+(?:[eE][+-]?\d{1,3})?")
_DAY_NUMBER = re.compile(r"[1-9]\d{4}(?:\.\d+)?")
_SPREADSHEET_DAY_0 = datetime.datetime(1899, 12, 30)
_TRUTH = pydantic.TypeAdapter(bool)


def truth(text: str) -> bool | None:
    try:
        return _TRUTH.validate_python(text.strip())
    except pydantic.ValidationError:
        return None


def number_readings(text: str) -> Readings:
    """Decimals. A currency sign is dropped, and a minus may also be brackets, or come last."""
    from babel.numbers import parse_decimal

    if len(text) > _LONGEST:
        return {}
    # Not NFKC, which would read 10² as 102.
    digits = (str(unicodedata.decimal(c, c)) for c in text if unicodedata.category(c) != "Sc")
    text = "".join(digits).translate(str.maketrans("\u2212–\uff0d\uff0e\uff0c", "---.,")).strip()
    text = re.sub(r"^\((.*)\)$|^(.*\d)\s*-$", r"-\1\2", text)
    readings: Readings = {}
    for convention, locale, group in _LOCALES:
        grouped = re.sub(r"(?<=\d)[\s'’](?=\d{3})", group, text)
        if _NUMBER.fullmatch(grouped):
            with contextlib.suppress(ValueError, ArithmeticError):
                readings[convention] = parse_decimal(grouped, locale, strict=True)
    return readings


def json_number(number: Decimal, is_whole: bool) -> int | float:
    exponent = number.as_tuple().exponent
    return int(number) if exponent == 0 or (is_whole and number == int(number)) else float(number)


def is_day_number(text: str) -> bool:
    """A spreadsheet's count of days, which pydantic would take for seconds since 1970."""
    return _DAY_NUMBER.fullmatch(text) is not None


@functools.lru_cache(maxsize=20_000)
def date_readings(text: str, form: str) -> Readings:
    """ISO texts, in the JSON Schema format `form`: date, time or date-time."""
    kind: Any = {"date": datetime.date, "time": datetime.time}.get(form, datetime.datetime)
    with contextlib.suppress(ValueError):
        if not is_day_number(text):
            return dict.fromkeys((DAY_FIRST, MONTH_FIRST), kind.fromisoformat(text).isoformat())
    moments = _moments(text, has_day=form != "time") if len(text) <= _LONGEST else {}
    if form == "date":  # A time of day would be lost.
        return {
            key: each.date().isoformat() for key, each in moments.items() if each.time() == each.min.time()
        }
    return {key: (each.timetz() if form == "time" else each).isoformat() for key, each in moments.items()}


def _moments(text: str, has_day: bool) -> dict[str, datetime.datetime]:
    import dateparser

    if is_day_number(text):
        moment = _SPREADSHEET_DAY_0 + datetime.timedelta(seconds=round(float(text) * 86_400))
        return dict.fromkeys((DAY_FIRST, MONTH_FIRST), moment) if has_day else {}
    if not re.search(r"\d" if has_day else r"\d\s*[:apAP]", text) or text.isdecimal():
        return {}
    leading = re.match(r"(\d{1,2})\W+\d{1,2}\W+\d", text) if has_day else None
    moments = {}
    for convention, order, first in ((DAY_FIRST, "DMY", "day"), (MONTH_FIRST, "MDY", "month")):
        settings: Any = {"DATE_ORDER": order, "STRICT_PARSING": has_day, "PARSERS": ["absolute-time"]}
        if re.match(r"\d{4}\D", text):
            settings["DATE_ORDER"] = "YMD"
        found = dateparser.parse(text, settings=settings)
        # dateparser swaps the day and the month where only that gives a date.
        if found and (not leading or getattr(found, first) == int(leading[1])):
            moments[convention] = found
    return moments


def written_structure(text: str) -> Any:
    """A list or an object as JSON or Python writes it, or None."""
    if not text.startswith(("[", "{", "(")):
        return None
    with contextlib.suppress(ValueError, RecursionError):
        return json.loads(text)
    with contextlib.suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        # NumPy puts no commas between items, and Python would join such texts into one.
        parted = re.sub(r"""('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")(\s+(?=['"]))?""", _with_comma, text)
        found = ast.literal_eval(parted)
        if isinstance(found, list | tuple | set | dict):
            return json.loads(json.dumps(found, default=lambda items: sorted(items, key=str)))
    return None


def _with_comma(match: re.Match[str]) -> str:
    return match[1] + ("," if match[2] else "")


def list_readings(text: str, commas_may_be_within: bool) -> Readings:
    """Items parted by line breaks, semicolons, bars or commas."""

    def parted(mark: str) -> list[str]:
        return [item.strip() for item in text.split(mark) if item.strip()]

    if mark := next((mark for mark in "\n;|" if mark in text), None):
        return {MARKS: parted(mark)}
    return {COMMAS: parted(","), **({MARKS: [text]} if commas_may_be_within else {})}
