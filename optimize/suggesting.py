"""Unlabelled rows in, and out those most worth labelling, each with the guess beside an empty label."""

from __future__ import annotations

import os
import random as randomness
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from adjudge.modules.choose import NONE_LABEL, Choose
from adjudge.modules.core.decision import Decision
from adjudge.modules.core.values import case_of, inputs_of
from adjudge.modules.schema.case import Row
from adjudge.optimize.audit import digest
from adjudge.optimize.dataset import without_model, working_copy
from adjudge.optimize.learned.logistic import require_learned
from adjudge.optimize.unlabelled import open_rows
from adjudge.runtime.errors import InputError
from adjudge.runtime.rows import PlacedRow
from adjudge.runtime.rows.writing import JSON_SUFFIXES, check_new_table, write_rows
from adjudge.runtime.text import plain

_OURS = ("expected", "label", "labelled_by", "guess", "picked")


def suggest(
    program: Decision[Any],
    data: Any,
    *,
    count: int = 50,
    out: str | os.PathLike[str] | None = None,
    random: bool = False,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    seed: int = 0,
) -> list[Row]:
    """The `count` rows of `data` that are most worth labelling, also written to `out`. No model is asked.

    Fill in each row's empty label, and compile from them. With `random`, they are a sample of the data
    instead, which teaches less and can bound the error.
    """
    if not isinstance(count, int) or count < 1:
        raise InputError(f"count must be a whole number, at least 1, not {count!r}")
    if out is not None:
        check_new_table(Path(out))
    guesser = without_model(working_copy(program, data))
    rows = unseen(guesser, open_rows(guesser, data, columns, encoding, seed))
    if not rows:
        raise InputError("there is nothing to suggest: every row was trained on, or is answered by a rule")
    if random:
        chosen = randomness.Random(seed).sample(rows, min(count, len(rows)))
    else:
        require_learned("onnxruntime")
        from adjudge.optimize.learned.picking import Picker

        picker = Picker(guesser, [case_of(guesser, inputs_of(guesser, row.data)) for row in rows], seed)
        chosen = [rows[place] for place in picker.pick(count)]
    is_table = out is not None and Path(out).suffix.lower() not in JSON_SUFFIXES
    suggested = []
    for row, result in zip(chosen, guesser.run_many(row.data for row in chosen), strict=True):
        guess = result.to_dict()["value"]
        if is_table and isinstance(guesser, Choose) and guesser.many and guess is not None:
            guess = "; ".join(guess) or NONE_LABEL
        # A column that had to be named keeps our name, so that the file compiles as it is.
        theirs = {ours: name for ours, name in row.columns.items() if name not in (columns or {}).values()}
        cells = {theirs.get(key, key): plain(cell) for key, cell in row.data.items()}
        suggested.append(
            {
                **{name: cell for name, cell in cells.items() if str(name).strip().casefold() not in _OURS},
                "guess": NONE_LABEL if is_table and guess is None and result.source else guess,
                "label" if is_table else "expected": "",
                "picked": "random" if random else "uncertain",
            }
        )
    if out is not None:
        write_rows(Path(out), suggested)
    return suggested


def unseen(program: Decision[Any], rows: list[PlacedRow]) -> list[PlacedRow]:
    """Each input once, and none that the program was compiled from."""
    seen, firsts = set(program.compiled.seen.split()), dict[str, PlacedRow]()
    for row in rows:
        firsts.setdefault(digest(program, row.data), row)
    return [row for key, row in firsts.items() if key not in seen]
