"""Labelled rows in, a compiled decision out."""

from __future__ import annotations

import asyncio
import importlib.metadata
import sys
from collections.abc import Mapping
from typing import Any

import dspy

from adjudge.modules.core.decision import Decision
from adjudge.modules.core.hooks import lm_of
from adjudge.modules.learned.protocol import Fitted
from adjudge.modules.schema.case import Row
from adjudge.optimize import dataset
from adjudge.optimize.audit import audit, digest
from adjudge.optimize.evaluation.running import uncompiled
from adjudge.optimize.learned.optimizer import LearnedOptimizer, fit_stage
from adjudge.optimize.learned.routing import choose_route
from adjudge.optimize.prompts.journal import Journal
from adjudge.optimize.prompts.optimizers import OPTIMIZERS, Job, Optimizer
from adjudge.optimize.prompts.tuning import optimize_prompts, student_of, take_prompts
from adjudge.optimize.summary import summarise
from adjudge.runtime.errors import InputError, require_extra
from adjudge.runtime.models import model_name, resolve_lm
from adjudge.runtime.text import did_you_mean


def compile(
    decision: Decision[Any],
    data: Any,
    *,
    dev: Any = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    optimizer: str = "nearest",
    teacher: dspy.BaseLM | str | None = None,
    demos: int | None = None,
    budget: int | None = None,
    learned: bool = True,
    max_error: float = 0.02,
    max_error_for: Mapping[str, float] | None = None,
    encoder: str | None = None,
    seed: int = 0,
    progress: bool = True,
) -> Decision[Any]:
    """Return a compiled copy of `decision`. What was measured is in its `record`.

    `data` is a file, a folder with `train.jsonl`, or rows in memory. The result is scored on `dev`,
    or the folder's `dev.jsonl`, or rows held out of `data`. `budget` caps the calls to the
    decision's model and to `teacher`, which writes demos and instructions in its place.
    `columns` names a table's own, as in `{"text": "Ticket body", "label": "Team"}`, and
    `encoding` that of a text file which is not UTF-8.
    `max_error`, `max_error_for` and `encoder` are the `LearnedOptimizer`'s.
    """
    method = _optimizer(optimizer, teacher, demos, budget)
    demos, budget = demos or method.demos, budget or method.budget
    learner = LearnedOptimizer(
        max_error=max_error, max_error_for=max_error_for, encoder=encoder, seed=seed, progress=progress
    )
    program, every_row, every_dev_row = _start(decision, data, dev, columns, encoding)
    scored = max(1, int(budget * (1 - method.share)) // (2 * program.calls_per_answer))
    splits = dataset.Splits(program, every_row, every_dev_row, scored, seed)
    lm = lm_of(program)
    teacher_lm = lm if teacher is None else resolve_lm(teacher)
    if method.share and (lm is None or teacher_lm is None):
        raise InputError(f"the optimizer {optimizer} needs a model, and lm or teacher is none")
    record: dict[str, Any] = {
        "adjudge": importlib.metadata.version("adjudge"),
        "dspy": dspy.__version__,
        "data": {
            "rows": len(every_row),
            "dev_rows": len(every_dev_row),
            "sha256": dataset.fingerprint(every_row + every_dev_row),
        },
        "model": lm and model_name(lm),
        "teacher": model_name(teacher_lm) if teacher_lm and teacher is not None else None,
        "optimizer": optimizer,
        "seed": seed,
    }
    fitted = fit_stage(program, splits, learner) if learned else None
    model_right: list[bool] = []
    if lm is None or teacher_lm is None:
        take_prompts(program, method.run(Job(student_of(program), splits.rows, demos, 0, seed, None)))
        record.update(scores=None, lm_calls=0, replayed_calls=0)
    else:
        passed_on = fitted.passed_on[:scored] if fitted else []
        held_out = passed_on or splits.held_out()
        train = splits.apart_from(splits.rows, held_out)
        journal, finished = Journal([program.name, record], budget, progress), False
        try:
            job = Job(
                student_of(program), train, demos, int(budget * method.share), seed, journal.lm(teacher_lm)
            )
            record["scores"], right = optimize_prompts(program, method, job, held_out, lm, journal)
            model_right, finished = right if passed_on else [], True
        finally:
            journal.close(finished=finished)
        record.update(lm_calls=journal.spent, replayed_calls=journal.replayed)
    record["learned"] = fitted and _route(program, fitted, model_right, record["model"])
    program.compiled.record, program.log = record, decision.log
    if progress:
        print(summarise(record), file=sys.stderr)
    return program


async def acompile(decision: Decision[Any], data: Any, **options: Any) -> Decision[Any]:
    return await asyncio.to_thread(compile, decision, data, **options)


def _optimizer(name: str, teacher: Any, demos: int | None, budget: int | None) -> Optimizer:
    if name not in OPTIMIZERS:
        raise InputError(f"there is no optimizer {name!r}. {did_you_mean(name, OPTIMIZERS)}")
    if name == "mipro":  # MIPROv2 itself only notices after it has spent its calls.
        require_extra("optimize", "the optimizer mipro", "optuna", "numpy")
    if teacher is not None and not OPTIMIZERS[name].share:
        raise InputError(f"the optimizer {name} uses your rows as they are, so it takes no teacher")
    for setting, number, least in (("demos", demos, 1), ("budget", budget, 2)):
        if number is not None and (not isinstance(number, int) or number < least):
            raise InputError(f"{setting} must be a whole number, at least {least}, not {number!r}")
    return OPTIMIZERS[name]


def _start(
    decision: Decision[Any], data: Any, dev: Any, columns: Mapping[str, str] | None, encoding: str | None
) -> tuple[Decision[Any], list[Row], list[Row]]:
    """An uncompiled copy, since earlier demos may hold the rows that are about to be held out."""
    program = dataset.working_copy(decision, data)
    if program.record:
        program = uncompiled(program)
    dev = dataset.dev_split(data) if dev is None else dev
    splits = (
        dataset.all_rows(program, dataset.needed_split(data, "train"), columns, encoding),
        [] if dev is None else dataset.all_rows(program, dev, columns, encoding),
    )
    dataset.adapt(program, [row.data for split in splits for row in split])
    rows, dev_rows = (dataset.training_rows(program, split) for split in splits)
    audit(program, splits[0])
    audit(program, splits[1], {digest(program, row) for row in rows})
    program.compiled.seen = "\n".join(sorted({digest(program, row) for row in [*rows, *dev_rows]}))
    return program, rows, dev_rows


def _route(
    program: Decision[Any], fitted: Fitted, model_right: list[bool], model: str | None
) -> dict[str, Any]:
    if "skipped" in fitted.record or not fitted.record["held_out_rows"]:
        return fitted.record
    # A stage that certified nothing is only the fallback. Readiness's makes no claim to begin with.
    budgets = fitted.record["budgets"]
    route = choose_route(
        fitted, model_right, may_skip_model=not budgets or any(b["certified"] for b in budgets)
    )
    program.compiled.beats_model = model if route["route"] == "learned" else None
    return {**fitted.record, **route}
