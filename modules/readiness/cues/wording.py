"""The wording around a name or a file that hints at its role."""

from __future__ import annotations

import functools
import json
import re
from dataclasses import dataclass, field
from typing import Any

from adjudge.runtime.files import shipped_data

# Between these scores a mention is in doubt. Below, it does not block; from the upper one, it does.
_NAME_DOUBT, _FILE_DOUBT = (-2.3, 1.3), (-1.5, 2.4)


@functools.cache
def _cue_weights() -> Any:
    """What each cue adds to a mention's score. The score is a feature, so these are never refitted."""
    return json.loads(shipped_data("readiness", "cue_weights.json").read_bytes())


def _cues(**patterns: str) -> dict[str, re.Pattern[str]]:
    return {name: re.compile(pattern, re.IGNORECASE) for name, pattern in patterns.items()}


_MAKES = (
    r"(?:add|creat|defin|declar|introduc|writ|build|expos|export"
    r"|publish|provid|extract|scaffold)(?:e|es|s|ing)?"
)
_KIND = (
    r"(?:type|struct|class|interface|trait|protocol|enum|record|model|function|func|fun|fn|method|helper"
    r"|module"
    r"|component|service|actor|hook|job|worker|dataclass|object|error|exception|wrapper|constant|field"
    r"|column|flag)"
)
_FILLER = r"(?:(?!(?:to|for|from|with|of|on|in|into|that|which|using|through|each|every|by|as|and)\b)[\w-]+ )"
_ASIDE = (
    r"out of scope|not (?:a )?part of|not (?:in|for) this|not now|not yet|(?<!for )one day|some ?day"
    r"|eventually|in (?:the )?future"
    r"|down the (?:road|line)|later\b|follow.?up|next (?:phase|sprint|quarter|release|ticket)"
    r"|separate (?:phase|task|ticket|pr|repo)"
    r"|(?:some(?:one|body) else|another team)|different (?:repo|ticket|task|phase)|excluded|can wait"
    r"|\bmight\b|\bcould\b|\bmaybe\b"
    r"|\bwould be\b|\bwe may\b|proposal|planned|prototype|was (?:removed|deleted|dropped|retired)|used to"
    r"|no longer"
    r"|(?:not|n't) (?:be )?(?:needed|required|involved|used|needed)|irrelevant|unrelated|\bignore\b"
    r"|nothing to do|deprecated"
    r"|n't part of|no concern|not (?:our|your) (?:job|concern|problem)"
    r"|(?:following|later|another|second) (?:phase|ticket|task|pr)"
    r"|phase (?:two|2)|for (?:context|comparison|reference)|years ago|long gone|retired|(?:'d|would) need"
    r"|not support|once that"
    r"|\bmay (?:follow|come)|previous(?:ly)? |when someone|not designed|hypothetical|on the roadmap"
    r"|postponed|deferred"
    r"|decided against|considered|rejected|looked at|non.?goals?|inspired|calls (?:this|theirs)|reverted"
    r"|switched off|earlier attempt|\bthe old\b|left (?:to|for) |\bonce \S+ (?:lands|exists|ships)"
)

