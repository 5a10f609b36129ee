"""Compile the model stage: optimize the prompt, then score it on rows that it has not seen."""

from __future__ import annotations

import importlib.util
import warnings
from collections.abc import Sequence
from typing import Any

import dspy

from adjudge.modules.core.decision import Decision
from adjudge.modules.core.values import inputs_of
from adjudge.modules.learned.odds import log_odds
from adjudge.modules.schema.case import Row
from adjudge.optimize.evaluation import metrics
from adjudge.optimize.evaluation.metrics import Judgement
from adjudge.optimize.evaluation.running import model_failure, turned_away
from adjudge.optimize.learned.logistic import LEAST_ROWS_TO_CALIBRATE, fit_platt
from adjudge.optimize.prompts.journal import BudgetSpent, Journal
from adjudge.optimize.prompts.optimizers import Job, Optimizer, quietly
from adjudge.runtime.errors import DataWarning, ModelError
from adjudge.runtime.models import ModelSetting, model_name
from adjudge.runtime.text import counted, one_line, shorten


def take_prompts(program: Decision[Any], source: Decision[Any]) -> None:
    """Copy what optimizers change and nothing else: they also drop LMs and attach their trial logs."""
    for name in program.declared:
        predictor, optimized = getattr(program, name), getattr(source, name)
        predictor.signature = optimized.signature
        predictor.demos = [dspy.Example(program.stored_row(dict(demo))) for demo in optimized.demos]
    program.compiled.bank = source.compiled.bank


def student_of(program: Decision[Any]) -> Decision[Any]:
    """A copy that answers with whichever LM is in DSPy's context."""
    student: Decision[Any] = program.deepcopy()
    student.model, student._compiled = ModelSetting(), False
    student.set_lm(None)
    student.compiled.reset()
    student.compiled.advises_only = True
    return student


def optimize_prompts(
    program: Decision[Any],
    optimizer: Optimizer,
    job: Job,
    held_out: list[Row],
    lm: dspy.BaseLM,
    journal: Journal,
) -> tuple[dict[str, Any], list[bool]]:
    """Give `program` the better of its prompts and the optimized ones.

    Return the scores, and which of the held-out rows the kept prompts got right.
    """
    budget, before = journal.limit, student_of(program)
    after = student_of(program)
    with dspy.context(lm=journal.lm(lm), adapter=dspy.JSONAdapter(), disable_history=True, trace=None):
        first = _score([before], held_out[:1])[0]  # A dead model fails here, not as a score of 0.
        journal.limit = journal.spent + job.calls
        journal.leeway = max(0, budget - journal.limit) // 2
        try:
            with quietly():
                take_prompts(after, optimizer.run(job))
        except BudgetSpent:
            raise ModelError(
                f"the optimizer spent its {job.calls} calls of the budget of {budget} without finishing. "
                "Compile again with a larger budget; the calls made so far are not paid for twice."
            ) from None
        except Exception as error:
            _raise_if_failing(journal)
            raise ModelError(f"the optimizer failed: {error}") from error
        _raise_if_failing(journal)
        journal.limit, journal.leeway = budget, 0
        old, new = _score([before, after], held_out) if first else ([], [])
    if not new:
        raise ModelError(f"a budget of {budget} calls is too small to score even one held-out row")
    gain = _rank(new) > _rank(old)
    # A demo that is too long, or that trips a filter, takes every prompt that shows it down with it.
    kept_new = gain or (_rank(new) == _rank(old) and len(turned_away(new)) <= len(turned_away(old)))
    if journal.turned_away:
        warnings.warn(
            f"the model turned away {counted(len(journal.turned_away), 'prompt')} as too long or by a "
            "content filter. A row that was left with no answer counts as wrong. The first: "
            f"{shorten(one_line(next(iter(journal.turned_away.values()))), 300)}",
            DataWarning,
            stacklevel=3,
        )
    if kept_new:
        take_prompts(program, after)
    program.compiled.calibration = _calibrate(new if kept_new else old, lm)
    return {
        "rows": len(new),
        "before": _scores(old),
        "after": _scores(new),
        "p_value": metrics.paired_test(new, old)["p_value"],
        "gained": gain,
        "kept": "after" if kept_new else "before",
        **({"turned_away": len(journal.turned_away)} if journal.turned_away else {}),
    }, [each.right for each in (new if kept_new else old)]


def _raise_if_failing(journal: Journal) -> None:
    """Optimizers take a dead teacher's errors for wrong answers, and finish as if all were well."""
    for model, error in journal.failing.items():
        raise ModelError(f"{model} failed while optimizing: {error}") from None


def _score(programs: list[Decision[Any]], rows: Sequence[Row]) -> list[list[Judgement]]:
    """Row by row, so that every program has the same rows when the budget ends."""
    judged: list[list[Judgement]] = []
    try:
        for number, row in enumerate(rows, 1):
            judged.append([_judge(program, row, f"held-out row {number}") for program in programs])
    except BudgetSpent:
        pass
    for judgement in (each for row in judged for each in row):
        judgement.right = judgement.right and judgement.result.source != "fallback"
    return [[row[index] for row in judged] for index in range(len(programs))]


def _judge(program: Decision[Any], row: Row, place: str) -> Judgement:
    judgement = metrics.judge(program, row, program(**inputs_of(program, row)), place)
    if judgement.result._model_failed:  # Stopping costs little, as a rerun replays the finished calls.
        raise model_failure(judgement)
    return judgement


def _rank(judgements: list[Judgement]) -> tuple[float, float]:
    return metrics.accuracy(judgements), metrics.field_f1(judgements) or 0.0


def _scores(judgements: list[Judgement]) -> dict[str, float | None]:
    return {"accuracy": metrics.accuracy(judgements), "field_f1": metrics.field_f1(judgements)}


def _calibrate(judgements: list[Judgement], lm: dspy.BaseLM) -> dict[str, Any] | None:
    usable = [each for each in judgements if each.result._probabilities]
    if len(usable) < LEAST_ROWS_TO_CALIBRATE:
        return None
    if not importlib.util.find_spec("sklearn"):
        warnings.warn(
            "the model's confidence is not calibrated, as that needs the `learned` extra", stacklevel=2
        )
        return None
    scores = [log_odds(max(each.result._probabilities.values())) for each in usable]
    slope, intercept = fit_platt(scores, [each.right for each in usable])
    return {"model": model_name(lm), "slope": slope, "intercept": intercept, "rows": len(usable)}
