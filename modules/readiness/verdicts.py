"""Turn a model's verdict into ours, and check a verdict against the facts."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

from adjudge.modules.readiness.board import short_name
from adjudge.modules.readiness.cues.findings import Findings
from adjudge.modules.schema.validation import Rejected
from adjudge.runtime.text import quoted, shorten, words
from adjudge.signatures.readiness import Verdict

_NAME = re.compile(r"[A-Za-z_]\w*(?:(?:\.|::)[A-Za-z_]\w*)*")
_MOST_WORDS = 300


def read_verdict(reply: Mapping[str, Any], findings: Findings) -> Verdict:
    """The model decides. Code only works out what its words refer to, and adds what the task declared."""
    decision = re.sub(r"[ -]", "_", str(reply.get("decision")).strip().upper())
    items = reply.get("missing_info") or []
    items = [str(item).strip() for item in (items if isinstance(items, list) else [items])]
    said = [*(str(reply.get(key) or "") for key in ("conflict_file", "conflict_with", "reason")), *items]
    if decision == "PROCEED":
        return findings.lacking()
    if decision == "CONFLICT":
        return next(_conflicts(said, findings), Verdict(decision="CONFLICT"))
    if decision != "NEED_INFO":
        raise Rejected("valid", "the decision must be PROCEED, NEED_INFO or CONFLICT")
    names = [name for item in items for name in _names_in(item, findings) or [item]]
    names = names or _names_in(" ".join(said), findings)
    listed = set(map(short_name, findings.declared_missing))
    # One name too many must not cost the others.
    names = [name for name in names if not _objection(name, findings)] or ([] if listed else names)
    verdict = findings.lacking(name for name in names if short_name(name) not in listed)
    return verdict if verdict.missing_info else Verdict(decision="NEED_INFO")


def _conflicts(said: list[str], findings: Findings) -> Iterator[Verdict]:
    board = findings.board
    tokens = [each.rstrip(".") for each in re.findall(r"[^\s`'\",;:()]+", " ".join(said))[:_MOST_WORDS]]
    paths = [each for each in [said[0], *tokens] if re.search(r"\w[./]\w|\*", each) and each.count("/") < 40]
    mentioned = [each.subject for each in sorted(findings.files, key=lambda each: -each.rank)]
    claims = [*mentioned, *board.claims]
    yield from (findings.claim_verdict(each) for each in [said[0], *tokens] if each in board.claims)
    yield from map(findings.claim_verdict, board.claims_within(paths))
    yield from (
        findings.claim_verdict(claim) for claim in claims for path in paths[:5] if claim.endswith(f"/{path}")
    )
    yield from (findings.contradiction(*pair) for pair in board.contradictions(map(short_name, tokens)))
    if not said[0]:
        yield from (findings.claim_verdict(claim) for claim in claims if board.claims[claim] in tokens)


def _names_in(text: str, findings: Findings) -> list[str]:
    """An item is a name, or a sentence about some."""
    if _NAME.fullmatch(bare := text.strip("`*&()")):
        return [bare]
    written = set(re.findall(r"\w+", text))
    suspected = [each for each in findings.names if each.subject in written]
    likely = [
        each for each in suspected if "library_name" not in each.cues and "sentence_start" not in each.cues
    ]
    return [each.subject for each in likely or suspected] or _NAME.findall(
        " ".join(re.findall("`([^`]+)`", text))
    )


def check_verdict(verdict: Verdict, findings: Findings) -> None:
    if findings.declared_conflict:
        if verdict.decision != "CONFLICT":
            raise Rejected("claims_stand", findings.declared_conflict.reason)
    elif verdict.decision == "CONFLICT":
        is_contradiction = verdict.conflict_with and not verdict.conflict_file
        if not is_contradiction and verdict.conflict_file not in findings.board.claims:
            raise Rejected(
                "conflict_is_on_board", "a conflict must name a file that another phase has claimed"
            )
    elif verdict.decision == "NEED_INFO":
        if not verdict.missing_info:
            raise Rejected("missing_is_named", "NEED_INFO must list what is missing")
        for name in verdict.missing_info:
            if name not in findings.task.consumes and (objection := _objection(name, findings)):
                raise objection


def _objection(name: str, findings: Findings) -> Rejected | None:
    """A task may speak of `PaymentGateway` as "the gateway for payments"."""
    shown = shorten(quoted(name), 80)
    if findings.board.defines(name):
        return Rejected("missing_is_not_on_board", f"{shown} is on the board")
    if not any(word.removesuffix("s") in findings.text for word in words(name)):
        return Rejected("missing_is_in_task", f"the task does not name {shown}")
    return None
