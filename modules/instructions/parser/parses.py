"""Every way that a clause could be read as a request. Choosing among them is up to the weights."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from adjudge.modules.instructions.board import Cards
from adjudge.modules.instructions.drafts import (
    UNSUPPORTED,
    Draft,
    aimed_at,
    no_such_card,
    no_such_column,
    no_such_position,
)
from adjudge.modules.instructions.parser import vetoes
from adjudge.modules.instructions.parser.clauses import runs
from adjudge.modules.instructions.parser.columns import NamedColumn, position_for
from adjudge.modules.instructions.parser.features import Clause, Features, Scene
from adjudge.modules.instructions.parser.mentions import Mention
from adjudge.modules.instructions.parser.message import Span
from adjudge.modules.instructions.parser.texts import Texts
from adjudge.modules.instructions.spelling import has_digit
from adjudge.runtime.deadline import check_deadline
from adjudge.runtime.lazy import cached_property

Evidence = tuple[
    tuple[str, Features], ...
]  # what is weighed: each is a table's name, and features to look up in it
_MOST_INSIDE = 5
_MOST_PARSES = 10_000  # The longest example message has 6,000.
_RENAMING = {"rename", "change", "name", "called", "says", "mark", "to", "should"}
_NAMING = {"word", "CARD", "QUOTE", "COL", "digits", "tool", "other", "extra", "description", "order"}
_NAMELESS = {"to", "in", "as", "mark", "the", "a", "it", "card", "column", "please", "for", "me", "move"}
_BEYOND_CARDS = {"column", "extra", "other", "board", "all", "from", "description"}
_PLAIN_COMMAND = {
    *"move archive rename the card one to please CARD COL QUOTE word digits description".split()
}
_ARCHIVING = {"archive", "clear", "put", "finish", "away", "go", "off", "out"}


@dataclass(slots=True)
class Parse:
    evidence: Evidence
    draft: Draft | None


@dataclass(frozen=True)
class Choice:
    """One way to fill one field."""

    evidence: Evidence
    span: Span | None = None
    value: Any = None
    is_unknown: bool = False


def lattice(scene: Scene, recent: Cards = frozenset()) -> dict[tuple[int, int], list[Parse]]:
    """The parses of each run of pieces. `recent` are the cards that "it" could mean from earlier turns.

    A message of very many pieces has its shortest runs parsed, and no others.
    """
    found, count = {}, 0
    for first, last in sorted(runs(scene.pieces), key=lambda run: run[1] - run[0]):
        if count > _MOST_PARSES and last - first > 1:
            break
        check_deadline()
        found[first, last] = list(_ClauseParser(Clause(scene, first, last), recent).parses())
        count += len(found[first, last])
    return dict(sorted(found.items()))


class _ClauseParser:
    def __init__(self, clause: Clause, recent: Cards) -> None:
        self.clause, self.scene, self.board = clause, clause.scene, clause.scene.board
        self.features, self.texts, self.recent = clause.features(), Texts(clause), recent
        self.said = clause.message.written(clause)
        nearby = clause.message.kinds[max(0, clause.start - 25) : clause.end]
        self.own, self.nearby = (
            {kind.partition("-")[0] for kind in kinds} for kinds in (clause.kinds, nearby)
        )

    def parses(self) -> Iterator[Parse]:
        clause = self.clause
        if clause.pieces[0].is_listed:
            yield from self._listed()
            return
        is_plain = self._is_plain_command() or self._is_plain_request_for_many() or self._is_plain_create()
        if len(clause.pieces) == 1 and not is_plain:
            yield Parse((("nothing", self.features),), None)
        if any(each.is_listed for each in self.scene.pieces[clause.last : clause.last + 1]):
            return
        if self._is_plain_request_for_many():
            yield self._suggestion()
            return
        if vetoes.asks_nothing(clause):
            return
        if self.texts.task_start:
            yield from self._creates()
            return
        if clause.verb not in ("move", "archive", "rename") or self.own & _BEYOND_CARDS:
            yield self._parse("unsupported", Draft("unsupported", refusal=UNSUPPORTED))
        if vetoes.is_about_a_column(clause) or (clause.lead == "other" and len(clause.pieces) == 1):
            return
        if (clause.lead != "archive" or "to" in self.own) and not vetoes.is_about_a_new_card(clause):
            yield from self._moves()
        yield from self._archives()
        if clause.lead == "archive" and "to" not in self.own and self._is_plain_command():
            return
        if clause.verb != "move":  # An unknown card never turns a move into a create.
            yield from self._creates()
        yield from self._updates()
        yield from self._board_changes()
        yield from self._column_moves()

    def _is_plain_request_for_many(self) -> bool:
        is_asked = self.clause.lead in ("create", "suggest") or self.clause.kinds[:2] in (
            ["i", "should"],
            ["i", "want"],
        )
        is_alone = len(self.scene.pieces) == 1 and not self.own & {"tool", "if", "not", "ago"}
        return is_asked and is_alone and self.texts.wants_many

    def _is_plain_create(self) -> bool:
        clause = self.clause
        opens_so = clause.kinds[:3] == ["create", "a", "card"] and not self.own & {"tool", "if", "is", "was"}
        is_alone = len(self.scene.pieces) == 1 and not vetoes.asks_nothing(clause)
        return is_alone and (opens_so or self.texts.task_start is not None)

    def _is_plain_command(self) -> bool:
        """The whole message is like "move X to Done": it may be refused, but it is never chat."""
        clause = self.clause
        is_command = clause.lead in ("move", "archive", "rename") and len(self.scene.pieces) == 1
        kinds = _PLAIN_COMMAND | ({"in"} if clause.kinds[-2:] == ["in", "COL"] else set())
        kinds |= {"column"} if vetoes.is_about_a_column(clause) else set()
        return (
            is_command
            and not vetoes.asks_nothing(clause)
            and self.own <= kinds
            and bool(self.own & {"CARD", "COL", "card", "QUOTE"})
        )

    def _parse(self, intent: str, draft: Draft, *evidence: tuple[str, Features]) -> Parse:
        return Parse(
            (("asks", self.features), (intent, self.features), *evidence), replace(draft, said=self.said)
        )

    def _filled(self, intent: str, operation: str, *extra: tuple[str, Features], **choices: Choice) -> Parse:
        check_deadline()
        fields, missing, refusal, among = {}, [], None, frozenset[int]()
        for name, choice in choices.items():
            if choice.is_unknown:
                refusal = refusal or (no_such_card() if name == "card_id" else no_such_column(self.board))
            elif name == "card_id" and choice.value and len(choice.value) == 1:
                fields.update(aimed_at(choice.value, self.board))
            elif name == "card_id" or choice.value is None:
                missing.append(name)
                among = among or choice.value or among
            else:
                fields[name] = choice.value
        if "column" in missing and not self.board.columns:
            refusal = refusal or no_such_column(self.board)
        evidence = [each for choice in choices.values() for each in choice.evidence]
        return Parse(
            (("asks", self.features), (intent, self.features), *evidence, *extra),
            Draft(operation, fields, tuple(missing), among, refusal, self.said),
        )

    @cached_property
    def _mentions(self) -> list[tuple[Mention, Features]]:
        clause, found = self.clause, self.scene.mentions.found
        inside = sorted(clause.mentions, key=lambda each: -each.strength)[:_MOST_INSIDE]
        earlier = [each for each in found if each.end <= clause.start][-12:]
        later = [each for each in found if each.start >= clause.end][:4]

        def strongest(mentions: list[Mention], count: int) -> list[Mention]:
            whole = [m for m in mentions if not any(o.holds(m) and o.strength > m.strength for o in mentions)]
            return sorted(whole, key=lambda each: -each.strength)[:count]

        outside = [*strongest(earlier, 2), *strongest(earlier[-3:], 1), *strongest(later, 1)]
        possible = [m for m in dict.fromkeys([*inside, *outside]) if vetoes.may_be_the_card(clause, m)]
        return [(each, clause.card_features(each)) for each in possible]

    @cached_property
    def _no_card(self) -> Features:
        return self.clause.no_card_features()

    def _cards(self, intent: str, taken: Span | None = None) -> Iterator[Choice]:
        """`taken` is another field's words, which say nothing about the card."""
        clause = self.clause
        for mention, features in self._mentions:
            if not (taken and taken.overlaps(mention)):
                yield Choice(
                    (("card", features), (f"{intent} card", features)),
                    mention,
                    self._narrowed(mention, taken),
                )
        if self.recent and "it" in self.own and not clause.mentions:
            # Weighed as a card that the sentence before had named in full.
            yield Choice(
                (("card", ("place earlier 0 1 0", "like 2 0 1 000", "passes 0")),), None, self.recent
            )
        if (self.own if "it" not in self.own else self.nearby) & _NAMING:
            yield Choice((("unknown card", self._no_card),), is_unknown=True)
        if intent == "update" or not self._names_a_card():
            yield Choice((("missing card", self._no_card),))

    def _names_a_card(self) -> bool:
        clause = self.clause
        is_numbered = any(map(has_digit, clause.message.words[clause.start : clause.end]))
        is_named = clause.lead == "archive" and sum(kind in ("word", "CARD") for kind in clause.kinds[:4]) > 1
        return is_numbered or is_named or "QUOTE" in self.own

    def _narrowed(self, mention: Mention, taken: Span | None) -> Cards:
        if len(mention.cards) == 1:
            return mention.cards
        clause, kind = self.clause, self.clause.message.kind
        end = max(mention.end, clause.pieces[0].sentence.end if len(self.scene.pieces) < 4 else clause.end)
        is_text = taken is not None and not isinstance(taken, NamedColumn) and taken.start >= mention.end
        within = Span(max(0, min(mention.start - 3, clause.start)), taken.start if taken and is_text else end)
        columns = [
            each.name
            for each in self.scene.columns
            if within.holds(each)
            and each != taken
            and kind(each.start - 1) != "to"
            and not each.overlaps(mention)
        ]
        return self.scene.mentions.narrowed(mention.cards, within, columns)

    @cached_property
    def _columns(self) -> list[tuple[NamedColumn, Features]]:
        clause, found = self.clause, self.scene.columns
        earlier = [each for each in found if each.end <= clause.start][-1:]
        later = [each for each in found if each.start >= clause.end][:1]
        return [(each, clause.column_features(each)) for each in [*clause.columns[-4:], *earlier, *later]]

    @cached_property
    def _no_column(self) -> Features:
        return self.clause.no_column_features()

    def _named_columns(self, intent: str) -> list[Choice]:
        return [
            Choice((("column", features), (f"{intent} column", features)), column, column.name)
            for column, features in self._columns
        ]

    def _gap(self, table: str, one: Choice, other: Choice) -> list[tuple[str, Features]]:
        return [(table, self.clause.gap_features(one.span, other.span))] if one.span and other.span else []

    def _names_a_place(self) -> bool:
        kinds = self.clause.kinds
        opening = next((i for i, kind in enumerate(kinds) if kind in ("to", "in", "as", "mark")), None)
        rest = {kind.partition("-")[0] for kind in kinds[opening or 0 :]}
        is_vague = rest & {"different", "wrong", "somewhere"} or {"another", "other"} & set(
            self.said.lower().split()
        )
        is_vague |= self.own & {"extra"}
        return "finish" in self.own or (opening is not None and not is_vague and bool(rest - _NAMELESS))

    def _moves(self) -> Iterator[Parse]:
        columns = [*self._named_columns("move"), Choice((("missing column", self._no_column),))]
        if self._names_a_place():
            columns.append(Choice((("unknown column", self._no_column),), is_unknown=True))
        for column in columns:
            for card in self._cards("move", column.span):
                parse = self._filled(
                    "move", "move_card", *self._gap("move gap", card, column), card_id=card, column=column
                )
                places = {self.board.cards[position].column for position in islice(card.value or (), 20)}
                state = f"state {card.value is None:d}{column.value is None:d} {places == {column.value}:d}"
                parse.evidence += (("move gap", (state,)),)
                yield parse

    def _archives(self) -> Iterator[Parse]:
        for card in self._cards("archive") if vetoes.may_archive(self.clause) else ():
            yield self._filled("archive", "archive_card", card_id=card)
        if (
            self.nearby & {"all", "cards", "matching"}
            and not vetoes.takes_from_a_card(self.clause)
            and {k.partition("-")[0] for k in self.scene.kinds} & _ARCHIVING
        ):
            for text in self._texts("matching"):
                yield self._filled("matching", "archive_matching", pattern=text)

    def _texts(self, intent: str, keep: Callable[[Span], bool] | None = None) -> Iterator[Choice]:
        for span, value, (start, end, whole) in self.texts.options:
            if keep is None or keep(span):
                shared = (("start", start), ("end", end), ("text", whole))
                own = ((f"{intent} start", start), (f"{intent} end", end), (f"{intent} text", whole))
                yield Choice((*shared, *own), span, value)
        yield Choice((("missing text", self.features),))

    def _creates(self) -> Iterator[Parse]:
        described = self.texts.description()
        columns = self._named_columns("create")
        for title in () if self.texts.wants_many else self._texts("create"):
            span = title.span
            description = {}
            if described and span and span.end <= described[0]:
                description = {"description": Choice((("create gap", ("described",)),), None, described[1])}
            nowhere = ("no column", self._no_column), ("create gap", self.texts.tail_features(span))
            yield self._filled("create", "create_card", *nowhere, title=title, **description)
            for column in columns:
                if not (span and column.span and span.overlaps(column.span)):
                    gap = self._gap("create gap", title, column)
                    yield self._filled(
                        "create", "create_card", *gap, title=title, column=column, **description
                    )
            if span and (written := self.texts.unknown_column(span)):
                unknown = Choice(
                    (("unknown column", self._no_column), ("create gap", written)), is_unknown=True
                )
                yield self._filled("create", "create_card", title=title, column=unknown)
        if not self.texts.opens_a_list():
            yield self._suggestion()

    def _suggestion(self) -> Parse:
        return self._parse("suggest", Draft("create_card", {"title": self.texts.topic()}, open_ended=True))

    def _listed(self) -> Iterator[Parse]:
        header = next(
            piece for piece in reversed(self.scene.pieces[: self.clause.first]) if not piece.is_listed
        )
        kind = self.clause.message.kind
        fields = {"title": self.clause.message.value(Span(self.clause.start, self.clause.end))}
        for column in self.scene.columns:
            is_in_header = header.sentence.holds(column) and column.how != "synonym"
            if is_in_header and {kind(column.start - 1), kind(column.start - 2)} & {"in", "to", "for"}:
                fields["column"] = column.name
        is_unknown = "column" not in fields and self.texts.names_unknown_column(header.sentence)
        refusal = no_such_column(self.board) if is_unknown else None
        yield Parse((), Draft("create_card", fields, refusal=refusal, said=self.said))

    def _updates(self) -> Iterator[Parse]:
        wanted = {"title": self.own & _RENAMING, "description": self.nearby & {"description"}}
        for name in (name for name, cues in wanted.items() if cues):
            for text in self._texts(
                name, lambda span: span.start > self.clause.start or self.clause.first > 0
            ):
                for card in self._cards("update", text.span):
                    is_bare = text.span is not None and text.span not in self.clause.message.quotes
                    if (
                        is_bare
                        and text.span
                        and card.span
                        and text.span.end <= card.span.start < self.clause.end
                    ):
                        continue
                    yield self._filled(
                        name,
                        "update_card",
                        *self._gap("update gap", card, text),
                        card_id=card,
                        **{name: text},
                    )

    def _board_changes(self) -> Iterator[Parse]:
        if "board" in self.scene.kinds or "restore" in self.own or "whole" in self.clause.message.cues:
            yield self._parse("unarchive board", Draft("unarchive_board"), ("no card", self._no_card))
            yield self._parse("archive board", Draft("archive_board"), ("no card", self._no_card))
        if "board" in self.scene.kinds:
            for text in self._texts("rename board") if self.own & _RENAMING else ():
                yield self._filled("rename board", "rename_board", name=text)
            for text in (
                self._texts("describe board") if self.nearby & {"description", "about", "says"} else ()
            ):
                yield self._filled("describe board", "describe_board", description=text)

    def _column_moves(self) -> Iterator[Parse]:
        clause = self.clause
        if "column" in self.own:
            yield self._filled("order", "move_column", column=Choice((("order column", self._no_column),)))
        for column in self._named_columns("order"):
            position = position_for(column.value, clause.message, clause, clause.columns)
            if position is None and "column" not in self.own:
                continue
            place = Choice((("order", (f"position {position is None:d}",)),), None, position)
            parse = self._filled("order", "move_column", column=column, position=place)
            if parse.draft and position is not None and not 0 <= position < len(self.board.columns):
                parse.draft = replace(parse.draft, refusal=no_such_position(len(self.board.columns)))
            yield parse
