"""Labelled rows in, a compiled decision out."""

from __future__ import annotations

import asyncio
import importlib.metadata
import os
import sys
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import dspy

from adjudge.modules.core.decision import Decision
from adjudge.modules.core.hooks import lm_of
from adjudge.modules.learned.protocol import Bound, Fitted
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
from adjudge.optimize.taught import taught_rows, types_short_of_rows
from adjudge.optimize.unlabelled import unlabelled_rows
from adjudge.runtime.errors import InputError, require_extra
from adjudge.runtime.models import model_name, resolve_lm
from adjudge.runtime.text import did_you_mean


def compile(
    decision: Decision[Any],
    data: Any = None,
    *,
    dev: Any = None,
    unlabelled: Any = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    optimizer: str | None = None,
    teacher: dspy.BaseLM | str | None = None,
    demos: int | None = None,
    budget: int | None = None,
    learned: bool = True,
    max_error: float | None = None,
    max_error_for: Mapping[str, float] | None = None,
    bound: Bound | None = None,
    none_share: float | None = None,
    encoder: str | None = None,
    tune: float | None = None,
    seed: int = 0,
    progress: bool = True,
) -> Decision[Any]:
    """Return a compiled copy of `decision`. What was measured is in its `record`.

    `data` is a file, a folder with `train.jsonl`, a list of those, or rows in memory. A choice with types
    can do with `unlabelled` rows alone. The result is scored on `dev`,
    or the folder's `dev.jsonl`, or rows held out of `data`. `budget` caps the calls to the
    decision's model and to `teacher`, which writes demos and instructions in its place. Under an
    optimizer that writes none, it labels the unlabelled rows, or else writes examples.
    `columns` names a table's own, as in `{"text": "Ticket body", "label": "Team"}`, and
    `encoding` that of a text file which is not UTF-8.
    `max_error`, `max_error_for`, `bound`, `none_share`, `encoder` and `tune` are the `LearnedOptimizer`'s.
    A compiled decision keeps those, and its optimizer, unless they are given.
    """
    given: dict[str, Any] = {
        "max_error": max_error,
        "max_error_for": max_error_for,
        "bound": bound,
        "none_share": none_share,
        "encoder": encoder,
        "tune": tune,
    }
    earlier = _earlier_settings(decision)
    settings = {
        name: found
        for name, value in given.items()
        if (found := earlier.get(name) if value is None else value) is not None
    }
    if optimizer is None:
        optimizer, demos = earlier.get("optimizer", "nearest"), demos or earlier.get("demos")
    method = _optimizer(optimizer, demos, budget)
    demos, budget = demos or method.demos, budget or method.budget
    learner = LearnedOptimizer(**settings, seed=seed, progress=progress)
    if isinstance(data, list) and not data and (unlabelled is not None or teacher is not None):
        data = None
    program, rows, dev_rows = _start(decision, data, dev, learner.none_share, columns, encoding)
    pool = unlabelled_rows(program, unlabelled, columns, encoding)
    teaches_rows = teacher is not None and not method.share
    if teaches_rows and not (pool or types_short_of_rows(program, rows)):
        raise InputError(f"the optimizer {optimizer} uses your rows as they are, so it takes no teacher")
    if not (rows or pool or teaches_rows) or (pool and not learned and not teaches_rows):
        raise InputError("compiling needs labelled rows, a teacher, or unlabelled rows and the learned stage")
    lm = lm_of(program)
    teacher_lm = lm if teacher is None else resolve_lm(teacher)
    if (method.share and (lm is None or not rows)) or ((method.share or teaches_rows) and teacher_lm is None):
        raise InputError(
            f"the optimizer {optimizer} needs a model and labelled rows, and lm or teacher is none"
        )
    record: dict[str, Any] = {
        "adjudge": importlib.metadata.version("adjudge"),
        "dspy": dspy.__version__,
        "data": {
            "rows": len(rows),
            "dev_rows": len(dev_rows),
            "sha256": dataset.fingerprint(rows + dev_rows),
        },
        "model": lm and model_name(lm),
        "teacher": model_name(teacher_lm) if teacher_lm and teacher is not None else None,
        "optimizer": optimizer,
        "seed": seed,
        "settings": {**settings, "max_error_for": learner.max_error_for, "demos": demos},
    }
    scorer = lm if rows and (len(rows) > 1 or not (pool or teaches_rows)) else None
    journal = Journal([program.name, record], budget, progress) if scorer or teaches_rows else None
    record["scores"], taught, right, finished = None, [], list[bool](), False
    try:
        if journal and teacher_lm and teaches_rows:
            journal.limit = budget - (budget // 4 if scorer else 0)
            taught = taught_rows(program, rows + dev_rows, pool, teacher_lm, journal, seed)
            record["data"]["taught_rows"], journal.limit = len(taught), budget
        calls = int(budget * (1 - method.share)) - (journal.spent if journal else 0)
        scored = max(1, calls // (2 * program.calls_per_answer))
        splits = dataset.Splits(program, rows + taught, dev_rows, scored, seed)
        fitted = fit_stage(program, splits, learner, pool) if learned else None
        job = Job(student_of(program), splits.rows, demos, 0, seed, None)
        if journal and scorer and teacher_lm:
            passed_on = fitted.passed_on[:scored] if fitted else []
            held_out = passed_on or splits.held_out()
            train, calls = splits.apart_from(splits.rows, held_out), int(budget * method.share)
            job = replace(job, rows=train, calls=calls, teacher=journal.lm(teacher_lm))
            record["scores"], right = optimize_prompts(program, method, job, held_out, scorer, journal)
            right = right if passed_on else []
        else:
            take_prompts(program, method.run(job))
        finished = True
    finally:
        if journal:
            journal.close(finished=finished)
    record.update(lm_calls=journal.spent if journal else 0, replayed_calls=journal.replayed if journal else 0)
    record["learned"] = fitted and _route(program, fitted, right, record["model"])
    program.version, program.compiled.is_shipped = None, False
    program.compiled.record, program.log = record, decision.log
    if progress:
        print(summarise(record), file=sys.stderr)
    return program


async def acompile(decision: Decision[Any], data: Any = None, **options: Any) -> Decision[Any]:
    return await asyncio.to_thread(compile, decision, data, **options)


def _earlier_settings(decision: Any) -> dict[str, Any]:
    """Those that the user compiled it with. The first release's record shows only some."""
    if not isinstance(decision, Decision) or not (record := decision.record) or decision.compiled.is_shipped:
        return {}
    learned = record.get("learned") or {}
    budgets = {each["outcome"]: each["max_error"] for each in learned.get("budgets", ())}
    found = record.get("settings") or {
        "max_error": budgets.pop(None, None),
        "max_error_for": budgets,
        "encoder": learned.get("encoder"),
    }
    can_run = (name := record.get("optimizer")) in OPTIMIZERS and (
        not OPTIMIZERS[name].share or lm_of(decision)
    )
    return {**found, "optimizer": name} if can_run else {**found, "demos": None}


def _optimizer(name: str, demos: int | None, budget: int | None) -> Optimizer:
    if name not in OPTIMIZERS:
        raise InputError(f"there is no optimizer {name!r}. {did_you_mean(name, OPTIMIZERS)}")
    if name == "mipro":  # MIPROv2 itself only notices after it has spent its calls.
        require_extra("optimize", "the optimizer mipro", "optuna", "numpy")
    for setting, number, least in (("demos", demos, 1), ("budget", budget, 2)):
        if number is not None and (not isinstance(number, int) or number < least):
            raise InputError(f"{setting} must be a whole number, at least {least}, not {number!r}")
    return OPTIMIZERS[name]


def _start(
    decision: Decision[Any], data: Any, dev: Any, none_share: float | None, *reading: Any
) -> tuple[Decision[Any], list[Row], list[Row]]:
    """An uncompiled copy, since earlier demos may hold the rows that are about to be held out."""
    are_paths = (
        isinstance(data, list | tuple) and data and all(isinstance(each, str | os.PathLike) for each in data)
    )
    sources = [] if data is None else list(data) if are_paths else [data]
    program = dataset.working_copy(decision, next(iter(sources), None))
    if program.record:
        program = uncompiled(program)
    devs = [dev] if dev is not None else [split for each in sources if (split := dataset.dev_split(each))]
    trains = [dataset.needed_split(each, "train") for each in sources]
    splits = [
        [row for each in split for row in dataset.all_rows(program, each, *reading)]
        for split in (trains, devs)
    ]
    dataset.adapt(program, [row.data for split in splits for row in split], none_share)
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
    route = choose_route(fitted, model_right)
    program.compiled.beats_model = model if route["route"] == "learned" else None
    return {**fitted.record, **route}
