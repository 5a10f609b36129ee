"""Learn where a message about the caller's own operations joins one request to the next."""

from __future__ import annotations

import random
from collections.abc import Sequence

from adjudge.modules.instructions.requests import join_features, joins_in
from adjudge.modules.schema.case import Row
from adjudge.optimize.learned.logistic import fit_logistic

_MOST_JOINED_ROWS = 5000
_CONNECTIVES = (" and ", " and ", " and ", ", ", ". ", " and then ", ", also ", "; ")


def fit_joins(rows: Sequence[Row], seed: int) -> dict[str, float]:
    """Single requests show both kinds of place: join two for a boundary, and look inside one for none."""

    chance = random.Random(seed)
    singles = [row["message"].strip() for row in rows if len(row["expected"].get("operations", ())) == 1]
    examples: list[tuple[list[str], bool]] = []
    for text in singles:
        examples += [(join_features(text[: j.start()], j[0], text[j.end() :]), False) for j in joins_in(text)]
    for text in chance.sample(singles, min(len(singles), _MOST_JOINED_ROWS)):
        examples.append((join_features(chance.choice(singles), chance.choice(_CONNECTIVES), text), True))
        parts = text.split()  # What does not open a request is the same with "and" before it.
        for place in chance.sample(range(1, len(parts)), min(2, len(parts) - 1) if parts else 0):
            examples.append((join_features(" ".join(parts[:place]), " and ", " ".join(parts[place:])), False))
    if len({answer for _, answer in examples}) < 2:
        return {"strong 1": 1.0}
    present = (dict.fromkeys(features, 1) for features, _ in examples)
    return fit_logistic(present, [answer for _, answer in examples], strength=3, smallest=0.05)
