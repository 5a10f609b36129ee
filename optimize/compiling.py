"""Labelled rows in, a compiled decision out."""

from __future__ import annotations

import asyncio
import importlib.metadata
import random
import sys
from typing import Any

import dspy

from adjudge.errors import InputError, require_extra
from adjudge.models import resolve_lm
from adjudge.modules.case import did_you_mean
from adjudge.modules.compiled import Row, model_name
from adjudge.modules.decision import Decision
from adjudge.optimize.dataset import (
    all_rows,
    dev_split,
    fingerprint,
    hold_out,
    input_key,
    needed_split,
    training_rows,
    working_copy,
)
from adjudge.optimize.journal import Journal
from adjudge.optimize.optimizers import OPTIMIZERS, Job, Optimizer
from adjudge.optimize.prompt_stage import optimize_prompts, student_of, take_prompts
from adjudge.optimize.summary import summarise

_HELD_OUT_SHARE = 0.2


def compile(
    decision: Decision[Any],
    data: Any,
    *,
    dev: Any = None,
    optimizer: str = "nearest",
    teacher: dspy.BaseLM | str | None = None,
    demos: int | None = None,
    budget: int | None = None,
    seed: int = 0,
    progress: bool = True,
) -> Decision[Any]:
    """Return a compiled copy of `decision`. What was measured is in its `record`.

    `data` is a file, a folder with `train.jsonl`, or rows in memory. The result is scored on `dev`,
    or the folder's `dev.jsonl`, or rows held out of `data`. `budget` caps the calls to the
    decision's model and to `teacher`, which writes demos and instructions in its place.
    """
    method = _optimizer(optimizer, teacher)
    for name, number, least in (("demos", demos, 1), ("budget", budget, 2)):
        if number is not None and (not isinstance(number, int) or number < least):
            raise InputError(f"{name} must be a whole number, at least {least}, not {number!r}")
    program = working_copy(decision, data)
    placed = all_rows(needed_split(data, "train"))
    program.adapt_to([row.data for row in placed])
    rows = training_rows(program, placed)
    dev = dev_split(data) if dev is None else dev
    dev_rows = [] if dev is None else training_rows(program, all_rows(dev))
    lm = program.predict.lm or program.model.current()
    teacher_lm = lm if teacher is None else resolve_lm(teacher)
    record: dict[str, Any] = {
        "adjudge": importlib.metadata.version("adjudge"),
        "dspy": dspy.__version__,
        "data": {"rows": len(rows), "dev_rows": len(dev_rows), "sha256": fingerprint(rows + dev_rows)},
        "model": lm and model_name(lm),
        "teacher": model_name(teacher_lm) if teacher_lm and teacher is not None else None,
        "optimizer": optimizer,
        "seed": seed,
    }
    demos, budget = demos or method.demos, budget or method.budget
    program.compiled.reset()
    if lm is None or teacher_lm is None:
        if method.share:
            raise InputError(f"the optimizer {optimizer} needs a model, and lm or teacher is none")
        take_prompts(program, method.run(Job(student_of(program), rows, demos, 0, seed, None)))
        record.update(scores=None, lm_calls=0, replayed_calls=0)
    else:
        scored = max(1, int(budget * (1 - method.share)) // (2 * program.calls_per_answer))
        train, held_out = _split(program, rows, dev_rows, scored, seed)
        journal, finished = Journal([program.name, record], budget, progress), False
        try:
            job = Job(
                student_of(program), train, demos, int(budget * method.share), seed, journal.lm(teacher_lm)
            )
            record["scores"] = optimize_prompts(program, method, job, held_out, lm, journal)
            finished = True
        finally:
            journal.close(finished=finished)
        record.update(lm_calls=journal.spent, replayed_calls=journal.replayed)
    program.compiled.record = record
    if progress:
        print(summarise(record), file=sys.stderr)
    return program


async def acompile(decision: Decision[Any], data: Any, **options: Any) -> Decision[Any]:
    return await asyncio.to_thread(compile, decision, data, **options)


def _optimizer(name: str, teacher: Any) -> Optimizer:
    if name not in OPTIMIZERS:
        raise InputError(f"there is no optimizer {name!r}. {did_you_mean(name, OPTIMIZERS)}")
    if name == "mipro":  # MIPROv2 itself only notices after it has spent its calls.
        require_extra("optimize", "the optimizer mipro", "optuna", "numpy")
    if teacher is not None and not OPTIMIZERS[name].share:
        raise InputError(f"the optimizer {name} uses your rows as they are, so it takes no teacher")
    return OPTIMIZERS[name]


def _split(
    program: Decision[Any], rows: list[Row], dev_rows: list[Row], wanted: int, seed: int
) -> tuple[list[Row], list[Row]]:
    seen = {input_key(program, row) for row in rows}
    if unseen := [row for row in dev_rows if input_key(program, row) not in seen]:
        return rows, random.Random(seed).sample(unseen, min(wanted, len(unseen)))
    if len(seen) < 2:
        raise InputError(
            "compiling needs at least two different rows: one to learn from, and one to score on"
        )
    return hold_out(program, rows, max(1, min(wanted, int(len(seen) * _HELD_OUT_SHARE))), seed)
