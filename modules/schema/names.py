"""Match what a model wrote to one of the names that it was offered."""

from __future__ import annotations

import re
from collections.abc import Sequence

from adjudge.modules.schema.types import label_key
from adjudge.runtime.text import words, words_and_signs

_LEAD_IN = re.compile(
    r"^\W*(?:(?:the|my|best|final|right|correct|next)\s+)*(?:answer|choice|type|option|step)\W*(?:is\b|:)"
    r"|^\W*I(?: would|'d)? (?:choose|pick|select)\b",
    re.IGNORECASE,
)
_SHORTEST_PARTIAL = 3
_NEGATIONS = {"no", "not", "non", "none", "never", "null", "nothing", "neither"}


def match_name(written: str, names: Sequence[str]) -> str | None:
    """The one name that `written` can only mean, or None.

    Case and punctuation are forgiven, and so is a part of just one name. More words than the name
    has never are: they may negate it, or name something else.
    """
    # Where no name has a sign, an arrow or an emoji around a word is decoration.
    is_plain = not re.search(r"\d", written) and all(_letters(name) == "".join(words(name)) for name in names)
    unwrapped = re.sub(r"^<(.*)>$", r"\1", _LEAD_IN.sub("", written).strip())
    for text in (written, written.strip(), re.sub(r"^[^\w+#-]+", "", unwrapped) if is_plain else unwrapped):
        if text in names:
            return text
        for fold in (label_key, _letters):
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
    """Without punctuation, but with what tells C# from C++, A- from A, <5 from >5 and 1.10 from 11.0."""
    pieces = re.split(r"(?<=\d)\.(?=\d)", text.lstrip("# "))
    return ".".join("".join(words_and_signs(piece)) for piece in pieces)


def _holds(name: list[str], part: list[str]) -> bool:
    """Whether the name has these words in a row. The last may be cut short."""
    return any(
        name[start : start + len(part) - 1] == part[:-1] and name[start + len(part) - 1].startswith(part[-1])
        for start in range(len(name) - len(part) + 1)
    )
