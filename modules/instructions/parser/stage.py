"""The learned stage for a board: fitted weights choose among a message's parses."""

from __future__ import annotations

import functools
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from adjudge.modules.instructions.case import InstructionsCase
from adjudge.modules.instructions.drafts import Draft
from adjudge.modules.instructions.parser.conversation import conversation_of
from adjudge.modules.instructions.parser.scoring import Weights
from adjudge.modules.learned.odds import log_odds, logistic
from adjudge.modules.learned.protocol import Guess, Stage
from adjudge.runtime.files import shipped_data
from adjudge.runtime.text import as_bytes


def outcome_of(drafts: Sequence[Draft], outcome: str, budgets: Mapping[str, Any]) -> str:
    """What an error budget can be set for: the first budgeted operation in a proposal, else the outcome."""
    return next((draft.type for draft in drafts if draft.type in budgets and outcome == "proposal"), outcome)


def is_familiar(case: InstructionsCase, most_characters: int) -> bool:
    """English, and of a length that was trained on."""
    return len(case.text) <= most_characters and conversation_of(case).scene.is_english


@functools.cache
def static_weights() -> Weights:
    """The strongest features' weights, over kinds of words alone. Fitting starts from these."""
    weights: Weights = json.loads(shipped_data("instructions", "static_weights.json").read_bytes())
    return weights


def best_drafts(case: InstructionsCase, stage: Stage | None = None) -> list[Draft]:
    return conversation_of(case).read(stage.refitted if isinstance(stage, Parser) else static_weights())[0]


@dataclass(frozen=True, eq=False, repr=False)
class Parser(Stage):
    kind = "parser"

    calibrated: Weights
    """They never saw the calibration rows, so they may certify."""
    refitted: Weights
    """They saw every row."""
    slope: float
    intercept: float
    most_characters: int
    threshold: float | None
    outcome_thresholds: dict[str, float | None]

    def guess(self, decision: Any, case: InstructionsCase) -> Guess:
        if case.own:
            return Guess()
        if self.threshold is not None or self.outcome_thresholds:
            guess = self._guess(self.calibrated, case).checked(decision, case)
            if guess.certified or guess.failed_checks or not guess.is_familiar:
                return guess
        return replace(self._guess(self.refitted, case), certified=False)

    def _guess(self, weights: Weights, case: InstructionsCase) -> Guess:
        drafts, chance = conversation_of(case).read(weights)
        proposal = case.proposal(drafts)
        if any(draft.open_ended for draft in drafts) or not is_familiar(case, self.most_characters):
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
    def load(cls, state: dict[str, Any]) -> Parser:
        state = dict(state)
        return cls(**json.loads(state.pop("weights.json")), **state)
