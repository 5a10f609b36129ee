"""Have a teacher model label rows."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterable
from functools import partial
from typing import Any

from tqdm.auto import tqdm

from adjudge.modules.core.decision import Decision
from adjudge.modules.core.hooks import lm_of
from adjudge.modules.core.result import or_error
from adjudge.modules.core.values import inputs_of, labelled, loggable
from adjudge.modules.schema.case import Row
from adjudge.optimize.dataset import may_certify
from adjudge.runtime.errors import InputError, ModelError
from adjudge.runtime.models import model_name
from adjudge.runtime.rows import PlacedRow
from adjudge.traffic.labelled import LabelledFile

_FAILURES_IN_A_ROW = 3


def label_rows(decision: Decision[Any], rows: Iterable[PlacedRow], out: LabelledFile) -> Counter[str]:
    """Counts of what became of the rows. Those already in `out` are not asked again."""
    teacher: Decision[Any] = decision.deepcopy()
    if (lm := lm_of(teacher)) is None:
        raise InputError("labelling needs a teacher model, and it is none")
    # Its own guesses would teach a program nothing, but its prompts help the teacher.
    teacher.compiled.advises_only, teacher.log = True, None
    counts, failures = Counter[str](), 0
    for row in tqdm(rows, "Labelling", unit="row", leave=False, disable=None):
        inputs = loggable(teacher, inputs_of(teacher, row.data))
        picked = {"picked": row.data["picked"]} if row.data.get("picked") else {}
        if problem := row.problem or _wrong_label(teacher, row.data):
            tqdm.write(f"{row.place}: {problem}", file=sys.stderr)
            counts["left unlabelled"] += 1
        elif (earlier := out.get(inputs)) is not None:
            if may_certify(row.data) and not may_certify(earlier):  # It is part of the traffic as it came.
                out.put({**{name: value for name, value in earlier.items() if name != "picked"}, **picked})
            counts["already labelled"] += 1
        elif _has_label(teacher, row.data):
            label: Row = {name: row.data[name] for name in ("expected", "labelled_by") if name in row.data}
            out.put({**inputs, **label, **picked})
            counts["copied with their own label"] += 1
        elif (result := or_error(partial(teacher, **inputs), row.place)).source in ("rule", "model"):
            labeller = f"model:{model_name(lm)}" if result.source == "model" else "rule"
            out.put({**inputs, "expected": result.to_dict()["value"], "labelled_by": labeller, **picked})
            counts["labelled"], failures = counts["labelled"] + 1, 0
        else:
            tqdm.write(f"{row.place}: {(result.error or '').removeprefix(f'{row.place}: ')}", file=sys.stderr)
            counts["left unlabelled"] += 1
            failures += result._model_failed
            if failures == _FAILURES_IN_A_ROW:
                raise ModelError(f"the teacher keeps failing. Run the command again to go on. {result.error}")
    return counts


def _has_label(teacher: Decision[Any], row: Row) -> bool:
    """Exports write a missing label as null too, so "none of these" needs some other sign."""
    if row.get("expected") is None:
        is_meant = row.get("labelled_by") or row.get("allow_none") or getattr(teacher, "allow_none", False)
        return "expected" in row and bool(is_meant)
    return bool(str(row["expected"]).strip())


def _wrong_label(teacher: Decision[Any], row: Row) -> str | None:
    try:
        if row.get("expected") is not None and _has_label(teacher, row):
            labelled(teacher, row)
    except InputError as error:
        return f"{error} (if that column holds no labels, rename it)"
    return None
