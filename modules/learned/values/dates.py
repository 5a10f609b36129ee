"""Every day, time or duration that some words could state, each under the name of its convention."""

from __future__ import annotations

import contextlib
import datetime
import functools
import importlib
import json
import re
from collections.abc import Collection, Iterable
from typing import Any

import regex

from adjudge.modules.learned.values.quantities import SPELLED_IN, number_of

_LANGUAGES = (
    *SPELLED_IN,
    "pl",
    "ru",
    "tr",
    "sv",
    "da",
    "cs",
    "uk",
    "ar",
    "hi",
    "id",
    "vi",
    "th",
    "ja",
    "zh",
    "ko",
)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAY = datetime.timedelta(days=1)
_HOURS: dict[str, Collection[int]] = {
    "morning": range(12),
    "afternoon": range(12, 24),
    "evening": range(12, 24),
    "night": (*range(6), *range(18, 24)),
}
Moments = dict[str, datetime.datetime]


@functools.cache
def _known_to_dateparser(language: str) -> dict[str, Any]:
    known = importlib.import_module(f"dateparser.data.date_translation_data.{language}").info
    return {key: each for key, each in known.items() if key not in ("name", "date_order", "locale_specific")}


@functools.cache
def date_words(languages: tuple[str, ...]) -> frozenset[str]:
    """The words that dateparser knows. Only runs of them are worth its time."""
    listed = json.dumps([list(_known_to_dateparser(each).values()) for each in languages], ensure_ascii=False)
    words = regex.findall(r"[\p{L}\p{M}]+", re.sub(r"\\\\\w", " ", listed.lower()))
    letters = (letter for word in words if word[0] >= "\u0e00" for letter in regex.findall(r"\X", word))
    return frozenset([*words, *letters, *"/-.,:+"])


@functools.cache
def filler_words(languages: tuple[str, ...]) -> frozenset[str]:
    """Those that say nothing at the edge of a date, such as "on"."""
    skipped = {word for each in languages for word in _known_to_dateparser(each).get("skip", ())}
    return frozenset([*(skipped - {"st", "nd", "rd", "th"}), ":", "+"])


def languages_of(words: Iterable[str]) -> list[str]:
    """English, after any other language that has clearly more of these words among its date words."""
    seen = {word for word in words if len(word) > 3 or not word.isascii()}
    english = date_words(("en",))
    best = max(_LANGUAGES, key=lambda language: len(seen & date_words((language,)) - english))
    return [best, "en"] if len(seen & date_words((best,)) - english) > len(seen & english) / 2 else ["en"]


@functools.lru_cache(50_000)
def _parsed(text: str, now: datetime.datetime, languages: tuple[str, ...]) -> Moments:
    from dateparser.date import DateDataParser
    from text_to_num import alpha2digit

    if languages[0] in SPELLED_IN:
        text = alpha2digit(text, languages[0], 3)
    orders = (
        ["YMD"] if re.match(r"\d{4}\D", text) else ["DMY", "MDY"][: 1 + bool(re.search(r"\d[-/. ]\d", text))]
    )
    moments = {}
    for order in orders:
        for side in ("past", "future"):
            settings: Any = {"RELATIVE_BASE": now, "PREFER_DATES_FROM": side, "DATE_ORDER": order}
            with contextlib.suppress(ValueError, OverflowError):
                found = DateDataParser(list(languages), settings=settings).get_date_data(text)
                if found.date_obj is None:
                    break
                moments[name := f"{side} {order}" if len(orders) > 1 else side] = found.date_obj
                edges = _edges(found.date_obj, found.period).items()
                moments |= {f"{name} {edge}": each for edge, each in edges}
    return moments


def _edges(moment: datetime.datetime, period: Any) -> Moments:
    """A month, a year or a week may stand for its first day, or its last."""
    from dateutil.relativedelta import MO, SU, relativedelta

    steps = {
        "week": (relativedelta(weekday=MO(-1)), relativedelta(weekday=SU)),
        "month": (relativedelta(day=1), relativedelta(day=31)),
        "year": (relativedelta(month=1, day=1), relativedelta(month=12, day=31)),
    }
    return {edge: moment + step for edge, step in zip(("first", "last"), steps.get(period, ()), strict=False)}


