"""Rows from a teacher model: labels for the unlabelled, or examples written from the types' descriptions."""

from __future__ import annotations

import contextlib
import warnings
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

import dspy

from adjudge.modules.choose import Choose
from adjudge.modules.core.decision import Decision
from adjudge.modules.core.result import Result
from adjudge.modules.core.values import case_of, inputs_of, labelled
from adjudge.modules.schema.case import Row
from adjudge.optimize.dataset import TAUGHT, input_key
from adjudge.optimize.learned.logistic import require_learned
from adjudge.optimize.prompts.journal import BudgetSpent, Journal
from adjudge.optimize.prompts.tuning import student_of
from adjudge.runtime.errors import DataWarning, ModelError
from adjudge.runtime.models import model_name
from adjudge.signatures.examples import WriteExamples

_ENOUGH_ROWS_A_TYPE = 10
_ROWS_A_ROUND, _MOST_WRITTEN, _MOST_LISTED = 20, 12, 24


def types_short_of_rows(program: Decision[Any], rows: list[Row]) -> list[str]:
    """Of a choice, the shortest first."""
    if not isinstance(program, Choose) or program.name != "choose" or program.many or program.types is None:
        return []
    counts = Counter(row["expected"] for row in rows)
    return sorted(
        (name for name in program.types if counts[name] < _ENOUGH_ROWS_A_TYPE), key=counts.__getitem__
    )


def taught_rows(
    program: Decision[Any],
    rows: list[Row],
    unlabelled: list[Row],
    teacher: dspy.BaseLM,
    journal: Journal,
    seed: int,
) -> list[Row]:
    """As many as the journal's limit pays for. They train, and never certify."""
    made = _labels(program, rows, unlabelled, seed) if unlabelled else _examples(program, rows)
    origin, taught = {"labelled_by": f"model:{model_name(teacher)}", "picked": TAUGHT}, []
    with dspy.context(lm=journal.lm(teacher), trace=None), contextlib.suppress(BudgetSpent):
        for row in made:
            taught.append({**program.stored_row(row), **origin})
    if not taught:
        raise ModelError(f"the teacher {model_name(teacher)} gave no usable row in {journal.spent} calls")
    if not unlabelled and (
        left := set(types_short_of_rows(program, rows)) - {row["expected"] for row in taught}
    ):
        warnings.warn(
            f"no examples were written for {len(left)} types. Each takes a call of the budget.",
            DataWarning,
            2,
        )
    return taught


def _answered(result: Result[Any]) -> bool:
    if result._model_failed:  # Stopping costs little, as a rerun replays the finished calls.
        raise ModelError(f"the teacher failed: {result.error}")
    return result.source == "model"


def _labels(program: Decision[Any], rows: list[Row], unlabelled: list[Row], seed: int) -> Iterator[Row]:
    require_learned("onnxruntime")
    from adjudge.optimize.learned.picking import Picker

    known = {input_key(program, row) for row in rows}
    pool = [
        row for key, row in {input_key(program, row): row for row in unlabelled}.items() if key not in known
    ]
    cases = [case_of(program, inputs_of(program, row)) for row in [*pool, *rows]]
    picker, asker = Picker(program, cases, seed), student_of(program)
    for place, row in enumerate(rows, len(pool)):
        picker.learn(place, program.label_of(*labelled(program, row)))
    while places := picker.pick(_ROWS_A_ROUND):
        for place in places:
            if _answered(result := asker(**pool[place])):
                picker.learn(place, program.label_of(cases[place], value := result.to_dict()["value"]))
                yield {**pool[place], "expected": value}


def _examples(program: Any, rows: list[Row]) -> Iterator[Row]:
    writer, types = Decision[list[str]](WriteExamples, deadline=program.deadline), program.types
    for name in types_short_of_rows(program, rows):
        alike = [list(types)[n] for n in types.index.nearest(types[name].heading, _MOST_LISTED)]
        listed = islice(dict.fromkeys([*alike, *types]), _MOST_LISTED)
        result = writer(types="; ".join(types[each].heading for each in listed), target=types[name].heading)
        if _answered(result):
            texts = dict.fromkeys(text.strip() for text in result.value or () if text.strip())
            yield from ({"context": text, "expected": name} for text in islice(texts, _MOST_WRITTEN))
