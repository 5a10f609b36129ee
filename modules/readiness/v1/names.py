"""Find the names that a task may need from others and that the board lacks."""

from __future__ import annotations

import re
from collections.abc import Iterator

from adjudge.modules.readiness.board import Board
from adjudge.modules.readiness.cues.libraries import PACKAGES, is_library_name
from adjudge.modules.readiness.cues.prose import WholeTask, names_in_prose, shape_of
from adjudge.modules.readiness.cues.wording import Mention
from adjudge.modules.readiness.document import Passage
from adjudge.modules.readiness.v1 import code
from adjudge.runtime.deadline import check_deadline
from adjudge.signatures.readiness import Task


def find_missing(task: Task, passages: list[Passage], board: Board) -> list[Mention]:
    mentions: dict[str, list[Mention]] = {}
    for passage in passages:
        for mention in (
            names_in_prose(passage, PACKAGES, _shape) if passage.language is None else _in_code(passage)
        ):
            mentions.setdefault(mention.subject, []).append(mention)
    whole = WholeTask(task, board)
    found = []
    for name, places in mentions.items():
        check_deadline()
        seen = {cue for place in places for cue in place.cues}
        if seen & {"defined", "library", "before:made", "after:made"} or board.has(name):
            continue
        best = max(places, key=lambda place: place.score)
        best.cues |= whole.cues_of(name, len(places))
        best.cues |= seen & {"before:perhaps_made", "before:vendors", "after:from_library", "overridden"}
        found.append(best)
    return found


def _shape(name: str) -> str | None:
    return None if is_library_name(name) else shape_of(name)


def _in_code(passage: Passage) -> Iterator[Mention]:
    if not code.is_source(passage.language or ""):
        return
    lines: dict[str, str] = {}
    for line in passage.text.splitlines():
        for word in re.findall(r"\w+", line):
            lines.setdefault(word, line.strip())
    for name, found in code.names_in(passage.text, passage.language or ""):
        if shape := _shape(name):
            kinds = {"word_type": {"ticked"}, "plain_word": {"plain_word"}}.get(shape, {shape})
            line = lines.get(name, name)
            kinds |= {"overridden"} if re.search(r"\boverride\b", line) else set()
            yield Mention(name, False, line, cues=found | kinds | {f"section:{passage.section}"})
