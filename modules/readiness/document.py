"""Take a task's Markdown apart into sentences and code blocks, each knowing its section."""

from __future__ import annotations

import re
from dataclasses import dataclass

_FENCE = re.compile(r"\s*(`{3,}|~{3,})\s*([\w+#-]*)[^`]*$")
_HEADING = re.compile(r"\s*(?:#{1,6}\s+(.+)|\*\*([^*]{2,40})\*\*:?\s*|([A-Z][\w '’/()-]{2,40}):\s*)$")
_ITEM = re.compile(r"\s*(?:[-*+•]\s|\d+[.)]\s|\|)")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\betc\.)\s+")
_SECTIONS = {
    "aside": r"out of scope|non.?goals?|\bnot (?:in|part|included|doing)|future|follow.?ups?|later"
    r"|alternatives?"
    r"|prior art|history|related|see also|won.t|deferred|rejected",
    "reference": r"references?\b|read.?only|reading|do not (?:touch|change|modify|edit)|context files",
    "background": r"background|problem|why|motivation|context|risks?|open questions?",
    "files": r"\bfiles?\b|changes?\b|touch",
    "needs": r"depend|requires|prerequisites|consumes|\buses\b|inputs|needs",
    "makes": r"produces|provides|deliverables|new types|outputs|exports",
}
_LONGEST_SENTENCE = 600


@dataclass(frozen=True)
class Passage:
    text: str
    section: str
    language: str | None = None
    """Set, though perhaps empty, for a code block."""


def _section_of(heading: str) -> str:
    return next((kind for kind, cue in _SECTIONS.items() if re.search(cue, heading, re.IGNORECASE)), "")


def passages(body: str) -> list[Passage]:
    found: list[Passage] = []
    lines: list[str] = []
    section = outer_section = ""
    fence = None

    def end_paragraph() -> None:
        for sentence in _SENTENCE_END.split(" ".join(lines)) if lines else ():
            starts = range(0, len(sentence), _LONGEST_SENTENCE)
            found.extend(
                Passage(sentence[start : start + _LONGEST_SENTENCE + 60], section) for start in starts
            )
        lines.clear()

    for line in body.splitlines():
        if fence:
            if line.strip().startswith(fence[1]):
                found.append(Passage("\n".join(lines), section, fence[2].lower()))
                lines.clear()
                fence = None
            else:
                lines.append(line[:_LONGEST_SENTENCE])
        elif fence := _FENCE.match(line):
            end_paragraph()
        elif heading := _HEADING.match(line[:200]):
            end_paragraph()
            section = _section_of(heading[0])
            if heading[1]:
                outer_section = section
            else:  # A lead-in such as "Update Invoice:" is a sentence too.
                section = section or outer_section
                found.append(Passage(line.strip(), section))
        elif not line.strip():
            had_text = bool(lines)
            end_paragraph()
            section = outer_section if had_text else section
        else:
            if _ITEM.match(line):
                end_paragraph()
            lines.append(line.strip())
    if fence:
        found.append(Passage("\n".join(lines), section, fence[2].lower()))
    else:
        end_paragraph()
    return found
