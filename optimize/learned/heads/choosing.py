"""Where the rows are not English, choose between the default encoder and the multilingual one by trial."""

from __future__ import annotations

import warnings
from dataclasses import replace
from typing import Any

from tqdm.auto import tqdm

from adjudge.modules.learned.heads.shape import Shape
from adjudge.modules.learned.protocol import LEAST_ROWS, Learning
from adjudge.optimize.learned.heads.material import Material
from adjudge.optimize.learned.heads.study import Study
from adjudge.optimize.learned.heads.trials import cross_validate
from adjudge.runtime.encoder.encoder import DEFAULT_ENCODER, Encoder, shared_encoder
from adjudge.runtime.errors import DataWarning, ModelError

MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_MOST_COMPARED, _FOLDS = 450, 3
_ENGLISH_SHARE = 0.62  # Of the words, those that the default encoder knows whole.
_CLEAR_LEAD = 0.02


def _is_english(texts: list[str], encoder: Encoder) -> bool:
    words = [word.strip(".,?!:;") for text in texts for word in text[:300].split()]
    known = [
        word.isascii() and len(encoder.token_ids(word, 5)) == 3
        for word in words
        if any(map(str.isalpha, word))
    ]
    return sum(known) >= _ENGLISH_SHARE * len(known)


def choose_encoder(job: Learning, study: Study, shape: Shape) -> tuple[Encoder, dict[str, float]]:
    """The encoder, and the share of rows that each got right if they were compared."""
    default = shared_encoder(job.settings.encoder or DEFAULT_ENCODER)
    taught = [n for n, each in enumerate(study.given) if each.may_teach]
    taught = taught[:: -(-len(taught) // _MOST_COMPARED) or 1]
    texts = [study.given[n].case.text for n in taught] or [
        job.program.case_for(row).text for row in job.unlabelled[:_MOST_COMPARED]
    ]
    if job.settings.encoder or _is_english(texts, default):
        return default, {}
    try:
        other = shared_encoder(MULTILINGUAL_ENCODER)
    except ModelError as error:
        warnings.warn(
            f"the rows do not look English, and the English encoder has to do: {error}", DataWarning, 2
        )
        return default, {}
    if len(taught) < 2 * LEAST_ROWS:
        return other, {}
    sample = replace(
        study, given=[study.given[n] for n in taught], located=[study.located[n] for n in taught]
    )

    def right(encoder: Any) -> float:
        material = Material(replace(job, unlabelled=[]), sample, shape, encoder, tqdm(disable=True))
        trials, _ = cross_validate(job.program, range(len(taught)), material.items, material.fit, _FOLDS)
        return sum(trial.right for trial in trials) / max(1, len(trials))

    scores = {DEFAULT_ENCODER: right(default), MULTILINGUAL_ENCODER: right(other)}
    # A few rows may share their words with each other, but new inputs will not.
    return default if scores[DEFAULT_ENCODER] > scores[MULTILINGUAL_ENCODER] + _CLEAR_LEAD else other, scores
