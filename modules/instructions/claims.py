"""Whether a model's reply says that something was done. Nothing has been."""

from __future__ import annotations

import re

from adjudge.modules.instructions.board import Board

_CHANGED = (
    r"(?:creat|add|mov|archiv|delet|remov|renam|updat|chang|restor|assign|mark|book|cancell?|sav|clear)"
)
_CLAIM = re.compile(
    rf"\b(?:i|we)(?:['’]ve| have| just| already| went ahead and| successfully| also| now)* "
    rf"(?:{_CHANGED}ed|made|put|set|did|done|took|taken|sent)\b"
    rf"|(?:\b(?:was|were|is|are|got|been)|['’]s) (?:\w+ly |now |all )?{_CHANGED}ed\b"
    r"|\bbeen (?:put|set|done|made)\b"
    rf"|(?:\bis|\bare|['’]s) now\b|(?:^\W*|[,:] *)(?:(?:the |that |both )?(?:cards?|it|that|all|ok|okay) )?"
    rf"(?:done|all set|sorted|handled|{_CHANGED}ed)\b(?! (?:has|holds|is|cards|column)\b|: ?\d)"
    r"|[✅✔☑]|successfully|taken care|consider it|(?:is|are|['’]s) gone\b|^\W*(?:i['’]m )?on it\b|\bwill do\b"
    rf"|(?:^|, *|\bi(?:['’]m| am) ){_CHANGED}ing (?:it|that|the|them|a)\b",
    re.IGNORECASE,
)
_HEDGE = re.compile(r"\b(?:nothing|not|never|no cards?|if|once|when|until|unless)\b|n['’]t\b", re.IGNORECASE)
_MOST_MASKED = 500


def claims_a_change(reply: str, board: Board | None) -> bool:
    """A title is data, and so is what follows "nothing" or "once" in a clause."""
    text = re.sub(r'"[^"\n]*"|“[^”\n]*”', "X", reply)
    for card in board.cards[:_MOST_MASKED] if board and reply else ():
        text = text.replace(card.title, "X") if " " in card.title else text
    clauses = re.split(r"(?<=[.!?;\n])\s*|,? (?:but|so) ", text)
    return any(_CLAIM.search(_HEDGE.split(each)[0]) for each in clauses if not each.endswith("?"))
