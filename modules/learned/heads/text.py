"""One input as the heads see it."""

from __future__ import annotations

import datetime
from dataclasses import dataclass, field

from adjudge.modules.learned.heads.tagger import Words
from adjudge.runtime.encoder.encoder import Encoded


@dataclass
class Text:
    encoded: Encoded
    """Of the main text, though its vector may join those of several parts."""
    _words: Words | None = None
    wording: str = ""
    """What n-grams are taken from, if more than the main text. Ready-made terms follow a NUL."""
    now: datetime.datetime | None = None
    length: int = 0
    is_strange: bool = False
    """It has parts that no training row had."""
    left_out: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.wording, self.length = self.wording or self.encoded.text, self.length or len(self.encoded.text)

    @property
    def words(self) -> Words:
        if self._words is None:
            self._words = Words(self.encoded)
        return self._words
