"""Where tuning the encoder pays, tune it, and fit the choice of type on it."""

from __future__ import annotations

import importlib.util
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from tqdm.auto import tqdm

from adjudge.modules.learned.heads.head import Head, Tuned
from adjudge.optimize.learned.heads.fit_classifier import Design, fit_space
from adjudge.optimize.learned.heads.fit_head import guess_pool
from adjudge.optimize.learned.heads.material import Material
from adjudge.optimize.learned.heads.pool import Pool
from adjudge.runtime.encoder.encoder import shared_encoder
from adjudge.runtime.encoder.fetching import checkpoint_of
from adjudge.runtime.encoder.tuning import pack_matrices
from adjudge.runtime.errors import DataWarning, require_extra

USUAL_SECONDS = 180.0
_PASSES, _MOST_UNLABELLED = 9, 6000
_LEAST_TYPES, _LEAST_ROWS, _MOST_ROWS_A_TYPE = 20, 200, 30


def _pays(material: Material) -> bool:
    """It was measured to where there are many types, and few rows of each."""
    types, rows = len(material.headings), len(material.items)
    return types >= _LEAST_TYPES and _LEAST_ROWS <= rows <= _MOST_ROWS_A_TYPE * types


def fit_tuned(material: Material) -> Tuned | None:
    settings, edition = material.settings, material.encoder.edition
    is_asked = settings.tune is not None
    if not (settings.tune if is_asked else _pays(material) and importlib.util.find_spec("autograd")):
        return None
    require_extra("tune", "tuning the encoder", "autograd")
    is_choice = (
        material.headings
        and not material.reader.parts
        and not any(item.example.fields for item in material.items)
    )
    if not (
        is_choice
        and edition.pooling == "mean"
        and (checkpoint := checkpoint_of(edition.name, edition.revision))
    ):
        if is_asked:
            warnings.warn(
                "only a choice on short texts is tuned, on a BERT that pools by the mean", DataWarning, 2
            )
        return None
    from adjudge.optimize.learned.heads.tuning import tune

    names, pool = list(material.schemas), material.pool
    examples = [
        *(item.example for item in material.items if item.example.name is not None),
        *material.headings,
    ]
    texts, answers = (
        [each.text.encoded.text for each in examples],
        [names.index(str(each.name)) for each in examples],
    )
    targets, vectors = np.eye(len(names))[answers], np.array([each.text.encoded.vector for each in examples])
    guessed = guess_pool(pool, examples, answers, len(names)) if pool else targets[:0]
    centres = targets.T @ vectors + (guessed.T @ pool.vectors if pool else 0)
    surest = (-guessed.max(1)).argsort()[:_MOST_UNLABELLED]
    with tqdm(total=100, desc="Tuning", unit="%", disable=not settings.progress or None, leave=False) as bar:
        matrices = tune(
            material.encoder,
            checkpoint,
            texts * _PASSES + ([pool.texts[row] for row in surest] if pool else []),
            np.vstack([*[targets] * _PASSES, guessed[surest]]),
            (centres / np.linalg.norm(centres, axis=1, keepdims=True)).astype(np.float32),
            seconds=settings.tune or USUAL_SECONDS,
            seed=settings.seed,
            on_step=lambda done: bar.update(int(100 * done) - bar.n),
        )
    encoder = shared_encoder(replace(edition, changes=(changes := pack_matrices(matrices))))

    def encoded(texts: list[str]) -> Any:
        return np.array([each.vector for each in encoder.encode_many(texts)])

    vectors, others = encoded(texts), encoded(pool.texts) if pool else None
    if pool and others is not None:
        drawn = [answer for answer, each in zip(answers, examples, strict=True) if each.is_drawn]
        guessed = Pool(pool.texts, others, None, len(names)).guessed(
            vectors, answers, drawn, named=len(names)
        )
    space = fit_space(texts, vectors, answers, settings.seed, others)
    design = Design(space, texts, vectors, others)
    return Tuned(Head(space, design.fit(names, answers, guessed=guessed, term_share=0), {}), changes)
