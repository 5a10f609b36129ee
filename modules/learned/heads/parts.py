"""The heads and their encoders, opened on first use so that loading a program stays quick."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Generic, TypeVar

if TYPE_CHECKING:
    from adjudge.modules.learned.heads.head import Head
    from adjudge.modules.learned.heads.neighbours import Neighbours
    from adjudge.modules.learned.heads.reader import Reader
    from adjudge.modules.learned.heads.shape import Shape
    from adjudge.modules.learned.heads.text import Text
    from adjudge.runtime.encoder.edition import Edition
    from adjudge.runtime.encoder.encoder import Encoder

T = TypeVar("T")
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


class Once(Generic[T]):
    """A heavy part: what `make` gives, when it is first needed."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make, self._made, self._lock = make, list[T](), threading.Lock()

    @property
    def loaded(self) -> bool:
        return bool(self._made)

    def load(self) -> T:
        if not self._made:
            with self._lock:
                self._made = self._made or [self._make()]
        return self._made[0]


class Parts(Once[Opened]):
    def __init__(self, encoder: Edition, content: bytes) -> None:
        super().__init__(self._open)
        self._encoder, self.content = encoder, content
        self.light = Once(self._unpack)
        """Its parts by their kind's name, without the encoder."""

    def _unpack(self) -> dict[str, list[Any]]:
        from adjudge.modules.learned.heads.archive import unpack
        from adjudge.modules.learned.values.dates import duration_of

        parts: dict[str, list[Any]] = {}
        for part in unpack(self.content):
            parts.setdefault(type(part).__name__, []).append(part)
        for reader in (each for each in parts.get("Reader", ()) if each.languages):
            duration_of("2 days", tuple(reader.languages))  # dateparser's first use takes half a second.
        return parts

    def _open(self) -> Opened:
        from adjudge.runtime.encoder.encoder import shared_encoder

        parts = self.light.load()
        neighbours, tuned, reader = (parts.get(kind, [None])[0] for kind in ("Neighbours", "Tuned", "Reader"))
        tuned = tuned and (shared_encoder(replace(self._encoder, changes=tuned.changes)), tuned.head)
        return Opened(
            shared_encoder(self._encoder), parts["Head"][0], parts["Head"][-1], neighbours, tuned, reader
        )
