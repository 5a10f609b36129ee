"""Write a reply token by token: under a grammar, among fixed texts, or freely."""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from llguidance import LLMatcher
from numpy.typing import NDArray

Logits = NDArray[np.float32]
NextLogits = Callable[[list[int]], Logits]  # the reply so far -> logits of its next token

_NEGLIGIBLE = 0.05  # Texts that together hold less probability than this share it evenly.
_LOOP_TOKENS, _LOOP_REPEATS = 64, 5


@dataclass(frozen=True)
class Sampler:
    temperature: float
    random: np.random.Generator

    def pick(self, logits: Logits) -> int:
        if self.temperature <= 0:
            return int(logits.argmax())
        return int((logits / self.temperature + self.random.gumbel(size=logits.size)).argmax())


def is_looping(reply: list[int]) -> bool:
    """A small model that has said the same thing this often goes on until the limit, a minute later."""
    for period in range(1, len(reply) // _LOOP_REPEATS + 1):
        span = max(period * _LOOP_REPEATS, _LOOP_TOKENS)
        if len(reply) >= span and reply[-span:-period] == reply[period - span :]:
            return True
    return False


def write_freely(
    next_logits: NextLogits, sampler: Sampler, ends: list[int], limit: int
) -> tuple[list[int], bool]:
    """Return the tokens, and whether the model finished within the limit."""
    reply: list[int] = []
    while len(reply) < limit and not is_looping(reply):
        token = sampler.pick(next_logits(reply))
        if token in ends:
            return reply, True
        reply.append(token)
    return reply, False


def write_in_grammar(
    next_logits: NextLogits, sampler: Sampler, matcher: LLMatcher, limit: int
) -> tuple[list[int], bool]:
    reply: list[int] = []
    while not matcher.is_stopped() and len(reply) < limit and not is_looping(reply):
        # Forced tokens are read in one batch, which is faster than writing them one by one.
        tokens = matcher.compute_ff_tokens()
        if not tokens:
            logits = next_logits(reply)
            logits[np.frombuffer(matcher.compute_logit_bias(), np.uint8)[: logits.size] == 0] = -np.inf
            tokens = [sampler.pick(logits)]
        matcher.consume_tokens(tokens)
        reply += tokens
    return reply, matcher.is_accepting() and not matcher.is_error() and len(reply) <= limit


def weigh_texts(next_logits: NextLogits, texts: list[list[int]]) -> list[float]:
    """The probability of each tokenised text, when the model may write nothing else.

    No text may be a prefix of another. The model is only run where the texts part ways.
    """
    probabilities = [0.0] * len(texts)
    frontier = [(-1.0, 0, list(range(len(texts))))]
    while frontier:
        negated, depth, group = heapq.heappop(frontier)
        mass = -negated
        if len(group) == 1 or mass < min(_NEGLIGIBLE, max(probabilities)):
            for index in group:
                probabilities[index] = mass / len(group)
            continue
        while len({texts[index][depth] for index in group}) == 1:
            depth += 1
        branches = defaultdict(list)
        for index in group:
            branches[texts[index][depth]].append(index)
        logits = next_logits(texts[group[0]][:depth])[list(branches)].astype(np.float64)
        shares = np.exp(logits - np.logaddexp.reduce(logits))
        for share, branch in zip(shares, branches.values(), strict=True):
            heapq.heappush(frontier, (-mass * float(share), depth + 1, branch))
    return probabilities
