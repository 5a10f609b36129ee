"""Values as JSON data, as prompt text and as words."""

from __future__ import annotations

import difflib
import json
import re
import unicodedata
from collections.abc import Iterable
from typing import Any

import regex
from pydantic_core import to_jsonable_python

_WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{M}\p{N}]*")
# Symbols and emoji, and a dash that joins no two words: -40, A-.
_SIGN = r"[\p{S}#%--`]|(?<![\p{L}\p{N}])-(?=\p{N})|(?<=[\p{L}\p{N}])-(?![\p{L}\p{N}-])"
_WORD_OR_SIGN = regex.compile(f"{_WORD.pattern}|{_SIGN}", regex.V1)
_CAMEL_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


def plain(value: Any) -> Any:
    """`value` as JSON data. An object with no JSON form shows only its class."""
    return to_jsonable_python(
        value, by_alias=True, bytes_mode="base64", inf_nan_mode="strings", fallback=_name_of_class
    )


def _name_of_class(value: Any) -> str:
    return value.__name__ if isinstance(value, type) else f"<{type(value).__name__}>"


def quoted(value: Any) -> str:
    """One line of JSON. Quoting keeps users' text from posing as a part of the prompt."""
    return json.dumps(
        value if isinstance(value, str) else plain(value), ensure_ascii=False, separators=(",", ":")
    )


def as_bytes(data: Any) -> bytes:
    """JSON data as a compact file."""
    return json.dumps(data, separators=(",", ":")).encode()


def text_of(value: Any) -> str:
    """The words of a text or an object, without JSON's punctuation."""
    if isinstance(value, str):
        return value
    data = plain(value)
    if isinstance(data, dict):
        return "\n".join(f"{key}: {text_of(item)}" for key, item in data.items())
    if isinstance(data, list):
        return ", ".join(map(text_of, data))
    return data if isinstance(data, str) else json.dumps(data)


def words(text: str) -> list[str]:
    """Lower-case words, with `camelCase` and `snake_case` taken apart."""
    return _WORD.findall(_CAMEL_HUMP.sub(" ", text).casefold())


def words_and_signs(text: str) -> list[str]:
    """All that can change a text's meaning: without case, spacing and punctuation."""
    composed = unicodedata.normalize("NFC", text).replace("\u2212", "-")
    return _WORD_OR_SIGN.findall(_CAMEL_HUMP.sub(" ", composed).casefold())


def one_line(text: str) -> str:
    return " ".join(text.split())


def shorten(text: str, length: int = 200) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def did_you_mean(name: Any, known: Iterable[str]) -> str:
    names = list(known)
    if close := difflib.get_close_matches(str(name)[:200], names, 1):
        return f"Did you mean {close[0]!r}?"
    return f"Known: {', '.join(names[:12])}{', ...' if len(names) > 12 else ''}."
