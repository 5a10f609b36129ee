"""Decide whether the rows suit the heads, before anything heavy is imported, and train them."""

from __future__ import annotations

import importlib.util
from collections.abc import Sequence
from typing import Any

from tqdm.auto import tqdm

from adjudge.modules.core.values import case_of, inputs_of
from adjudge.modules.learned.heads.shape import Shape
from adjudge.modules.learned.protocol import LEAST_ROWS, Fitted, Learning
from adjudge.optimize.dataset import input_key
from adjudge.optimize.learned.logistic import require_learned
from adjudge.runtime.errors import InputError
from adjudge.runtime.text import did_you_mean


def train_heads(job: Learning) -> Fitted:
    program, rows, dev = job.program, job.rows, job.dev
    if getattr(program, "types", None) is not None:
        # A logged request may have brought types of its own, and says nothing about the program's.
        usual = [[row for row in split if not row.get("types")] for split in (rows, dev)]
        rows, dev = usual if 2 * len(usual[0]) > len(rows) else (rows, dev)
    every_row = [*rows, *dev]
    cases = [case_of(program, inputs_of(program, row)) for row in every_row]
    shapes = [program.shape_of(case) for case in cases]
    shapes = shapes or [program.shape_of(case_of(program, row)) for row in job.unlabelled[:1]]
    if reason := _unfit(shapes, {input_key(program, row) for row in every_row}, bool(job.unlabelled)):
        return Fitted({"skipped": reason})
    require_learned("onnxruntime", "quotequail", "text_to_num")
    if job.settings.max_error_for:
        labels = zip(cases, every_row, shapes, strict=False)
        outcomes = sorted({program.label_of(c, row["expected"]) or shape.given for c, row, shape in labels})
        for outcome in job.settings.max_error_for.keys() - set(outcomes):
            raise InputError(f"no row has the outcome {outcome!r}. {did_you_mean(outcome, outcomes)}")
    from adjudge.optimize.learned.heads.fitting import fit_heads

    with tqdm(
        total=100, desc="Learning", unit="%", disable=not job.settings.progress or None, leave=False
    ) as bar:
        return fit_heads(job, every_row, cases, shapes, len(rows), bar)


def refuse_heads_options(job: Learning) -> None:
    """For the trainer of another stage, which would only ignore them."""
    settings = job.settings
    given = {
        "unlabelled": job.unlabelled,
        "bound": settings.bound != "certified",
        "tune": settings.tune,
        "none_share": settings.none_share is not None,
    }
    for name in (name for name, is_given in given.items() if is_given):
        raise InputError(f"the learned stage of {job.program.name} takes no `{name}`")


def _unfit(shapes: Sequence[Shape | None], inputs: set[str], has_unlabelled: bool) -> str | None:
    schemas: dict[str, Any] = {}
    for shape in shapes:
        if shape is None or shapes[0] is None:
            return "this decision's answers are not of a kind that it learns"
        if shape.given is not None:
            differs = (
                schemas.setdefault(shape.given, shape.schemas[shape.given]) != shape.schemas[shape.given]
            )
        else:
            differs = (shape.schemas, shape.allow_none) != (shapes[0].schemas, shapes[0].allow_none)
        if differs:
            return "the types differ from row to row"
    is_choice = any(shape and shape.given is None for shape in shapes)
    can_start = is_choice and (has_unlabelled or importlib.util.find_spec("onnxruntime"))
    return (
        None if can_start or len(inputs) >= LEAST_ROWS else f"it needs at least {LEAST_ROWS} different rows"
    )