def moment_readings(text: str, now: datetime.datetime, languages: tuple[str, ...]) -> Moments:
    if day := re.fullmatch(r"(\d{1,2})(?:\.|[a-z]{2})?", text):  # dateparser would take 3 for March.
        days = (now + _DAY * offset for offset in range(-62, 63))
        same = [each for each in days if each.day == int(day[1])]
        earlier, later = [each for each in same if each <= now], [each for each in same if each >= now]
        return {"past day": earlier[-1], "future day": later[0]} if earlier and later else {}
    moments = dict(_parsed(text, now, languages))
    if not moments:
        return _day_in_a_week(text.split(), now, languages)
    if "future" in moments and moments["future"] - moments.get("past", now) == 7 * _DAY:  # A weekday.
        this_week = now + (moments["future"].weekday() - now.weekday()) * _DAY
        weeks = {"this": 0, "week-after": 7, "week-before": -7}
        moments |= {
            name: datetime.datetime.combine(this_week + days * _DAY, moments["future"].time())
            for name, days in weeks.items()
        }
        moments["future later"] = moments["future"] + 7 * _DAY
    elif moments and len({each.year for each in moments.values()}) > 1:
        own = {name.partition(" ")[2]: each for name, each in moments.items() if each.year == now.year}
        moments |= {f"this {name}".strip(): each for name, each in own.items()}
    return moments


def _day_in_a_week(words: list[str], now: datetime.datetime, languages: tuple[str, ...]) -> Moments:
    """Such as "Friday next week", of which dateparser reads each half and not the whole."""
    for day, rest in ((words[0], words[1:]), (words[-1], words[:-1])) if len(words) > 2 else ():
        for number, name in enumerate(_WEEKDAYS):
            if any(day in _known_to_dateparser(each)[name] for each in languages):
                week = _parsed(" ".join(rest), now, languages).get("future first")
                return {"in-week": week + number * _DAY} if week else {}
    return {}


def duration_of(text: str, languages: tuple[str, ...]) -> datetime.timedelta | None:
    """What lies as far ahead when it is read as the future as it lies behind when it is read as the past."""
    now = datetime.datetime(2001, 5, 31, 12)  # Both months beside it have 30 days.
    moments = _parsed(text, now, languages)
    ahead, behind = moments.get("future", now) - now, now - moments.get("past", now)
    return ahead if ahead and abs(ahead - behind) <= ahead / 25 else None


@functools.cache
def _day_periods(languages: tuple[str, ...]) -> dict[str, Collection[int]]:
    """The hours that a word such as "pm" or "evening" allows."""
    from babel import Locale

    found: dict[str, Collection[int]] = {}
    for language in reversed(languages):
        days = _known_to_dateparser(language)["relative-type"].get("in 1 day", ())
        for period, name in Locale.parse(language).day_periods["stand-alone"]["wide"].items():
            # Where the word for morning is that for tomorrow, it says nothing of the hour.
            if (word := name.lower().split()[-1]) not in days and period[:-1] in _HOURS:
                found[word] = _HOURS[period[:-1]]
        found |= dict.fromkeys(_known_to_dateparser(language)["pm"], _HOURS["afternoon"])
    return found


def _hours_allowed(following: str, languages: tuple[str, ...]) -> Collection[int]:
    words, periods = (
        re.findall(r"[\w'’]+", re.split(r"\d", following)[0].lower().replace(".", ""))[:4],
        _day_periods(languages),
    )
    if words and words[0] in _known_to_dateparser(languages[0])["am"]:  # Elsewhere it may be a verb.
        return _HOURS["morning"]
    return next((periods[word] for word in words if word in periods), range(25))


def clock_readings(words: list[str], following: str, languages: tuple[str, ...]) -> dict[str, datetime.time]:
    """Every time of day that one or two numbers could make. The words around them say which is meant."""
    numbers = [
        int(n) for word in words for part in word.split(".") if (n := number_of(part, languages)) is not None
    ]
    if len(numbers) == 1:
        shifts = {
            "sharp": 0,
            "half after": 30,
            "half before": -30,
            "quarter after": 15,
            "quarter before": -15,
        }
        ways = {name: (numbers[0], shift) for name, shift in shifts.items()}
    elif len(numbers) == 2:
        first, second = numbers
        ways = {"plain": (first, second), "after": (second, first), "before": (second, -first)}
    else:
        return {}
    allowed = _hours_allowed(following, languages)
    return {
        f"{name} {half}": datetime.time(*divmod((hours * 60 + minutes) % 1440, 60))
        for name, (hour, minutes) in ways.items()
        if 0 <= hour <= 24 and abs(minutes) < 60
        for half, hours in (("as-written", hour), ("am", hour % 12), ("pm", hour % 12 + 12))
        if (half == "as-written" if hour > 12 else hours in allowed)
    }
