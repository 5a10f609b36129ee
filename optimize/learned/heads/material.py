"""Encode a compile's rows, labelled and not, and fit a head to any part of them."""

from __future__ import annotations

import functools
import random
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np

from adjudge.modules.learned.heads.head import Head
from adjudge.modules.learned.heads.neighbours import Neighbours
from adjudge.modules.learned.heads.shape import Shape
from adjudge.modules.learned.heads.tagger import Words
from adjudge.modules.learned.heads.text import Text
from adjudge.modules.learned.names import Names, heading_of
from adjudge.modules.learned.protocol import Learning
from adjudge.modules.schema.case import Row
from adjudge.optimize.dataset import input_key, may_certify
from adjudge.optimize.learned.heads.fit_head import Example, Recipe, fit_head
from adjudge.optimize.learned.heads.planning import Leaf
from adjudge.optimize.learned.heads.pool import Pool
from adjudge.optimize.learned.heads.scope import fit_neighbours, fit_scope
from adjudge.optimize.learned.heads.study import Study
from adjudge.optimize.learned.heads.trials import FEW_ROWS, Item
from adjudge.optimize.learned.heads.worded import measured_shares, said
from adjudge.runtime.cores import cpu_threads
from adjudge.runtime.encoder.encoder import Encoded, Encoder
from adjudge.runtime.errors import DataWarning

MOST_UNLABELLED = 12_000
_LEAST_UNLABELLED, _BATCH_ROWS, _MOST_UNRELATED = 20, 256, 0.5
_ENCODING_PERCENT, _LEAST_FOR_QUICK = 30, 1000
_LONG_TERM_SHARE = 2.0  # An encoder blurs a long text, and its words stay sharp.


