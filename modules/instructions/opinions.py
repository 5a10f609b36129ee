"""What the learned stage makes of a message."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from adjudge.modules.case import NO_ANSWER
from adjudge.modules.checks import Rejected
from adjudge.modules.compiled import log_odds, logistic
from adjudge.modules.instructions.case import InstructionsCase
from adjudge.modules.instructions.drafts import Draft
from adjudge.modules.instructions.joins import NEGATED, split_requests
from adjudge.modules.opinion import Opinion

if TYPE_CHECKING:
    from adjudge.modules.instructions.decision import Instructions


def outcome_of(drafts: Sequence[Draft], outcome: str, budgets: Mapping[str, Any]) -> str:
    """What an error budget can be set for: the first budgeted operation in a proposal, else the outcome."""
    return next((draft.type for draft in drafts if draft.type in budgets and outcome == "proposal"), outcome)


def is_familiar(case: InstructionsCase, most_characters: int) -> bool:
    """English, and of a length that was trained on."""
    return len(case.text) <= most_characters and case.conversation.scene.is_english


def board_opinion(decision: Instructions, case: InstructionsCase, learned: Mapping[str, Any]) -> Opinion:
    """The calibrated weights never saw the calibration rows. The fullest saw every row."""
    opinion = Opinion()
    for weights in ("calibrated", "fullest")[
        learned["threshold"] is None and not learned["outcome_thresholds"] :
    ]:
        drafts, chance = case.conversation.read(learned[weights])
        proposal = case.proposal(drafts)
        try:
            decision.check(case, proposal)
        except Rejected as rejection:
            return Opinion(failed_checks=[rejection.name])
        if any(draft.open_ended for draft in drafts) or not is_familiar(case, learned["most_characters"]):
            return Opinion(proposal)
        confidence = logistic(learned["slope"] * log_odds(chance) + learned["intercept"])
        opinion = Opinion(proposal, confidence=confidence, beats_model=learned["beats_model"])
        by_outcome = learned["outcome_thresholds"]
        threshold = by_outcome.get(outcome_of(drafts, proposal.outcome, by_outcome), learned["threshold"])
        if weights == "calibrated" and threshold is not None and confidence >= threshold:
            return replace(opinion, certified=decision.claims_bound, is_sure=True)
    return opinion


def own_opinion(decision: Instructions, case: InstructionsCase) -> Opinion:
    """Heads know single requests, so a message that joins several is put to them a request at a time."""
    stage, joins = decision.compiled.learned, (decision.compiled.weighing or {}).get("joins", {})
    if stage is None or case.own is None:
        return Opinion()
    spans = split_requests(case.text, joins)
    parts = [case.text[start:end] for start, end in spans]
    if len(parts) == 1 and not NEGATED.match(case.text):
        opinion = stage.consult(decision, case)
        return replace(opinion, certified=False, beats_model=None) if case.conversation.history else opinion
    opinions: list[Opinion] = []
    for number, part in enumerate(parts):
        if NEGATED.match(part):
            continue
        opinion = stage.consult(decision, replace(case, text=part))
        if opinion.value is NO_ANSWER and opinions and not NEGATED.match(parts[number - 1]):
            # It is no request by itself, so it was the end of the one before.
            both = case.text[spans[number - 1][0] : spans[number][1]]
            opinions[-1] = stage.consult(decision, replace(case, text=both))
        else:
            opinions.append(opinion)
    ranking = list(dict.fromkeys(name for each in opinions for name in each.ranking[:3]))
    failed = [name for each in opinions for name in each.failed_checks]
    if any(each.value is NO_ANSWER for each in opinions):
        return Opinion(ranking=ranking, failed_checks=failed)
    drafts = [
        case.own.stated(case.own.untyped(each)) for opinion in opinions for each in opinion.value.operations
    ]
    try:
        decision.check(case, proposal := case.proposal(drafts))
    except Rejected as rejection:
        return Opinion(ranking=ranking, failed_checks=[rejection.name])
    models = {each.beats_model for each in opinions if not each.certified}
    beaten = models.pop() if len(models) == 1 else None
    return Opinion(
        proposal, is_sure=all(each.certified for each in opinions), beats_model=beaten, ranking=ranking
    )
