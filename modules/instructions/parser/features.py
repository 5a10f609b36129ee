"""What can be seen of a clause and of the words that might be its fields.

Saved weights depend on every detail of the parser. A change needs a new `features` version.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import groupby, pairwise

from adjudge.modules.instructions.board import Board
from adjudge.modules.instructions.parser.clauses import Piece, cut
from adjudge.modules.instructions.parser.columns import NamedColumn, find_columns
from adjudge.modules.instructions.parser.lexicon import KINDS, LEAD_INS, VERB_KINDS
from adjudge.modules.instructions.parser.mentions import Mention, Mentions
from adjudge.modules.instructions.parser.message import Message, Span
from adjudge.runtime.lazy import cached_property

Features = tuple[str, ...]
"""A feature that starts with "=" holds a word as it was typed. The others hold only kinds of words."""
_MOST_WORDS, _NEARBY = 40, 10
_MOST_UNKNOWN_SHARE = 0.9
_FRAMES = frozenset(
    [
        "if",
        "maybe",
        "wh",
        "ill",
        "was",
        "ago",
        "said",
        "tool",
        "not",
        "keep",
        "they",
        "please",
        "cards",
        "new",
        "all",
        "board",
        "?",
    ]
)
_RETRACTION = re.compile(
    r"\b(never ?mind|nvm|scratch that|ignore (me|that)|forget (it|that)|cancel that|(no|oh|hmm),? (wait|no)"
    r"|wait,? no|on second thought|actually|jk|kidding|change nothing|so don'?t)\b",
    re.IGNORECASE,
)
_ID_LIKE = re.compile(r"\b(?=[a-f]*\d)[0-9a-f]{7,}|\b[A-Za-z]{1,5}-?\d+\b|#\d+")


class Scene:
    """A message, with everything in it that names a card or a column."""

    def __init__(self, text: str, board: Board) -> None:
        self.board, self.message = board, (message := Message(text, board))
        self.columns = find_columns(message)
        self.mentions = Mentions(message)
        for column in self.columns:
            if column.how in ("exact", "near") and message.cues[column.start] not in VERB_WORDS:
                message.mark(column, "COL")
        for index in self.mentions.hits:
            if message.kinds[index].startswith("word") or message.kinds[index] in ("tool", "digits"):
                message.mark(Span(index, index + 1), "CARD")
        self.pieces = cut(message)
        self.kinds = frozenset(message.kinds)
        worded = [kind for index, kind in enumerate(message.kinds) if message.is_word(index)]
        self.is_english = sum(kind.startswith("word") for kind in worded) < _MOST_UNKNOWN_SHARE * len(worded)
        self.retracted_at = max((match.start() for match in _RETRACTION.finditer(text)), default=-1)


VERB_WORDS = frozenset(word for word, kind in KINDS.items() if kind in VERB_KINDS - {"finish"})


def _squeezed(items: Iterable[str]) -> list[str]:
    return [item for item, _ in groupby(items)]


class Clause(Span):
    """A run of pieces, read as one request."""

    def __init__(self, scene: Scene, first: int, last: int) -> None:
        pieces = scene.pieces[first:last]
        super().__init__(pieces[0].start, pieces[-1].end)
        self.scene, self.message, self.pieces = scene, scene.message, pieces
        self.first, self.last = first, last
        self.kinds = self.message.kinds[self.start : self.end]
        self.verb = next((piece.verb for piece in pieces if piece.verb), None)
        self.earlier: list[Piece] = scene.pieces[max(0, first - 60) : first]
        self.inherited = next((piece.verb for piece in reversed(self.earlier) if piece.verb), None)
        self.mentions = [each for each in scene.mentions.found if self.holds(each)]
        self.columns = [each for each in scene.columns if self.holds(each)]

    @cached_property
    def lead(self) -> str:
        """The first word after "could you please" and the like."""
        pairs = zip(self.message.cues[self.start : self.end], self.kinds, strict=True)
        return next((kind for cue, kind in pairs if cue not in LEAD_INS and kind not in LEAD_INS), "none")

    @cached_property
    def action(self) -> str:
        return self.verb or f"after {self.inherited}"

    def features(self) -> Features:
        message, piece, sentence = self.message, self.pieces[0], self.pieces[0].sentence
        cues = ["^", *_squeezed(message.cues[self.start : self.end])[:_MOST_WORDS], "$"]
        kinds = ["^", *_squeezed(self.kinds)[:_MOST_WORDS], "$"]
        holds = f"{bool(self.mentions):d}{bool(self.columns):d}"
        ending, opening = message.kind(self.end), message.kinds[sentence.start]
        mood = f"{opening} {message.kind(sentence.start + 1)} {message.kind(sentence.end) == '?':d}"
        later = self.scene.pieces[self.last : self.last + 3]
        next_verb = next((each.verb for each in later if each.verb), None)
        before = message.kinds[max(sentence.start, self.start - 30) : self.start]
        after = message.kinds[self.end : min(sentence.end, self.end + 30)]
        features = [
            *("bias", f"lead {self.lead}", f"lead {self.lead} {holds}", f"holds {holds}", f"mood {mood}"),
            *(
                f"verb {self.action}",
                f"verb {self.action} {holds}",
                f"pause {piece.pause}",
                f"ending {ending}",
            ),
            f"pause {piece.pause} {self.action} {holds}",
            f"size {min(len(kinds) - 2, 9)} {self.verb is None:d}",
            f"next {next_verb} {bool(later):d} {self.verb is None:d}",
            f"series {piece.pause} {[each.pause for each in later[:2] if not each.verb]} {self.action}",
            f"whole {not before:d} {not after:d}",
            f"mood {opening} {self.verb}",
            f"={' '.join(cues[:4])}",
            *(f"joins {each.pause} {each.verb} {self.verb}" for each in self.pieces[1:]),
            *(f"has {kind}" for kind in kinds[1:-1]),
            *(
                f"has {kind} {self.verb}"
                for kind in kinds[1:-1]
                if kind in _FRAMES or kind in ("column", "extra")
            ),
            *(f"two {a} {b}" for a, b in pairwise(kinds)),
            *(f"three {a} {b} {c}" for a, b, c in zip(kinds, kinds[1:], kinds[2:], strict=False)),
            *(f"={cue}" for cue in cues[1:-1]),
            *(f"={a} {b}" for a, b in pairwise(cues)),
            *(f"before {kind} {self.verb is None:d}" for kind in before),
            *(f"after {kind}" for kind in after if kind in _FRAMES),
            *(f"about {kind}" for kind in self.scene.kinds & _FRAMES),
            *(f"foreign {message.kind(i - 1)}" for i in range(self.start + 1, self.end) if self._is_name(i)),
        ]
        if self.scene.retracted_at >= message.places[self.end - 1][1]:
            features += ["retracted", f"retracted {next_verb is None:d} {next_verb == 'negated':d}"]
        if not self.verb and self.earlier:
            previous = self.earlier[-1]
            was = " ".join(_squeezed(message.kinds[previous.start : previous.end])[-2:])
            only = " ".join(kinds[1:-1]) if len(kinds) < 6 else "long"
            features += [
                f"follows {was} {piece.pause}",
                f"only {only} {self.inherited}",
                f"goes on {self.inherited} {bool(before):d}",
            ]
        if self.verb:
            features += [
                f"verb {self.verb} {self.lead} {opening if before else ''}",
                f"verb {self.verb} {next_verb}",
            ]
        else:
            features += [f"among {kind}" for kind in message.kinds[max(0, self.start - 30) : self.start]]
            features += [f"list {piece.pause} {ending} {':' in before:d} {self.inherited}"]
        return tuple(dict.fromkeys(features))

    def _is_name(self, index: int) -> bool:
        return self.message.case_at(index) == "X" and self.message.kinds[index] in ("word", "tool")

    def place_of(self, span: Span) -> str:
        if self.holds(span):
            return "inside"
        side = "earlier" if span.start < self.start else "later"
        return f"{side} {self.pieces[0].sentence.holds(span):d}"

    def _verbs_towards(self, span: Span) -> str:
        """Whether words outside the clause belong to a request of their own."""
        if self.holds(span):
            return ""
        reach = Span(min(span.start, self.end), max(span.end, self.start))
        passed = [
            piece
            for piece in self.scene.pieces[max(0, self.first - 40) : self.last + 40]
            if piece.overlaps(reach)
        ]
        return (
            f"{self.verb is None:d} {min(sum(bool(piece.verb) for piece in passed), 2)} {min(len(passed), 3)}"
        )

    def around(self, span: Span) -> list[str]:
        cue, kind = self.message.cue, self.message.kind
        left, right = span.start - 1, span.end
        return [
            *(f"l {kind(left)}", f"r {kind(right)}", f"ll {kind(left - 1)} {kind(left)}"),
            *(f"rr {kind(right)} {kind(right + 1)}", f"lr {kind(left)} {kind(right)}"),
            *(f"=l {cue(left)}", f"=ll {cue(left - 1)} {cue(left)}", f"=r {cue(right)}"),
        ]

    def _likeness(self, mention: Mention) -> str:
        if mention.is_id:
            return "id"
        left, right = self.scene.mentions.strays_beside(mention)
        exactness = f"{min(mention.matched, 3)} {mention.near >= mention.matched:d} {mention.coverage == 1:d}"
        return f"{exactness} {mention.strays > 0:d}{left:d}{right:d}"

    def card_features(self, mention: Mention) -> Features:
        place, found = self.place_of(mention), self.scene.mentions.found
        rivals = [each for each in found if each is not mention and abs(each.start - mention.start) < 40]
        outdone = [each for each in rivals if each.strength > mention.strength]
        has_pronoun = "it" in self.kinds or "card" in self.kinds
        between = range(min(mention.end, self.end), max(mention.start, self.start))
        return (
            f"like {self._likeness(mention)}",
            f"like {min(mention.matched, 3)} {round(mention.coverage * 3)} {len(mention.cards) > 1:d}",
            f"place {place}",
            f"place {place} {has_pronoun:d} {bool(self.mentions):d}",
            f"place {place} {self.lead}",
            f"place {place} {self._verbs_towards(mention)}",
            f"passes {any(each.start in between for each in rivals):d}",
            f"part {any(each.holds(mention) for each in outdone):d} "
            f"{any(each.overlaps(mention) for each in outdone):d}",
            f"outdone {place} {any(map(self.holds, outdone)):d} {bool(outdone):d}",
            f"first {place} {not any(self.holds(each) and each.end <= mention.start for each in rivals):d}",
            f"opens {self.message.kinds[mention.start]} {mention.matched > 1:d}",
            f"closes {self.message.kinds[mention.end - 1]} {mention.matched > 1:d}",
            *(self.around(mention) if place == "inside" else self.around(mention)[:2]),
        )

    def no_card_features(self) -> Features:
        best = max(self.mentions, key=lambda mention: mention.strength, default=None)
        kinds = _squeezed("word" if kind.startswith("word") else kind for kind in self.kinds)[:_MOST_WORDS]
        elsewhere = any(not self.holds(each) for each in self.scene.mentions.found)
        return (
            f"best {best and self._likeness(best)}",
            f"elsewhere {elsewhere:d} {'it' in self.kinds:d} {best is None:d}",
            f"words {min(sum(kind.startswith('word') for kind in self.kinds), 4)} {best is None:d}",
            f"id {bool(_ID_LIKE.search(self.message.written(self))):d} {'QUOTE' in kinds:d} {best is None:d}",
            f"lead {self.lead}",
            *(
                f"gap {a} {c}"
                for a, b, c in zip(["^", *kinds], kinds, [*kinds[1:], "$"], strict=False)
                if b == "word"
            ),
            *(f"has {kind}" for kind in dict.fromkeys(kinds)),
        )

    def column_features(self, column: NamedColumn) -> Features:
        place = self.place_of(column)
        rivals = [each for each in self.columns if each is not column]
        is_card = any(each.overlaps(column) and each.matched > 1 for each in self.mentions)
        return (
            *(f"how {column.how}", f"place {place} {bool(rivals):d}", f"place {place} {self.verb is None:d}"),
            f"place {place} {self.pieces[0].pause} {self.message.kind(self.end)}",
            f"how {column.how} {self.message.kind(column.start - 1)} "
            f"{self.message.kind(column.end) == 'word':d}",
            f"place {place} {self.message.kind(column.start - 1)}",
            f"place {place} {self._verbs_towards(column)}",
            f"last {not any(each.start > column.start for each in rivals):d} {is_card:d}",
            f"case {self.message.case_at(column.start)} {column.how}",
            *self.around(column),
        )

    def no_column_features(self) -> Features:
        kinds = ["^", *_squeezed(self.kinds)[-_NEARBY:], "$"]
        named = [each for each in self.scene.columns if abs(each.start - self.start) < 40]
        return (
            f"named {bool(self.columns):d} {bool(named):d}",
            *(
                f"named {self.place_of(each)} {each.how} {self.message.kind(each.start - 1)}"
                for each in named
            ),
            *(f"two {a} {b}" for a, b in pairwise(kinds)),
            f"ends {' '.join(kinds[-4:])}",
            f"=ends {self.message.cues[self.end - 1]}",
            *(
                f"foreign {self.message.kind(i - 1)}"
                for i in range(self.start + 1, self.end)
                if self._is_name(i)
            ),
        )

    def start_features(self, start: int) -> Features:
        message = self.message
        cue, kind = message.cue, message.kind
        skipped = _squeezed(message.kinds[max(self.start, start - _NEARBY) : start])
        case = (
            f"{message.case_at(start - 1)}{message.case_at(start)} {start == self.pieces[0].sentence.start:d}"
        )
        return (
            *(f"l {kind(start - 1)}", f"ll {kind(start - 2)} {kind(start - 1)}", f"w {kind(start)}"),
            *(f"lw {kind(start - 1)} {kind(start)}", f"ww {kind(start)} {kind(start + 1)}", f"case {case}"),
            *(f"=l {cue(start - 1)}", f"=ll {cue(start - 2)} {cue(start - 1)}", f"=w {cue(start)}"),
            *(f"skips {' '.join(skipped[-4:])}", f"opens {start == self.start:d} {self.action}"),
            *(f"skipped {each}" for each in dict.fromkeys(skipped)),
            *(f"soon {each}" for each in dict.fromkeys(message.kinds[start + 1 : min(self.end, start + 5)])),
        )

    def end_features(self, end: int) -> Features:
        message = self.message
        cue, kind = message.cue, message.kind
        left = _squeezed(message.kinds[end : min(self.end, end + _NEARBY)])
        return (
            *(f"r {kind(end)}", f"rr {kind(end)} {kind(end + 1)}", f"w {kind(end - 1)}"),
            *(f"ww {kind(end - 2)} {kind(end - 1)}", f"wr {kind(end - 1)} {kind(end)}", f"=w {cue(end - 1)}"),
            *(f"=r {cue(end)}", f"=rr {cue(end)} {cue(end + 1)}", f"leaves {' '.join(left[:3])}"),
            f"closes {end == self.end:d} {kind(end)} {message.case_at(end + 1)}",
            *(f"left {each}" for each in dict.fromkeys(left)),
        )

    def text_features(self, span: Span) -> Features:
        inside = self.message.kinds[span.start : span.end]
        crossed = [piece for piece in self.pieces if span.start < piece.start < span.end]
        is_card = any(each.holds(span) and each.coverage == 1 for each in self.mentions)
        return (
            f"size {min(len(inside), 10)}",
            f"quote {span in self.message.quotes:d} {'QUOTE' in self.kinds:d}",
            f"card {is_card:d} {all(kind == 'CARD' for kind in inside):d}",
            f"plain {not any(kind.startswith(('word', 'CARD', 'QUOTE')) for kind in inside):d}",
            *(f"inside {kind}" for kind in dict.fromkeys(inside)),
            *(f"over {piece.pause} {self.message.case_at(piece.start)}" for piece in crossed),
            f"over {self.pieces[0].pause} {[piece.pause for piece in crossed][:2]} "
            f"{self.message.kind(self.end)}",
            *(f"over {piece.pause} {'cards' in self.scene.kinds:d}" for piece in crossed),
        )

    def gap_features(self, one: Span, other: Span) -> Features:
        first, second = sorted((one, other), key=lambda span: span.start)
        order, gap = f"{first is one:d}", _squeezed(self.message.kinds[first.end : second.start])
        places = f"places {self.place_of(one)} {self.place_of(other)} {order}"
        if len(gap) > 5:
            return places, f"gap {order} far"
        words = " ".join(self.message.cues[first.end : second.start])
        return (
            places,
            f"gap {order} {' '.join(gap)}",
            f"=gap {words}",
            *(f"in gap {order} {kind}" for kind in gap),
        )
