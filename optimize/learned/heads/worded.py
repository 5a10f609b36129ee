"""For closed fields that are also learnt by their words: rows made of their values, and each one's share."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from adjudge.modules.learned.heads.filling import Fields, name_of
from adjudge.modules.learned.heads.head import Head
from adjudge.modules.learned.heads.text import Text
from adjudge.modules.learned.names import heading_of
from adjudge.optimize.learned.heads.fit_head import WORDED_SHARES, answer_of
from adjudge.optimize.learned.heads.planning import Leaf, TypePlan
from adjudge.optimize.learned.heads.trials import Item

_FOLDS, _LEAST_ROWS = 3, 30


def said(leaf: Leaf, values: list[Any], read: Callable[[str], Text]) -> Iterator[tuple[Text, str]]:
    name = heading_of(leaf.path[-1], {})
    for value in values:
        words = heading_of(str(value), {})
        ways = (
            [name if value else f"do not {name}"] if isinstance(value, bool) else [words, f"{name}: {words}"]
        )
        yield from ((read(each), json.dumps([value])) for each in ways)


def measured_shares(
    items: Sequence[Item], plans: Mapping[str, TypePlan], fit: Callable[[Sequence[Item]], Head]
) -> dict[Leaf, float]:
    """The share under which each field is most often right, in cross-validation."""
    right: dict[Leaf, Any] = defaultdict(lambda: np.zeros(len(WORDED_SHARES)))
    for fold in range(_FOLDS * (len(items) >= _LEAST_ROWS)):
        head = fit([item for place, item in enumerate(items) if place % _FOLDS != fold])
        for example in (item.example for item in items[fold::_FOLDS]):
            if not isinstance(filler := head.fillers.get(str(example.name)), Fields):
                continue
            features = head.space.of(example.text.encoded.vector, example.text.wording)
            for leaf in plans[str(example.name)].leaves:
                if worded := filler.worded.get(name := name_of(list(leaf.path))):
                    plain, labels = filler.closed[name].scores(features), filler.closed[name].labels
                    for place, share in enumerate(WORDED_SHARES):
                        scores = replace(worded, share=share).blended(plain, labels, example.text, features)
                        right[leaf][place] += json.dumps(labels[scores.argmax()]) == answer_of(leaf, example)
    return {leaf: WORDED_SHARES[counts.argmax()] for leaf, counts in right.items()}
