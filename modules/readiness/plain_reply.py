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
_BULLET = re.compile(r"\s*(?:[-*•+]|\d+[.)])\s+(.+)")
_DENIAL = re.compile(r"(?:no|none|false|n/a)\W*$|not (?:possible|yet|allowed|advis)", re.IGNORECASE)


def read_plain_verdict(text: str) -> dict[str, Any]:
    found: dict[str, str] = {}
    bullets = []
    for line in text.splitlines():
        if bullet := _BULLET.match(line):
            bullets += [bullet[1].strip()] if found else []
        elif (verdict := _VERDICT_LINE.match(line.strip()[:2000])) and not _DENIAL.match(verdict[2]):
            keyword = verdict[1].upper()
            found.setdefault("NEED_INFO" if keyword.startswith("NEED") else keyword, verdict[2].strip())
    if len(found) != 1:
        raise Rejected("parses", "answer each question in one JSON object")
    ((decision, reason),) = found.items()
    return {"decision": decision, "reason": reason, "missing_info": bullets}
