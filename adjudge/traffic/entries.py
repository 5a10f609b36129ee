"""Read a decision log, and the rows made from it so far."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from adjudge.modules.core.decision import Decision
from adjudge.modules.core.values import inputs_of, labelled, loggable
from adjudge.modules.storage.log import LABEL_FOR, LOG_FORMAT, Entry, is_entry, name_for
from adjudge.optimize.suggesting import unseen
from adjudge.optimize.unlabelled import open_rows
from adjudge.runtime.errors import DataWarning, InputError
from adjudge.runtime.rows import read_json_lines


def whole_lines(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """A writer that was killed leaves a cut line, which is skipped."""
    try:
        with path.open("rb") as stream:
            for row in read_json_lines(stream, str(path)):
                if row.problem:
                    warnings.warn(f"{row.place} is skipped: {row.problem}", DataWarning, stacklevel=2)
                else:
                    yield row.place, row.data
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def is_log(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        return any(
            is_entry(row.data) or LABEL_FOR in row.data
            for row, _ in zip(read_json_lines(stream, ""), range(3), strict=False)
        )


def read_log(path: Path, name: str | None, target: str | None = None) -> list[tuple[str, Entry]]:
    entries, labels = [], {}
    for place, entry in whole_lines(path):
        if LABEL_FOR in entry:
            labels[entry[LABEL_FOR]] = entry
            continue
        if not is_entry(entry):
            raise InputError(f"{place} is not an entry of a decision log")
        if entry.get("format", 1) != LOG_FORMAT:
            raise InputError(f"{place} has a newer format than this adjudge reads. Upgrade adjudge.")
        entries.append((place, entry))
    for _, entry in entries:
        if entry.get("id") in labels:
            entry["label"] = labels[entry["id"]]
    names = sorted({str(entry.get("name")) for _, entry in entries})
    if not names:
        raise InputError(f"{path} holds no decisions")
    if name is None and target and name_for(target) in names:
        name = name_for(target)
    if name not in names and (name is not None or len(names) > 1):
        raise InputError(f"{path} holds decisions of {', '.join(names)}. Pick one with --name.")
    return [(place, entry) for place, entry in entries if name in (None, entry.get("name"))]


def labelled_row(entry: Entry) -> dict[str, Any]:
    """Of an entry that a true label was sent for. Most come with complaints, and are no sample."""
    label = entry["label"]
    origin = {"labelled_by": "person", "picked": "random" if label.get("random") else "uncertain"}
    return {**entry["inputs"], "expected": label["expected"], **origin}


def drop_unfit_labels(decision: Decision[Any], entries: Sequence[tuple[str, Entry]]) -> None:
    """A server cannot check every label that is sent, and one bad label must not spoil a whole log."""
    for place, entry in (each for each in entries if "label" in each[1]):
        try:
            labelled(decision, labelled_row(entry))
        except InputError as error:
            warnings.warn(f"the label sent for {place} is skipped: {error}", DataWarning, stacklevel=2)
            del entry["label"]


def entries_of_rows(
    decision: Decision[Any], path: Path, columns: Mapping[str, str], encoding: str | None
) -> list[Entry]:
    """As if they were logged, with no result yet. Those that the program was compiled from are left out."""
    rows = unseen(decision, open_rows(decision, path, columns, encoding))
    return [{"inputs": loggable(decision, inputs_of(decision, row.data)), "result": {}} for row in rows]
