"""Answer one DSPy request with a loaded model."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import dspy
import numpy as np
from dspy.lm15 import Message, Request, Response, Usage

from adjudge.runtime.deadline import Deadline
from adjudge.runtime.local.chat import ChatLayout
from adjudge.runtime.local.decoding import Logits, Sampler, weigh_texts, write_freely, write_in_grammar
from adjudge.runtime.local.grammar import Grammars
from adjudge.runtime.local.llama import Llama
from adjudge.runtime.local.sequence import Sequence

_MOST_TOKENS = 32_768
_REPLY_TOKENS = 768
_LEAST_REPLY_TOKENS = 64


class Responder:
    def __init__(self, weights: Path) -> None:
        self._llama = Llama(weights, _MOST_TOKENS)
        self._layout = ChatLayout(self._llama)
        self._grammars = Grammars(self._llama)
        self._sequence = Sequence(self._llama)

    def respond(self, request: Request, deadline: Deadline) -> Response:
        prompt = self._prompt(request)
        limit = min(request.config.max_tokens or _REPLY_TOKENS, self._llama.most_tokens - len(prompt))
        reused = self._sequence.start(prompt)
        sampler = Sampler(request.config.temperature or 0.0, np.random.default_rng(request.config.seed))

        def next_logits(reply: list[int]) -> Logits:
            return self._sequence.logits_after(prompt + reply, deadline)

        wanted = request.config.response_format
        schema = wanted.get("schema", {"type": "object"}) if wanted else None
        details = None
        if schema is None:
            reply, finished = write_freely(next_logits, sampler, self._llama.end_tokens, limit)
        elif choices := _closed_choices(schema):
            texts = [self._llama.tokenize(text.encode()) for text in choices]
            weights = weigh_texts(next_logits, texts)
            reply, finished = texts[sampler.pick(np.log(np.array(weights) + 1e-30, dtype=np.float32))], True
            details = {"choice_probabilities": dict(zip(choices.values(), weights, strict=True))}
        else:
            reply, finished = write_in_grammar(next_logits, sampler, self._grammars.matcher(schema), limit)
        text = b"".join(self._llama.pieces[token] for token in reply).decode(errors="replace")
        return Response(
            id=None,
            model=request.model,
            message=Message.assistant(text),
            finish_reason="stop" if finished else "length",
            usage=Usage(input_tokens=len(prompt), output_tokens=len(reply), cache_read_tokens=reused),
            provider_data=details,
        )

    def _prompt(self, request: Request) -> list[int]:
        system = request.system if isinstance(request.system, str) else _text(request.system or ())
        turns = [("system", system)] if system else []
        turns += [(message.role, _text(message.parts)) for message in request.messages]
        prompt = self._layout.tokens(turns)
        room = self._llama.most_tokens - _LEAST_REPLY_TOKENS
        if len(prompt) > room:
            raise dspy.ContextWindowExceededError(
                model=request.model,
                message=f"the prompt is too long: {len(prompt)} tokens, and the local model takes {room}. "
                "Shorten the input, or use a model with a larger context.",
            )
        return prompt


def _text(parts: Any) -> str:
    return "".join(part.text for part in parts)


def _closed_choices(schema: dict[str, Any]) -> dict[str, str]:
    """For an object with one required enum or boolean: each possible reply, and the choice it makes."""
    properties = schema.get("properties", {})
    if len(properties) != 1 or list(properties) != schema.get("required"):
        return {}
    ((key, field),) = properties.items()
    values = field.get("enum", [True, False] if field.get("type") == "boolean" else [])
    return {
        json.dumps({key: value}, ensure_ascii=False, separators=(",", ":")): value
        if isinstance(value, str)
        else json.dumps(value)
        for value in values
    }
