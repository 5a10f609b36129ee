"""Find the answer in what a check printed."""

from __future__ import annotations

import json
import re
from typing import Any

from adjudge.modules.core.replies import STRICT_JSON

# Colours and cursor moves, titles and links, and the choice of character set that `tput sgr0` prints.
_TERMINAL_CODES = re.compile(
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])|[\x0f\ufeff]"
)
_OPENS_A_LINE = re.compile(r'^[ \t]*(?=\{\s*(?:["}]|\Z)|\[\s*\{)', re.MULTILINE)
_ENDS_A_LINE = re.compile(r"[ \t]*$(?!\s*[,\]}])", re.MULTILINE)  # And is no part of a larger value.
_MOST_FAILURES = 200  # Each costs a pass over the output.


def last_json(output: str) -> Any:
    """The last JSON that has its lines to itself, or None. A ValueError says that it is broken.

    JSON beside other text is only mentioned, as in `expecting {"success": true}`.
    """
    text = re.sub(r"\r\n?", "\n", _TERMINAL_CODES.sub("", output))
    starts = [found.end() for found in _OPENS_A_LINE.finditer(text)]
    last: Any = None
    position = failures = 0
    for number, start in enumerate(starts):
        if start < position or (failures > _MOST_FAILURES and number < len(starts) - _MOST_FAILURES):
            continue
        try:
            value, position = STRICT_JSON.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            last, failures = ValueError(error), failures + 1
            position = error.pos if isinstance(error, json.JSONDecodeError) else position
        else:
            last = value if _ENDS_A_LINE.match(text, position) else last
    if isinstance(last, ValueError):
        raise last
    return last
