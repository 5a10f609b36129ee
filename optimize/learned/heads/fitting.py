"""Split the rows, fit the heads, and find the thresholds that keep the error budget."""

from __future__ import annotations

import functools
import math
import random
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from adjudge.modules.learned.heads.archive import pack
from adjudge.modules.learned.heads.calibration import Calibration
from adjudge.modules.learned.heads.head import Head
from adjudge.modules.learned.heads.quick import Quick
from adjudge.modules.learned.heads.stage import Heads
from adjudge.modules.learned.protocol import LEAST_ROWS, Fitted, Learning
from adjudge.modules.schema.case import Row
from adjudge.optimize.dataset import may_certify
from adjudge.optimize.learned import bounds
from adjudge.optimize.learned.advice import USUAL_FALL, fall_of
from adjudge.optimize.learned.heads.choosing import choose_encoder
from adjudge.optimize.learned.heads.doubts import doubtful_labels
from adjudge.optimize.learned.heads.fit_quick import certify_in_tiers
from adjudge.optimize.learned.heads.losses import by_class, by_field, floors_of
from adjudge.optimize.learned.heads.material import Material
from adjudge.optimize.learned.heads.study import Given, Study, unlabelled_outputs
from adjudge.optimize.learned.heads.trials import (
    FEW_ROWS,
    Item,
    Trial,
    Tried,
    cross_validate,
    fit_trust,
    try_head,
)
from adjudge.optimize.learned.heads.tuned import fit_tuned

_MOST_ROWS_TO_COMPARE_LOSSES = 20_000
_LEAST_TO_KEEP_APART = 40  # Fewer rows certify next to nothing.
_UNFAMILIAR_SHARE = 0.01
_OTHER_BUDGETS = (0.02, 0.05, 0.1, 0.2)
_QUICK_FOLDS, _SLOW_FOLDS, _MOST_QUICK_ROWS = 10, 5, 1600


def fit_heads(
    job: Learning, rows: list[Row], cases: list[Any], shapes: list[Any], first_dev: int, bar: Any
) -> Fitted:
    """With only unlabelled rows, `shapes` holds that of one of them."""
    program = job.program
    unlabelled = unlabelled_outputs(program, rows)
    labels = [
        {**row["expected"], **dict.fromkeys(unlabelled)} if unlabelled else row["expected"] for row in rows
    ]
    usable = [(n, parts) for n, label in enumerate(labels) if (parts := program.to_parts(cases[n], label))]
    groups, held = bounds.split_for_calibration(
        program, [rows[n] for n, _ in usable], sum(n < first_dev for n, _ in usable), job.settings.seed
    )
    teaching = (
        {n for group in groups for n in group} if len(usable) >= _LEAST_TO_KEEP_APART else range(len(usable))
    )
    given = [
        Given(rows[n], cases[n], shapes[n], parts[0], parts[1], place in teaching)
        for place, (n, parts) in enumerate(usable)
    ]
    schemas = {name: schema for each in shapes for name, schema in each.schemas.items()}
    study = Study.of(given, schemas, unlabelled)
    if shapes[0].given is not None and study.left and not any(plan.leaves for plan in study.plans.values()):
        return Fitted(
            {"skipped": f"no field can be learnt, as the texts do not state {', '.join(study.left)}"}
        )
    encoder, compared = choose_encoder(job, study, shapes[0])
    fitted = Fitting(Material(job, study, shapes[0], encoder, bar), groups, held).run()
    fitted.record.update(encoders=compared, left_to_model=study.left)
    if study.left:  # A part of an answer cannot be set against the model's whole one.
        fitted.guessed_right = [False] * len(fitted.guessed_right)
    return fitted


