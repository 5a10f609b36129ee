"""Read one string that stands where a list belongs."""

from __future__ import annotations

import re
from typing import Any

from adjudge.modules.schema.spellings import written_structure
from adjudge.runtime.errors import InputError
from adjudge.runtime.text import quoted, shorten

# What is bracketed stays whole, as in `*.{go,py}` and `Map<K, V>`.
_BRACKETED = re.compile(r"\{[^{}\n]*\}|\([^()\n]*\)|\[[^\[\]\n]*\]|<[^<>\n]*>")
_SEPARATORS = r"\r\n,;|\t\uff0c\u3001"
_BULLET = re.compile(r"^[ ]*(?:[-*•]|\d+[.)]) +", re.MULTILINE)
_QUOTED = re.compile(r"""(["'`])(.+)\1""")
_SPACED_FILE = re.compile(
    r"[\w -]+\.\w+|(?:[\w-]+/)+[\w-]+(?: [\w-]+)+\.\w+"
)  # Only its end is like a file's.
_DEEPEST = 8


def listed(key: str, value: Any, *, of_objects: bool = False, with_spaces: bool = False) -> Any:
    """A string as the list that it spells out. Any other value is passed through."""
    if not isinstance(value, str):
        return value
    text = value.strip()
    items = written_structure(text) if text else []
    items = items if isinstance(items, list) else None
    if items is None and not of_objects:
        items = _separated(_BULLET.sub("", text), with_spaces)
    if items is None:
        raise InputError(f"{key} must be a list, and {shorten(quoted(value), 80)} is not clearly one")
    return items


def _separated(text: str, with_spaces: bool) -> list[str] | None:
    masked = text
    for _ in range(_DEEPEST):
        masked = _BRACKETED.sub(lambda found: "\0" * len(found[0]), masked)
    if not masked.strip("\0") and (text[0] != "{" or re.search(r"""[\s"']""", text)):
        return None  # A list in a syntax that is not read, or a pattern.
    items = []
    for found in re.finditer(f"[^{_SEPARATORS}]+", masked):
        item = text[found.start() : found.end()].strip()
        if in_quotes := _QUOTED.fullmatch(item):
            item = in_quotes[2]
        if re.search(r"""["`]|^'|'$""", item) or re.search(r"[\[\]]", found[0]):
            return None
        has_space = re.search(r"\s", found[0].strip()) and not _SPACED_FILE.fullmatch(item)
        if not in_quotes and has_space and (not with_spaces or item == text):
            return None  # It may be one name, or several.
        items += [item] * bool(item)
    if with_spaces and len(set(re.findall(f"[{_SEPARATORS}]", masked)) - {"\r"}) > 1:
        return None  # One of the marks may be a part of a name.
    return items
