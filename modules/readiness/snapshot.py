"""Render the part of a task and of a board that a poll's questions are about, deterministically."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from adjudge.modules.readiness.cues.findings import Findings
from adjudge.modules.readiness.cues.wording import Mention
from adjudge.runtime.text import one_line, quoted, shorten

_TASK_CHARACTERS = 1100
_CONTRACT_CHARACTERS = 450
_MOST_OTHER_NAMES = 15


def render_task(findings: Findings, doubts: Sequence[Mention]) -> str:
    """The whole body if it is short; else the passages in doubt, then the opening, in their order."""
    body = findings.task.body.strip()
    if len(body) <= _TASK_CHARACTERS:
        return body
    lines = [
        line
        for p in findings.passages
        for line in (p.text.splitlines() if p.language is not None else [p.text])
    ]
    wanted = {doubt.passage.strip() for doubt in doubts}
    kept = {index for index, line in enumerate(lines) if line.strip() in wanted}
    room = _TASK_CHARACTERS - sum(len(lines[index]) for index in kept)
    neighbours = [near for index in sorted(kept) for near in (index - 1, index + 1) if 0 <= near < len(lines)]
    for index in [0, *neighbours]:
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
        if (room := room - len(line)) < 0:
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