NAME_BEFORE = _cues(
    made=rf"\b{_MAKES} (?:a|an|two|three|new|the new|our own) {_FILLER}{{0,3}}$"
    rf"|\b(?:defin|declar|introduc|creat)(?:e|es|ing) {_FILLER}{{0,3}}$"
    rf"|\b(?:new|own) {_FILLER}{{0,2}}$|\b(?:call(?:ed)?|named?) (?:it|this|them) $|\b(?:called|named) $"
    rf"|\brename\b.* to $"
    rf"|^\W*(?:an?|new) {_FILLER}{{0,3}}{_KIND},? $|\ban? {_FILLER}{{0,2}}{_KIND},? $"
    rf"|\b(?:call|name) the {_KIND} $"
    r"|\b(?:subclass|extend|implement) \w+ as $",
    perhaps_made=rf"\b(?:{_MAKES}|implement|make) {_FILLER}{{0,3}}$|^\W*(?:\w+ )?{_KIND} $",
    used=r"\b(?:us(?:e|es|ing)|tak(?:e|es|ing)|accepts?|receives?|returns?|returning|call(?:s|ing)?|via"
    r"|through|from|inject\w*"
    r"|pass(?:es|ing)?|given|consumes?|needs?|requires?|depends on|wraps?|extends?|implements?|implementing"
    r"|conforms? to|ask(?:s|ing)?"
    rf"|loads?|reads?|each|every|against|into|to|with|of|on|for) {_FILLER}{{0,3}}$",
    imperative=rf"^\W*(?:{_MAKES}|implement|offer|ship|include|give \w+|stand up|come up with"
    rf"|deliverable:) {_FILLER}{{0,3}}$",
    making_sentence=rf"^\W*(?:{_MAKES}|implement|give)\b",
    indefinite=rf"\ban? {_FILLER}{{0,2}}$",
    definite=rf"\b(?:the|each|every) {_FILLER}{{0,2}}$",
    private=r"\b(?:private|unexported|internal|local|custom|small|simple|tiny|static|optional|thin"
    r"|constants?) (?:\w+ )?$",
    member_list=rf"\b{_KIND}\b[^.;]{{0,25}}\b(?:with|holding|has|having|whose)\b"
    rf"|\b(?:methods|fields|constants|variants|cases|tests|implementations|members)\b|\bwhose $",
    consumed=rf"\b(?:tak(?:e|es|ing)|accepts?|receives?|call(?:s|ing)?|through|inject\w*|given|consum\w+"
    rf"|each|every|ask(?:s|ing)?|loads?|awaits?|resolves?) {_FILLER}{{0,2}}$",
    use_verb=r"\b(?:use|using|with|via) (?:an? )?$",
    determined=r"(?:\b(?:a|an|the|each|every|any|its|their|one|all)|'s) (?:[a-z-]+ ){0,2}$",
    ours=rf"\b(?:our|existing|injected|crate's|workspace's|app's|shared|in-house|project's|team's|module's"
    rf"|phase's) {_FILLER}{{0,2}}$",
    vendors=r"\b(?!that|it|there|here|let|what)(?:(?-i:[A-Z][\w.]*)|\w+/\w+)'s (?:\w+ )?$"
    r"|\b(?:standard|stdlib|built-?in|framework's|library's|stock|plain|platform|sdk's) (?:\w+ ){0,2}$",
    compared=r"\b(?:like|unlike|as in|similar (?:in \w+ )?to|same \w+ as|modell?ed (?:on|after)|inspired by"
    r"|instead of|rather than|think|compared?|(?:style|idea|version|spirit) of|known as|such as"
    r"|replaces what"
    r"|old|legacy|former|previous|retired|future|resembl\w+|without|no need for the(?: \S+)?|no|not"
    r"|don't \w+|do not \w+|never \w+|no need for) (?:[\w'-]+ ){0,2}$",
)
NAME_AFTER = _cues(
    made=r"^(?: \w+)? ?\((?:new|to be \w+|you \w+)\b|^,? (?:which|that) (?:you|this (?:task|phase)) "
    r"(?:\w+ )?(?:defin|creat|add|introduc|writ)"
    rf"|^[^;]{{0,50}}(?:\bso (?:add|write|create|define)\b|\byou(?:'ll| will)? (?:\w+ )?{_MAKES}"
    rf"|\b(?:write|define|declare|typedef) (?:it|one|them)\b(?! (?:to|in)\b)|\byourself\b)"
    r"|^(?: \w+)? (?:is|are|gets?|will be) (?:created|defined|declared|introduced|added|written) (?:here"
    r"|by this|in this|as part)"
    r"|^ (?:implements|extends|conforms|subclasses)\b|^ (?:is|are) (?:new|yours)\b|^ ?[|:–—-] ?new\b",
    elsewhere=r"^\W*(?:\w+ ){0,3}(?:from|by|in|to) (?:the |our )?[\w -]{1,30}(?:phase|package|module|team"
    r"|task)\b|^ \(\w+ (?:package|module)\)",
    from_library=r"^\W*(?:\w+ )?from (?:the )?(?:[\w.-]+ )?(?:crate|gem|lib\w+|sdk|stdlib|standard library"
    r"|npm)\b",
    kind=rf"^ (?:{_KIND}|rows?|values?|objects|instances?|records)\b",
    member=r"^ (?:method|field|property|option|flag|constant|helper|column|middleware|decorator|hook)\b",
    declared_kind=rf"^ {_KIND} (?:that|which|with|holding|whose|for|to)\b|^,? (?:which|that) \w+s\b|^, an? ",
    provided=r"\b(?:provided|published|supplied|owned|exposed|exported|thrown|defined|due|comes?) (?:by"
    r"|from|to publish)|\bphase\b|\bboard\b",
    owner=r"^'s (?-i:[A-Z])",
    instance=r"^ (?:row|record|instance|object|value|entry)s?\b",
)
NAME_SENTENCE = _cues(aside=_ASIDE)

