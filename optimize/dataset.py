"""Labelled rows for compiling and evaluating: where they are, and that each is sound."""

from __future__ import annotations

import hashlib
import json
import os
import random
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from adjudge.modules.catalog.cells import rows_for
from adjudge.modules.choose import Choose
from adjudge.modules.core.decision import Decision
from adjudge.modules.core.path import by_rule
from adjudge.modules.core.typed import TypedDecision
from adjudge.modules.core.values import case_of, inputs_of, labelled
from adjudge.modules.schema.case import NO_ANSWER, Row
from adjudge.modules.schema.types import TypeSet
from adjudge.runtime.errors import DataWarning, InputError
from adjudge.runtime.models import NO_MODEL
from adjudge.runtime.rows import PlacedRow, read_types
from adjudge.runtime.text import counted, words_and_signs

_SUFFIXES = ("jsonl", "json", "csv", "tsv", "xlsx", "parquet")
_HELD_OUT_SHARE = 0.2
TAUGHT = "taught"
"""How a row was picked that a model wrote or labelled while compiling."""


def _is_folder(data: Any) -> bool:
    return isinstance(data, str | os.PathLike) and Path(data).is_dir()


def split_of(data: Any, name: str) -> Any:
    """A folder's `name` split, or None if it has none; any other data as it is."""
    if not _is_folder(data):
        return data
    found = [path for suffix in _SUFFIXES if (path := Path(data) / f"{name}.{suffix}").exists()]
    if len(found) > 1:
        raise InputError(f"{data} has both {found[0].name} and {found[1].name}. Keep one.")
    return found[0] if found else None


def needed_split(data: Any, name: str) -> Any:
    if (split := split_of(data, name)) is None:
        raise InputError(f"{data} has no {name}.jsonl")
    return split


def dev_split(data: Any) -> Any:
    return split_of(data, "dev") if _is_folder(data) else None


def working_copy(decision: Decision[Any], data: Any) -> Decision[Any]:
    """A copy that may be changed, with the data folder's `types.json` if it had no types."""
    if not isinstance(decision, Decision):
        raise InputError(f"expected a decision, such as adjudge.Choose(types), not {decision!r}")
    copy: Decision[Any] = decision.deepcopy()
    copy.callbacks, copy.log, copy.watcher = list(decision.callbacks), None, None  # Those are for traffic.
    copy.is_suspended = False
    if isinstance(copy, TypedDecision) and copy.types is None and isinstance(data, str | os.PathLike):
        path = (Path(data) if _is_folder(data) else Path(data).parent) / "types.json"
        if path.is_file():
            with located(str(path)):
                copy.types = TypeSet(read_types(path))
    return copy


def adapt(program: Decision[Any], rows: Sequence[Row], none_share: float | None = None) -> None:
    """Take from the rows what the caller left open, such as the types, and keep it with the program."""
    if none_share is not None:
        if not isinstance(program, Choose) or program.allow_none is False:
            raise InputError("none_share is for choose and decide, where they may answer none")
        program.allow_none = True
    if isinstance(program, TypedDecision):
        program.adapt_to(rows)
    program.compiled.settings = program.settings()


