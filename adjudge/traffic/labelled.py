"""The file of labelled rows that reviewing and labelling add to."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from adjudge.modules.schema.case import Row
from adjudge.runtime.errors import InputError
from adjudge.runtime.files import append_line, replacing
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
        self.path, self._lock = path, FileLock(path.with_name(f".{path.name}.lock"), timeout=0)
        try:
            self._lock.acquire()
            self._lines = path.read_text("utf-8").split("\n") if path.exists() else []
        except Timeout:
            raise InputError(f"another command is writing {path}") from None
        except (OSError, UnicodeDecodeError) as error:
            raise InputError(f"cannot write {path}: {error}") from None
        last, self._places = self._lines.pop() if self._lines else "", dict[str, int]()
        self._lines += [last] * (_row_in(last) is not None)
        for number, line in enumerate(self._lines):
            if line.strip() and "expected" not in (row := _row_in(line) or {}):
                raise InputError(
                    f"{path}, line {number + 1} is not a labelled row, so the file is left alone"
                )
            if line.strip():
                self._places[key_of(row)] = number
        if last and _row_in(last) is None:  # It was being written when the last run was killed.
            self._rewrite()

    def close(self) -> None:
        self._lock.release()

    def get(self, inputs: Row) -> Row | None:
        place = self._places.get(key_of(inputs))
        return None if place is None else _row_in(self._lines[place])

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
        with replacing(self.path) as scratch:
            scratch.touch(self.path.stat().st_mode & 0o777)
            scratch.write_text("".join(f"{line}\n" for line in self._lines), "utf-8")


def _row_in(line: str) -> dict[str, Any] | None:
    try:
        row = json.loads(line)
    except ValueError:
        return None
    return row if isinstance(row, dict) else None