_CHANGES = (
    r"(?:add|edit|modif|chang|updat|touch|fix|patch|rewrit|writ|creat|implement|put|plac|mov|renam|delet"
    r"|remov|drop|regist|wir|mount|teach|export|expos"
    r"|hook|extend|append|insert|bump|set|swap|replac|refactor|split|enabl|disabl|flip|switch|declar|defin"
    r"|regenerat|tweak|adjust"
    r"|rais|lower|cap|convert|migrat|clean|turn|go|goe|land|liv|belong|confin|do|work)(?:y|ies|ied|e|es|ed"
    r"|s|ing|er|ped|ting)?"
)
FILE_BEFORE = _cues(
    changed=rf"\b{_CHANGES}\b",
    located=r"\b(?:in|into|inside|to|at|of|under) (?:the )?$",
    symptom=r"\b(?:points?|pointed|suspected|spotted|surfaces?|shows? up|thrown|traceback|stack trace"
    r"|called|issued|callers?|go through)\b",
    done=r"\balready\b(?: \w+){0,3} $",
    changed_directly=rf"\b{_CHANGES} (?:\w+ )?$|\bnew (?:file )?$|\d (?:in )$",
    consulted=r"\b(?:see|read(?:s|ing)?|look(?:ing)? at|refer(?:ring)? to|consult|follow(?:s|ing)?"
    r"|mirror\w*|cop(?:y|ied)|crib\w*|model(?:l?ed)? on"
    r"|like|as in|same \w+ as|similar to|documented|described|explained|defined in|declared in|according to"
    r"|based on|per|skim|link|going by|out of|check|against|reading"
    r"|example|pattern|convention|style|import(?:s|ed)?|include|load(?:s|ed)?|pars(?:e|es|ing)|source)\b"
    r"(?:(?! and | then )[^,:]){0,30}$",
    sourced=r"\bfrom (?:the )?$|\bby $",
    forbidden=r"(?:\b(?:not|never|without|avoid|no need to)|n't) (?:\w+ ){0,2}(?:chang|edit|touch|modif"
    r"|alter|add|put|open)\w* (?:\w+ ){0,3}$"
    r"|\b(?:not|no (?:changes?|edits?)(?: \w+)?|nothing (?:\w+ )?in) (?:in |to )?$"
    r"|\b(?:leave|stay (?:out of|away from)|keep out of|hands off) $",
)
FILE_AFTER = _cues(
    untouched=r"untouched|unchanged|unaffected|innocent|leave it|(?:is|'s) fine|red herring|read.?only"
    r"|\breference\b|\bas(?: it)?[ -]is\b|\balone\b|no (?:changes?|edits?)|off.limits|not yours"
    r"|stays? (?:put|the same)"
    r"|(?:\bnot|n't|never|nothing)(?: \w+){0,3} (?:chang|edit|touch|modif)"
    r"|only (?:need to |be )?\W?(?:read|import|includ|call|look)|(?:just|only) for|for context|by itself"
    r"|without any change",
    consulted=r"^\W*(?:\w+ ){0,4}(?:shows?|explains?|describes?|documents?|lists?|already|example|crib"
    r"|template|model|pattern|guide)\b|\bread\b|if you (?:need|want)|to see|reading|crib|copied|copy from"
    r"|for (?:how|the \w+|an? )",
    ordered=rf"^[^;]{{0,60}}\b{_CHANGES} (?:it|that|them|this)\b|\bthere\b(?! (?:is|are))|thing to fix",
    changed=rf"^\W*(?:\w+ ){{0,2}}(?:needs?|must|should|gets?|gains?|has to|ought|new|{_CHANGES})\b",
)
FILE_SENTENCE = _cues(aside=_ASIDE)


def matching(side: str, cues: dict[str, re.Pattern[str]], text: str) -> set[str]:
    return {f"{side}:{name}" for name, pattern in cues.items() if pattern.search(text)}


@dataclass
class Mention:
    """The most telling place where a task names something that could block it."""

    subject: str
    """A name that is not on the board, or a claim as the board spells it."""
    is_file: bool
    passage: str
    before: str = ""
    after: str = ""
    cues: set[str] = field(default_factory=set)
    written: str = ""
    """A file's path as the task spells it."""
    qualifier: tuple[str, ...] = ()
    evidence: set[str] = field(default_factory=set)
    """The cues of all its places, and what the board says of it."""
    margin: float | None = None
    """How far a learned stage puts it on the side of blocking."""

    @property
    def rank(self) -> float:
        return self.score if self.margin is None else self.margin

    @property
    def score(self) -> float:
        weights = _cue_weights()["file" if self.is_file else "name"]
        return round(sum(weights.get(cue, 0.0) for cue in ("base", *self.cues)), 1)

    @property
    def blocks(self) -> bool | None:
        """None if the rules cannot tell."""
        low, high = _FILE_DOUBT if self.is_file else _NAME_DOUBT
        return None if low < (score := self.score) < high else score > 0
