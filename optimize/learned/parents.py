"""Find rows for the decisions inside a larger DSPy program, by running it on its own examples."""

from __future__ import annotations

import asyncio
import inspect
import warnings
from functools import partial
from typing import Any

import dspy

from adjudge.modules.core.decision import Decision
from adjudge.modules.core.path import as_result
from adjudge.modules.core.result import Result
from adjudge.modules.core.typed import TypedDecision
from adjudge.modules.core.values import labelled
from adjudge.modules.schema.case import Row
from adjudge.optimize.dataset import adapt
from adjudge.runtime.errors import DataWarning, InputError

Keys = dict[str, str]  # a key of a decision's row, and the label of an example that gives it


class _Enough(BaseException):
    """Ends a run. Not an Exception, which the program might catch."""


def rows_by_decision(
    parent: dspy.Module, trainset: Any, valset: Any
) -> list[tuple[Any, list[Row], list[Row]]]:
    """Each decision that the examples label, with its training and validation rows."""
    train, dev = ([_example(parent, each) for each in split or ()] for split in (trainset, valset))
    decisions = {name.removeprefix("self."): each for name, each in parent.named_sub_modules(Decision)}
    labels = list(dict.fromkeys(key for example in train for key in example.labels()))
    keys = {each: _keys(name, each, labels, len(decisions) == 1) for name, each in decisions.items()}
    if not any(keys.values()):
        raise InputError(
            f"the examples label no decision of {type(parent).__name__}. Name a label after the decision's "
            f"attribute ({', '.join(decisions) or 'it has none'}), or after its outputs."
        )
    for name, decision in decisions.items():
        if keys[decision]:
            adapt(decision, [row for example in train if (row := _label(example, keys[decision]))])
        else:
            warnings.warn(f"the examples have no label for {name}, so it is left as it is", DataWarning, 3)
            del keys[decision]
    runs = [[_run(parent, example, keys) for example in split] for split in (train, dev)]
    return [(each, _rows(each, runs[0]), _rows(each, runs[1])) for each in keys]


def _example(parent: dspy.Module, given: Any) -> dspy.Example:
    if not hasattr(given, "keys"):
        raise InputError("a larger program's examples must be a list of dspy.Example or of dicts")
    if getattr(given, "_input_keys", None):
        return given
    taken = inspect.signature(getattr(type(parent), "forward", None) or parent.aforward).parameters
    return dspy.Example(dict(given)).with_inputs(*taken)


def _keys(name: str, decision: Decision[Any], labels: list[str], is_alone: bool) -> Keys:
    for own in (name, name.rpartition(".")[2]):
        if own in labels:
            return {"expected": own}
    if not isinstance(decision, TypedDecision) and (
        named := [n for n in decision.form.output_names if n in labels]
    ):
        return {each: each for each in named}
    lone = labels if len(labels) == 1 else [each for each in labels if each in ("expected", "label")]
    return {"expected": lone[0]} if is_alone and lone else {}


def _label(example: dspy.Example, keys: Keys) -> Row:
    return {key: example[label] for key, label in keys.items() if label in example}


def _run(parent: dspy.Module, example: dspy.Example, keys: dict[Any, Keys]) -> dict[Any, Row]:
    """Each labelled decision's first call. It answers with its label, and the run ends once all are seen."""
    labels = {each: label for each in keys if (label := _label(example, keys[each]))}
    rows: dict[Any, Row] = {}

    def answer(decision: Decision[Any], /, **inputs: Any) -> Result[Any]:
        case, expected = labelled(decision, rows.setdefault(decision, {**inputs, **labels[decision]}))
        if len(rows) == len(labels):
            raise _Enough
        return as_result(decision, case, Result(value=decision.from_caller(case, expected), source="rule"))

    async def aanswer(decision: Decision[Any], /, **inputs: Any) -> Result[Any]:
        return answer(decision, **inputs)

    for each in labels:
        vars(each).update(forward=partial(answer, each), aforward=partial(aanswer, each))
    try:
        if labels and hasattr(type(parent), "forward"):
            parent(**example.inputs())
        elif labels:
            asyncio.run(parent.acall(**example.inputs()))
    except _Enough:
        pass
    finally:
        for each in labels:
            del each.forward, each.aforward
    return rows


def _rows(decision: Decision[Any], runs: list[dict[Any, Row]]) -> list[Row]:
    return [run[decision] for run in runs if decision in run]
