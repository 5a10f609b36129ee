"""What an evaluation found."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from adjudge.optimize.evaluation import figures, metrics, page, tables
from adjudge.optimize.evaluation.metrics import Judgement
from adjudge.runtime.errors import InputError
from adjudge.runtime.files import replacing
from adjudge.runtime.rows.writing import delimited
from adjudge.runtime.text import plain

_MOST_TERMINAL_ROWS = 8
_OPENINGS = {".csv": '\ufeff"place","input"'.encode(), ".json": b'{"rows": ', ".html": b"<!doctype html>"}


def check_report_path(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".json", ".csv"):
        raise InputError(f"a report is saved as .html, .json or .csv, not as {path.name}")
    if not os.access(path.parent, os.W_OK) or path.is_dir():
        raise InputError(f"cannot write {path}: {path.parent} is not a writable folder")
    if path.exists() and path.suffix.lower() in _OPENINGS:
        with path.open("rb") as existing:
            opening = existing.read(40)
        if opening and not opening.startswith(_OPENINGS[path.suffix.lower()]):
            raise InputError(f"{path} exists and is not a report, so it is left alone. Name a new file.")


class Report:
    """Print it, show it in a notebook, `save` it, or take `to_dict()`."""

    def __init__(
        self, judgements: list[Judgement], others: dict[str, list[Judgement]], notes: Sequence[str] = ()
    ) -> None:
        self._judgements, self._others, self._notes = judgements, others, list(notes)

    @property
    def accuracy(self) -> float:
        return metrics.accuracy(self._judgements)

    @property
    def field_f1(self) -> float | None:
        return metrics.field_f1(self._judgements)

    def regressions(self, name: str) -> list[str]:
        """Where this program is significantly worse than the compared one: overall, or in a class.

        The overall test has half of the 5% risk, and the classes share the other half.
        """
        pairs = list(zip(self._judgements, self._others[name], strict=True))
        classes = sorted({own.expected_label for own, _ in pairs if own.expected_label is not None})
        found = []
        for label in (None, *classes):
            part = [pair for pair in pairs if label in (None, pair[0].expected_label)]
            test = metrics.paired_test([own for own, _ in part], [other for _, other in part])
            # The p-value is two-sided, and only losses count here.
            if test["losses"] > test["wins"] and test["p_value"] < 0.05 / (len(classes) if label else 1):
                found.append(f"{label or 'overall'}: it loses {test['losses']} rows and wins {test['wins']}")
        return found

    def to_dict(self) -> dict[str, Any]:
        return {
            **figures.summary(self._judgements),
            "warnings": self._notes,
            "compared": {
                name: {**figures.summary(other), **metrics.paired_test(self._judgements, other)}
                for name, other in self._others.items()
            },
            "wrong": [
                {
                    "place": each.place,
                    "inputs": plain(each.inputs),
                    "expected": each.expected,
                    "expected_class": each.expected_label,
                    **each.result.to_dict(),
                }
                for each in self._judgements
                if not each.right
            ],
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        """As `.html` a self-contained page, as `.json` the whole report, and as `.csv` the wrong rows."""
        check_report_path(path := Path(path))
        write = {".html": page.document, ".json": json.dumps, ".csv": _spreadsheet}[path.suffix.lower()]
        with replacing(path) as scratch:
            scratch.write_bytes(write(self.to_dict()).encode())  # type: ignore[operator]

    def _repr_html_(self) -> str:
        return page.fragment(self.to_dict())

    def __repr__(self) -> str:
        data = self.to_dict()
        whole = [
            make(data)
            for make in (tables.programs, tables.stages, tables.running, tables.calibration, tables.coverage)
        ]
        worst = [make(data)[: _MOST_TERMINAL_ROWS + 1] for make in (tables.classes, tables.fields)]
        return "\n\n".join(_aligned(rows) for rows in (*whole, *worst) if rows[1:])


def _aligned(rows: tables.Table) -> str:
    # Labels are users' text, and must not steer the terminal.
    rows = [["".join(c if c.isprintable() else " " for c in cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _spreadsheet(data: dict[str, Any]) -> str:
    return delimited(tables.wrong(data))
