"""The heads as a learned stage: when it answers, when it passes an input on, and what it would guess."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from adjudge.modules.learned.heads.shape import Shape
from adjudge.modules.learned.odds import logistic
from adjudge.modules.learned.protocol import Guess, Stage
from adjudge.modules.schema.case import NO_ANSWER
from adjudge.modules.schema.validation import Rejected
from adjudge.modules.storage.checking import (
    Chance,
    Count,
    DamagedProgram,
    Likeness,
    Number,
    learned_fields,
    learned_value,
)
from adjudge.runtime.errors import InputError

if TYPE_CHECKING:
    from adjudge.modules.learned.heads.head import Head, Prediction
    from adjudge.runtime.encoder.edition import Edition
    from adjudge.runtime.encoder.encoder import Encoder

MOST_CHARACTERS = 50_000
_TRUST_WEIGHTS = 10  # One for each of a prediction's signals, and the intercept.


@dataclass(frozen=True)
class Calibration:
    """What the heads were fitted for, and how far to trust them. It stands in the saved manifest."""

    encoder: str
    encoder_sha256: str
    schemas: dict[str, dict[str, Any]]
    allow_none: bool
    instructions: list[str]
    trust: list[Number] | None
    """Logistic weights from a guess's signals to the chance that it is right; the last is the intercept."""
    least_familiarity: Likeness
    most_characters: Count
    threshold: Chance | None = None
    """The least confidence that is certified. None certifies nothing."""
    outcome_thresholds: dict[str, Chance | None] = field(default_factory=dict)
    encoder_revision: str | None = None
    encoder_pooling: str | None = None
    encoder_prefix: str = ""

    def edition(self) -> Edition:
        from adjudge.runtime.encoder.edition import Edition

        return Edition(
            self.encoder,
            self.encoder_sha256,
            self.encoder_revision,
            self.encoder_pooling,
            self.encoder_prefix,
        )

    def confidence(self, prediction: Prediction) -> float | None:
        if self.trust is None:
            return None
        return logistic(
            sum(w * signal for w, signal in zip(self.trust, [*prediction.signals, 1.0], strict=True))
        )

    def is_familiar(self, text: str, prediction: Prediction) -> bool:
        return prediction.familiarity >= self.least_familiarity and len(text) <= self.most_characters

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

    def __init__(self, encoder: Edition, content: bytes) -> None:
        self._encoder, self.content = encoder, content
        self._opened: tuple[Encoder, Head, Head] | None = None
        self._lock = threading.Lock()

    @property
    def loaded(self) -> bool:
        return self._opened is not None

    def load(self) -> tuple[Encoder, Head, Head]:
        with self._lock:
            if self._opened is None:
                from adjudge.modules.learned.heads.archive import unpack
                from adjudge.runtime.encoder.encoder import shared_encoder

                calibrated, refitted = unpack(self.content)
                self._opened = shared_encoder(self._encoder), calibrated, refitted
            return self._opened


class Heads(Stage):
    """The calibrated head never saw the calibration rows, and may certify. The refitted one saw every row."""

    kind = "heads"

    def __init__(self, calibration: Calibration, content: bytes) -> None:
        self.calibration, self._parts = calibration, _Parts(calibration.edition(), content)

    def heavy_part(self) -> _Parts:
        return self._parts

    def save(self) -> dict[str, Any]:
        return {**asdict(self.calibration), "heads.npz": self._parts.content}

    @classmethod
    def load(cls, state: dict[str, Any]) -> Heads:
        from adjudge.runtime.encoder.edition import find_edition

        added_later = {"encoder_revision": None, "encoder_pooling": None, "encoder_prefix": ""}
        known = Calibration(**learned_fields(added_later | state, Calibration))
        if known.trust is not None and len(known.trust) != _TRUST_WEIGHTS:
            raise DamagedProgram(f"`learned.trust` holds {len(known.trust)} numbers, not {_TRUST_WEIGHTS}")
        find_edition(known.edition())
        return Heads(known, learned_value(state, "heads.npz", bytes))

    def guess(self, decision: Any, case: Any) -> Guess:
        from adjudge.modules.learned.heads.head import Text

        shape, known = decision.shape_of(case), self.calibration
        if shape is None or len(case.text) > MOST_CHARACTERS or not case.text.strip():
            return Guess()
        if shape.given is not None and not known.knows(shape, shape.given):
            return Guess()
        encoder, calibrated, refitted = self._parts.load()
        text = Text(encoder.encode(case.text))
        first = calibrated.predict(text, shape.given, shape.allow_none)
        same_question = known.covers(shape)
        covered = same_question and known.is_familiar(case.text, first)
        failed: list[str] = []
        confidence = known.confidence(first) or 0.0
        thresholds = (known.threshold, *known.outcome_thresholds.values())
        may_certify = covered and any(each is not None and confidence >= each for each in thresholds)
        if may_certify and (value := typed_value(decision, case, first, failed.append)) is not NO_ANSWER:
            outcome = outcome_of(decision, case, first, value) if known.outcome_thresholds else ""
            threshold = known.outcome_thresholds.get(outcome, known.threshold)
            if threshold is not None and confidence >= threshold:
                return Guess(value, certified=True, confidence=confidence, is_checked=True)
        best = refitted.predict(text, shape.given, shape.allow_none)
        is_offered = best.name is None or known.knows(shape, best.name)
        return Guess(
            typed_value(decision, case, best, failed.append) if is_offered else NO_ANSWER,
            confidence=known.confidence(best) if covered else None,
            # A ranking of the old types would crowd new ones off the shortlist.
            ranking=first.ranking if same_question else [],
            failed_checks=list(dict.fromkeys(failed)),
            is_familiar=covered and not failed,
            is_checked=True,
        )


def typed_value(decision: Any, case: Any, prediction: Prediction, on_failure: Callable[[str], Any]) -> Any:
    """The guess as the decision's value, or NO_ANSWER if its type or a check refuses it."""
    try:
        value = decision.from_parts(case, prediction.name, prediction.fields)
        decision.check(case, value)
    except Rejected as rejection:
        on_failure(rejection.name)
    except InputError:  # The context does not fit the guessed type.
        on_failure("valid")
    else:
        return value
    return NO_ANSWER


def outcome_of(decision: Any, case: Any, prediction: Prediction, value: Any) -> str:
    return decision.label_of(case, decision.to_plain(case, value)) or prediction.name or ""
