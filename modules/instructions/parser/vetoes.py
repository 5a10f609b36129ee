"""Parses that are ruled out whatever the weights say, since each would propose what nobody asked for."""

from __future__ import annotations

import re

from adjudge.modules.instructions.parser.features import Clause
from adjudge.modules.instructions.parser.lexicon import VERB_KINDS
from adjudge.modules.instructions.parser.mentions import Mention

_ARCHIVING = {
    "archive",
    "clear",
    "not",
    "away",
    "go",
    "goes",
    "off",
    "out",
    "symbol",
    "finish",
    "longer",
    "anymore",
}
_DELIBERATING = re.compile(r"(?:(?:so|hmm|and|but|ok|hey) (?:, )?)*(?:should (?:i|we)|did (?:you|u)) ")
_CONDITION = re.compile(
    r"^(?:if|once|as soon as) (?!you |u |youd |youre |possible|its? |thats? |so |not |theres |i |we "
    r"|a card|any)"
    r"|(?<!at )\b(?:once|as soon as|unless) (?!you |u |more|again|and )\w+ \w+"
)
_TAKEN_OUT = re.compile(
    r"^(?:\S+ )*?clear (?:the |CARD |card |it )+out of (?:the )?COL"
    r"|^(?:(?!COL)\S+ )*(?:from|of) (?:the )?(?:COL )+(?:column |, |and |then )*(?:create|put|move) "
    r"it (?:to|in) "
)
_OWN_OBJECT = re.compile(
    r"\b(?:move|archive|rename|put|mark) (?:the )?(?:word )+(?:CARD )?(?:card )?(?:to|as|in) (?:the "
    r")?COL|\barchive the (?:word )+card"
)


def own_kinds(clause: Clause) -> set[str]:
    return {kind.partition("-")[0] for kind in clause.kinds}


def asks_nothing(clause: Clause) -> bool:
    """It is negated, is only a title, deliberates, asks of the past, or waits on a condition."""
    sentence = clause.pieces[0].sentence
    words = " ".join(clause.message.cues[sentence.start : min(sentence.end, sentence.start + 60)])
    return (
        (clause.verb or (None if clause.columns else clause.inherited)) == "negated"
        or (own_kinds(clause) <= {"CARD", "QUOTE"} and len(clause.scene.pieces) == 1)
        or _DELIBERATING.match(words) is not None
        or (
            clause.verb not in ("create", "create-noun", "rename", "change")
            and _CONDITION.search(words) is not None
        )
    )


def is_about_a_new_card(clause: Clause) -> bool:
    pairs = set(zip(clause.kinds, clause.kinds[1:6], strict=False))
    return clause.verb in ("create", "create-noun") and bool(pairs & {("a", "card"), ("new", "card")})


def is_about_a_column(clause: Clause) -> bool:
    """As in "add a column" and "delete the Review column"."""
    opening = clause.kinds[: clause.kinds.index("column")] if "column" in clause.kinds else ["card"]
    return clause.verb in ("create", "archive", "rename") and not {
        "card",
        "cards",
        "in",
        "to",
        "from",
        "CARD",
        "QUOTE",
    } & set(opening)


def may_archive(clause: Clause) -> bool:
    own = own_kinds(clause)
    if clause.kinds[-3:] == ["archive", "the", "board"]:
        return False
    if is_about_a_new_card(clause) or (
        clause.verb in ("rename", "create", "move", "change") and "archive" not in own
    ):
        return False
    if _is_only_taken_out(clause):
        return False
    is_continued = clause.verb is None and str(clause.inherited).partition("-")[0] in ("archive", "clear")
    return bool(own & _ARCHIVING) or is_continued or (clause.verb is None and clause.inherited is None)


def _is_only_taken_out(clause: Clause) -> bool:
    """As in "take it out of Review", and "remove it from Review and add it to Done"."""
    shape = " ".join(clause.message.kinds[clause.start : min(clause.pieces[0].sentence.end, clause.end + 12)])
    return _TAKEN_OUT.search(shape) is not None


def takes_from_a_card(clause: Clause) -> bool:
    return re.search(r"from the (?:CARD )+card\b", " ".join(clause.kinds)) is not None


def _has_its_own_object(clause: Clause) -> bool:
    """In "move the checkout page to Done", no card of another clause is meant."""
    shape = " ".join(clause.kinds)
    return "it" not in clause.kinds and _OWN_OBJECT.search(shape) is not None


def may_be_the_card(clause: Clause, mention: Mention) -> bool:
    kinds, pieces = clause.message.kinds, clause.scene.pieces
    if clause.scene.mentions.is_another_thing(mention):
        return False
    if not clause.holds(mention):  # After "add a card Write tests", "it" is not "Write release notes".
        return not _has_its_own_object(clause) and not any(
            piece.verb in ("create", "create-noun") and piece.holds(mention)
            for piece in pieces[: clause.first][-8:]
        )
    before = kinds[clause.start : mention.start]
    if _has_its_own_object(clause) and clause.lead == "other":  # That card is the other verb's.
        return False
    takes_from_it = clause.lead in ("archive", "clear") and [k for k in before if k not in ("the", "CARD")][
        -1:
    ] == ["from"]
    is_the_verb = kinds[mention.start] in VERB_KINDS and not any(
        kind.partition("-")[0] in VERB_KINDS for kind in (*before, *kinds[mention.end : clause.end])
    )
    after = kinds[mention.end : min(clause.end, mention.end + 3)]
    is_the_part = clause.lead in ("archive", "clear") and (
        (after[:1] == ["from"] and "CARD" in after) or "from" in kinds[mention.start : mention.end]
    )
    return (
        not takes_from_it
        and not is_the_part
        and not (is_the_verb and not clause.columns and clause.inherited is None)
    )
