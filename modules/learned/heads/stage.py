"""The heads as a learned stage: when it answers, when it passes an input on, and what it would guess."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from adjudge.modules.learned.heads.calibration import Calibration
from adjudge.modules.learned.heads.parts import Parts
from adjudge.modules.learned.heads.shape import Shape
from adjudge.modules.learned.protocol import Guess, HeavyPart, Stage
from adjudge.modules.learned.reasons import alternatives, softmax, softmax_to, words_that_count
from adjudge.modules.schema.case import NO_ANSWER, Settled
from adjudge.modules.schema.validation import Rejected
from adjudge.modules.storage.checking import learned_value
from adjudge.runtime.errors import InputError

if TYPE_CHECKING:
    from adjudge.modules.learned.heads.head import Prediction
    from adjudge.modules.learned.heads.text import Text

_ROUGH_SHARPNESS = 8.0
_OTHER_QUESTION = "the types, allow_none or the instruction are not those that were compiled"
_IN_PART = "some fields cannot be learnt, so the model writes those"
_UNFAMILIAR = "the input is unlike the training rows"
_OUT_OF_SCOPE = "the input is near no training row, and no row showed what is out of scope"


class Heads(Stage):
    kind = "heads"

    def __init__(self, calibration: Calibration, content: bytes) -> None:
        self.calibration, self._parts = calibration, Parts(calibration.edition(), content)

    def heavy_part(self) -> Parts:
        return self._parts

    def save(self) -> dict[str, Any]:
        return {**asdict(self.calibration), "heads.npz": self._parts.content}

    @classmethod
    def load(cls, state: dict[str, Any]) -> Heads:
        from adjudge.runtime.encoder.edition import find_edition

        known = Calibration.of(state)
        find_edition(known.edition())
        return Heads(known, learned_value(state, "heads.npz", bytes))

    def cannot_read(self, shape: Shape | None, text: str) -> str | None:
        if shape is None or (shape.given is not None and not self.calibration.knows(shape, shape.given)):
            return _OTHER_QUESTION
        return None if text and not text.isspace() else "the input is empty"

    def guess(self, decision: Any, case: Any) -> Guess:
        if reason := self.cannot_read(shape := decision.shape_of(case), case.text):
            return Guess(reason=reason)
        if quick := self.quick_guess(decision, case):
            return quick
        guess = self._guess(decision, case, shape, text := self._parts.load().read(shape, case.text))
        guess.left_out = text.left_out
        return guess

    def quick_part(self) -> HeavyPart | None:
        return self._parts.light if self.calibration.is_quick else None

    def quick_guess(self, decision: Any, case: Any) -> Guess | None:
        known = self.calibration
        if not known.is_quick or case.is_past_quick or len(case.text) > known.most_characters:
            return None
        if (shape := decision.shape_of(case)) is None or not known.covers(shape):
            return None
        parts = self._parts.light.load()
        (gate,), head, (reader,) = parts["Quick"], parts["Head"][0], parts["Reader"]
        if (sure := gate.predict(head, reader, case.text, shape.given, shape.now)) is None:
            return None
        prediction, confidence = sure
        if (value := typed_value(decision, case, prediction, lambda name: None)) is NO_ANSWER:
            return None
        if (outcome := outcome_of(decision, case, prediction, value)) in (known.floors or ()):
            return None
        return Guess(
            value, certified=True, confidence=confidence, is_checked=True, is_quick=True, outcome=outcome
        )

    def _guess(self, decision: Any, case: Any, shape: Shape, text: Text) -> Guess:
        parts, known, failed = self._parts.load(), self.calibration, list[str]()
        first = parts.calibrated.predict(text, shape.given, shape.allow_none)
        # A ranking of the old types would crowd new ones off the shortlist.
        ranking = first.ranking if shape.given is None and known.has_types_of(shape) else []
        if shape.allow_none and parts.neighbours and parts.neighbours.is_out_of_scope(text.encoded.vector):
            value = typed_value(decision, case, replace(first, name=None, fields={}), failed.append)
            return Guess(
                value, ranking=ranking, failed_checks=failed, is_familiar=False, reason=_OUT_OF_SCOPE
            )
        same_question = known.covers(shape)
        covered = same_question and known.is_familiar(text, first)
        if covered and (bounded := self._within_bound(decision, case, first, failed.append)):
            return bounded
        best = first
        if parts.refitted is not parts.calibrated:
            best = parts.refitted.predict(text, shape.given, shape.allow_none)
        confidence = known.confidence(best) if covered else None
        if parts.tuned and best.name is not None:
            encoder, head = parts.tuned
            tuned = head.predict(parts.read(shape, case.text, encoder), allow_none=False)
            if confidence is not None and tuned.name != best.name:
                confidence = min(confidence, 1 - confidence)
            best = tuned
        is_offered = best.name is None or known.knows(shape, best.name)
        if best.left and is_offered:
            return _in_part(decision, case, best, confidence, reason=self._why_unbounded())
        return Guess(
            typed_value(decision, case, best, failed.append) if is_offered else NO_ANSWER,
            confidence=confidence,
            ranking=ranking,
            failed_checks=list(dict.fromkeys(failed)),
            is_familiar=covered and not failed,
            is_checked=True,
            is_thin=known.is_thin,
            reason=self._why_unbounded() if covered else _UNFAMILIAR if same_question else _OTHER_QUESTION,
        )

    def _within_bound(
        self, decision: Any, case: Any, first: Prediction, on_failure: Callable[[str], Any]
    ) -> Guess | None:
        known = self.calibration
        confidence = known.confidence(first) or 0.0
        thresholds = (known.threshold, *known.outcome_thresholds.values())
        if not any(each is not None and confidence >= each for each in thresholds):
            return None
        if not first.left and (value := typed_value(decision, case, first, on_failure)) is NO_ANSWER:
            return None
        outcome = (first.name or "") if first.left else outcome_of(decision, case, first, value)
        if not known.is_above_floor(outcome, confidence):
            return None
        if (
            threshold := known.outcome_thresholds.get(outcome, known.threshold)
        ) is None or confidence < threshold:
            return None
        if first.left:
            return _in_part(decision, case, first, confidence, is_settled=True, outcome=outcome)
        certified = known.bound == "certified"
        return Guess(
            value,
            certified,
            confidence=confidence,
            is_checked=True,
            is_expected=not certified,
            outcome=outcome,
        )

    def _why_unbounded(self) -> str:
        if self.calibration.threshold is None:
            return "the rows were too few or too hard for any threshold to keep the error budget"
        return "the guess's confidence is under the threshold that keeps the error budget"

    def scores(self, shape: Shape, words: str) -> dict[str, dict[str, float]]:
        """Each label's score, for the choice of type or else for each closed field."""
        parts = self._parts.load()
        has_none = bool(parts.refitted.chooser and parts.refitted.chooser.labels[-1] is None)
        encoder, head = parts.tuned if parts.tuned and not has_none else (parts.encoder, parts.refitted)
        return head.scores(parts.read(shape, words, encoder), shape.given)

    def explain(self, decision: Any, case: Any) -> dict[str, Any]:
        if self.cannot_read(shape := decision.shape_of(case), case.text):
            return {}
        parts = self._parts.load()
        text = parts.read(shape, case.text)
        why = {"nearest": parts.neighbours.nearest(text.encoded.vector) if parts.neighbours else []}
        if each := parts.refitted.chances(text, shape.given):
            return {**why, "alternatives": alternatives(each)}
        if not (outputs := self.scores(shape, case.text)):
            return why
        output, scores = next(iter(outputs.items()))
        if shape.given is None and not self.calibration.has_types_of(shape):
            return why  # Its scores are for other types.
        confidence = self.calibration.confidence(parts.refitted.predict(text, shape.given, shape.allow_none))
        chances = softmax(scores, _ROUGH_SHARPNESS) if confidence is None else softmax_to(scores, confidence)
        # An object's words are those of its main text, which is read alone for this.
        alone = replace(shape, content=None)
        words = words_that_count(
            text.encoded.text if shape.content else case.text, lambda less: self.scores(alone, less)[output]
        )
        return {**why, "alternatives": alternatives(chances), "words": words}


def _in_part(
    decision: Any, case: Any, prediction: Prediction, confidence: float | None, **about: Any
) -> Guess:
    """Without the fields that are left, it is at most a fallback."""
    part = Settled(prediction.name, prediction.fields, tuple(prediction.left), confidence)
    value = typed_value(decision, case, prediction, lambda name: None)
    return Guess(value, part=part, is_familiar=False, is_checked=True, **{"reason": _IN_PART, **about})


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
    if prediction.name and decision.name in ("choose", "decide", "fill"):  # The same, without the work.
        return prediction.name
    return decision.label_of(case, decision.to_plain(case, value)) or prediction.name or ""
