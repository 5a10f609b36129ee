"""What the heads were fitted for, and how far to trust them. It stands in the saved manifest."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from adjudge.modules.learned.heads.shape import Shape
from adjudge.modules.learned.odds import logistic
from adjudge.modules.learned.protocol import Bound
from adjudge.modules.storage.checking import Chance, Count, DamagedProgram, Likeness, Number, learned_fields

if TYPE_CHECKING:
    from adjudge.modules.learned.heads.head import Prediction
    from adjudge.modules.learned.heads.text import Text
    from adjudge.runtime.encoder.edition import Edition

_TRUST_WEIGHTS = 10  # One for each of a prediction's signals, and the intercept.
_ADDED_LATER = (
    "encoder_revision",
    "encoder_pooling",
    "encoder_prefix",
    "encoder_has_inner",
    "bound",
    "is_thin",
    "floors",
    "is_quick",
)


@dataclass(frozen=True)
class Calibration:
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
    """The least confidence that the bound covers. With None it covers nothing."""
    outcome_thresholds: dict[str, Chance | None] = field(default_factory=dict)
    encoder_revision: str | None = None
    encoder_pooling: str | None = None
    encoder_prefix: str = ""
    encoder_has_inner: bool = False
    bound: Bound = "certified"
    """What the thresholds promise."""
    is_thin: bool = False
    """It was fitted to next to no rows."""
    is_quick: bool = False
    """It has a fast tier, which the bound covers too."""
    floors: dict[str, Chance] | None = None
    """Up to this confidence, an outcome takes in a class that is being lost. No bound covers that."""

    @classmethod
    def of(cls, state: dict[str, Any]) -> Calibration:
        known = cls(**learned_fields({name: getattr(cls, name) for name in _ADDED_LATER} | state, cls))
        if known.trust is not None and len(known.trust) != _TRUST_WEIGHTS:
            raise DamagedProgram(f"`learned.trust` holds {len(known.trust)} numbers, not {_TRUST_WEIGHTS}")
        return known

    def edition(self) -> Edition:
        from adjudge.runtime.encoder.edition import Edition

        return Edition(
            self.encoder,
            self.encoder_sha256,
            self.encoder_revision,
            self.encoder_pooling,
            self.encoder_prefix,
            has_inner=self.encoder_has_inner,
        )

    def confidence(self, prediction: Prediction) -> float | None:
        if self.trust is None:
            return None
        return logistic(
            sum(w * signal for w, signal in zip(self.trust, [*prediction.signals, 1.0], strict=True))
        )

    def is_familiar(self, text: Text, prediction: Prediction) -> bool:
        is_near = prediction.familiarity >= self.least_familiarity
        return (
            is_near and text.length <= self.most_characters and not (text.is_strange or prediction.is_strange)
        )

    def is_above_floor(self, outcome: str, confidence: float) -> bool:
        return confidence > (self.floors or {}).get(outcome, -1)

    def knows(self, shape: Shape, name: str) -> bool:
        # An empty schema was only ever a label, which any type of that name may stand for.
        return (
            name in self.schemas and name in shape.schemas and self.schemas[name] in ({}, shape.schemas[name])
        )

    def covers(self, shape: Shape) -> bool:
        """Whether this call asks just what the stage was calibrated on."""
        if shape.given is not None:
            return self.knows(shape, shape.given) and shape.instruction in self.instructions
        return self.has_types_of(shape) and shape.allow_none == self.allow_none

    def has_types_of(self, shape: Shape) -> bool:
        names = {*shape.schemas, *self.schemas}
        return shape.schemas == self.schemas or all(self.knows(shape, name) for name in names)
