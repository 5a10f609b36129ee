"""Score rows that list every acceptable call (`accepted`) instead of one `expected` value.

Each field lists its allowed values, where "" allows leaving it out. Strings compare without case,
spaces and light punctuation. This is how the Berkeley Function Calling Leaderboard is scored.
"""

from __future__ import annotations

import re
from typing import Any

_IGNORED = re.compile(r"[ ,./\-_*^]")


def calls_match(accepted: list[dict[str, Any]], calls: list[dict[str, Any]]) -> bool:
    """Whether the calls pair off with the accepted ones, in any order."""
    if len(accepted) != len(calls):
        return False
    partner: dict[int, int] = {}

    def place(call: int, tried: set[int]) -> bool:
        for index, wanted in enumerate(accepted):
            fits = wanted["type"] == calls[call]["type"] and _fields_match(
                wanted["fields"], calls[call]["fields"]
            )
            if fits and index not in tried:
                tried.add(index)
                if index not in partner or place(partner[index], tried):
                    partner[index] = call
                    return True
        return False

    return all(place(call, set()) for call in range(len(calls)))


def _fields_match(allowed: dict[str, Any], fields: dict[str, Any]) -> bool:
    options = {name: values if isinstance(values, list) else [values] for name, values in allowed.items()}
    return fields.keys() <= options.keys() and all(
        any(_same(option, fields[name]) for option in values) if name in fields else "" in values
        for name, values in options.items()
    )


def _same(option: Any, value: Any) -> bool:
    if isinstance(option, str) and isinstance(value, str):
        return _IGNORED.sub("", option).lower() == _IGNORED.sub("", value).lower()
    if isinstance(option, dict) and isinstance(value, dict):
        return _fields_match(option, value)
    if isinstance(option, list) and isinstance(value, list):
        return len(option) == len(value) and all(map(_same, option, value))
    return isinstance(option, bool) == isinstance(value, bool) and bool(option == value)
