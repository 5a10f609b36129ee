"""The prompt optimizers by name, each sized to fit a budget of model calls."""

from __future__ import annotations

import contextlib
import io
import logging
import random
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import dspy
from dspy.utils.exceptions import AdapterParseError

from adjudge.modules.core.bank import ExampleBank
from adjudge.modules.core.decision import Decision
from adjudge.modules.core.typed import TypedDecision
from adjudge.modules.core.values import inputs_of, labelled
from adjudge.modules.schema.case import Row
from adjudge.optimize.dataset import hold_out
from adjudge.runtime.models import is_local
from adjudge.runtime.providers.failures import ABOUT_THE_ROW
from adjudge.runtime.text import quoted

_MOST_VALIDATION_ROWS = 200


@dataclass(frozen=True)
class Job:
    student: Decision[Any]
    """A copy with no LM of its own, which an optimizer may change."""
    rows: list[Row]
    demos: int
    calls: int
    seed: int
    teacher: dspy.BaseLM | None

    @property
    def answers(self) -> int:
        """How many rows the budget can answer, with a margin for retries."""
        return int(self.calls * 0.85) // self.student.calls_per_answer

    def examples(self, rows: list[Row]) -> list[dspy.Example]:
        return [dspy.Example(row).with_inputs(*inputs_of(self.student, row)) for row in rows]

    def split(self, validation_rows: int) -> tuple[list[dspy.Example], list[dspy.Example]]:
        count = max(1, min(validation_rows, len(self.rows) // 2, _MOST_VALIDATION_ROWS))
        train, validation = hold_out(self.student, self.rows, count, self.seed)
        return self.examples(train), self.examples(validation)


def _taking_turns(job: Job) -> list[Row]:
    """The rows in an order whose first few cover as many classes as they can."""
    groups: dict[str | None, list[Row]] = {}
    for row in random.Random(job.seed).sample(job.rows, len(job.rows)):
        group = job.student.group_of(row) if isinstance(job.student, TypedDecision) else None
        label = group or job.student.label_of(*labelled(job.student, row))
        groups.setdefault(label, []).append(row)
    return [row for turn in zip_longest(*groups.values()) for row in turn if row is not None]


def nearest(job: Job) -> Any:
    # DSPy's KNNFewShot saves no demos and bootstraps on every call.
    job.student.compiled.bank = ExampleBank(job.rows, job.demos)
    return job.student


def labeled(job: Job) -> Any:
    examples = job.examples(_taking_turns(job))
    return dspy.LabeledFewShot(k=job.demos).compile(job.student, trainset=examples, sample=False)


def _bootstrapping(job: Job) -> dict[str, Any]:
    return {
        "metric": job.student.metric,
        "metric_threshold": 1.0,
        "teacher_settings": {"lm": job.teacher},
        "max_bootstrapped_demos": max(1, job.demos // 2),
        "max_labeled_demos": job.demos,
    }


def bootstrap(job: Job) -> Any:
    examples = job.examples(_taking_turns(job)[: max(job.answers, 1)])
    return dspy.BootstrapFewShot(**_bootstrapping(job)).compile(job.student, trainset=examples)


def _candidates(job: Job) -> int:
    return max(3, min(job.answers // 60, 16))


def random_search(job: Job) -> Any:
    candidates = _candidates(job)
    train, validation = job.split(job.answers * 2 // 3 // (candidates + 1))
    optimizer = dspy.BootstrapFewShotWithRandomSearch(
        **_bootstrapping(job), num_candidate_programs=candidates - 1, num_threads=1
    )
    # Candidate -3 is the uncompiled program, which compile scores anyway.
    return optimizer.compile(
        job.student, trainset=train, valset=validation, restrict=range(-2, candidates - 1)
    )


def mipro(job: Job) -> Any:
    try:
        return _mipro(job, shows_rows=True)
    except (*ABOUT_THE_ROW, AdapterParseError):
        # A row that was shown to the writer of instructions was turned away. The calls so far are replayed.
        return _mipro(job, shows_rows=False)


def _mipro(job: Job, *, shows_rows: bool) -> Any:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    candidates = _candidates(job)
    train, validation = job.split(job.answers * 2 // 3 // (candidates + 2))
    optimizer = dspy.MIPROv2(
        **_bootstrapping(job),
        prompt_model=job.teacher,
        auto=None,
        num_candidates=candidates,
        num_threads=1,
        seed=job.seed,
        init_temperature=0.7 if job.teacher and is_local(job.teacher) else 1.0,
    )
    return optimizer.compile(
        job.student,
        trainset=train,
        valset=validation,
        num_trials=candidates + 1,
        minibatch=False,
        program_aware_proposer=False,  # It would send our source code to the model.
        data_aware_proposer=False,
        fewshot_aware_proposer=shows_rows,
    )


def gepa(job: Job) -> Any:
    def metric(gold: Any, pred: Any, trace: Any = None, pred_name: Any = None, pred_trace: Any = None) -> Any:
        score = job.student.metric(gold, pred)
        feedback = "Right." if score else f"Wrong. The right answer is {quoted(gold['expected'])}."
        return dspy.Prediction(score=score, feedback=feedback)

    train, validation = job.split(job.answers // 6)
    optimizer = dspy.GEPA(
        metric,
        # GEPA finishes the round that it is in, which can cost a whole validation pass.
        max_metric_calls=max(job.answers - len(validation) - 8, len(validation) + 1),
        reflection_lm=job.teacher.copy(temperature=1.0) if job.teacher else None,
        num_threads=1,
        seed=job.seed,
    )
    return optimizer.compile(job.student, trainset=train, valset=validation)


@dataclass(frozen=True)
class Optimizer:
    run: Callable[[Job], Any]
    demos: int
    budget: int
    """The default number of model calls, scoring included."""
    share: float = 0.0
    """How much of the budget it may spend; the rest scores its result."""


OPTIMIZERS = {
    "nearest": Optimizer(nearest, demos=4, budget=60),
    "labeled": Optimizer(labeled, demos=12, budget=100),
    "bootstrap": Optimizer(bootstrap, demos=12, budget=140, share=0.3),
    "random-search": Optimizer(random_search, demos=8, budget=300, share=0.7),
    "mipro": Optimizer(mipro, demos=8, budget=300, share=0.7),
    "gepa": Optimizer(gepa, demos=0, budget=300, share=0.7),
}


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    """DSPy's optimizers print a great deal, and reseed the process's random numbers."""
    logger, state = logging.getLogger("dspy"), random.getstate()
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        with (
            contextlib.redirect_stdout(io.StringIO()),
            contextlib.redirect_stderr(io.StringIO()),
            warnings.catch_warnings(action="ignore"),
        ):
            yield
    finally:
        logger.setLevel(level)
        random.setstate(state)
