"""Match what a model wrote to one of the names that it was offered."""

from __future__ import annotations

import re
from collections.abc import Sequence

from adjudge.runtime.text import words

_LEAD_IN = re.compile(
    r"^\W*(?:(?:the|my|best|final|right|correct|next)\s+)*(?:answer|choice|type|option|step)\W*(?:is\b|:)"
    r"|^\W*I(?: would|'d)? (?:choose|pick|select)\b",
    re.IGNORECASE,
)
_SIGNIFICANT = re.compile(r"[^\W_]|[+#]|(?<!\w)-(?=\d)|(?<=\d)\.(?=\d)")
_SHORTEST_PARTIAL = 3
_NEGATIONS = {"no", "not", "non", "none", "never", "null", "nothing", "neither"}


def match_name(written: str, names: Sequence[str]) -> str | None:
    """The one name that `written` can only mean, or None.

    Case and punctuation are forgiven, and so is a part of just one name. More words than the name
    has never are: they may negate it, or name something else.
    """
    for text in (written, written.strip(), _LEAD_IN.sub("", written).strip()):
        if text in names:
            return text
        for fold in (str.casefold, _letters):
            if fold(text) and (equal := [name for name in names if fold(name) == fold(text)]):
                return equal[0] if len(equal) == 1 else None
    part = words(text)
    if _letters(text) != "".join(part):
        return None
    if len("".join(part)) < _SHORTEST_PARTIAL or _NEGATIONS.issuperset(part):
        return None
    holders = [name for name in names if _holds(words(name), part)]
    # "approve" is a part of `DoNotApprove`, and means the opposite.
    if len(holders) != 1 or _NEGATIONS.intersection(words(holders[0])) - set(part):
        return None
    return holders[0]


def _letters(text: str) -> str:
    """Without punctuation, but for the marks that tell C# from C++, -1 from 1 and 1.10 from 11.0."""
    return "".join(_SIGNIFICANT.findall(text.lstrip("# ").casefold()))


def _holds(name: list[str], part: list[str]) -> bool:
    """Whether the name has these words in a row. The last may be cut short."""
    return any(
        name[start : start + len(part) - 1] == part[:-1] and name[start + len(part) - 1].startswith(part[-1])
        for start in range(len(name) - len(part) + 1)
    )
