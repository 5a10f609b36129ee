"""Understand a verdict written as plain text: a keyword that leads a line, then bullets."""

from __future__ import annotations

import re
from typing import Any

from adjudge.modules.schema.validation import Rejected

_KEYWORD = r"(proceed|need[ _-]?info|conflict)"
_VERDICT_LINE = re.compile(
    rf"[\s#>*_`]*(?:(?:decision|verdict|answer|status|result)[\s*_]*:[\s*_`]*)?{_KEYWORD}"
    r"(?:[*_`]*\s*(?:[:.!–—]|-\s|$)|\*\*|__)[*_`]*\s*(.*)",
    re.IGNORECASE,
)
# In capitals it needs no punctuation, unless a sentence is about the keyword itself.
_SHOUTED = re.compile(r"[\s#>*_`]*(PROCEED|NEED[ _-]?INFO|CONFLICT)[*_`,;]*\s+(?!(?:is|was|would|or)\b)(.*)")
_BULLET = re.compile(r"\s*(?:[-*•+]|\d+[.)])\s+(.+)")
_DENIAL = re.compile(r"(?:no|none|false|n/a)\W*$|not (?:possible|yet|allowed|advis)", re.IGNORECASE)


def read_plain_verdict(text: str) -> dict[str, Any]:
    found: dict[str, str] = {}
    bullets, more = [], []
    for line in (each.strip()[:2000] for each in text.splitlines()):
        if bullet := _BULLET.match(line):
            bullets += [bullet[1].strip()] if found else []
        elif (verdict := _VERDICT_LINE.match(line) or _SHOUTED.match(line)) and not _DENIAL.match(verdict[2]):
            keyword = verdict[1].upper()
            found.setdefault("NEED_INFO" if keyword.startswith("NEED") else keyword, verdict[2].strip())
        elif found:
            more.append(line)
    if len(found) != 1:
        raise Rejected("parses", "answer with one JSON object")
    ((decision, reason),) = found.items()
    return {"decision": decision, "reason": " ".join([reason, *more]).strip(), "missing_info": bullets}
