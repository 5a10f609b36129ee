"""Guess a type with no labelled rows, from how near a text is to each type's name and description."""

from __future__ import annotations

import functools
import logging
import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from adjudge.runtime.errors import ModelError
from adjudge.runtime.text import words

if TYPE_CHECKING:
    from adjudge.runtime.encoder.encoder import Encoded, Encoder, Vectors

MOST_NAMES = 1000
SHARPNESS = 14.0
"""Makes rough probabilities of the scores."""
_MOST_CHARACTERS = 2000
_PHRASINGS = ("{}", "question about {}")
_TOKEN_SHARE = 0.5


def unrelated_below(count: int) -> float:
    """A text whose cosine with every name is lower is about none of them. Fewer names are broader ones."""
    return min(max(0.05 * (1 + math.log(count)), 0.1), 0.3)


def heading_of(name: str, schema: Mapping[str, Any]) -> str:
    return f"{' '.join(words(name)) or name} {schema.get('description') or ''}".strip()[:_MOST_CHARACTERS]


@functools.lru_cache(maxsize=4 * MOST_NAMES)
def _encoded(encoder: Encoder, heading: str) -> tuple[Vectors, Vectors]:
    phrased = [encoder.encode(each.format(heading)) for each in _PHRASINGS]
    tokens = phrased[0].tokens if len(phrased[0].tokens) else phrased[0].vector[None]
    return _unit(sum(each.vector for each in phrased)), _unit(tokens[:32])


def _unit(vectors: Any) -> Vectors:
    return vectors / ((vectors * vectors).sum(-1, keepdims=True) ** 0.5 + 1e-9)  # type: ignore[no-any-return]


class Names:
    def __init__(self, encoder: Encoder, schemas: Mapping[str, Mapping[str, Any]]) -> None:
        import numpy as np

        self.encoder, self.labels = encoder, list(schemas)
        vectors, tokens = zip(
            *(_encoded(encoder, heading_of(*each)) for each in schemas.items()), strict=True
        )
        self._vectors, self._tokens = np.array(vectors), np.vstack(tokens)
        self._starts = np.cumsum([0, *map(len, tokens)])

    def encode(self, text: str) -> Encoded:
        return self.encoder.encode(text[:_MOST_CHARACTERS])

    def scores(self, text: Encoded) -> Vectors:
        """The cosine with the whole text, and how well each of the name's tokens is matched in it."""
        import numpy as np

        tokens = text.tokens if len(text.tokens) else text.vector[None]
        matches = np.vecdot(self._tokens[:, None], _unit(tokens)).max(1)
        means = np.add.reduceat(matches, self._starts[:-1]) / np.diff(self._starts)
        return np.vecdot(self._vectors, text.vector) + _TOKEN_SHARE * means  # type: ignore[no-any-return]

    def by_name(self, text: Encoded) -> dict[str, float]:
        return dict(zip(self.labels, self.scores(text).tolist(), strict=True))

    def is_unrelated(self, text: Encoded) -> bool:
        return bool((self._vectors * text.vector).sum(1).max() < unrelated_below(len(self.labels)))


class _DefaultEncoder:
    """A decision with no stage needs no extra and no download, so without them it only has no guess."""

    def __init__(self) -> None:
        self.loaded = False
        self._encoder: Encoder | None = None

    def load(self) -> Encoder | None:
        if not self.loaded:
            try:
                from adjudge.runtime.encoder.encoder import DEFAULT_ENCODER, shared_encoder

                self._encoder = shared_encoder(DEFAULT_ENCODER)
            except (ImportError, ModelError) as error:
                logging.getLogger("adjudge").info("no guess is made from the types' names: %s", error)
            self.loaded = True
        return self._encoder


NAMES_ENCODER = _DefaultEncoder()


def names_for(schemas: Mapping[str, Mapping[str, Any]]) -> Names | None:
    encoder = NAMES_ENCODER.load() if len(schemas) <= MOST_NAMES else None
    return Names(encoder, schemas) if encoder else None
