"""The file of labelled rows that reviewing and labelling add to."""

from __future__ import annotations

import codecs
import json
import warnings
from pathlib import Path

from pydantic_core import from_json

from adjudge.modules.schema.case import Row
from adjudge.runtime.errors import DataWarning, InputError
from adjudge.runtime.files import append_line, remove_leftovers, replacing
from adjudge.runtime.text import plain

_NOT_INPUTS = ("expected", "labelled_by", "picked")


def key_of(row: Row) -> str:
    return json.dumps(
        {name: value for name, value in plain(row).items() if name not in _NOT_INPUTS}, sort_keys=True
    )


class LabelledFile:
    """Every row is on disk as soon as it is added. It is locked, as a second writer's rows would be lost."""

    def __init__(self, path: Path) -> None:
        from filelock import FileLock, Timeout

        if path.suffix != ".jsonl":
            raise InputError(f"rows are written as JSON lines, so {path} must end in .jsonl")
        if path.exists() and not path.is_file():
            raise InputError(f"cannot write {path}: it is not a regular file")
        self.path, self._lock = path, FileLock(path.with_name(f".{path.name}.lock"), timeout=0)
        self._lines: list[str] = []
        self._places: dict[str, int] = {}
        try:
            self._lock.acquire()
        except Timeout:
            raise InputError(f"another command is writing {path}") from None
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from None
        try:
            remove_leftovers(path.parent, path.name)
            self._read(path.read_bytes() if path.exists() else b"")
        except BaseException:
            self.close()
            raise

    def _read(self, content: bytes) -> None:
        *lines, last = content.removeprefix(codecs.BOM_UTF8).split(b"\n")
        is_cut = _is_cut_short(last)
        for number, line in enumerate([*lines, last] if last and not is_cut else lines):
            if line.strip():
                self._places[key_of(self._row_in(line, number))] = number
            self._lines.append(line.decode().removesuffix("\r"))
        if is_cut:  # A slip of the hand can look the same, so it is kept.
            aside = self.path.with_name(f"{self.path.name}.cut")
            append_line(aside, last.decode(errors="backslashreplace"))
            self._rewrite()
            message = f"{self.path}, line {len(lines) + 1} is cut short, so it was moved to {aside}"
            warnings.warn(message, DataWarning, stacklevel=3)

    def _row_in(self, line: bytes, number: int) -> Row:
        try:
            row = json.loads(line.decode())
        except UnicodeDecodeError:
            problem = "it is not UTF-8"
        except json.JSONDecodeError as error:
            problem = f"{error.msg}: column {error.colno}"
        else:
            if isinstance(row, dict) and "expected" in row:
                return row
            problem = "it has no `expected`"
        raise InputError(
            f"{self.path}, line {number + 1} is not a labelled row ({problem}), so the file is left alone"
        )

    def close(self) -> None:
        self._lock.release()

    def get(self, inputs: Row) -> Row | None:
        place = self._places.get(key_of(inputs))
        return None if place is None else json.loads(self._lines[place])

    def rows(self) -> list[Row]:
        return [json.loads(self._lines[place]) for place in self._places.values()]

    def put(self, row: Row) -> None:
        line, place = (
            json.dumps(row, ensure_ascii=False),
            self._places.setdefault(key_of(row), len(self._lines)),
        )
        if place == len(self._lines):
            self._lines.append(line)
            append_line(self.path, line)
        else:
            self._lines[place] = line
            self._rewrite()

    def _rewrite(self) -> None:
        with replacing(self.path.resolve()) as scratch:
            scratch.touch(self.path.stat().st_mode & 0o777)
            scratch.write_text("".join(f"{line}\n" for line in self._lines), "utf-8", "backslashreplace")


def _is_cut_short(line: bytes) -> bool:
    """Whether it is the start of a row, as a killed run leaves one. A power cut may add zeros."""
    start = line.rstrip(b"\0")
    if not start.startswith(b"{"):
        return bool(line) and not start
    try:
        from_json(start)
    except ValueError as error:
        # A whole row that lacks a quote also ends inside a string.
        lacks_a_quote = "parsing a string" in str(error) and start.rstrip().endswith(b"}")
        return str(error).startswith("EOF") and not lacks_a_quote
    return False
