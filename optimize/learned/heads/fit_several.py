"""Fit a choice of any number of labels, by L-BFGS on a logistic loss for each."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.special

from adjudge.modules.learned.heads.features import FeatureSpace
from adjudge.modules.learned.heads.several import WORD_SHARPNESS, Several
from adjudge.modules.learned.heads.text import Text
from adjudge.optimize.learned.descent import descend
from adjudge.optimize.learned.heads.fit_classifier import term_matrix

_ITERATIONS, _PENALTY = 100, 0.03
_WORD_SCALE, _VECTOR_SCALE, _TERM_SCALE, _BIAS_SCALE = 3.0, 1.0, 2.0, 5.0
_START = -3.0
_LEANING = 1.0  # Few rows show only some of the ways to say a label, so it is given a little sooner.


def fit_several(
    space: FeatureSpace, texts: Sequence[Text], labels: list[Any], answers: Sequence[list[Any]]
) -> Several:
    truth = np.array([[label in answer for label in labels] for answer in answers], np.float32)
    words = [each.words.vectors for each in texts]
    centre = np.vstack(words).mean(0, dtype=np.float32)
    words = [each if len(each) else centre[None] for each in words]
    lengths = np.array(list(map(len, words)))
    starts, stacked = np.cumsum([0, *lengths[:-1]]), (np.vstack(words) - centre) * np.float32(_WORD_SCALE)
    vectors = np.array([each.encoded.vector for each in texts]) * np.float32(_VECTOR_SCALE)
    terms = term_matrix(space, [each.wording for each in texts]) * np.float32(_TERM_SCALE)
    cuts = np.cumsum([len(centre), vectors.shape[1], terms.shape[1]])

    def unpack(weights: Any) -> Any:
        return np.split(weights.reshape(-1, len(labels)), cuts)

    def loss(weights: Any) -> tuple[float, Any]:
        by_word, by_vector, by_term, bias = unpack(weights)
        odds = np.exp(np.clip(WORD_SHARPNESS * stacked @ by_word, -40, 40))
        totals = np.add.reduceat(odds, starts)
        scores = np.log(totals / lengths[:, None]) / WORD_SHARPNESS + vectors @ by_vector + terms @ by_term
        scores += _BIAS_SCALE * bias + _START
        misses = (scipy.special.expit(scores) - truth).astype(np.float32)
        by_words = stacked.T @ (odds * np.repeat(misses / totals, lengths, 0))
        slopes = np.vstack([by_words, vectors.T @ misses, terms.T @ misses, _BIAS_SCALE * misses.sum(0)])
        value = (np.logaddexp(0, scores) - truth * scores).sum() + _PENALTY / 2 * weights @ weights
        return float(value), slopes.ravel().astype(np.float32) + _PENALTY * weights

    by_word, by_vector, by_term, bias = unpack(descend(loss, (cuts[-1] + 1) * len(labels), _ITERATIONS))
    return Several(
        labels,
        centre,
        np.ascontiguousarray(by_word.T * _WORD_SCALE),
        np.ascontiguousarray(by_vector.T * _VECTOR_SCALE),
        (by_term * _TERM_SCALE).astype(np.float16).astype(np.float32),
        _BIAS_SCALE * bias[0] + _START + _LEANING,
        not all(answers),
    )
