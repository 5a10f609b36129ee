"""The English that people use at a board, sorted into kinds. A kind is what the weights are over."""

from __future__ import annotations

import functools

from adjudge.modules.instructions.spelling import is_slip

_VERBS = {
    "create": "add create make log jot capture file raise insert enter track append record register gimme",
    "move": "move mv shift drag slide transfer relocate promote demote advance graduate relegate bump nudge "
    "shunt scoot bounce shuffle migrate escalate",
    "put": "put stick pop chuck throw place send push park shove plonk slot tuck bung slap whack pull bring "
    "flip sling return haul kick hand",
    "mark": "mark set flag tick",
    "archive": "archive delete del remove rm trash bin scrap ditch nuke erase discard kill axe retire purge "
    "wipe junk yeet zap rid shelve eliminate destroy obliterate expunge prune cull banish disappear vanish "
    "scrub mothball flush boot sunset expire",
    "clear": "drop clear cancel cut dump toss lose scratch strike hide take weed sweep clean",
    "rename": "rename retitle rechristen christen reword relabel rebrand dub",
    "change": "change update edit amend alter replace correct modify revise switch rewrite shorten become",
    "restore": "unarchive restore reopen revive reactivate resurrect undelete recover unhide reinstate",
    "reorder": "reorder rearrange swap reposition",
    "finish": "finish complete close resolve start begin",
    "suggest": "suggest brainstorm generate propose invent populate devise",
    "other": "assign reassign unassign tag attach invite share duplicate copy clone merge split "
    "export import "
    "sort filter comment remind notify ping print link pin subscribe prioritise prioritize estimate undo "
    "colour color highlight star lock",
}
_OTHER_KINDS = {
    "card": "card task ticket item todo issue entry story reminder tile",
    "cards": "cards tasks tickets items todos entries stories ones steps ideas subtasks things checklist",
    "board": "board bord bored kanban workspace project",
    "column": "column col columns lane swimlane stage bucket section",
    "description": "description desc descr descriptions blurb details detail summary notes note body "
    "describe "
    "described descrip subtitle tagline text",
    "name": "name title heading headline names titles",
    "called": "called named titled entitled call calling known labelled labeled",
    "says": "say says saying read reads reading",
    "all": "all every everything anything any each whatever",
    "matching": "matching match matches keyword bulk includes including include tagged containing "
    "contain contains mentioning mention mentions word words "
    "starting beginning related",
    "not": "not dont doesnt didnt never cant cannot wont shouldnt isnt wasnt arent havent hasnt wouldnt "
    "mustnt nothing nobody neednt werent couldnt",
    "keep": "keep leave stay stays remain untouched alone stop hold",
    "if": "if suppose supposing imagine hypothetically assuming whether unless theoretically pretend",
    "maybe": (
        "maybe might perhaps probably conceivably possibly wonder wondering thinking "
        "considering tempted someday eventually wish"
    ),
    "wh": "what whats where wheres who whos why how hows which when whose whens",
    "can": "can could would will may cud wud shall cn",
    "should": "should must needs need ought shud shld belongs deserves",
    "want": "want wanna like love prefer",
    "you": "you u ya yu",
    "i": "i we ive weve im were id wed",
    "ill": "ill gonna well",
    "they": "he she they someone somebody theyve hes shes theyre everyone",
    "it": "it that this them those these him her em both its thats",
    "was": "was had did been used",
    "is": "is are has have does do am r",
    "ago": "yesterday ago already earlier last once almost nearly accidentally previously always usually",
    "said": "said told asked thinks suggested wants wanted reckons",
    "please": "please pls plz kindly plse thanks thx ty cheers thank ta tia asap",
    "to": "to into onto -> => → ➡ > towards",
    "in": "in under on within inside",
    "the": "the my our your their ur da teh",
    "a": "a an another",
    "because": "because bc cause cos coz cuz since",
    "order": "first second third fourth fifth sixth 1st 2nd 3rd 4th 5th 6th front end leftmost "
    "rightmost left "
    "right position index slot spot before after ahead behind between",
    "number": "two three four five six seven eight nine ten few some several couple bunch handful",
    "extra": "due deadline label priority assignee owner attachment points limit member permission urgent",
    "tool": "jira trello asana slack github gitlab git notion gmail outlook email inbox calendar excel "
    "spreadsheet sheet drive dropbox figma salesforce hubspot zendesk confluence linear teams zoom whatsapp "
    "mailchimp sharepoint airtable photoshop google docker laptop phone folder branch repo database server",
}
_PLAIN = (
    "and or but so then also plus n & of for from with w at as by about off out up over back now just too "
    "be get go goes no yes ok okay new one there here me us let lets actually instead again only "
    "still yet different wrong somewhere else um straight both fresh "
    "away down across thing give open same other more anymore longer think come fill draft break mind forget "
    "done hi hey hello oh sorry than very really not"
)
LEAD_INS = frozenset(
    (
        "please can you ok okay just also and then now so hi hey hello oh actually lets let us go ahead "
        "yes instead mind sorry"
    ).split()
)
VERB_KINDS = frozenset(_VERBS)
_IRREGULAR = {
    "made": "create",
    "threw": "put",
    "thrown": "put",
    "stuck": "put",
    "sent": "put",
    "took": "clear",
}
_IRREGULAR |= {"taken": "clear", "brought": "put", "struck": "clear"}


