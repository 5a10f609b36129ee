"""The heads and their encoders, opened on first use so that loading a program stays quick."""

from __future__ import annotations

import threading
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from adjudge.modules.learned.heads.head import Head
    from adjudge.modules.learned.heads.neighbours import Neighbours
    from adjudge.modules.learned.heads.reader import Reader
    from adjudge.modules.learned.heads.shape import Shape
    from adjudge.modules.learned.heads.text import Text
    from adjudge.runtime.encoder.edition import Edition
    from adjudge.runtime.encoder.encoder import Encoder

MOST_CHARACTERS = 50_000


@dataclass(frozen=True)
class Opened:
    encoder: Encoder
    calibrated: Head
    """It never saw the calibration rows, and may certify. With nothing certified, it is the refitted one."""
    refitted: Head
    """It saw every row."""
    neighbours: Neighbours | None
    tuned: tuple[Encoder, Head] | None
    reader: Reader | None
    """The first release had none, and read each input whole."""

    def read(self, shape: Shape, text: str, encoder: Encoder | None = None) -> Text:
        encode = (encoder or self.encoder).encode
        if self.reader is None:
            from adjudge.modules.learned.heads.text import Text

            return Text(encode(text[:MOST_CHARACTERS]), length=len(text))
        return self.reader.read(encode, text, shape.content, shape.now)


class Parts:
    def __init__(self, encoder: Edition, content: bytes) -> None:
        self._encoder, self.content = encoder, content
        self._opened: Opened | None = None
        self._lock = threading.Lock()

    @property
    def loaded(self) -> bool:
        return self._opened is not None

    def load(self) -> Opened:
        with self._lock:
            if self._opened is None:
                self._opened = self._open()
            return self._opened

    def _open(self) -> Opened:
        from adjudge.modules.learned.heads.archive import unpack
        from adjudge.modules.learned.heads.head import Head, Tuned
        from adjudge.modules.learned.heads.neighbours import Neighbours
        from adjudge.modules.learned.heads.reader import Reader
        from adjudge.modules.learned.values.dates import duration_of
        from adjudge.runtime.encoder.encoder import shared_encoder

        parts = unpack(self.content)
        heads, by_kind = (
            [each for each in parts if isinstance(each, Head)],
            {type(each): each for each in parts},
        )
        tuned, reader = by_kind.get(Tuned), by_kind.get(Reader)
        if reader and reader.languages:  # dateparser's first use takes half a second.
            duration_of("2 days", tuple(reader.languages))
        return Opened(
            shared_encoder(self._encoder),
            heads[0],
            heads[-1],
            by_kind.get(Neighbours),
            tuned and (shared_encoder(replace(self._encoder, changes=tuned.changes)), tuned.head),
            reader,
        )
