"""A check's output as one text, and the part of a long one that a model is shown."""

from __future__ import annotations

import bisect
import heapq
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import accumulate, groupby

from adjudge.runtime.deadline import check_deadline
from adjudge.runtime.text import counted

_ENDING = re.compile(r"\n?\[exit status (-?\d+)\]\Z")
_STDERR = "[stderr]\n"
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_PIECE = re.compile(r"[^\n]{1,400}")
_WORD, _TOKEN = re.compile(r"\b[^\W\d_]{3,}\b"), re.compile(r"\w[\w.-]*\w")
_HEAD_SHARE, _TAIL_SHARE = 0.08, 0.25


def observation_of(output: str, errors: str, exit_status: int) -> str:
    parts = [output.rstrip(), errors.strip() and _STDERR + errors.rstrip(), f"[exit status {exit_status}]"]
    return _COLOUR.sub("", "\n".join(filter(None, parts)))


def printed_in(observation: str) -> str:
    """What the command printed, without the marks that `observation_of` adds."""
    return _COLOUR.sub("", _ENDING.sub("", observation).replace(_STDERR, "")).replace("\r\n", "\n")


def excerpt(text: str, question: str, room: int) -> str:
    """The start, the end, and between them the lines that are most unusual or most like the question."""
    if len(text) <= room:
        return text
    lines = _PIECE.findall(text)
    head, tail = (
        bisect.bisect(list(accumulate(map(len, side))), share * room) + 1
        for side, share in ((lines, _HEAD_SHARE), (lines[::-1], _TAIL_SHARE))
    )
    middle = range(head, len(lines) - tail)
    kept = set(range(len(lines))).difference(middle)
    room -= sum(len(lines[number]) for number in kept)
    for number in sorted(middle, key=_telling(lines, question), reverse=True):
        if (room := room - len(lines[number]) - 30) < 0:  # With the mark of a gap.
            break
        kept.add(number)
    shown = []
    for is_kept, run in groupby(range(len(lines)), kept.__contains__):
        numbers = list(run)
        shown += [lines[n] for n in numbers] if is_kept else [f"[{counted(len(numbers), 'line')} left out]"]
    return "\n".join(shown)


def _telling(lines: list[str], question: str) -> Callable[[int], tuple[float, int]]:
    """A routine line has only words that many lines have. Of lines that are alike, the latest counts."""
    asked = set(_TOKEN.findall(question.lower()))
    words = [frozenset(_WORD.findall(line.lower())) for line in lines]
    shared = [asked.intersection(_TOKEN.findall(line.lower())) for line in lines]
    counts = Counter(word for each in map(frozenset.union, words, shared) for word in each)
    latest = {alike: number for number, alike in enumerate(zip(words, map(frozenset, shared), strict=True))}

    def rarity(found: Iterable[str]) -> float:
        return sum(heapq.nlargest(3, (math.log(len(lines) / counts[word]) for word in found)))

    def score(number: int) -> tuple[float, int]:
        check_deadline()
        is_repeated = latest[words[number], frozenset(shared[number])] != number
        return (rarity(words[number]) + 2 * rarity(shared[number])) / (3 if is_repeated else 1), number

    return score
