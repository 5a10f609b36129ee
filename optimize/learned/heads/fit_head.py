"""Fit a whole head: the choice of type, and each type's fields."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from adjudge.modules.learned.heads.features import Classifier, FeatureSpace
from adjudge.modules.learned.heads.filling import Fields, Finder, Worded, name_of
from adjudge.modules.learned.heads.head import Head
from adjudge.modules.learned.heads.tagger import Words
from adjudge.modules.learned.heads.text import Text
from adjudge.modules.learned.values.habits import Habits
from adjudge.modules.learned.values.slots import Slot
from adjudge.optimize.learned.heads.fit_classifier import Design, fit_sketch, fit_space
from adjudge.optimize.learned.heads.fit_several import fit_several
from adjudge.optimize.learned.heads.fit_tagger import fit_taggers
from adjudge.optimize.learned.heads.locating import Wanted, fit_readings
from adjudge.optimize.learned.heads.planning import Leaf, Located, TypePlan
from adjudge.optimize.learned.heads.pool import Pool
from adjudge.optimize.learned.heads.swapping import Tagged, swapped

WORDED_SHARES = (0.75, 0.15)
"""The usual one, and that for a field which the whole text speaks to."""
_FEW_ROWS_A_TYPE, _MOST_SHARED_SLOTS = 200, 60


@dataclass(frozen=True)
class Example:
    text: Text
    name: str | None
    fields: dict[str, Any]
    is_drawn: bool = False
    """It came from traffic as it is."""
    located: Located = field(default_factory=list)


@dataclass(frozen=True)
class Recipe:
    """All that a head is fitted from, but for the rows."""

    headings: Sequence[Example]
    """Each type's own name and description as a row. With these, the head chooses the type."""
    hints: Sequence[Example] = ()
    """The same for the labels of a field that takes several."""
    plans: Mapping[str, TypePlan] = field(default_factory=dict)
    slots: Mapping[str, Slot] = field(default_factory=dict)
    seed: int = 0
    hinge: bool = False
    pool: Pool | None = None
    term_share: float = 1.0
    is_quick_too: bool = False
    said: Mapping[Leaf, Sequence[tuple[Text, str]]] = field(default_factory=dict)
    """For each closed field that is also learnt by its words: its values put into words, and as JSON."""
    worded_shares: Mapping[Leaf, float] = field(default_factory=dict)
    read_words: Callable[[list[str]], Iterable[Words]] | None = None
    """With it, taggers also learn from rows whose values are swapped."""


def fit_head(examples: Sequence[Example], recipe: Recipe) -> Head:
    everything, pool = [*examples, *recipe.headings, *recipe.hints], recipe.pool
    groups = [example.name or json.dumps(example.fields) for example in everything]
    space = fit_space(*_texts_and_vectors(everything), groups, recipe.seed, pool.vectors if pool else None)
    if recipe.is_quick_too:
        space.sketch = fit_sketch(space, *_texts_and_vectors(everything), groups, recipe.seed)
    chooser = None
    if recipe.headings:
        names = list(dict.fromkeys(example.name for example in [*recipe.headings, *examples]))
        position = {name: index for index, name in enumerate(names)}
        answers = [position[each.name] for each in everything]
        guessed = pool and guess_pool(pool, everything, answers, len(recipe.headings))
        design = Design(space, *_texts_and_vectors(everything), pool.vectors if pool else None)
        chooser = design.fit(
            names, answers, hinge=recipe.hinge, guessed=guessed, term_share=recipe.term_share
        )
    by_type = {
        name: own
        for name, plan in recipe.plans.items()
        if (plan.leaves or plan.left or plan.lists or plan.nulls)
        and (own := [each for each in examples if each.name == name])
    }
    is_shared = (
        len(by_type) > 1
        and len(examples) < _FEW_ROWS_A_TYPE * len(by_type)
        and len(recipe.slots) <= _MOST_SHARED_SLOTS
    )
    shared = (
        _fit_finder([each for own in by_type.values() for each in own], recipe, list(recipe.slots), is_shared)
        if is_shared
        else None
    )
    worded = {leaf: each for leaf in recipe.said if (each := _fit_worded(space, by_type, leaf, recipe))}
    fillers = {name: _fit_fields(space, own, name, recipe, shared, worded) for name, own in by_type.items()}
    return Head(space, chooser, dict(fillers))


def guess_pool(pool: Pool, examples: Sequence[Example], answers: list[int], named: int = 0) -> Any:
    drawn = [answer for answer, example in zip(answers, examples, strict=True) if example.is_drawn]
    return pool.guessed(_texts_and_vectors(examples)[1], answers, drawn, named=named)


