"""Show a task and a board to a model, whole or only the parts in doubt, deterministically."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from adjudge.modules.readiness.board import short_name
from adjudge.modules.readiness.cues.findings import Findings
from adjudge.modules.readiness.cues.wording import Mention
from adjudge.runtime.text import one_line, quoted, shorten
from adjudge.signatures.readiness import Contract

_TASK_CHARACTERS = 1100
_CONTRACT_CHARACTERS = 450
_MOST_OTHER_NAMES = 15


def whole_task(findings: Findings, room: int, left_out: list[str]) -> str:
    task = findings.task
    header = {"Title": task.title, "Changes": ", ".join(task.scope), "Uses": ", ".join(task.consumes)}
    if len(task.body) > room:
        left_out.append(f"the model was shown {room:,} of the task's {len(task.body):,} characters")
    body = render_task(findings, findings.suspects, room)
    return "\n".join([*(f"{name}: {shorten(text, room)}" for name, text in header.items() if text), body])


def whole_board(findings: Findings, room: int, left_out: list[str]) -> str:
    """What the task names comes first. The other contracts lose their signatures before any is left out."""
    board, named = findings.board, {each.subject for each in findings.files}
    claims = sorted(board.claims, key=lambda claim: (claim not in named, claim))
    held = _within(room // 3, (f"{claim} by {board.claims[claim] or 'another phase'}" for claim in claims))
    room -= sum(map(len, held))
    relevant = sorted(map(_described, board.named(findings.referred_to)))
    others = [each for each in board.contracts if short_name(each["name"]) not in findings.referred_to]
    lines = [*relevant, *sorted(map(_described, others))]
    if sum(map(len, lines)) > room:
        left_out.append("the model was shown only the names of contracts that the task does not mention")
        lines = [
            *(shorten(line, max(60, room // (2 * len(relevant)))) for line in relevant),
            *sorted(c["name"] for c in others),
        ]
    contracts = _within(room, lines)
    for kind, shown, every in (("claims", held, claims), ("contracts", contracts, lines)):
        if len(shown) < len(every):
            left_out.append(f"the model was shown {len(shown):,} of the board's {len(every):,} {kind}")
            shown.append(f"and {len(every) - len(shown):,} more")
    return "\n".join(
        ["Published:", *(contracts or ["nothing"]), "Claimed by other phases:", *(held or ["nothing"])]
    )


def _described(contract: Contract) -> str:
    package, signature = contract.get("package"), one_line(contract.get("signature") or "")
    return contract["name"] + (f" in {package}" if package else "") + (f": {signature}" if signature else "")


def render_task(findings: Findings, doubts: Sequence[Mention], room: int = _TASK_CHARACTERS) -> str:
    """The whole body if it is short; else the passages in doubt, then the opening, in their order."""
    body = findings.task.body.strip()
    if len(body) <= room:
        return body
    lines = [
        line
        for p in findings.passages
        for line in (p.text.splitlines() if p.language is not None else [p.text])
    ]
    wanted = {doubt.passage.strip() for doubt in doubts}
    kept = {index for index, line in enumerate(lines) if line.strip() in wanted}
    room -= sum(len(lines[index]) for index in kept)
    neighbours = [near for index in sorted(kept) for near in (index - 1, index + 1) if 0 <= near < len(lines)]
    for index in [0, *neighbours, *(range(len(lines)) if room > _TASK_CHARACTERS else ())]:
        if index not in kept and len(lines[index]) <= room:
            kept.add(index)
            room -= len(lines[index])
    shown = [
        ("[...] " if index and index - 1 not in kept else "") + lines[index].strip() for index in sorted(kept)
    ]
    return " ".join(dict.fromkeys(shown))


def render_board(findings: Findings, doubts: Sequence[Mention]) -> str:
    board = findings.board
    relevant = sorted(board.named(findings.referred_to), key=lambda c: (c["name"], c.get("signature") or ""))
    contracts = _within(
        _CONTRACT_CHARACTERS, (shorten(one_line(c.get("signature") or c["name"]), 110) for c in relevant)
    )
    others = sorted({c["name"] for c in board.contracts} - {c["name"] for c in relevant[: len(contracts)]})
    contracts += [shorten(name, 60) for name in others[:_MOST_OTHER_NAMES]]
    if len(others) > _MOST_OTHER_NAMES:
        contracts.append(f"and {len(others) - _MOST_OTHER_NAMES} more")
    claims = [
        f"{doubt.subject} by {board.claims[doubt.subject] or 'another phase'}"
        for doubt in doubts
        if doubt.is_file
    ]
    return f"Published: {'; '.join(contracts) or 'nothing'}." + (
        f" Claimed: {'; '.join(claims)}." if claims else ""
    )


def _within(room: int, lines: Iterable[str]) -> list[str]:
    kept = []
    for line in lines:
        if (room := room - len(line) - 1) < 0:
            break
        kept.append(line)
    return kept


def render_questions(doubts: Sequence[Mention]) -> str:
    return "\n".join(
        f"{quoted(doubt.subject)}: must the task edit this file?"
        if doubt.is_file
        else f"{quoted(doubt.subject)}: is it this project's own code, which must exist beforehand?"
        for doubt in doubts
    )
