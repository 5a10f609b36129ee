"""The stage for waits: hold the states that a tool printed against what the question waits for."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from adjudge.modules.finished.observation import printed_in
from adjudge.modules.finished.things import Thing, things_in, worst
from adjudge.modules.finished.tools import State
from adjudge.modules.learned.protocol import Guess, Stage
from adjudge.modules.schema.case import Case
from adjudge.modules.storage.checking import learned_value
from adjudge.runtime.deadline import check_deadline


def _words(text: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w/-])(?:{text.replace(' ', '|')})(?![\w/-])", re.IGNORECASE)


# A question that fits none of these, or that is hedged or long, is left to the model.
_LONGEST_QUESTION = 2000
_REMOVED = _words(r"gone delet\w+ remov\w+ destroy\w* uninstall\w* te?[ao]r\w*\sdown disappear\w* zero")
_STOPPED = _words(r"stop(?:s|ped)? down terminat\w+ exit(?:s|ed)? cancel\w* le(?:ft|aves?) out\sof")
_STARTED = _words(
    r"up running start(?:s|ed)? ready healthy active live online back serving available reachable "
    r"respond\w* answer\w* 200"
)
_ENDED = _words(
    r"finish\w* complet\w+ done over end(?:s|ed)? through succe\w+ pass\w* green ran work(?:ed)? "
    r"deployed installed applied created built merged roll\w*"
)
_HEDGED = _words(r"no not \w+n[’']t fail\w* either regardless without except ignore longer least")
_NEWEST = _words("latest newest last recent")
_EVERY = _words("all every checks")
_SPELT_OUT = re.compile(r"""[`'"]\S+[`'"]|\b\w{3,}[-_/]\S+|\b\w+(?= (?:job|check|workflow|pod|stage)\b)""")
_SETTING = re.compile(r"\b(?:on|in) (?:(?:the|PR|MR|branch) )?\S+")
_TOKEN = re.compile(r"[^\W_]+(?:\.\d+)*")
_RUN_LIST = re.compile(r"\b(?:push|pull_request|schedule|workflow_dispatch)\s+\d{6}|\) • #\d|\A\s*REVISION")
_FIGURE = re.compile(r"(\w+)?[ #]*\bv?(\d+(?:\.\d+)+|(?=[a-f]*\d)[\da-f]{7,40}|\d+[A-Za-z]*)\b(?: (\w+))?")


def tokens_in(text: str) -> set[str]:
    check_deadline()
    return {token.removesuffix("s") for token in _TOKEN.findall(text.lower())}


def _is_short_for(name: str, words: set[str]) -> bool:
    return len(name) > 4 and name.isalpha() and any(word.startswith(name) for word in words)


class ToolStates(Stage):
    """It guesses only where it is sure, so that the fallback stays "not yet"."""

    kind = "tool-states"

    def __init__(self, common_words: Iterable[str]) -> None:
        self._common = frozenset(common_words)
        """Words that questions use without naming anything in the output. Any other word may be a name."""

    def guess(self, decision: Any, case: Case) -> Guess:
        question, printed = case.inputs["question"], printed_in(case.inputs["observation"])
        if len(question) > _LONGEST_QUESTION:
            return Guess()
        things = self._asked_about(question, things_in(printed), printed)
        label = things and not _HEDGED.search(question) and _judged(question, things)
        if not label:
            return Guess()
        return Guess(decision.from_caller(case, label), is_sure=True, covers_failure=False)

    def _asked_about(self, question: str, things: list[Thing], printed: str) -> list[Thing]:
        asked, parts = tokens_in(question), [each for each in things if not each.is_whole]
        subject = _SETTING.sub("", question)
        spelt_out = " ".join(_SPELT_OUT.findall(subject))
        wholes = [each for each in things if each.is_whole]
        asked |= {name for each in parts for name in tokens_in(each.name) if _is_short_for(name, asked)}
        own = [tokens_in(each.name) | {t for t in tokens_in(each.text) if not t.isalpha()} for each in parts]
        # With a whole to fall back on, only a word that is likely a name picks a part.
        telling = (asked - self._common) | tokens_in(spelt_out) if wholes else asked
        matches = [sum(1 + 3 * (word not in self._common) for word in telling & names) for names in own]
        best = max(matches, default=0)
        if wholes and not (best and (min(matches) < best or len(parts) == 1)):
            chosen = wholes
        else:
            chosen = [each for each, count in zip(parts, matches, strict=True) if count == best]
        is_unnamed = not best and all(each.name for each in chosen)
        # A command that shows one thing was most likely aimed at it, unless the question spells out a name.
        naming = spelt_out if len(things) == 1 else subject
        foreign = tokens_in(_STARTED.sub("", _ENDED.sub("", naming))) - self._common
        foreign |= tokens_in(" ".join(each for each in spelt_out.split() if not each.isalpha()))
        is_general = not spelt_out and (_NEWEST.search(question) or _EVERY.search(question))
        if is_unnamed and foreign and not is_general and not foreign & tokens_in(printed):
            return []  # It may be about something that is not listed.
        if _NEWEST.search(question) or _RUN_LIST.search(printed):
            return chosen[:1]
        is_up = all(each.state is State.RUNNING for each in chosen)
        if chosen is wholes and is_up and any(each.state.value <= State.UNKNOWN.value for each in parts):
            return []  # It is up, but the question may be about the part that is not.
        named = {(each.name, each.state) for each in chosen if each.name}
        return chosen if len(named) == len(dict(named)) else []  # Attempts at one job, in no known order.

    def save(self) -> dict[str, Any]:
        return {"common_words": " ".join(sorted(self._common))}

    @classmethod
    def load(cls, state: dict[str, Any]) -> ToolStates:
        return cls(learned_value(state, "common_words", str).split())


def _judged(question: str, things: list[Thing]) -> str | None:
    state = worst(each.state for each in things)
    is_started, is_ended = _STARTED.search(question), _ENDED.search(question)
    if state in (State.BUSY, State.UNKNOWN, State.SKIPPED):
        return "waiting" if state is State.BUSY else None
    if (is_removed := _REMOVED.search(question)) or _STOPPED.search(question):
        if any(each.state in (State.RUNNING, State.READY) for each in things):
            return None if is_ended or re.search(r"\d", question) else "waiting"
        if is_removed and state is State.FAILED and (is_ended or any("DELETE_F" in t.text for t in things)):
            return "failed"
        enough = {State.GONE} if is_removed else {State.GONE, State.STOPPED, State.CANCELED, State.SUCCEEDED}
        return "done" if {each.state for each in things} <= enough else None
    if not _figures_agree(question, things) or state in (State.GONE, State.STOPPED):
        return None
    if state in (State.FAILED, State.CANCELED):
        return state.name.lower()
    if state is State.CRASHED:
        was_retried = any(each.state is not State.CRASHED for each in things)
        return "failed" if is_ended and not is_started and not was_retried else None
    if state is State.RUNNING:
        return "done" if is_started and not is_ended else "waiting" if is_ended and not is_started else None
    is_echoed = any(
        tokens_in(question) & tokens_in(each.fields.get("status") or each.text[:30]) for each in things
    )
    is_all_it_printed = len(things) == 1 and re.fullmatch(r"\W*\w+\W*", things[0].text)
    return "done" if is_started or is_ended or is_echoed or is_all_it_printed else None


def _figures_agree(question: str, things: list[Thing]) -> bool:
    """A version, a commit or a count that is waited for must be shown. An ID need not be."""
    for before, figure, after in _FIGURE.findall(question):
        is_count = before == "to" or re.match("replica|pod|ready|node|task|instance", after)
        for thing in things:
            check_deadline()
            field = thing.fields.get(before.lower())
            has_rival = len(figure) > 3 and re.search(
                rf"(?<![\w.:-])\d{{{len(figure)}}}(?![\w.:-])", thing.text
            )
            shown = re.search(
                rf"(?<![\d.]){re.escape(figure)}" + r"(?!\d)" * (len(figure) < 7), field or thing.text
            )
            if (
                not shown
                and (field or is_count or has_rival or not figure.isdigit())
                and figure != str(len(things))
            ):
                return False
    return True
