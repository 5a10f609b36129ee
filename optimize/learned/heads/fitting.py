"""Encode the rows, split them, fit the heads, and have one of them certified."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from adjudge.modules.core.decision import Decision
from adjudge.modules.learned.heads.archive import pack
from adjudge.modules.learned.heads.head import Head, Text
from adjudge.modules.learned.heads.shape import Shape
from adjudge.modules.learned.heads.stage import MOST_CHARACTERS, Calibration, Heads
from adjudge.modules.learned.protocol import LEAST_ROWS, Fitted, Settings
from adjudge.modules.schema.case import Row
from adjudge.optimize.learned.bounds import Graded, certify, split_for_calibration
from adjudge.optimize.learned.heads.fit_head import Example, fit_head
from adjudge.optimize.learned.heads.trials import Item, Trial, cross_validate, fit_trust, try_head
from adjudge.runtime.encoder.encoder import DEFAULT_ENCODER, shared_encoder
from adjudge.runtime.text import words

_LEAST_ROWS_TO_COMPARE_LOSSES, _MOST_ROWS_TO_COMPARE_LOSSES = 3000, 20_000
_UNFAMILIAR_SHARE = 0.01


def _graded(known: Calibration, trials: Sequence[Trial]) -> list[Graded]:
    def confidence(trial: Trial) -> float | None:
        is_covered = known.covers(trial.item.shape) and known.is_familiar(
            trial.item.case.text, trial.prediction
        )
        return known.confidence(trial.prediction) if is_covered and trial.outcome is not None else None

    return [Graded(trial.item.row, confidence(trial), trial.outcome, trial.right) for trial in trials]


class Fitting:
    def __init__(self, settings: Settings, program: Decision[Any], bar: Any) -> None:
        self._settings, self._program, self._bar = settings, program, bar
        self._encoder = shared_encoder(settings.encoder or DEFAULT_ENCODER)

    def run(self, rows: list[Row], cases: list[Any], shapes: list[Any], first_dev: int) -> Fitted:
        program, shape = self._program, shapes[0]
        self._schemas = (
            {n: s for each in shapes for n, s in each.schemas.items()}
            if shape.given is not None
            else dict(shape.schemas)
        )
        self._headings = self._heading_examples() if shape.given is None else []
        items = self._items(rows, cases, shapes)
        if len(items) < LEAST_ROWS:
            return Fitted(
                {"skipped": f"it needs {LEAST_ROWS} fully labelled rows under {MOST_CHARACTERS:,} letters"}
            )
        dev = {id(row) for row in rows[first_dev:]}
        train_rows = sum(id(item.row) not in dev for item in items)
        groups, held = split_for_calibration(
            program, [item.row for item in items], train_rows, self._settings.seed
        )
        folds = [number for number, group in enumerate(groups) for _ in group]
        fitting, calibration = [items[n] for group in groups for n in group], [items[n] for n in held]
        self._hinge = self._prefers_hinge(folds, fitting)
        planning, none_below = cross_validate(program, folds, fitting, self._fit)
        heads = [replace(self._fit(part), none_below=none_below) for part in (fitting, items)]
        familiarities = sorted(trial.prediction.familiarity for trial in planning)
        edition = self._encoder.edition
        known = Calibration(
            encoder=edition.name,
            encoder_sha256=edition.sha256,
            encoder_revision=edition.revision,
            encoder_pooling=edition.pooling,
            encoder_prefix=edition.prefix,
            schemas=self._schemas,
            allow_none=shape.allow_none,
            instructions=sorted({item.shape.instruction for item in fitting}),
            trust=fit_trust(planning),
            least_familiarity=familiarities[int(len(familiarities) * _UNFAMILIAR_SHARE)],
            most_characters=2 * max(len(item.case.text) for item in fitting),
        )
        trials = [try_head(program, heads[0], item) for item in calibration]
        budgets = self._settings.max_error, self._settings.max_error_for
        thresholds, fitted = certify(_graded(known, planning), _graded(known, trials), *budgets, len(items))
        fitted.stage = Heads(replace(known, **thresholds), pack(heads))
        fitted.record.update(encoder=known.encoder, encoder_sha256=known.encoder_sha256)
        return fitted

    def _heading_examples(self) -> list[Example]:
        texts = {
            name: f"{' '.join(words(name))} {schema.get('description', '')}".strip()
            for name, schema in self._schemas.items()
        }
        return [Example(Text(self._encoder.encode(text)), name, {}) for name, text in texts.items()]

    def _items(self, rows: list[Row], cases: list[Any], shapes: list[Shape]) -> list[Item]:
        usable = [
            (row, case, shape, parts)
            for row, case, shape in zip(rows, cases, shapes, strict=True)
            if len(case.text) <= MOST_CHARACTERS and (parts := self._program.to_parts(case, row["expected"]))
        ]
        has_fields = any(parts[1] for *_, parts in usable)
        items = []
        encodings = self._encoder.encode_many([case.text for _, case, _, _ in usable])
        for (row, case, shape, parts), encoded in zip(usable, encodings, strict=True):
            # Token vectors are most of the memory, so only the words' are kept, and only for fields.
            slim = replace(encoded, tokens=encoded.tokens[:0].copy(), spans=[])
            text = Text(slim, Text(encoded).words if has_fields else None)
            items.append(Item(row, case, shape, Example(text, *parts)))
            if len(items) * 40 // len(usable) > self._bar.n:
                self._bar.update(len(items) * 40 // len(usable) - self._bar.n)
        return items

    def _prefers_hinge(self, folds: list[int], items: list[Item]) -> bool:
        """Try both losses for the choice of type on a part of the rows."""
        if not self._headings or len(items) < _LEAST_ROWS_TO_COMPARE_LOSSES:
            return False
        numbered = list(zip(folds, items, strict=True))[:_MOST_ROWS_TO_COMPARE_LOSSES]
        fitted, held = (
            [item.example for n, item in numbered if bool(n % 4) == side] for side in (True, False)
        )
        heads = (
            fit_head(fitted, self._headings, {}, self._settings.seed, hinge=hinge) for hinge in (False, True)
        )
        plain, hinged = (sum(h.predict(x.text, allow_none=False).name == x.name for x in held) for h in heads)
        return hinged > plain

    def _fit(self, items: Sequence[Item]) -> Head:
        head = fit_head(
            [item.example for item in items],
            self._headings,
            self._schemas,
            self._settings.seed,
            hinge=self._hinge,
        )
        self._bar.update(10)
        return head