class Material:
    def __init__(self, job: Learning, study: Study, shape: Shape, encoder: Encoder, bar: Any) -> None:
        self.program, self.settings, self._bar = job.program, job.settings, bar
        self.encoder, self.shape, self.study, self.schemas = encoder, shape, study, dict(study.schemas)
        self._encoded: dict[str, Encoded] = {}
        self.reader = study.weighed_reader(self._vectors)
        self.items = self._items()
        named = self.schemas if shape.given is None else {}
        self.headings = [Example(self._heading(heading_of(*each)), each[0], {}) for each in named.items()]
        self.none_share: float | None = None
        """The share of traffic that is taken to be out of scope, where no row shows it."""
        self.neighbours = self._neighbours()
        self.hinge, self.pool, self._hints = False, self._pool(job.unlabelled), list(self._label_hints())
        self._said = {leaf: list(said(leaf, values, self._heading)) for leaf, values in study.worded.items()}
        self._worded_shares: dict[Leaf, float] = {}
        if self._said:
            teaching = [item for item, each in zip(self.items, study.given, strict=True) if each.may_teach]
            fit = functools.partial(self.fit, headings=[], slots={}, pool=None, is_quick_too=False)
            self._worded_shares = measured_shares(teaching, study.plans, fit)

    @property
    def may_be_quick(self) -> bool:
        """A fast tier has to be certified with the rest, and so needs many rows, of plain texts."""
        settings, is_plain = self.settings, not self.reader.parts and self.program.name != "instructions"
        has_one_budget = settings.bound == "certified" and not settings.max_error_for
        return is_plain and has_one_budget and len(self.items) >= _LEAST_FOR_QUICK and self.none_share is None

    def _vectors(self, texts: list[str]) -> Any:
        self._encoded.update(zip(texts, self.encoder.encode_many(texts), strict=True))
        return np.array([self._encoded[text].vector for text in texts])

    def _encode(self, text: str) -> Encoded:
        return self._encoded.get(text) or self.encoder.encode(text)

    def _read(self, cases: Sequence[tuple[Any, Shape]]) -> Iterator[Text]:
        def read(pair: tuple[Any, Shape]) -> Text:
            return self.reader.read(
                self._encode, pair[0].text, pair[1].content, pair[1].now or self.study.now
            )

        with ThreadPoolExecutor(cpu_threads()) as threads:
            for start in range(0, len(cases), _BATCH_ROWS):
                yield from threads.map(read, cases[start : start + _BATCH_ROWS])

    def _heading(self, words: str) -> Text:
        return self.reader.read(self._encode, words, None, None)

    def words_of(self, texts: list[str]) -> Iterator[Words]:
        return map(self.reader.words_of, self.encoder.encode_many(texts))

    def _label_hints(self) -> Iterator[Example]:
        for label, meaning in (self.shape.named or {}).items():
            for words in filter(None, (heading_of(label, {}), meaning)):
                yield Example(
                    self._heading(words), "", {name: [label] for name in self.schemas[""]["properties"]}
                )

    def _items(self) -> list[Item]:
        given, items = self.study.given, []
        texts = self._read([(each.case, each.shape) for each in given])
        for each, text, located in zip(given, texts, self.study.located, strict=True):
            # Token vectors are most of the memory, so only the words' are kept, and only for fields.
            text.encoded = replace(text.encoded, tokens=text.encoded.tokens[:0].copy(), spans=[], inner=None)
            example = Example(text, each.name, each.fields, may_certify(each.row), located)
            items.append(Item(each.row, each.case, each.shape, example))
            self._bar.update(max(0, len(items) * _ENCODING_PERCENT // len(given) - self._bar.n))
        self._encoded = {}
        return items

    def _neighbours(self) -> Neighbours:
        examples = [item.example for item in self.items]
        labels = [item.example.name if self.headings else item.row["expected"] for item in self.items]
        texts = [item.case.text for item in self.items]
        return fit_neighbours(examples, texts, labels, self.headings, self.settings.seed)

    def _pool(self, unlabelled: list[Row]) -> Pool | None:
        program, labelled = self.program, {input_key(self.program, item.row) for item in self.items}
        drawn = random.Random(self.settings.seed).sample(unlabelled, min(len(unlabelled), MOST_UNLABELLED))
        cases = {input_key(program, row): program.case_for(row) for row in drawn}
        names = (
            Names(self.encoder, self.schemas) if self.headings and cases and not self.reader.parts else None
        )
        vectors = np.zeros((len(cases), self.neighbours.vectors.shape[-1]), np.float32)
        by_names, texts, unrelated = [], [], 0
        for place, text in enumerate(
            self._read([(case, program.shape_of(case) or self.shape) for case in cases.values()])
        ):
            vectors[place] = text.encoded.vector
            texts.append(text.encoded.text)
            unrelated += bool(names and names.is_unrelated(text.encoded))
            by_names += [names.scores(text.encoded)] if names else []
        if names and not self.items and unrelated > len(cases) * _MOST_UNRELATED:
            problem = f"{unrelated / len(cases):.0%} of the unlabelled rows are unlike every type's name"
            warnings.warn(
                f"{problem}. Describe the types in the rows' language, or label some", DataWarning, 2
            )
        is_kept = np.array([key not in labelled for key in cases], bool)
        if self.headings and all(item.example.name is not None for item in self.items):
            # Scope is a matter of traffic, where a text counts as often as it comes.
            counts = Counter(input_key(program, row) for row in drawn)
            traffic = np.repeat(vectors, [counts[key] for key in cases], 0)
            share = fit_scope(self.neighbours, list(self.schemas), traffic, self.settings.none_share)
            if self.shape.allow_none:
                self.none_share = share
                is_kept &= np.array([not self.neighbours.is_out_of_scope(each) for each in vectors], bool)
        if len(self.items) > FEW_ROWS or is_kept.sum() < _LEAST_UNLABELLED:
            return None
        kinds = {leaf.kind for plan in self.study.plans.values() for leaf in plan.leaves}
        if not self.headings and (len(self.schemas) > 1 or "closed" not in kinds):
            warnings.warn(
                "unlabelled rows only help a choice of one type, or one type's closed fields", DataWarning, 2
            )
            return None
        kept = [text for text, keep in zip(texts, is_kept, strict=True) if keep]
        return Pool(kept, vectors[is_kept], np.array(by_names)[is_kept] if names else None, len(self.schemas))

    def fit(self, items: Sequence[Item], **changes: Any) -> Head:
        study, term_share = self.study, _LONG_TERM_SHARE if self.reader.parts else 1.0
        recipe = Recipe(
            self.headings,
            self._hints,
            study.plans,
            study.slots,
            self.settings.seed,
            self.hinge,
            self.pool,
            term_share,
        )
        recipe = replace(recipe, said=self._said, worded_shares=self._worded_shares)
        recipe = replace(recipe, is_quick_too=self.may_be_quick and len(items) < len(self.items))
        head = fit_head([item.example for item in items], replace(recipe, **changes))
        self._bar.update(min(4, 99 - self._bar.n))
        return head
