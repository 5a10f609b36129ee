"""A fitted learned stage: when it answers, when it passes an input on, and what it would guess."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any

from adjudge.errors import InputError, ProgramError
from adjudge.modules.case import NO_ANSWER
from adjudge.modules.checks import Rejected
from adjudge.modules.compiled import logistic
from adjudge.modules.opinion import Opinion, Shape

if TYPE_CHECKING:
    from adjudge.encoder.encoder import Encoder
    from adjudge.modules.decision import Decision
    from adjudge.modules.learned.head import Guess, Head, Reading

MOST_CHARACTERS = 50_000


@dataclass(frozen=True)
class Terms:
    """Everything about a stage but its heads, as it stands in the saved manifest."""

    encoder: str
    encoder_sha256: str
    schemas: dict[str, dict[str, Any]]
    allow_none: bool
    instructions: list[str]
    trust: list[float] | None
    """Logistic weights from a guess's signs to the chance that it is right; the last is the intercept."""
    least_familiarity: float
    most_characters: int
    threshold: float | None = None
    """The least confidence that is certified. None certifies nothing."""
    outcome_thresholds: dict[str, float | None] = field(default_factory=dict)
    beats_model: str | None = None

    def confidence(self, guess: Guess) -> float | None:
        if self.trust is None:
            return None
        return logistic(sum(w * sign for w, sign in zip(self.trust, [*guess.signs, 1.0], strict=True)))

    def is_familiar(self, text: str, guess: Guess) -> bool:
        return guess.familiarity >= self.least_familiarity and len(text) <= self.most_characters

    def knows(self, shape: Shape, name: str) -> bool:
        # An empty schema was only ever a label, which any type of that name may stand for.
        return (
            name in self.schemas and name in shape.schemas and self.schemas[name] in ({}, shape.schemas[name])
        )

    def covers(self, shape: Shape) -> bool:
        """Whether this call asks just what the stage was calibrated on."""
        if shape.given is not None:
            return self.knows(shape, shape.given) and shape.instruction in self.instructions
        same_types = shape.schemas == self.schemas or all(
            self.knows(shape, n) for n in {*shape.schemas, *self.schemas}
        )
        return same_types and shape.allow_none == self.allow_none


class _Parts:
    """The heads and the encoder, opened on first use so that loading a program stays quick."""

    def __init__(self, content: bytes) -> None:
        self.content = content
        self.opened: tuple[Encoder, Head, Head] | None = None
        self.lock = threading.Lock()


class LearnedStage:
    """Never changed once made. One head never saw the calibration rows; the other saw every row."""

    def __init__(self, terms: Terms, content: bytes | _Parts, *, advises_only: bool = False) -> None:
        self.terms, self._advises_only = terms, advises_only
        self._parts = _Parts(content) if isinstance(content, bytes) else content

    def __deepcopy__(self, memo: dict[int, Any]) -> LearnedStage:
        return self

    def with_terms(self, **changes: Any) -> LearnedStage:
        return LearnedStage(replace(self.terms, **changes), self._parts)

    def advising(self) -> LearnedStage:
        """A stage that shortlists and never answers, for optimizing and scoring prompts."""
        return LearnedStage(self.terms, self._parts, advises_only=True)

    def dump(self) -> tuple[dict[str, Any], bytes]:
        return asdict(self.terms), self._parts.content

    @classmethod
    def restore(cls, terms: dict[str, Any], content: bytes) -> LearnedStage:
        from adjudge.encoder.fetching import encoder_hash

        stage = cls(Terms(**terms), content)
        if (found := encoder_hash(stage.terms.encoder)) != stage.terms.encoder_sha256:
            raise ProgramError(
                f"the encoder {stage.terms.encoder} has changed: the program was compiled with "
                f"{stage.terms.encoder_sha256[:12]}, and this one is {found[:12]}. Compile it again."
            )
        return stage

    @property
    def loaded(self) -> bool:
        return self._parts.opened is not None

    def load(self) -> tuple[Encoder, Head, Head]:
        parts = self._parts
        if parts.opened is None:
            with parts.lock:
                if parts.opened is None:
                    from adjudge.encoder.encoder import shared_encoder
                    from adjudge.modules.learned.archive import unpack

                    calibrated, fullest = unpack(parts.content)
                    parts.opened = shared_encoder(self.terms.encoder), calibrated, fullest
        return parts.opened

    def consult(self, decision: Decision[Any], case: Any) -> Opinion:
        from adjudge.modules.learned.head import Reading

        shape, terms = decision.shape_of(case), self.terms
        if shape is None or len(case.text) > MOST_CHARACTERS or not case.text.strip():
            return Opinion()
        if shape.given is not None and not terms.knows(shape, shape.given):
            return Opinion()
        encoder, calibrated, fullest = self.load()
        reading = Reading(encoder.encode(case.text))
        guess = calibrated.guess(reading, shape.given, shape.allow_none)
        same_question = terms.covers(shape)
        covered = same_question and terms.is_familiar(case.text, guess)
        # A ranking of the old types would crowd new ones off the shortlist.
        opinion = Opinion(ranking=guess.ranking if same_question else [])
        if self._advises_only:
            return opinion

        def typed(chosen: Guess) -> Any:
            return typed_value(decision, case, chosen, opinion.failed_checks.append)

        confidence = terms.confidence(guess) or 0.0
        lowest = min(
            (t for t in (terms.threshold, *terms.outcome_thresholds.values()) if t is not None), default=2.0
        )
        if covered and confidence >= lowest and (value := typed(guess)) is not NO_ANSWER:
            outcome = outcome_of(decision, case, guess, value) if terms.outcome_thresholds else ""
            threshold = terms.outcome_thresholds.get(outcome, terms.threshold)
            if threshold is not None and confidence >= threshold:
                return Opinion(value, certified=True, confidence=confidence)
        return self._best_guess(opinion, fullest, reading, shape, typed, covered)

    def _best_guess(
        self,
        opinion: Opinion,
        head: Head,
        reading: Reading,
        shape: Shape,
        typed: Callable[[Guess], Any],
        covered: bool,
    ) -> Opinion:
        guess = head.guess(reading, shape.given, shape.allow_none)
        if guess.name is None or self.terms.knows(shape, guess.name):
            opinion.value = typed(guess)
        if covered:
            opinion.confidence = self.terms.confidence(guess)
            opinion.beats_model = None if opinion.failed_checks else self.terms.beats_model
        opinion.failed_checks = list(dict.fromkeys(opinion.failed_checks))
        return opinion


def typed_value(decision: Decision[Any], case: Any, guess: Guess, on_failure: Callable[[str], Any]) -> Any:
    """The guess as the decision's value, or NO_ANSWER if its type or a check refuses it."""
    try:
        value = decision.from_parts(case, guess.name, guess.fields)
        decision.check(case, value)
    except Rejected as rejection:
        on_failure(rejection.name)
    except InputError:  # The context does not fit the guessed type.
        on_failure("valid")
    else:
        return value
    return NO_ANSWER


def outcome_of(decision: Decision[Any], case: Any, guess: Guess, value: Any) -> str:
    return decision.label_of(case, decision.to_plain(case, value)) or guess.name or ""
