"""Bounds on one decision's inputs, far above real use, so that absurd input is refused at once."""

from __future__ import annotations

from typing import Any

import dspy
import pydantic

from adjudge.runtime.errors import InputError

MOST_CHARACTERS = 5_000_000
MOST_VALUES = 500_000
MOST_DEPTH = 64


def check_size(name: str, value: Any) -> None:
    characters = count = 0
    level = [value]
    for _ in range(MOST_DEPTH + 1):
        below: list[Any] = []
        for item in level:
            if isinstance(item, str):
                characters += len(item)
                if characters > MOST_CHARACTERS:
                    raise InputError(f"{name} holds more than {MOST_CHARACTERS:,} characters")
                if not item.isascii():
                    _check_unicode(name, item)
            elif isinstance(item, dict | list | tuple):
                count += len(item)
                if count > MOST_VALUES:
                    raise InputError(f"{name} holds more than {MOST_VALUES:,} values")
                below += item
                if isinstance(item, dict):
                    below += item.values()
        if not below:
            return
        level = below
    raise InputError(f"{name} is nested more than {MOST_DEPTH} levels deep")


def refuse_media(name: str, value: Any) -> None:
    """As text, the model would get only its base64, and would answer all the same."""
    waiting, seen = [value], set()
    while waiting:
        if isinstance(item := waiting.pop(), str) or id(item) in seen:
            continue
        seen.add(id(item))
        if isinstance(item, dspy.Image | dspy.Audio | dspy.File):
            raise InputError(
                f"{name} holds a dspy.{type(item).__name__}. Decisions read only text, and no image, sound "
                "or file: pass a description or a transcript."
            )
        item = vars(item) if isinstance(item, pydantic.BaseModel) else item
        waiting += item.values() if isinstance(item, dict) else item if isinstance(item, list | tuple) else ()


def _check_unicode(name: str, text: str) -> None:
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise InputError(
            f"{name} is not valid Unicode: a lone surrogate at character {error.start}"
        ) from None
