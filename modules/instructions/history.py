"""Earlier turns of the chat."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from adjudge.runtime.errors import InputError
from adjudge.runtime.text import plain, quoted, shorten

MOST_MESSAGE_CHARACTERS = 20_000


class Turn(NamedTuple):
    role: str
    content: str


def read_history(given: Any) -> list[Turn]:
    """`{"role", "content"}` objects, or texts that alternate and end with the assistant's."""
    turns = [] if given is None else plain(given)
    if not isinstance(turns, list):
        raise InputError(f"history must be a list of turns, not {shorten(quoted(given))}")
    read = []
    for number, turn in enumerate(turns):
        if isinstance(turn, str):
            turn = {
                "role": "assistant" if (len(turns) - number) % 2 and len(turns) > 1 else "user",
                "content": turn,
            }
        keys = ("content", "text", "message")
        text = next((turn[key] for key in keys if key in turn), None) if isinstance(turn, Mapping) else None
        if not isinstance(text, str) or not isinstance(turn.get("role"), str):
            raise InputError(f'history[{number}] must be like {{"role": "user", "content": "..."}}')
        if (role := turn["role"].lower()) in ("user", "human", "assistant", "bot", "ai", "model"):
            read.append(Turn("user" if role in ("user", "human") else "assistant", text))
    return read
