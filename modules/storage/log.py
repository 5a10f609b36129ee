"""An opt-in record of each decision, to review and to learn from."""

from __future__ import annotations

import datetime
import json
import logging
import os
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from adjudge.runtime.errors import InputError
from adjudge.runtime.files import append_line

LOG_FORMAT = 1
LABEL_FOR = "label_for"
"""The key of a line that gives the true label for an earlier entry's id."""
Entry = dict[str, Any]


def name_for(target: str | os.PathLike[str]) -> str:
    """What a program's folder, or a module:attr, is served and logged as."""
    path = Path(os.path.abspath(target))
    return path.stem if path.is_file() else path.name if path.exists() else str(target).rpartition(":")[2]


class DecisionLog:
    """Appends a JSON line for each decision, under `name`, else its program's folder, else its own name.

    `redact(entry)` returns the entry to write, or None to write nothing.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        redact: Callable[[Entry], Entry | None] | None = None,
        name: str | None = None,
    ) -> None:
        if redact is not None and not callable(redact):
            raise InputError(f"redact must be a function, not {redact!r}")
        self._path, self._redact, self._name = Path(path).absolute(), redact, name
        try:
            os.close(os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o600))
        except OSError as error:
            raise InputError(f"cannot write the log {path}: {error.strerror}") from None

    def __deepcopy__(self, memo: dict[int, Any]) -> DecisionLog:
        return self

    def append(self, name: str, describe: Callable[[], Entry]) -> None:
        """`describe` gives the entry's `decision`, `inputs` and `result`."""
        try:
            entry: Entry | None = {
                "format": LOG_FORMAT,
                "time": datetime.datetime.now(datetime.UTC).isoformat(timespec="milliseconds"),
                "name": self._name or name,
                **describe(),
            }
            if self._redact and LABEL_FOR not in (entry or ()):
                # A copy, so that the caller's result is safe.
                entry = self._redact(json.loads(json.dumps(entry)))
            if entry is not None:
                append_line(self._path, json.dumps(entry))
        except Exception as error:
            # The decision stands. The error's own text may hold what was to be redacted.
            place = traceback.extract_tb(error.__traceback__)[-1]
            cause = (
                f"{getattr(error, 'strerror', None) or type(error).__name__} in {place.name}, "
                f"line {place.lineno}"
            )
            logging.getLogger("adjudge").error("a decision was not logged to %s: %s", self._path, cause)


def is_entry(row: dict[str, Any]) -> bool:
    return isinstance(row.get("inputs"), dict) and isinstance(row.get("result"), dict) and "decision" in row