class Fitting:
    def __init__(self, material: Material, groups: list[list[int]], held: list[int]) -> None:
        self._material, self._program, self._settings = material, material.program, material.settings
        items = material.items
        self._groups = [[items[n] for n in group] for group in groups]
        self._quick: Quick | None = None
        self._held = [items[n] for n in held]
        self._budgets, self._has_weighed_pool = bounds.budgets_of(self._settings), False

    def run(self) -> Fitted:
        material, items = self._material, self._material.items
        heads: list[Head] = []
        if sum(item.is_tried for item in items) < LEAST_ROWS:
            if not material.headings:
                return Fitted({"skipped": f"it needs {LEAST_ROWS} fully labelled rows that it can read"})
            tried = self._learnt_from([], items, 0.0)
            fitted, thresholds = Fitted.uncertified([], []), bounds.Thresholds({None: None})
        else:
            material.hinge = self._prefers_hinge()
            tried, heads, thresholds, fitted = (
                self._expected() if self._settings.bound == "expected" else self._certified()
            )
        # Swapped rows take as long again as the real ones, so only the last head gets them.
        last = material.fit(items, read_words=material.words_of)
        heads.append(replace(last, none_below=tried.none_below))
        known = replace(tried.known, **bounds.for_the_stage(thresholds), is_quick=self._quick is not None)
        tuned = fit_tuned(material)
        fitted.stage = Heads(known, pack([*heads, material.neighbours, tuned, material.reader, self._quick]))
        fitted.record.update(
            encoder=known.encoder,
            encoder_sha256=known.encoder_sha256,
            tuned=tuned is not None,
            **by_class(self._program, items, tried.trials),
            wrong_by_field={} if material.shape.named else by_field(tried.trials),
            parts={name.strip(): part.weight for name, part in material.reader.parts.items()},
            unlabelled_rows=len(material.pool.texts) if material.pool else 0,
            none_share=material.none_share,
            doubtful=doubtful_labels(self._program, items, tried.trials, heads[-1], known),
        )
        return fitted

    def _expected(self) -> tuple[Tried, list[Head], Any, Fitted]:
        tried = self._on_every_row
        thresholds = bounds.expected_thresholds(tried.drawn(), self._budgets)
        fitted = bounds.recorded(tried.drawn(), thresholds, self._budgets, "expected")
        fitted.record["cross_validated"] = True
        if None in thresholds.values():
            fitted.record["tiers"] = self._tiers()
        return tried, [], thresholds, fitted

    def _certified(self) -> tuple[Tried, list[Head], Any, Fitted]:
        tried, head, trials = self._on_held_out_rows
        if self._material.may_be_quick and (tiers := certify_in_tiers(self._material, tried, trials)):
            self._quick, threshold, graded = tiers
            thresholds = bounds.Thresholds({None: threshold})
        else:
            graded = tried.graded(trials)
            thresholds = bounds.certified_thresholds(tried.graded(), graded, self._budgets)
        heads = [head]
        quick_share = sum(each.confidence == bounds.QUICK for each in graded) / max(1, len(graded))
        is_out_of_reach = not any(each is not None for each in thresholds.values())
        tried = replace(tried, trials=[*tried.trials, *trials])
        if is_out_of_reach:  # No row need be kept apart any more.
            tried, heads, self._quick = self._on_every_row, [], None
            graded = tried.drawn()
        fitted = bounds.recorded(graded, thresholds, self._budgets)
        fitted.record["quick_share"] = quick_share if self._quick else 0.0
        if None in thresholds.values():
            rows = len(self._material.items)
            bounds.advise(fitted, tried.drawn(), rows, math.ceil(rows * 0.85), self._fall())
        if is_out_of_reach:
            fitted.record.update(cross_validated=True, tiers=self._tiers())
        return tried, heads, thresholds, fitted

    @functools.cached_property
    def _on_held_out_rows(self) -> tuple[Tried, Head, list[Trial]]:
        tried = self._validated(self._groups)
        head = replace(
            self._material.fit([item for group in self._groups for item in group]),
            none_below=tried.none_below,
        )
        return tried, head, [try_head(self._program, head, item) for item in self._held]

    @functools.cached_property
    def _on_every_row(self) -> Tried:
        material = self._material
        is_quick = len(material.items) <= _MOST_QUICK_ROWS and not material.pool
        is_quick &= not any(item.example.fields for item in material.items) or len(material.items) <= 200
        if len(material.items) > FEW_ROWS:  # So many rows say enough without a second pass.
            tried, _, trials = self._on_held_out_rows
            return replace(tried, trials=[*trials, *tried.trials])
        groups = bounds.shuffled_groups(
            self._program, [item.row for item in material.items], random.Random(self._settings.seed)
        )
        by_input = [[material.items[n] for n in group] for group in groups]
        return self._validated(by_input, count=_QUICK_FOLDS if is_quick else _SLOW_FOLDS)

    def _validated(self, groups: list[list[Item]], **folds: int) -> Tried:
        material = self._material
        numbers, items = (
            [n for n, group in enumerate(groups) for _ in group],
            [item for group in groups for item in group],
        )
        validate = functools.partial(cross_validate, self._program, numbers, items, material.fit, **folds)
        trials, none_below = validate()
        if material.pool and not self._has_weighed_pool:
            pool, material.pool, self._has_weighed_pool = material.pool, None, True
            without = validate()
            if _is_clearly_better(without[0], trials):
                trials, none_below = without
            else:
                material.pool = pool
        return self._learnt_from(trials, items, none_below)

    def _learnt_from(self, trials: list[Trial], items: Sequence[Item], none_below: float) -> Tried:
        material, edition = self._material, self._material.encoder.edition
        familiarities = sorted(trial.prediction.familiarity for trial in trials) or [0.0]
        known = Calibration(
            encoder=edition.name,
            encoder_sha256=edition.sha256,
            encoder_revision=edition.revision,
            encoder_pooling=edition.pooling,
            encoder_prefix=edition.prefix,
            encoder_has_inner=edition.has_inner,
            schemas=material.schemas,
            allow_none=material.shape.allow_none,
            instructions=sorted({item.shape.instruction for item in items}),
            trust=fit_trust(trials),
            least_familiarity=familiarities[int(len(familiarities) * _UNFAMILIAR_SHARE)],
            most_characters=2 * max((item.example.text.length for item in items), default=0),
            bound=self._settings.bound,
            is_thin=len(material.items) < LEAST_ROWS and not material.pool,
        )
        return Tried(trials, replace(known, floors=floors_of(self._program, trials, known)), none_below)

    def _tiers(self) -> list[dict[str, Any]]:
        """The share that each bound would answer, under this budget and under wider ones."""
        (tried, _, trials), drawn = self._on_held_out_rows, self._on_every_row.drawn()
        planning, held, tiers = tried.graded(), tried.graded(trials), []
        least = self._settings.max_error
        for budget in (least, *(each for each in _OTHER_BUDGETS if each > least)) if drawn else ():
            budgets = {**self._budgets, None: budget}
            by_bound = {
                "certified": (held, bounds.certified_thresholds(planning, held, budgets)),
                "expected": (drawn, bounds.expected_thresholds(drawn, budgets)),
            }
            shares = {
                bound: sum(bounds.is_answered(each, thresholds) for each in rows) / max(1, len(rows))
                for bound, (rows, thresholds) in by_bound.items()
            }
            tiers.append({"max_error": budget, **shares})
        return tiers

    def _fall(self) -> float:
        """From the error of heads that are fitted on fewer rows."""
        items = [item for group in self._groups for item in group]
        if self._material.pool or not self._held or len(items) > FEW_ROWS:
            return USUAL_FALL
        _, head, _ = self._on_held_out_rows
        heads = {
            size: self._material.fit(items[:size]) for size in (len(items) // 4, len(items) // 2) if size
        }
        wrong = {
            size: sum(not try_head(self._program, each, item).right for item in self._held)
            for size, each in {**heads, len(items): head}.items()
        }
        return fall_of([(size, count / len(self._held)) for size, count in wrong.items()])

    def _prefers_hinge(self) -> bool:
        """Try both losses for the choice of type on a part of the rows."""
        numbered = [(n, item) for n, group in enumerate(self._groups) for item in group]
        if not self._material.headings or len(numbered) < FEW_ROWS:
            return False
        fitted, held = (
            [item for n, item in numbered[:_MOST_ROWS_TO_COMPARE_LOSSES] if bool(n % 4) == side]
            for side in (True, False)
        )
        heads = (
            self._material.fit(fitted, hinge=hinge, plans={}, is_quick_too=False) for hinge in (False, True)
        )
        plain, hinged = (
            sum(h.predict(x.example.text, allow_none=False).name == x.example.name for x in held)
            for h in heads
        )
        return hinged > plain


def _is_clearly_better(first: Sequence[Trial], second: Sequence[Trial]) -> bool:
    pairs = [(a.right, b.right) for a, b in zip(first, second, strict=True) if may_certify(a.item.row)]
    wins, losses = pairs.count((True, False)), pairs.count((False, True))
    return wins - losses > math.sqrt(wins + losses)
