"""Which of a file's columns is which input, and which is the label."""

from __future__ import annotations

import functools
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from adjudge.runtime.errors import InputError
from adjudge.runtime.rows.placed import PlacedRow
from adjudge.runtime.text import words

# In tiers: a later one counts only if no column has a name from an earlier one.
_TEXT_NAMES = (
    ("text",),
    ("context", "message", "input", "utterance", "sentence", "query", "question", "content", "body"),
)
_LABEL_NAMES = (
    ("label",),
    ("labels", "class", "category", "intent", "type", "target", "answer", "output", "outcome"),
)


def _plain(name: object) -> str:
    return "".join(words(unicodedata.normalize("NFKC", str(name))))


class Columns:
    """`inputs` and `outputs` are a decision's, its main text first. `named` maps one to the user's column.

    A column that is named like one of `fields`, which are those of its types, is a last resort.
    """

    def __init__(
        self,
        inputs: Sequence[str] = (),
        outputs: Sequence[str] = (),
        named: Mapping[str, str] | None = None,
        fields: Iterable[str] = (),
    ) -> None:
        self.inputs, self._wanted = inputs, [*inputs, *outputs, "expected"]
        usual = {"text": inputs[0], "label": "expected"} if inputs else {}
        self._named = {
            name if name in self._wanted else usual.get(name, name): column
            for name, column in (named or {}).items()
        }
        if unknown := self._named.keys() - set(self._wanted):
            raise InputError(
                f"a column can be named for text, label or {', '.join(inputs)}, and not for {min(unknown)!r}"
            )
        self._outputs, self._fields = outputs, set(map(_plain, fields))
        self.mapping = functools.lru_cache(maxsize=64)(self._mapping)

    def is_header(self, cells: Sequence[str], *, loosely: bool = True) -> bool:
        """Whether a cell names the main input; `loosely`, by any of its usual names."""
        names = set(map(_plain, cells))
        if not self.inputs:
            return bool(names)
        if self.inputs[0] in self._named:
            return _plain(self._named[self.inputs[0]]) in names
        tiers = _TEXT_NAMES if loosely else _TEXT_NAMES[:1]
        return bool(names & {_plain(self.inputs[0]), *(name for tier in tiers for name in tier)})

    def is_surely_header(self, cells: Sequence[str]) -> bool:
        """For cells that name the main input: the user named it, or another cell is a known name too."""
        if not self.inputs or self.inputs[0] in self._named or self.names_a_label(cells):
            return True
        others = {"id", *self._fields, *map(_plain, self.inputs[1:])}
        return sum(_plain(cell) in others or self.is_header([cell]) for cell in cells) > 1 and any(
            _plain(cell) in others for cell in cells
        )

    def names_a_label(self, cells: Sequence[str]) -> bool:
        names = ["expected", *self._outputs, *(name for tier in _LABEL_NAMES for name in tier)]
        wanted = [self._named["expected"]] if "expected" in self._named else names
        return not set(map(_plain, cells)).isdisjoint(map(_plain, wanted))

    def _mapping(self, header: tuple[str, ...]) -> dict[str, str]:
        """From the file's names to ours."""
        found: dict[str, str] = {}

        def take(wanted: str, names: Sequence[str], among: Sequence[str] = header) -> bool:
            fitting = [
                column for column in among if column not in found and _plain(column) in map(_plain, names)
            ]
            fitting = [column for column in fitting if column == names[0] and len(names) == 1] or fitting
            if len(fitting) > 1:
                option = "label" if wanted == "expected" else wanted
                raise InputError(
                    f"both {fitting[0]!r} and {fitting[1]!r} could be the {option}. Name one: "
                    f"--column {option}={fitting[0]}"
                )
            found.update(dict.fromkeys(fitting, wanted))
            return bool(fitting)

        for wanted, column in self._named.items():
            if not take(wanted, [column]):
                raise InputError(f"there is no column {column!r}, only {', '.join(map(repr, header[:20]))}")
        for wanted in self._wanted:
            _ = wanted in self._named or take(wanted, [wanted])
        taken = set(found.values())
        others = [column for column in header if _plain(column) not in self._fields]
        if self.inputs and self.inputs[0] not in taken:
            any(take(self.inputs[0], tier, among) for among in (others, header) for tier in _TEXT_NAMES)
        if self.inputs and not taken & {"expected", *self._outputs}:
            # Of several fields with a label's name, none is likelier than the others.
            lone = [
                column for column in header if _plain(column) in self._fields and self.names_a_label([column])
            ]
            choices = others, lone if len(lone) == 1 else [each for each in lone if _plain(each) == "label"]
            any(take("expected", tier, among) for among in choices for tier in _LABEL_NAMES)
        return found

    def renamed(self, row: PlacedRow) -> PlacedRow:
        if row.problem or not self.inputs:
            return row
        try:
            mapping = self.mapping(tuple(row.data))
        except InputError as error:
            return replace(row, problem=str(error))
        others = {name: value for name, value in row.data.items() if name not in mapping}
        own = {ours: theirs for theirs, ours in mapping.items()}
        return replace(
            row, data={**others, **{ours: row.data[theirs] for ours, theirs in own.items()}}, columns=own
        )
