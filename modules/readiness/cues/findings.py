"""What can be told about one task on one board without a model, and what is left in doubt."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from adjudge.modules.readiness.board import Board, short_name
from adjudge.modules.readiness.cues.claimed_files import find_claimed
from adjudge.modules.readiness.cues.needed_names import find_missing
from adjudge.modules.readiness.cues.wording import Mention
from adjudge.modules.readiness.document import Passage, passages
from adjudge.modules.schema.case import Case
from adjudge.runtime.lazy import cached_property
from adjudge.signatures.readiness import Contract, Task, Verdict

MOST_DOUBTS = 8
Judge = Callable[[Mention], bool | None]


class Findings:
    def __init__(self, task: Task, board: Board, blocks: Judge = lambda mention: mention.blocks) -> None:
        self.task, self.board, self._blocks = task, board, blocks

    def judged_by(self, blocks: Judge) -> Findings:
        """The same mentions, with another view of which of them block."""
        judged = Findings(self.task, self.board, blocks)
        judged.passages, judged.files, judged.names = self.passages, self.files, self.names
        judged.declared_conflict = self.declared_conflict
        return judged

    @cached_property
    def passages(self) -> list[Passage]:
        return passages(self.task.body)

    @cached_property
    def text(self) -> str:
        return " ".join([self.task.title, self.task.body, *self.task.consumes]).casefold()

    @cached_property
    def files(self) -> list[Mention]:
        return find_claimed(self.task, self.passages, self.board)

    @cached_property
    def names(self) -> list[Mention]:
        return find_missing(self.task, self.passages, self.board)

    @cached_property
    def referred_to(self) -> set[str]:
        """Short names of whatever the task may mean, to be looked up among the contracts."""
        text = " ".join(passage.text for passage in self.passages if passage.section != "aside")
        found = set(re.findall(r"\w+", text))
        # A plain word such as "track" is English unless the contract is spelt that way too.
        spelt_alike = {c["name"] for c in self.board.named(word.lower() for word in found)} & found
        names = {word.lower() for word in found if not word.islower() or word in spelt_alike}
        return names | {name.removesuffix("s") for name in names} | set(map(short_name, self.task.consumes))

    @cached_property
    def declared_conflict(self) -> Verdict | None:
        """One that takes no reading of prose, and that no model may overrule."""
        for claim in self.board.claims_within(self.task.scope):
            return self.claim_verdict(claim)
        for first, second in self.board.contradictions(self.referred_to):
            return self.contradiction(first, second)
        return None

    @cached_property
    def conflict(self) -> Verdict | None:
        """A declared one, or one that the reading of the prose is sure of."""
        if self.declared_conflict:
            return self.declared_conflict
        sure = [mention for mention in self.files if self._blocks(mention)]
        return self.claim_verdict(max(sure, key=lambda mention: mention.rank).subject) if sure else None

    @cached_property
    def declared_missing(self) -> list[str]:
        return [name for name in self.task.consumes if name.strip() and not self.board.publishes(name)]

    @cached_property
    def missing(self) -> list[str]:
        listed = set(map(short_name, self.declared_missing))
        read = [
            each.subject
            for each in self.names
            if self._blocks(each) and short_name(each.subject) not in listed
        ]
        return list(dict.fromkeys([*self.declared_missing, *read]))

    @cached_property
    def doubts(self) -> list[Mention]:
        """What could still change the decision, likeliest first."""
        if self.conflict:
            return []
        open_questions = [*self.files, *([] if self.missing else self.names)]
        doubts = [each for each in open_questions if self._blocks(each) is None]
        return _likeliest(doubts)

    @property
    def suspects(self) -> list[Mention]:
        """The likeliest blockers, however sure we are of them."""
        return _likeliest([*self.files, *self.names])

    @property
    def likely_or_doubtful(self) -> list[Mention]:
        return [each for each in self.suspects if self._blocks(each) is not False]

    def verdict(self) -> Verdict:
        return self.conflict or self.lacking(self.missing)

    def settled_by(self, answers: Mapping[str, bool]) -> Verdict:
        """The decision, once some mentions are known to block or not to."""
        return self.judged_by(lambda each: answers.get(each.subject, self._blocks(each))).verdict()

    def lacking(self, names: Iterable[str] = ()) -> Verdict:
        if missing := list(dict.fromkeys([*self.declared_missing, *names])):
            return Verdict(
                decision="NEED_INFO", reason=f"Not on the board: {', '.join(missing)}.", missing_info=missing
            )
        return Verdict(decision="PROCEED", reason="No structural blocker was found.")

    def contradiction(self, first: Contract, second: Contract) -> Verdict:
        producers = [each.get("producer") for each in (first, second)]
        others = [producer for producer in producers if producer and producer != self.task.id]
        return Verdict(
            decision="CONFLICT",
            reason=f"Two contracts for {first['name']} contradict each other: "
            + " and ".join(
                f"`{c.get('signature')}` from {c.get('producer') or 'no known phase'}"
                for c in (first, second)
            ),
            conflict_with=others[-1] if others else first["name"],
        )

    def claim_verdict(self, claim: str) -> Verdict:
        holder = self.board.claims[claim]
        return Verdict(
            decision="CONFLICT",
            reason=f"The task changes {claim}, which {holder or 'another phase'} has claimed.",
            conflict_with=holder or claim,
            conflict_file=claim,
        )


def _likeliest(mentions: Iterable[Mention]) -> list[Mention]:
    return sorted(mentions, key=lambda each: -each.rank)[:MOST_DOUBTS]


@dataclass
class ReadinessCase(Case):
    findings: Findings


def is_blocker(verdict: Mapping[str, Any], mention: Mention) -> bool | None:
    """What a labelled verdict says about one mention, or None if it does not say."""
    decision = verdict["decision"]
    if decision == "PROCEED" or (mention.is_file and decision == "NEED_INFO"):
        return False
    if mention.is_file:
        return True if verdict.get("conflict_file") == mention.subject else None
    if decision == "CONFLICT" or not verdict.get("missing_info"):
        return None
    return short_name(mention.subject) in map(short_name, verdict["missing_info"])
