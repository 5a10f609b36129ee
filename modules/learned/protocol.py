"""The one protocol for learned stages: fit, guess, save and load."""

from __future__ import annotations

import abc
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal, Protocol

from adjudge.modules.schema.case import NO_ANSWER, Row, Settled
from adjudge.modules.schema.validation import Rejected
from adjudge.runtime.errors import InputError

Bound = Literal["certified", "expected"]
LEAST_ROWS = 12
"""Only a choice of type, which has its types' names to go on, is fitted on fewer."""


@dataclass
class Guess:
    """What a stage makes of one input. With no value, it passes the input on."""

    value: Any = NO_ANSWER
    certified: bool = False
    """An error bound covers it, so it answers without the model."""
    is_sure: bool = False
    """It answers without the model, though no bound covers it."""
    confidence: float | None = None
    beats_model: str | None = None
    """A model that it answers in place of, beside the one that compiling measured it against."""
    ranking: list[str] = field(default_factory=list)
    """The likeliest types, as a shortlist for the model."""
    failed_checks: list[str] = field(default_factory=list)
    covers_failure: bool = True
    """Whether the value is the fallback for a model that fails, as well as for having none."""
    case: Any = None
    """The case with a part of it settled, for the later stages to go on from."""
    is_familiar: bool = True
    """The input is like the held-out rows, so what was measured on those holds for it."""
    is_flagged: bool = False
    """If it answers in a model's place, it is still a fallback."""
    is_checked: bool = False
    is_expected: bool = False
    """The caller chose a bound on the expected error, and that covers it."""
    is_thin: bool = False
    """It rests on next to no rows, so the caller's own fallback goes first."""
    part: Settled | None = None
    """Where it can only give some fields."""
    is_settled: bool = False
    """The bound covers that part, so the model is asked only for the rest."""
    left_out: list[str] = field(default_factory=list)
    """What it did not read."""
    reason: str | None = None
    """Why it does not answer by itself."""
    is_quick: bool = False
    """The fast tier made it."""
    outcome: str | None = None
    """The class of an answer that a bound covers."""

    def checked(self, decision: Any, case: Any) -> Guess:
        """Without its value, if that fails one of the decision's checks."""
        if self.is_checked or self.value is NO_ANSWER:
            return self
        try:
            decision.check(self.case or case, self.value)
        except Rejected as rejection:
            failed = [*self.failed_checks, rejection.name]
            return Guess(ranking=self.ranking, failed_checks=failed, case=self.case)
        return replace(self, is_checked=True)


class HeavyPart(Protocol):
    """What a guess needs loaded first. The deadline does not count that time."""

    @property
    def loaded(self) -> bool: ...

    def load(self) -> object: ...


class Stage(abc.ABC):
    """A fitted learned stage. It is never changed, so copies of a decision share it."""

    kind: ClassVar[str]
    """Its name in a saved program."""
    features: ClassVar[int] = 1
    """The version of what it sees of an input. Weights are only loaded by the version that fitted them."""

    @classmethod
    def fit(cls, job: Learning) -> Fitted:
        """Our own stages' trainers come with the job, so that production never imports them."""
        if cls.kind not in job.trainers:
            raise InputError(f"the stage {cls.__name__} needs a class method fit(job)")
        return job.trainers[cls.kind](job)

    @abc.abstractmethod
    def guess(self, decision: Any, case: Any) -> Guess: ...

    @abc.abstractmethod
    def save(self) -> dict[str, Any]:
        """JSON data by name. A value may also be bytes, under a file's name such as `weights.npz`."""

    @classmethod
    @abc.abstractmethod
    def load(cls, state: dict[str, Any]) -> Stage: ...

    def quick_part(self) -> HeavyPart | None:
        """If it has a fast tier: what `quick_guess` needs loaded, which is less than `guess` does."""
        return None

    def quick_guess(self, decision: Any, case: Any) -> Guess | None:
        """What `guess` would give, where that takes next to no time."""
        return None

    def explain(self, decision: Any, case: Any) -> dict[str, Any]:
        """Any of `alternatives`, `nearest` and `words`, for a result's `why`."""
        return {}

    def heavy_part(self) -> HeavyPart | None:
        return None

    def __deepcopy__(self, memo: dict[int, Any]) -> Stage:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).load, (self.save(),)


class Settings(Protocol):
    max_error: float
    max_error_for: dict[str, float]
    encoder: str | None
    bound: Bound
    none_share: float | None
    tune: float | None
    seed: int
    progress: bool


@dataclass
class Fitted:
    """A stage, and what it did on held-out rows."""

    record: dict[str, Any]
    passed_on: list[Row] = field(default_factory=list)
    """Held-out rows that the stage leaves to the model."""
    guessed_right: list[bool] = field(default_factory=list)
    """Whether its own guess was right, for each of those."""
    stage: Stage | None = None

    @classmethod
    def uncertified(cls, held_out: list[Row], right: list[bool], stage: Stage | None = None) -> Fitted:
        """For a stage that claims no bound."""
        record = {"budgets": [], "held_out_rows": len(right), "answered": 0, "answered_wrong": 0}
        return cls({**record, "guessed_wrong": len(right) - sum(right)}, held_out, right, stage)


@dataclass(frozen=True)
class Learning:
    """What `fit` is given."""

    program: Any
    rows: list[Row]
    """Those that the rules leave open, like `dev`."""
    dev: list[Row]
    settings: Settings
    split: Callable[[], tuple[list[Row], list[Row]]]
    """Gives all the rows but a few, and those few, which the model will be scored on."""
    trainers: Mapping[str, Callable[[Learning], Fitted]] = field(default_factory=dict)
    unlabelled: list[Row] = field(default_factory=list)

    def measure(self, stage: Stage, held_out: list[Row]) -> Fitted:
        """Score a stage that claims no bound, on rows that it was not fitted to, and on the rest of `dev`."""
        program, listed = self.program, set(map(id, held_out))
        passed_on: list[Row] = []
        right: dict[bool, list[bool]] = {True: [], False: []}  # by whether it was sure
        for row in [*held_out, *(row for row in self.dev if id(row) not in listed)]:
            case = program.case_for(row)
            guess = stage.guess(program, case).checked(program, case)
            value = guess.value
            expected = program.read_expected(case, row["expected"])
            right[guess.is_sure].append(
                value is not NO_ANSWER and program.is_right(case, expected, program.to_plain(case, value))
            )
            passed_on += [] if guess.is_sure else [row]
        fitted, sure = Fitted.uncertified(passed_on, right[False], stage), right[True]
        counts = {"answered": len(sure), "answered_wrong": len(sure) - sum(sure)}
        fitted.record |= {**counts, "held_out_rows": len(sure) + len(passed_on)}
        return fitted
