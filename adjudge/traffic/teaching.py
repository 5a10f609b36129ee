"""Have a teacher model label rows."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterable
from functools import partial
from typing import Any

from tqdm.auto import tqdm

from adjudge.errors import InputError, ModelError
from adjudge.models import model_name
from adjudge.modules.decision import Decision
from adjudge.modules.result import or_error
from adjudge.rows import PlacedRow
from adjudge.traffic.labelled import LabelledFile

_FAILURES_IN_A_ROW = 3


def label_rows(decision: Decision[Any], rows: Iterable[PlacedRow], out: LabelledFile) -> Counter[str]:
    """Counts of what became of the rows. Those already in `out` are not asked again."""
    teacher: Decision[Any] = decision.deepcopy()
    if (lm := teacher.current_lm()) is None:
        raise InputError("labelling needs a teacher model, and it is none")
    # Its own guesses would teach a program nothing, but its prompts help the teacher.
    teacher.compiled.learned = teacher.compiled.learned and teacher.compiled.learned.advising()
    teacher.compiled.weighing, teacher.log = None, None
    counts, failures = Counter[str](), 0
    for row in tqdm(rows, "Labelling", unit="row", leave=False):
        inputs = teacher.loggable(teacher.inputs_of(row.data))
        if (earlier := out.get(inputs)) is not None:
            if earlier.pop("picked", None) == "uncertain":  # It is now part of the traffic as it came.
                out.put(earlier)
            counts["already labelled"] += 1
        elif "expected" in row.data:
            out.put(
                {**inputs, **{k: row.data[k] for k in ("expected", "labelled_by", "picked") if k in row.data}}
            )
            counts["copied with their own label"] += 1
        elif row.problem or (result := or_error(partial(teacher, **inputs), row.place)).source not in (
            "rule",
            "model",
        ):
            tqdm.write(
                f"{row.place}: {row.problem or (result.error or '').removeprefix(f'{row.place}: ')}",
                file=sys.stderr,
            )
            counts["left unlabelled"] += 1
            failures += not row.problem and result._model_failed
            if failures == _FAILURES_IN_A_ROW:
                raise ModelError(f"the teacher keeps failing. Run the command again to go on. {result.error}")
        else:
            labeller = f"model:{model_name(lm)}" if result.source == "model" else "rule"
            out.put({**inputs, "expected": result.to_dict()["value"], "labelled_by": labeller})
            counts["labelled"], failures = counts["labelled"] + 1, 0
    return counts
