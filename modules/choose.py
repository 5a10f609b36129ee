"""Which of the caller's types fits the context?"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from adjudge.modules.core import several
from adjudge.modules.core.hooks import demos_for
from adjudge.modules.core.labels import types_from_labels
from adjudge.modules.core.question import Asking, Question
from adjudge.modules.core.typed import TypedDecision
from adjudge.modules.core.values import labelled
from adjudge.modules.learned.heads.shape import Shape
from adjudge.modules.learned.names import NAMES_ENCODER, SHARPNESS, names_for
from adjudge.modules.learned.protocol import HeavyPart
from adjudge.modules.learned.reasons import alternatives, softmax, words_that_count
from adjudge.modules.schema.case import NO_ANSWER, Case, Row
from adjudge.modules.schema.context import now_of, object_or_none
from adjudge.modules.schema.names import match_name
from adjudge.modules.schema.types import TypeSet, TypeSpec
from adjudge.modules.schema.validation import Rejected
from adjudge.runtime.errors import InputError
from adjudge.runtime.text import quoted, shorten, words
from adjudge.signatures.choose import STARTER_DEMOS, ChooseType, ChooseTypes

NONE_LABEL = "(none)"
_NONE_MEANS = "No other option fits."
_LISTED_WHOLE = 24
_SHORTLIST = 12
_VOTING_ROWS = 40
_WAYS_TO_SAY_CHOICE = {"choice", "answer", "option", "type", "name"}
_WAYS_TO_SAY_NONE = {"none", "null", "none of these", "none of the above", "none of them"}


@dataclass
class ChoiceCase(Case):
    types: TypeSet
    allow_none: bool

    @property
    def none_name(self) -> str:
        """What "none of these" is called in the prompt; a type may be called `None` too."""
        name = "none"
        while any(name == taken.casefold() for taken in self.types):
            name += "_of_these"
        return name

    def options(self, names: Sequence[str], with_none: bool, described: bool = True) -> str:
        lines = [self.types[name].heading if described else name for name in names]
        if with_none:
            lines.append(f"{self.none_name}: {_NONE_MEANS}")
        return "\n".join(f"- {line}" for line in lines)


class Choose(TypedDecision[Any]):
    """`Choose(types)(context=...)` gives one of the types: its class if it has one, else its name.

    With `allow_none`, the value None means "none of these". It is on by default once the decision
    is compiled from rows that expect null. With `many`, the value is a list of any number of the types.
    That is on by default once it is compiled from rows that expect lists.
    """

    name = "choose"

    def __init__(
        self, types: Any = None, *, allow_none: bool | None = None, many: bool | None = None, **options: Any
    ) -> None:
        super().__init__(ChooseType, types, **options)
        self._allow_none = allow_none
        self._many: bool | None = None
        if many is not None:
            self.many = many

    @property
    def many(self) -> bool | None:
        return self.compiled.settings.get("many") if self._many is None else self._many

    @many.setter
    def many(self, many: bool) -> None:
        self._many = bool(many)
        if many:
            self.declared["predict"] = self.predict.signature = ChooseTypes

    @property
    def allow_none(self) -> bool | None:
        return self.compiled.settings.get("allow_none") if self._allow_none is None else self._allow_none

    @allow_none.setter
    def allow_none(self, allowed: bool | None) -> None:
        self._allow_none = allowed

    @property
    def input_names(self) -> tuple[str, ...]:
        return ("context", "types", "allow_none")

    def settings(self) -> dict[str, Any]:
        return {**super().settings(), "allow_none": self.allow_none, **({"many": True} if self.many else {})}

    def adapt_to(self, rows: Sequence[Row]) -> None:
        labels = [row.get("expected") for row in rows]
        if self.many is None and self.name == "choose" and any(isinstance(label, list) for label in labels):
            self.many = True
        if self.many:
            labels = [name for label in labels for name in several.listed(label)]
        elif self.allow_none is None and any(row.get("expected", "") is None for row in rows):
            self.allow_none = True
        if self.types is None and self.name == "choose" and not any(row.get("types") for row in rows):
            self.types = types_from_labels(labels)

    def prepare(self, inputs: dict[str, Any]) -> ChoiceCase:
        allow_none = inputs.get("allow_none")
        if not isinstance(allow_none, bool | None):
            raise InputError(f"allow_none must be true or false, not {shorten(quoted(allow_none))}")
        allowed = bool(self.allow_none if allow_none is None else allow_none)
        return ChoiceCase(inputs, self.text_of_row(inputs), self.types_for(inputs), allowed)

    def ask(self, case: ChoiceCase) -> Asking[Any]:
        if self.many:
            if several.FIELD not in self.predict.signature.output_fields:  # A larger program's `load` set it.
                self.many = True
            demos = [self._own_case(demo, case) for demo in demos_for(self, self.predict, case)]
            return (yield several.question(self.predict, case, demos))
        chosen = yield from self.ask_type(case)
        return None if chosen is None else chosen.given

    def part_for(self, case: ChoiceCase, *, to_ask: bool) -> HeavyPart | None:
        is_needed = (
            len(case.types) > _LISTED_WHOLE and not (case.ranking or self.many)
            if to_ask
            else self.name == "choose"
        )
        return NAMES_ENCODER if is_needed else None

    def first_guess(self, case: Any) -> Any:
        """The type whose name and description are nearest to the text."""
        if self.name != "choose" or not (case.text.strip() and (names := names_for(case.types.schemas()))):
            return NO_ANSWER
        text = names.encode(case.text)
        if self.many:
            return (
                []
                if names.is_unrelated(text)
                else [case.types[names.labels[int(names.scores(text).argmax())]].given]
            )
        if case.allow_none and names.is_unrelated(text):
            return None
        return case.types[names.labels[int(names.scores(text).argmax())]].given

    def grounds(self, case: ChoiceCase) -> dict[str, Any]:
        if self.compiled.stage or not (names := names_for(case.types.schemas())):
            return super().grounds(case)
        chances = softmax(names.by_name(text := names.encode(case.text)), SHARPNESS)
        counted = words_that_count(text.text, lambda less: names.by_name(names.encode(less)))
        return {"alternatives": alternatives(chances), "words": counted}

    def shape_of(self, case: ChoiceCase) -> Shape | None:
        content = object_or_none(case.inputs["context"])
        if self.many:
            return several.shape_of(case.types, content)
        is_forced = len(case.types) == 1 and not case.allow_none and self.calls_per_answer == 1
        return (
            None
            if is_forced
            else Shape(
                case.types.schemas(),
                allow_none=case.allow_none,
                content=content,
                now=now_of(case.inputs.get("now")),
            )
        )

    def to_parts(self, case: ChoiceCase, expected: Any) -> tuple[str | None, dict[str, Any]] | None:
        return ("", {several.FIELD: expected}) if self.many else (expected, {})

    def from_parts(self, case: ChoiceCase, name: str | None, fields: dict[str, Any]) -> Any:
        if self.many:
            return self.from_caller(case, fields[several.FIELD])
        return None if name is None else case.types[name].given

    def from_caller(self, case: ChoiceCase, value: Any) -> Any:
        if self.many:
            return [spec.given for spec in several.members(case.types, value)]
        return None if value is None else case.types.find(value).given

    def to_plain(self, case: ChoiceCase, value: Any) -> Any:
        if self.many:
            return [spec.name for spec in several.members(case.types, value)]
        return None if value is None else case.types.find(value).name

    def read_expected(self, case: ChoiceCase, expected: Any) -> Any:
        if self.many:
            return self.to_plain(case, expected)
        if isinstance(expected, list):
            raise InputError(
                "the label is a list, and must be one name. For several labels, pass many=True (--many)."
            )
        return None if expected is None else case.types.find(expected, loosely=True).name

    def is_right(self, case: Any, expected: Any, value: Any) -> bool:
        return bool(value == expected)

    def fields_of(self, case: Any, value: Any) -> dict[str, Any] | None:
        return dict.fromkeys(value or (), True) if self.many else None

    def label_to_store(self, row: Row) -> Any:
        return labelled(self, row)[1] if self.name == "choose" else super().label_to_store(row)

    def label_of(self, case: ChoiceCase, value: Any) -> str | None:
        return None if self.many else self.type_name(value) or NONE_LABEL

    def type_name(self, value: Any) -> str | None:
        """The name of the type in a JSON value."""
        return value  # type: ignore[no-any-return]

    def ask_type(self, case: ChoiceCase) -> Asking[TypeSpec | None]:
        names = list(case.types)
        if len(names) == 1 and not case.allow_none:
            return case.types[names[0]]
        if len(names) > _LISTED_WHOLE and (likely := self.shortlist(case)):
            # A shortlist can miss, so the model may turn it down and then sees the other names.
            if chosen := (yield self.question(case, likely, with_none=True)):
                return case.types[chosen]
            names = names if not case.allow_none else [name for name in names if name not in likely]
        chosen = yield self.question(case, names, case.allow_none)
        return None if chosen is None else case.types[chosen]

    def shortlist(self, case: ChoiceCase) -> list[str]:
        """The learned stage's, else types of similar compiled rows in turn with those of similar names."""
        if case.ranking:
            return case.ranking
        names = list(case.types)
        if reader := names_for(case.types.schemas()):
            by_words = [names[n] for n in (-reader.scores(reader.encode(case.text))).argsort()[:_SHORTLIST]]
        else:
            by_words = [names[position] for position in case.types.index.nearest(case.text, _SHORTLIST)]
        similar = self.compiled.bank.nearest(case.text, self.text_of_row, _VOTING_ROWS)
        by_rows = dict.fromkeys(self.type_name(row["expected"]) for row in similar)
        merged = dict.fromkeys(name for pair in zip_longest(by_rows, by_words) for name in pair)
        return [name for name in merged if name is not None and name in case.types][:_SHORTLIST]

    def question(self, case: ChoiceCase, names: list[str], with_none: bool) -> Question:
        options = case.options(names, with_none, described=len(names) <= _LISTED_WHOLE)
        offered = [*names, case.none_name] if with_none else names

        def read(reply: dict[str, Any]) -> tuple[str | None, dict[str, Any]]:
            name = _read_choice(reply, case, with_none)
            return name, {"choice": name or case.none_name}

        demos = [self._demo(demo, case, offered, options) for demo in demos_for(self, self.predict, case)]
        return Question(
            self.predict,
            {"options": options, "context": case.inputs["context"]},
            {
                "type": "object",
                "properties": {"choice": {"type": "string", "enum": offered}},
                "required": ["choice"],
                "additionalProperties": False,
            },
            read,
            # Demos that share this call's options go last, so that the options are listed once.
            sorted(demos, key=lambda demo: demo["options"] == options) or STARTER_DEMOS,
            setting=("options",),
            # With no demo of these options, a small model chooses far better if it reads them last.
            setting_last=all(demo["options"] != options for demo in demos),
            read_text=lambda text: {"choice": text},
            meanings={**{name: case.types[name].description for name in names}, case.none_name: _NONE_MEANS},
        )

    def with_types(self, row: Mapping[str, Any], case: ChoiceCase) -> Mapping[str, Any]:
        return row if self.types or "types" in row else {**row, "types": case.types}

    def _own_case(self, demo: Mapping[str, Any], case: ChoiceCase) -> tuple[Any, list[str]]:
        """A demo's context and labels, where there may be several."""
        if "choices" in demo:
            return demo["context"], demo["choices"]
        own, expected = labelled(self, self.with_types(demo, case))
        return own.inputs["context"], expected

    def _demo(self, demo: Mapping[str, Any], case: ChoiceCase, offered: list[str], options: str) -> Row:
        """A labelled row or a traced call as a demo, under this call's options where its answer is one."""
        if "options" in demo:
            choice, own_options = demo["choice"], demo["options"]
            was_all_types = all(f"- {case.types[name].heading}" in own_options for name in case.types)
            fits = choice in offered and (choice != case.none_name or was_all_types)
            return {"options": options if fits else own_options, "context": demo["context"], "choice": choice}
        own, expected = labelled(self, self.with_types(demo, case))
        name = self.type_name(expected)
        if name in offered or (
            name is None and case.none_name in offered and own.types.keys() >= case.types.keys()
        ):
            return {"options": options, "context": own.inputs["context"], "choice": name or case.none_name}
        names = list(own.types)
        if len(names) > _LISTED_WHOLE:
            names = sorted({*names[:2], *([name] if name else [])})
        own_options = own.options(names, own.allow_none or name is None)
        return {"options": own_options, "context": own.inputs["context"], "choice": name or own.none_name}


def _read_choice(reply: dict[str, Any], case: ChoiceCase, with_none: bool) -> str | None:
    keys = ["choice"] if "choice" in reply else list(reply)
    if len(keys) != 1 or keys[0].lower() not in _WAYS_TO_SAY_CHOICE:
        raise Rejected("parses", 'the reply needs the key "choice"')
    written = reply[keys[0]]
    if isinstance(written, int) and not isinstance(written, bool) and str(written) in case.types.aliases:
        return case.types.aliases[str(written)]
    if isinstance(written, str):
        said_none = written == case.none_name or " ".join(words(written)) in _WAYS_TO_SAY_NONE
        name = case.types.aliases.get(match_name(written, list(case.types.aliases)) or "")
        if name and (not said_none or words(name) == words(written)):
            return name
        if said_none and with_none:
            return None
    elif written is None and with_none:
        return None
    raise Rejected("known_type", f"{shorten(quoted(written), 80)} is not the name of exactly one option")
