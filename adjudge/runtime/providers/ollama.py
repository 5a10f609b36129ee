"""Ollama cuts a prompt down to its window and answers as if all were well. Only its token count shows it."""

from __future__ import annotations

import re

import dspy
from dspy.lm15 import Request, Response

_SMALLEST_WINDOW = 2048
# About the most that one token holds: a word, three digits, three wide characters, or marks.
_TOKEN = re.compile(r"[\u2e80-\ud7ff]{1,3}|[^\W\d_]{1,12}|\d{1,3}|[^\w\s]{1,64}(?!\w)")
_SLACK = 0.9
# A cut prompt fills the window, or half of it, to within a few tokens.
_CUT_SIZES = frozenset((_SMALLEST_WINDOW << power) + off for power in range(8) for off in (-1, 0, 2))


def check_read_whole(request: Request, response: Response) -> None:
    read = response.usage.input_tokens
    is_ollama = request.model.startswith("ollama") or (
        (response.provider_data or {}).get("system_fingerprint") == "fp_ollama"
    )
    if not is_ollama or not read:
        return
    texts = [part.text for turn in request.messages for part in turn.parts if part.type == "text"]
    fewest = _SLACK * len(_TOKEN.findall(" ".join([str(request.system or ""), *texts])))
    if read in _CUT_SIZES or fewest > max(read, _SMALLEST_WINDOW):
        raise dspy.ContextWindowExceededError(
            model=request.model,
            message=f"Ollama cut the prompt to {read:,} tokens. Raise its OLLAMA_CONTEXT_LENGTH.",
        )
