"""The DSPy optimizer that gives a decision its learned stage."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from dspy.teleprompt.teleprompt import Teleprompter
from tqdm.auto import tqdm

from adjudge.errors import InputError, require_extra
from adjudge.modules.case import did_you_mean
from adjudge.modules.compiled import Row
from adjudge.modules.decision import Decision
from adjudge.modules.opinion import Shape
from adjudge.optimize.dataset import all_rows, input_key, left_by_rules, training_rows, working_copy
from adjudge.optimize.learned.fitted import LEAST_ROWS, Fitted


class LearnedOptimizer(Teleprompter):
    """Fits light heads on a sentence encoder, and certifies the error of the answers that they give.

    `max_error` bounds that error at 95% confidence, for inputs like the labelled ones.
    `max_error_for` gives outcomes tighter budgets of their own. Prompts and demos are left as they are.
    """

    def __init__(
        self,
        *,
        max_error: float = 0.02,
        max_error_for: Mapping[str, float] | None = None,
        encoder: str | None = None,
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
        self.encoder, self.seed, self.progress = encoder, seed, progress

    def compile(
        self, student: Decision[Any], *, trainset: Any, valset: Any = None, **_: Any
    ) -> Decision[Any]:
        """Return a copy of `student` with the stage. Rows of `valset` calibrate first."""
        program = working_copy(student, trainset)
        placed = all_rows(program, trainset)
        program.adapt_to([row.data for row in placed])
        splits = placed, [] if valset is None else all_rows(program, valset)
        rows, dev = (left_by_rules(program, training_rows(program, split)) for split in splits)
        fitted = self.fit(program, rows, dev)
        if "skipped" in fitted.record:
            raise InputError(f"no learned stage can be fitted: {fitted.record['skipped']}")
        program.compiled.record = {**program.record, "learned": fitted.record}
        return program

    def fit(self, program: Decision[Any], rows: Sequence[Row], dev: Sequence[Row]) -> Fitted:
        program.compiled.learned = None
        if getattr(program, "types", None) is not None:
            # A logged request may have brought types of its own, and says nothing about the program's.
            plain = [[row for row in split if not row.get("types")] for split in (rows, dev)]
            rows, dev = plain if 2 * len(plain[0]) > len(rows) else (rows, dev)
        cases = [program.case_of(program.inputs_of(row)) for row in [*rows, *dev]]
        shapes = [program.shape_of(case) for case in cases]
        if reason := _unfit(shapes, {input_key(program, row) for row in [*rows, *dev]}):
            return Fitted({"skipped": reason})
        require_extra(
            "learned", "the learned stage (leave it out with --no-learned)", "sklearn", "onnxruntime"
        )
        self._check_outcomes(program, cases, [*rows, *dev], shapes)
        from adjudge.optimize.learned.fitting import Fitting

        with tqdm(total=100, desc="Learning", unit="%", disable=not self.progress, leave=False) as bar:
            return Fitting(self, program, bar).run([*rows, *dev], cases, shapes, len(rows))

    def _check_outcomes(
        self, program: Decision[Any], cases: list[Any], rows: list[Row], shapes: list[Any]
    ) -> None:
        if self.max_error_for:
            labelled = zip(cases, rows, shapes, strict=True)
            outcomes = sorted(
                {program.label_of(c, row["expected"]) or shape.given for c, row, shape in labelled}
            )
            for outcome in self.max_error_for.keys() - set(outcomes):
                raise InputError(f"no row has the outcome {outcome!r}. {did_you_mean(outcome, outcomes)}")


def _unfit(shapes: Sequence[Shape | None], inputs: set[str]) -> str | None:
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
    return f"it needs at least {LEAST_ROWS} different rows" if len(inputs) < LEAST_ROWS else None
