"""Read a task's mentions in their context, with a sentence encoder that was tuned for it."""

from __future__ import annotations

import functools
import logging
import threading
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from adjudge.modules.readiness.cues.wording import Mention
from adjudge.modules.readiness.v1.excerpts import places_of, tokens_within
from adjudge.runtime.errors import AdjudgeError

if TYPE_CHECKING:
    from adjudge.runtime.encoder.encoder import Encoder


class Reader:
    def __init__(self, encoder: str, encoder_sha256: str, changes: str) -> None:
        self._name, self._sha256, self._changes = encoder, encoder_sha256, changes
        self._encoder: Encoder | None = None
        self._lock = threading.Lock()
        self.loaded = False
        """It has been tried, even if it failed."""

    @property
    def has_failed(self) -> bool:
        return self.loaded and self._encoder is None

    def load(self) -> None:
        """Polls must go on without the extra or the network, so a failure is only reported."""
        with self._lock:
            try:
                self._encoder = self._encoder if self.loaded else self._open()
            except AdjudgeError as error:
                logging.getLogger("adjudge").warning(
                    "readiness goes by cues alone, which is less accurate, since %s", error
                )
            self.loaded = True

    def _open(self) -> Encoder:
        from adjudge.runtime.encoder.edition import Edition, find_edition

        edition = Edition(self._name, self._sha256, changes=self._changes)
        find_edition(edition)  # It names a missing extra, which the next import would trip on.
        from adjudge.runtime.encoder.encoder import Encoder

        return Encoder(edition)

    def log_odds(
        self, heads: Mapping[str, Sequence[float]], body: str, mentions: Sequence[Mention]
    ) -> list[float | None]:
        """That each mention blocks, or None if it was not read."""
        if self._encoder is None:
            return [None] * len(mentions)
        import numpy as np

        encode, found = functools.cache(self._encoder.encode), list[float | None]()
        for mention, places in zip(mentions, places_of(body, mentions), strict=True):
            tokens = [
                encode(excerpt).tokens[token]
                for excerpt, spans in places.items()
                for token in tokens_within(spans, encode(excerpt).spans)
            ]
            head = heads["file" if mention.is_file else "name"]
            pooled = tokens and np.concatenate([np.mean(tokens, 0), np.max(tokens, 0), [1]])
            found.append(float(np.dot(pooled, head)) if tokens else None)
        return found


_reader_of = functools.lru_cache(maxsize=4)(Reader)


def shared_reader(saved: Mapping[str, Any]) -> Reader:
    return _reader_of(saved["encoder"], saved["encoder_sha256"], saved["changes"])
