"""The model's token sequence, moved from prompt to prompt with as little rereading as possible."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from adjudge.runtime.deadline import Deadline
from adjudge.runtime.local.llama import BATCH_TOKENS, Llama
from adjudge.runtime.native import native_work

_SHELF_BYTES = 900 * 2**20
_WORTH_KEEPING = 24  # tokens; fewer are read again about as fast as a state is copied


def shared_length(first: list[int], second: list[int]) -> int:
    shortest = min(len(first), len(second))
    return next((index for index in range(shortest) if first[index] != second[index]), shortest)


class Sequence:
    """Decisions alternate between prompts (choose, then fill), so earlier ones are shelved for reuse."""

    def __init__(self, llama: Llama) -> None:
        self._llama = llama
        self._tokens: list[int] = []
        self._shelf: list[tuple[list[int], NDArray[np.uint8]]] = []

    def start(self, prompt: list[int]) -> int:
        """Get ready for a new prompt, and return how many of its tokens are already read."""
        live = shared_length(self._tokens, prompt)
        shared = [shared_length(tokens, prompt) for tokens, _ in self._shelf]
        better = None
        if shared and max(shared) >= live + _WORTH_KEEPING // 3:
            better = self._shelf.pop(shared.index(max(shared)))
        if len(self._tokens) - live >= _WORTH_KEEPING:
            self._shelve(self._tokens, None)
        if better:
            self._llama.keep_first(0)
            self._tokens = list(better[0]) if self._llama.restore_state(better[1]) else []
            if len(better[0]) - max(shared) >= _WORTH_KEEPING:
                self._shelve(*better)
        return shared_length(self._tokens, prompt)

    def _shelve(self, tokens: list[int], state: NDArray[np.uint8] | None) -> None:
        size = self._llama.state_size() if state is None else state.size
        if size > _SHELF_BYTES:
            return
        while sum(kept.size for _, kept in self._shelf) + size > _SHELF_BYTES:
            del self._shelf[self._most_redundant(tokens)]
        self._shelf.append((list(tokens), self._llama.save_state() if state is None else state))

    def _most_redundant(self, arriving: list[int]) -> int:
        """The entry whose prefix a newer one holds most of; on a tie, the oldest."""
        newer = [tokens for tokens, _ in self._shelf] + [arriving]
        covered = [
            max(shared_length(tokens, other) for other in newer[index + 1 :]) // _WORTH_KEEPING
            for index, tokens in enumerate(newer[:-1])
        ]
        return covered.index(max(covered))

    def logits_after(self, tokens: list[int], deadline: Deadline) -> NDArray[np.float32]:
        keep = min(shared_length(self._tokens, tokens), len(tokens) - 1)
        if not self._llama.keep_first(keep):
            keep = 0
            self._llama.keep_first(0)
        self._tokens = tokens[:keep]
        for start in range(keep, len(tokens), BATCH_TOKENS):
            deadline.check()
            batch = tokens[start : start + BATCH_TOKENS]
            with native_work():  # An exit then waits for one batch, and not for the whole reply.
                self._llama.make_room(start + len(batch))
                self._llama.feed(batch)
            self._tokens += batch
        return self._llama.logits()
