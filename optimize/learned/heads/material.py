"""Encode a compile's rows, labelled and not, and fit a head to any part of them."""

from __future__ import annotations

import random
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from adjudge.modules.core.values import case_of
from adjudge.modules.learned.heads.head import Head, Text
from adjudge.modules.learned.heads.neighbours import Neighbours
from adjudge.modules.learned.heads.shape import Shape
from adjudge.modules.learned.heads.stage import MOST_CHARACTERS
from adjudge.modules.learned.names import Names, heading_of
from adjudge.modules.learned.protocol import Learning
from adjudge.modules.schema.case import Row
from adjudge.optimize.dataset import input_key, may_certify
from adjudge.optimize.learned.heads.fit_head import Example, fit_head
from adjudge.optimize.learned.heads.pool import Pool
from adjudge.optimize.learned.heads.scope import fit_neighbours, fit_scope
from adjudge.optimize.learned.heads.trials import FEW_ROWS, Item
from adjudge.runtime.encoder.encoder import DEFAULT_ENCODER, shared_encoder
from adjudge.runtime.errors import DataWarning

MOST_UNLABELLED = 12_000
_LEAST_UNLABELLED = 20
_ENCODING_PERCENT = 30


class Material:
    def __init__(
        self, job: Learning, rows: list[Row], cases: list[Any], shapes: list[Shape], bar: Any
    ) -> None:
        """`shapes` has one more than `rows`, at its end, if there are only unlabelled ones."""
        self.program, self.settings, self._bar = job.program, job.settings, bar
        self.encoder = shared_encoder(self.settings.encoder or DEFAULT_ENCODER)
        self.shape, self.hinge = shapes[0], False
        self.schemas = {name: schema for each in shapes for name, schema in each.schemas.items()}
        named = self.schemas if self.shape.given is None else {}
        self.headings = [
            Example(Text(self.encoder.encode(heading_of(*each))), each[0], {}) for each in named.items()
        ]
        self.items = self._items(rows, cases, shapes)
        self.none_share: float | None = None
        """The share of traffic that is taken to be out of scope, where no row shows it."""
        self.neighbours = self._neighbours()
        self.pool = self._pool(job.unlabelled)

    def _items(self, rows: list[Row], cases: list[Any], shapes: list[Shape]) -> list[Item]:
        usable = [
            (row, case, shape, parts)
            for row, case, shape in zip(rows, cases, shapes, strict=False)
            if len(case.text) <= MOST_CHARACTERS and (parts := self.program.to_parts(case, row["expected"]))
        ]
        has_fields = any(parts[1] for *_, parts in usable)
        items = []
        encodings = self.encoder.encode_many([case.text for _, case, _, _ in usable])
        for (row, case, shape, parts), encoded in zip(usable, encodings, strict=True):
            # Token vectors are most of the memory, so only the words' are kept, and only for fields.
            slim = replace(encoded, tokens=encoded.tokens[:0].copy(), spans=[])
            text = Text(slim, Text(encoded).words if has_fields else None)
            items.append(Item(row, case, shape, Example(text, parts[0], parts[1], may_certify(row))))
            self._bar.update(max(0, len(items) * _ENCODING_PERCENT // len(usable) - self._bar.n))
        return items

    def _neighbours(self) -> Neighbours:
        examples = [item.example for item in self.items]
        labels = [item.example.name if self.headings else item.row["expected"] for item in self.items]
        return fit_neighbours(examples, labels, self.headings, self.settings.seed)

    def _pool(self, unlabelled: list[Row]) -> Pool | None:
        program, labelled = self.program, {input_key(self.program, item.row) for item in self.items}
        drawn = random.Random(self.settings.seed).sample(unlabelled, min(len(unlabelled), MOST_UNLABELLED))
        texts = {input_key(program, row): case_of(program, row).text[:MOST_CHARACTERS] for row in drawn}
        names = Names(self.encoder, self.schemas) if self.headings and texts else None
        vectors, by_names = np.zeros((len(texts), self.neighbours.vectors.shape[-1]), np.float32), []
        for place, encoded in enumerate(self.encoder.encode_many(list(texts.values()))):
            vectors[place] = encoded.vector
            by_names += [names.scores(encoded)] if names else []
        is_kept = np.array([key not in labelled for key in texts], bool)
        if self.headings and all(item.example.name is not None for item in self.items):
            # Scope is a matter of traffic, where a text counts as often as it comes.
            counts = Counter(input_key(program, row) for row in drawn)
            traffic = np.repeat(vectors, [counts[key] for key in texts], 0)
            share = fit_scope(self.neighbours, list(self.schemas), traffic, self.settings.none_share)
            if self.shape.allow_none:
                self.none_share = share
                is_kept &= np.array([not self.neighbours.is_out_of_scope(each) for each in vectors], bool)
        if len(self.items) > FEW_ROWS or is_kept.sum() < _LEAST_UNLABELLED:
            return None
        if not self.headings and len(self.schemas) > 1:
            warnings.warn("unlabelled rows are not used to fill several types", DataWarning, stacklevel=2)
            return None
        kept = [text for text, keep in zip(texts.values(), is_kept, strict=True) if keep]
        return Pool(kept, vectors[is_kept], np.array(by_names)[is_kept] if names else None, len(self.schemas))

    def fit(self, items: Sequence[Item]) -> Head:
        examples = [item.example for item in items]
        head = fit_head(
            examples, self.headings, self.schemas, self.settings.seed, hinge=self.hinge, pool=self.pool
        )
        self._bar.update(min(4, 99 - self._bar.n))
        return head