def _texts_and_vectors(examples: Sequence[Example]) -> tuple[list[str], Any]:
    return [each.text.wording for each in examples], np.array([each.text.encoded.vector for each in examples])


def _fit_fields(
    space: FeatureSpace,
    examples: list[Example],
    name: str,
    recipe: Recipe,
    shared: Finder | None,
    worded: Mapping[Leaf, Worded],
) -> Fields:
    plan, hinted = recipe.plans[name], [*examples, *recipe.hints]
    keys = [leaf.key for leaf in plan.leaves if leaf.key in recipe.slots]
    finder = (shared or _fit_finder(examples, recipe, keys, False)) if keys else None
    several = {
        name_of(list(leaf.path)): fit_several(
            space,
            [each.text for each in hinted],
            plan.labels[leaf],
            [next(iter(leaf.values(each.fields)), (0, []))[1] for each in hinted],
        )
        for leaf in plan.leaves
        if leaf.kind == "several"
    }
    own = [place for place, key in enumerate(finder.slots) if key in keys] if finder else []
    return Fields(
        _fit_closed(space, examples, plan, recipe),
        {name_of(list(leaf.path)): worded[leaf] for leaf in plan.leaves if leaf in worded},
        several,
        finder,
        own,
        name if shared else "",
        plan.left,
        plan.needs,
        {**{key: [] for key in plan.lists}, **dict.fromkeys(plan.nulls)},
    )


def answer_of(leaf: Leaf, example: Example) -> str:
    return json.dumps([value for _, value in leaf.values(example.fields)])


def _fit_worded(
    space: FeatureSpace, by_type: Mapping[str, list[Example]], leaf: Leaf, recipe: Recipe
) -> Worded | None:
    """From the rows of every type that has the field."""
    own = (each for name, rows in by_type.items() if leaf in recipe.plans[name].leaves for each in rows)
    rows = [*((each.text, answer_of(leaf, each)) for each in own), *recipe.said[leaf]]
    if not (labels := sorted({answer for _, answer in rows} - {"[]"})):
        return None
    several = fit_several(space, [text for text, _ in rows], labels, [[answer] for _, answer in rows])
    return Worded(several, recipe.worded_shares.get(leaf, WORDED_SHARES[0]))


def _fit_closed(
    space: FeatureSpace, examples: list[Example], plan: TypePlan, recipe: Recipe
) -> dict[str, Classifier]:
    leaves, pool = (
        [leaf for leaf in plan.leaves if leaf.kind == "closed"],
        None if recipe.headings else recipe.pool,
    )
    if not leaves:
        return {}
    design, closed = Design(space, *_texts_and_vectors(examples), pool.vectors if pool else None), {}
    for leaf in leaves:
        answers = [answer_of(leaf, each) for each in examples]
        labels = {answer: index for index, answer in enumerate(dict.fromkeys(answers))}
        numbered = [labels[answer] for answer in answers]
        guessed = pool and guess_pool(pool, examples, numbered)
        closed[name_of(list(leaf.path))] = design.fit(
            list(map(json.loads, labels)), numbered, guessed=guessed, term_share=recipe.term_share
        )
    return closed


def _fit_finder(examples: list[Example], recipe: Recipe, keys: list[str], is_shared: bool) -> Finder | None:
    if not keys or not (worded := [each for each in examples if each.text.words.spans]):
        return None
    slots, found = {key: recipe.slots[key] for key in keys}, defaultdict(list)
    for each in worded:
        for key, place, value in each.located:
            if (slot := slots[key]).kind != "text" or slot.ways or slot.phrases:
                found[_family(slot)].append((slot, Wanted(each.text.words, each.text.now, value), place))
    weights = {family: fit_readings(rows) for family, rows in found.items()}
    slots = {key: replace(slot, weights=weights.get(_family(slot), {})) for key, slot in slots.items()}
    rows = [
        Tagged(
            each.text.words,
            [(keys.index(key), *place) for key, place, _ in each.located],
            str(each.name) * is_shared,
        )
        for each in worded
    ]
    listed = list(slots.values())
    habits = Habits.of(
        [(row.words, [(listed[n], start, end) for n, start, end in row.spans]) for row in rows]
    )
    if recipe.read_words:
        rows += list(swapped(rows, listed, recipe.read_words, recipe.seed))
    repeats = [slot.within is not None for slot in listed]
    return Finder(slots, habits, *fit_taggers(rows, repeats, plain_too=recipe.is_quick_too))


def _family(slot: Slot) -> str:
    """All times are read alike, whichever field they are for."""
    return slot.kind if slot.kind != "text" else json.dumps([slot.within, slot.path])
