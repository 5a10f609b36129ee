"""A file's bytes as text."""

from __future__ import annotations

import codecs
import warnings
from pathlib import Path
from typing import TextIO

from adjudge.runtime.errors import DataWarning, InputError

_CHUNK = 2**20
_WINDOWS_PAGES = [f"cp{number}" for number in (*range(1250, 1259), 932, 949, 950)] + ["gb18030"]


def open_text(path: Path) -> TextIO:
    return path.open(encoding=_encoding(path), newline="")


def _encoding(path: Path) -> str:
    decoder = codecs.getincrementaldecoder("utf-8")()
    with path.open("rb") as stream:
        while chunk := stream.read(_CHUNK):
            try:
                if "\0" not in decoder.decode(chunk, len(chunk) < _CHUNK)[:100]:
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
        raise InputError(f"{path} is not text in any known encoding. Save it as CSV UTF-8.")
    if not best.encoding.startswith("utf"):
        warnings.warn(f"{path} is not UTF-8, and is read as {best.encoding}", DataWarning, stacklevel=2)
    return best.encoding
