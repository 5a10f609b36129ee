"""The DSPy optimizer that gives a decision its learned stage."""

from __future__ import annotations

import pkgutil
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar, cast, get_args

import dspy
from dspy.teleprompt.teleprompt import Teleprompter

from adjudge.modules.core.decision import Decision
from adjudge.modules.finished.stage import ToolStates
from adjudge.modules.instructions.parser.stage import Parser
from adjudge.modules.learned.heads.stage import Heads
from adjudge.modules.learned.protocol import Bound, Fitted, Learning, Settings
from adjudge.modules.readiness.cues.stage import Cues
from adjudge.modules.schema.case import Row
from adjudge.optimize.dataset import Splits, adapt, all_rows, training_rows, working_copy
from adjudge.optimize.learned.chat.trainer import train_instructions
from adjudge.optimize.learned.cues import train_cues
from adjudge.optimize.learned.heads.trainer import refuse_heads_options, train_heads
from adjudge.optimize.learned.parents import rows_by_decision
from adjudge.optimize.learned.risks import risks
from adjudge.optimize.learned.tool_states import train_tool_states
from adjudge.optimize.unlabelled import unlabelled_rows
from adjudge.runtime.errors import DataWarning, InputError

Program = TypeVar("Program", bound=dspy.Module)
_TRAINERS = {
    Heads.kind: train_heads,
    Parser.kind: train_instructions,
    Cues.kind: train_cues,
    ToolStates.kind: train_tool_states,
}
_HELD_OUT_ROWS = 200


def fit_stage(
    program: Decision[Any], splits: Splits, settings: Settings, unlabelled: Sequence[Row] = ()
) -> Fitted:
    """Give `program` the stage of its `learner`: a `Stage` class, a function, or its `module:attr`."""
    learner: Any = type(program).learner or Heads
    fit = pkgutil.resolve_name(learner) if isinstance(learner, str) else getattr(learner, "fit", learner)
    program.compiled.take(None)
    job = Learning(program, splits.rows, splits.dev, settings, splits.split, _TRAINERS, list(unlabelled))
    if learner in (Cues, ToolStates):
        refuse_heads_options(job)
    fitted: Fitted = fit(job)
    if fitted.stage is not None:
        program.compiled.take(fitted.stage)
    for risk in risks(fitted.record):
        warnings.warn(risk, DataWarning, stacklevel=3)
    return fitted


class LearnedOptimizer(Teleprompter):
    """Fits a decision's learned stage, and certifies the error of the answers that it gives.

    `max_error` bounds that error at 95% confidence, for inputs like the labelled ones.
    `max_error_for` gives outcomes tighter budgets of their own. With `bound="expected"`, the budget holds
    only on average, and far fewer rows will do. `none_share` is the share of traffic that fits no type, and
    `tune` the most seconds to spend on tuning the encoder. Prompts and demos are left as they are.
    """

    def __init__(
        self,
        *,
        max_error: float = 0.02,
        max_error_for: Mapping[str, float] | None = None,
        bound: Bound = "certified",
        none_share: float | None = None,
        encoder: str | None = None,
        tune: float | None = None,
        seed: int = 0,
        progress: bool = True,
    ) -> None:
        self.max_error, self.max_error_for = max_error, dict(max_error_for or {})
        if not isinstance(max_error, int | float) or not 0 < max_error < 1:
            raise InputError(f"max_error must be above 0 and below 1, such as 0.02, not {max_error!r}")
        for outcome, budget in self.max_error_for.items():
            if not isinstance(budget, int | float) or not 0 < budget <= max_error:
                raise InputError(
                    f"the budget for {outcome} must be above 0 and at most {max_error}, not {budget!r}"
                )
        if bound not in get_args(Bound):
            raise InputError(f'bound must be "certified" or "expected", not {bound!r}')
        if none_share is not None and not (isinstance(none_share, int | float) and 0 < none_share < 1):
            raise InputError(f"none_share must be above 0 and below 1, such as 0.4, not {none_share!r}")
        if tune is not None and (tune is True or not isinstance(tune, int | float) or not tune >= 0):
            raise InputError(f"tune must be a number of seconds, or 0 for no tuning, not {tune!r}")
        self.bound, self.none_share, self.tune = bound, none_share, tune
        self.encoder, self.seed, self.progress = encoder, seed, progress

    def compile(
        self, student: Program, *, trainset: Any, valset: Any = None, unlabelled: Any = None, **_: Any
    ) -> Program:
        """Return a copy of `student` with the stage. Rows of `valset` calibrate first.

        In a larger DSPy program, each decision that the examples label gets its own.
        """
        if isinstance(student, Decision) or not isinstance(student, dspy.Module):
            self._fit(program := working_copy(student, trainset), trainset, valset, unlabelled)
            return cast(Program, program)
        if unlabelled is not None:
            raise InputError("unlabelled rows are for one decision, and not for a larger program")
        parent: Program = student.deepcopy()
        for decision, rows, dev in rows_by_decision(parent, trainset, valset):
            self._fit(decision, rows, dev or None)
        return parent

    def _fit(self, program: Decision[Any], trainset: Any, valset: Any, unlabelled: Any = None) -> None:
        placed = all_rows(program, trainset)
        adapt(program, [row.data for row in placed], self.none_share)
        rows, dev = (
            training_rows(program, split)
            for split in (placed, [] if valset is None else all_rows(program, valset))
        )
        fitted = fit_stage(
            program,
            Splits(program, rows, dev, _HELD_OUT_ROWS, self.seed),
            self,
            unlabelled_rows(program, unlabelled),
        )
        if "skipped" in fitted.record:
            raise InputError(f"no learned stage can be fitted: {fitted.record['skipped']}")
        program.compiled.record = {**program.record, "learned": fitted.record}
