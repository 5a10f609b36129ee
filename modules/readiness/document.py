"""Take a task's Markdown apart into sentences and code blocks, each knowing its section."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from markdown_it import MarkdownIt

from adjudge.runtime.deadline import check_deadline

# Tasks are indented freely, so only a fence makes code.
_BLOCKS = MarkdownIt("commonmark").disable(["code", "html_block", "lheading", "reference", "inline"])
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


def _blocks(body: str) -> Iterator[tuple[str, str | None]]:
    """Each line of prose, and each code block with its language."""
    lines, position = body.splitlines(), 0
    for token in _BLOCKS.parse("\n".join(lines) + "\n"):
        if token.type == "fence" and token.map:
            start, end = token.map
            yield from ((line, None) for line in lines[position:start])
            code = lines[start + 1 : start + 1 + token.content.count("\n")]
            language = re.findall(r"^[\w+#-]*", token.info.strip())[0].lower()
            yield "\n".join(line[:_LONGEST_SENTENCE] for line in code), language
            position = end
    yield from ((line, None) for line in lines[position:])


def passages(body: str) -> list[Passage]:
    found: list[Passage] = []
    lines: list[str] = []
    section = outer_section = ""

    def end_paragraph() -> None:
        for sentence in _SENTENCE_END.split(" ".join(lines)) if lines else ():
            starts = range(0, len(sentence), _LONGEST_SENTENCE)
            found.extend(
                Passage(sentence[start : start + _LONGEST_SENTENCE + 60], section) for start in starts
            )
        lines.clear()

    for text, language in _blocks(body):
        check_deadline()
        if language is not None:
            end_paragraph()
            found.append(Passage(text, section, language))
        elif heading := _HEADING.match(text[:200]):
            end_paragraph()
            section = _section_of(heading[0])
            if heading[1]:
                outer_section = section
            else:  # A lead-in such as "Update Invoice:" is a sentence too.
                section = section or outer_section
                found.append(Passage(text.strip(), section))
        elif not text.strip():
            had_text = bool(lines)
            end_paragraph()
            section = outer_section if had_text else section
        else:
            if _ITEM.match(text):
                end_paragraph()
            lines.append(text.strip())
    end_paragraph()
    return found
