"""The first release's stage for a board, which trusts a parse by its own probability."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from adjudge.modules.instructions.case import InstructionsCase
from adjudge.modules.instructions.parser.conversation import conversation_of
from adjudge.modules.instructions.parser.scoring import Weights
from adjudge.modules.instructions.parser.stage import outcome_of
from adjudge.modules.learned.odds import log_odds, logistic
from adjudge.modules.learned.protocol import Guess, Stage
from adjudge.modules.storage.checking import Chance, Count, Number, json_file, learned_fields
from adjudge.runtime.text import as_bytes


@dataclass(frozen=True, eq=False, repr=False)
class FirstParser(Stage):
    kind = "parser"

    calibrated: Weights
    """They never saw the calibration rows, so they may certify."""
    refitted: Weights
    """They saw every row."""
    slope: Number
    intercept: Number
    most_characters: Count
    threshold: Chance | None
    outcome_thresholds: dict[str, Chance | None]

    def guess(self, decision: Any, case: InstructionsCase) -> Guess:
        if not case.has_board_operations:
            return Guess()
        if self.threshold is not None or self.outcome_thresholds:
            guess = self._guess(self.calibrated, case).checked(decision, case)
            if guess.certified or guess.failed_checks or not guess.is_familiar:
                return guess
        return replace(self._guess(self.refitted, case), certified=False)

    def _guess(self, weights: Weights, case: InstructionsCase) -> Guess:
        drafts, chance = conversation_of(case).read(weights)
        proposal = case.proposal(drafts)
        is_familiar = len(case.text) <= self.most_characters and conversation_of(case).scene.is_english
        if any(draft.open_ended for draft in drafts) or not is_familiar:
            return Guess(proposal, is_familiar=False)
        confidence = logistic(self.slope * log_odds(chance) + self.intercept)
        outcome = outcome_of(drafts, proposal.outcome, self.outcome_thresholds)
        threshold = self.outcome_thresholds.get(outcome, self.threshold)
        return Guess(
            proposal, certified=threshold is not None and confidence >= threshold, confidence=confidence
        )

    def save(self) -> dict[str, Any]:
        state = dict(vars(self))
        weights = {name: state.pop(name) for name in ("calibrated", "refitted")}
        return {**state, "weights.json": as_bytes(weights)}

    @classmethod
    def load(cls, state: dict[str, Any]) -> FirstParser:
        terms = ("slope", "intercept", "most_characters", "threshold", "outcome_thresholds")
        weights = json_file(state, "weights.json", dict[str, dict[str, dict[str, Number]]])
        return cls(**weights, **learned_fields(state, cls, *terms))
