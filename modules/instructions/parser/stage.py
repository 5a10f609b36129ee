"""The learned stage for a board: weights that choose a parse, and others that say how far to trust it."""

from __future__ import annotations

import functools
import json
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from adjudge.modules.instructions.case import InstructionsCase
from adjudge.modules.instructions.drafts import Draft
from adjudge.modules.instructions.parser.conversation import conversation_of
from adjudge.modules.instructions.parser.lookup import facts_asked_for
from adjudge.modules.instructions.parser.reading import Reading
from adjudge.modules.instructions.parser.scoring import Weights
from adjudge.modules.learned.odds import logistic
from adjudge.modules.learned.protocol import Guess, Stage
from adjudge.modules.storage.checking import Chance, Count, json_file, learned_fields
from adjudge.runtime.files import shipped_data
from adjudge.runtime.text import as_bytes
from adjudge.signatures.instructions import Proposal

_DESTRUCTIVE_MARGIN = 0.3  # In log odds.
_LEAST_WITH_SPARE_WORDS, _LEAST_TO_DESTROY = 0.9, 0.95
_FOREIGN_SHARE = 0.6
_LEAST_TO_PROPOSE, _LEAST_IF_WHOLE = 0.5, 0.7
_NOT_UNDERSTOOD = "I am not sure that I understood, so I propose nothing yet. What would you like to change?"


def outcome_of(drafts: Sequence[Draft], outcome: str, budgets: Mapping[str, Any]) -> str:
    """What an error budget can be set for: the first budgeted operation in a proposal, else the outcome."""
    return next((draft.type for draft in drafts if draft.type in budgets and outcome == "proposal"), outcome)


@functools.cache
def static_weights() -> Weights:
    """The strongest features' weights, over kinds of words alone. Fitting starts from these."""
    weights: Weights = json.loads(shipped_data("instructions", "static_weights.json").read_bytes())
    return weights


def wants_new_cards(case: InstructionsCase, stage: Stage | None) -> bool:
    drafts = conversation_of(case).read(getattr(stage, "refitted", None) or static_weights())[0]
    return any(draft.open_ended for draft in drafts)


def static_proposal(case: InstructionsCase, own: Sequence[Draft]) -> Proposal:
    """`own` are requests for the caller's operations, which the parser takes for unsupported."""
    reading = Reading(case, static_weights())
    is_wary = not reading.is_whole or bool(own)
    reading.drafts = [*(each for each in reading.drafts if not own or each.type != "unsupported"), *own]
    return _proposal(case, reading, is_wary=is_wary)


def _proposal(case: InstructionsCase, reading: Reading, *, is_wary: bool) -> Proposal:
    proposal = (case.wary_proposal if is_wary else case.proposal)(reading.drafts)
    if proposal.outcome == "chat":
        proposal.reply = facts_asked_for(reading.scene) or proposal.reply
    return proposal


def may_be_sure(
    case: InstructionsCase, reading: Reading, english: Container[str], most_characters: int
) -> bool:
    """English, of a length that was trained on, and with nothing in it for the caller's own operations."""
    is_partial = case.own is not None and (
        not reading.drafts or any(d.refusal for d in reading.drafts) or bool(reading.unexplained)
    )
    is_english = reading.foreign_share(english) < _FOREIGN_SHARE
    is_short = len(case.text) <= most_characters and not reading.is_cut_short
    return is_short and is_english and not reading.is_open_ended and not is_partial


def standing(case: InstructionsCase, reading: Reading, odds: float) -> float:
    """What is held against the threshold. It takes more to destroy, or to leave words unexplained."""
    destroys = case.destroys(reading.drafts)
    if not reading.is_whole and logistic(odds) < (_LEAST_TO_DESTROY if destroys else _LEAST_WITH_SPARE_WORDS):
        return 0.0
    return logistic(odds - _DESTRUCTIVE_MARGIN * destroys)


@dataclass(frozen=True, eq=False, repr=False)
class Parser(Stage):
    kind = "parser"
    features = 2

    calibrated: Weights
    """They never saw the calibration rows, so they may certify."""
    refitted: Weights
    """They saw every row."""
    trust: Mapping[str, float]
    """From a reading's features to the log odds that it is right."""
    english: frozenset[str]
    most_characters: Count
    threshold: Chance | None
    outcome_thresholds: dict[str, Chance | None]

    def guess(self, decision: Any, case: InstructionsCase) -> Guess:
        if not case.has_board_operations:
            return Guess()
        if self.threshold is not None or self.outcome_thresholds:
            reading = Reading(case, self.calibrated)
            proposal = _proposal(case, reading, is_wary=False)
            outcome = outcome_of(reading.drafts, proposal.outcome, self.outcome_thresholds)
            threshold = self.outcome_thresholds.get(outcome, self.threshold)
            if threshold is not None and may_be_sure(case, reading, self.english, self.most_characters):
                odds = self._odds(reading, proposal)
                score = standing(case, reading, odds)
                if score >= threshold:
                    return Guess(proposal, certified=True, confidence=logistic(odds))
                if reading.is_whole and score >= _LEAST_IF_WHOLE:
                    return Guess(proposal, is_sure=True, confidence=logistic(odds))
        return self._unsure(case, Reading(case, self.refitted))

    def _odds(self, reading: Reading, proposal: Proposal) -> float:
        features = reading.features(proposal.outcome, self.english)
        return sum(self.trust.get(name, 0.0) * value for name, value in features.items())

    def _unsure(self, case: InstructionsCase, reading: Reading) -> Guess:
        if case.own and (not reading.drafts or any(each.refusal for each in reading.drafts)):
            return Guess()  # The static answer looks for the caller's operations too.
        plain = _proposal(case, reading, is_wary=False)
        chance, proposes = logistic(self._odds(reading, plain)), plain.outcome == "proposal"
        is_foreign = reading.foreign_share(self.english) >= _FOREIGN_SHARE and len(case.text.split()) > 2
        is_doubtful = chance < _LEAST_TO_PROPOSE and not (
            reading.is_open_ended or any(plain.destructive) or reading.is_corrected
        )
        is_familiar = may_be_sure(case, reading, self.english, self.most_characters)
        if is_doubtful if proposes else is_foreign:
            unclear = Draft("unclear", missing=("the request",), said=case.text, question=_NOT_UNDERSTOOD)
            return Guess(case.proposal([unclear]), is_familiar=is_familiar, is_flagged=True)
        # With too few rows for any threshold, every answer is a fallback, so a likely one may archive.
        is_wary = self.threshold is not None or (not reading.is_whole and chance < _LEAST_TO_PROPOSE)
        reading.drafts += [
            Draft("unread", refusal="a part was not understood", said=each) for each in reading.unexplained
        ]
        proposal = _proposal(case, reading, is_wary=is_wary)
        return Guess(
            proposal,
            confidence=chance if proposal.outcome == plain.outcome else None,
            is_familiar=is_familiar,
            is_flagged=True,
        )

    def save(self) -> dict[str, Any]:
        state = vars(self) | {"english": sorted(self.english)}
        weights = {name: state.pop(name) for name in ("calibrated", "refitted", "trust", "english")}
        return {**state, "weights.json": as_bytes(weights)}

    @classmethod
    def load(cls, state: dict[str, Any]) -> Parser:
        terms = learned_fields(state, cls, "most_characters", "threshold", "outcome_thresholds")
        weights = json_file(state, "weights.json", dict[str, Any])
        return cls(**weights | {"english": frozenset(weights["english"])}, **terms)
