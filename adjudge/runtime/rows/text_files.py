"""A file's bytes as text."""

from __future__ import annotations

import codecs
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TextIO

from adjudge.runtime.errors import DataWarning, InputError

_CHUNK = 2**20
_WINDOWS_PAGES = [f"cp{number}" for number in (*range(1250, 1259), 932, 949, 950)] + ["gb18030"]


def as_text(stream: IO[bytes], encoding: str) -> TextIO:
    try:
        name = codecs.lookup(encoding).name
        return io.TextIOWrapper(stream, "utf-8-sig" if name == "utf-8" else name, newline="")
    except LookupError:
        raise InputError(f"{encoding!r} is not a text encoding, such as utf-8, cp1252 or shift_jis") from None


@contextmanager
def decoding(name: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        tried = getattr(error, "encoding", "the one named")
        raise InputError(
            f"{name} is wholly or partly in another encoding than {tried}. "
            "Name it with --encoding, or save it as CSV UTF-8."
        ) from None


def encoding_of(path: Path) -> str:
    decoder = codecs.getincrementaldecoder("utf-8")()
    with path.open("rb") as stream:
        while chunk := stream.read(_CHUNK):
            try:
                if "\0" not in decoder.decode(chunk, len(chunk) < _CHUNK)[:8]:  # UTF-16 has them at once.
                    continue
            except UnicodeDecodeError:
                pass
            return _guess(path, chunk)
    return "utf-8-sig"


def _guess(path: Path, sample: bytes) -> str:
    from charset_normalizer import from_bytes

    # A few accents fit many code pages alike, and Western Windows is by far the likeliest.
    found = from_bytes(
        sample, cp_isolation=["utf_16", "utf_32", "utf_16_le", "utf_16_be", "cp1252"], threshold=0.1
    )
    best = found.best() or from_bytes(sample, cp_isolation=_WINDOWS_PAGES).best() or from_bytes(sample).best()
    if best is None:
        raise InputError(
            f"{path} is not text in any known encoding. Pass --encoding, or save it as CSV UTF-8."
        )
    if not best.encoding.startswith("utf"):
        doubt = f"{path} is not UTF-8, and is read as {best.encoding}. If that is wrong, pass --encoding."
        warnings.warn(doubt, DataWarning, stacklevel=2)
    return best.encoding