@contextmanager
def located(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(str(error) if str(error).startswith(place) else f"{place}: {error}") from None


def sound_rows(
    decision: Decision[Any], source: Any, columns: Mapping[str, str] | None, encoding: str | None = None
) -> Iterator[PlacedRow]:
    skipped, has_any = [], False
    for row in rows_for(decision, source, columns, encoding):
        if row.problem:
            raise InputError(f"{row.place}: {row.problem}")
        if row.is_unanswered:
            skipped.append(row.place)
        else:
            has_any = True
            yield row
    if skipped and not has_any:
        raise InputError(
            f"none of the {len(skipped):,} suggested rows has a label yet; the first is {skipped[0]}"
        )
    if skipped:
        message = f"{counted(len(skipped), 'suggested row')} skipped for no label; the first is {skipped[0]}"
        warnings.warn(message, DataWarning, stacklevel=2)


def all_rows(
    decision: Decision[Any],
    source: Any,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
) -> list[PlacedRow]:
    rows = list(sound_rows(decision, source, columns, encoding))
    if not rows:
        raise InputError(f"{source if isinstance(source, str | os.PathLike) else 'the data'} holds no rows")
    return rows


def training_rows(decision: Decision[Any], rows: Iterable[PlacedRow]) -> list[Row]:
    """Each row as JSON data, with its inputs, `expected`, and how it was picked and labelled."""
    checked = []
    for row in rows:
        with located(row.place):
            expected = row.data["expected"] if "expected" in row.data else labelled(decision, row.data)[1]
            origin = {key: str(row.data[key]) for key in ("picked", "labelled_by") if row.data.get(key)}
            checked.append({**decision.stored_row({**row.data, "expected": expected}), **origin})
    return checked


def _left_by_rules(decision: Decision[Any], rows: Sequence[Row]) -> list[Row]:
    """Later stages only ever see what the rules leave open, so they learn from and are scored on that."""
    return [
        row for row in rows if by_rule(decision, case_of(decision, inputs_of(decision, row))) is NO_ANSWER
    ]


def input_key(decision: Decision[Any], row: Row) -> str:
    """Equal for rows whose texts differ only in case, spacing or punctuation."""
    return " ".join(words_and_signs(decision.text_of_row(row)))


def hold_out(
    decision: Decision[Any], rows: Sequence[Row], count: int, seed: int
) -> tuple[list[Row], list[Row]]:
    """Split off about `count` rows at random. Copies of one input stay on one side."""
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(input_key(decision, row), []).append(row)
    shuffled = list(groups.values())
    random.Random(seed).shuffle(shuffled)
    return [row for group in shuffled[count:] for row in group], [group[0] for group in shuffled[:count]]


class Splits:
    """A compile's rows. `rows` and `dev` are those that the rules leave open."""

    def __init__(
        self, program: Decision[Any], rows: list[Row], dev: list[Row], wanted: int, seed: int
    ) -> None:
        self._program, self._every_row, self._wanted, self._seed = program, rows, wanted, seed
        self.rows, self.dev = _left_by_rules(program, rows), _left_by_rules(program, dev)
        if rows and not self.rows:
            raise InputError("the rules answer every row, so there is nothing to compile")

    def held_out(self) -> list[Row]:
        if unseen := self.apart_from(self.dev, self.rows):
            return random.Random(self._seed).sample(unseen, min(self._wanted, len(unseen)))
        own = [row for row in self.rows if row.get("picked") != TAUGHT]
        inputs = len({input_key(self._program, row) for row in own})
        if inputs < 2:
            raise InputError(
                "compiling needs at least two different rows: one to learn from, and one to score on"
            )
        count = max(1, min(self._wanted, int(inputs * _HELD_OUT_SHARE)))
        return hold_out(self._program, own, count, self._seed)[1]

    def split(self) -> tuple[list[Row], list[Row]]:
        held_out = self.held_out()
        return self.apart_from(self._every_row, held_out), held_out

    def apart_from(self, rows: list[Row], others: list[Row]) -> list[Row]:
        taken = {input_key(self._program, row) for row in others}
        return [row for row in rows if input_key(self._program, row) not in taken]


def may_certify(row: Row) -> bool:
    """A bound is for traffic as it comes, and rows picked for being uncertain are not that."""
    return row.get("picked") not in ("uncertain", TAUGHT)


def teachers_of(rows: Iterable[Row]) -> list[str]:
    """The models that labelled any of these rows."""
    labellers = {str(row.get("labelled_by")) for row in rows}
    return sorted(name.removeprefix("model:") for name in labellers if name.startswith("model:"))


def fingerprint(rows: Sequence[Row]) -> str:
    return hashlib.sha256(json.dumps(rows, sort_keys=True).encode()).hexdigest()


def without_model(copy: Decision[Any]) -> Decision[Any]:
    copy.set_lm(None)
    copy.configure(lm=NO_MODEL)
    return copy
