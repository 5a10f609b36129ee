"""Find the JSON object in a model's reply, without ever repairing one."""

from __future__ import annotations

import json
import math
import re
from typing import Any

from adjudge.modules.schema.limits import check_size
from adjudge.modules.schema.validation import Rejected
from adjudge.runtime.errors import InputError

_THINKING = re.compile(r"\s*<(think|thinking|reasoning)>", re.IGNORECASE)
_OBJECT_START = re.compile(r'\{\s*(?:["\'}]|\w+\s*:|$)')


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if any(found[key] != value for key, value in pairs):
        raise ValueError("a key has two values")
    return found


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not a JSON number")
    return number


STRICT_JSON = json.JSONDecoder(object_pairs_hook=_unique_keys, parse_constant=_finite, parse_float=_finite)


def without_thinking(reply: str) -> str:
    """Drop the reasoning that leads a reply: a draft answer in there is not the answer."""
    while opening := _THINKING.match(reply):
        closing = re.search(f"</{opening[1]}>", reply, re.IGNORECASE)
        if not closing:
            raise Rejected("complete", "the reply ends inside its reasoning")
        reply = reply[closing.end() :]
    # Some chat templates open the block themselves, so that the reply only closes it.
    if closing := re.search(r"</think>[ \t]*\n", reply):
        reply = reply[closing.end() :]
    return reply.strip()


def find_object(reply: str) -> dict[str, Any] | None:
    """The reply's one JSON object, fenced or amid prose, or None if it has none."""
    found: dict[str, Any] | None = None
    position = 0
    while start := _OBJECT_START.search(reply, position):
        if reply[position : start.start()].rstrip().endswith("["):
            raise Rejected("parses", "the reply must be one JSON object, not a list")
        try:
            candidate, position = STRICT_JSON.raw_decode(reply, start.start())
            check_size("the reply", candidate)
        except (ValueError, RecursionError, InputError) as error:
            raise Rejected("parses", f"the reply is not valid JSON ({error})") from None
        if found is not None and candidate != found:
            raise Rejected("parses", "the reply holds two different JSON objects")
        found = candidate
    return found