def _inflected(verb: str) -> dict[str, str]:
    roots = {verb.removesuffix("e"), verb + verb[-1]}
    return {**{root + ending: ending for root in roots for ending in ("ed", "ing")}, verb + "s": "s"}


KINDS = {
    form: f"{kind}-{ending}"
    for kind, verbs in _VERBS.items()
    for verb in verbs.split()
    for form, ending in _inflected(verb).items()
}
KINDS |= {word: f"{kind}-ed" for word, kind in _IRREGULAR.items()}
KINDS |= {word: word for word in _PLAIN.split()}
KINDS |= {
    word: kind for table in (_OTHER_KINDS, _VERBS) for kind, all_ in table.items() for word in all_.split()
}
_OFTEN_MISTYPED = (
    "archive archived delete deleted remove removed create rename renamed retitle move "
    "moved description column board change update please unarchive restore card cards called "
    "matching everything anything position title make ticket task mark assign"
).split()
_SHORT_SLIPS = {
    "mve": "move",
    "putt": "put",
    "comma": ",",
    "mov": "move",
    "ad": "add",
    "addd": "add",
    "crd": "card",
    "archv": "archive",
}
_REAL_WORDS = frozenset("remote chance charge broad resume calmed marching catching created achieve".split())


@functools.lru_cache(50_000)
def corrected(word: str) -> str:
    if word in KINDS or word in _REAL_WORDS:
        return word
    return _SHORT_SLIPS.get(word) or next((known for known in _OFTEN_MISTYPED if is_slip(word, known)), word)


def kind_of(word: str) -> str:
    if word in KINDS:
        return KINDS[word]
    if not word[0].isalnum():
        return word if word.isascii() else "symbol"
    ending = next((ending for ending in ("ed", "ing") if word.endswith(ending) and len(word) > 4), None)
    return "digits" if word.isdigit() else f"word-{ending}" if ending else "word"


# What a message may say for a column, and the names that such a column goes by.
COLUMN_SYNONYMS = [
    (
        "done|complete|completed|finish|finished|close|closed|resolve|resolved|tick off",
        "done|complete|completed|finished|closed|resolved|shipped|delivered|fixed|sorted|wrapped",
    ),
    (
        "in progress|progress|doing|wip|start|started|begin|begun|underway|ongoing|active|working on",
        "in progress|doing|wip|started|underway|under way|ongoing|active|in flight|working|working "
        "on it|on it",
    ),
    ("to do|todo|not started", "to do|todo|not started|backlog|up next|open|planned"),
    ("blocked|block|on hold|stuck|paused|pause", "blocked|on hold|hold|stuck|paused|waiting|stalled"),
]
