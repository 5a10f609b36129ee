"""Choose any number of labels. Each is scored by the word that speaks most for it, and by n-grams."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from adjudge.modules.learned.heads.features import Features, dot_rows
from adjudge.modules.learned.heads.text import Text
from adjudge.runtime.encoder.encoder import Vectors

WORD_SHARPNESS = 2.0


@dataclass
class Several:
    labels: list[Any]
    centre: Vectors
    by_word: Vectors
    """A row for each label."""
    by_vector: Vectors
    by_term: Vectors
    bias: Vectors
    may_be_empty: bool
    """Some row had no label."""

    def scores(self, text: Text, features: Features) -> Vectors:
        """Log odds."""
        words = text.words.vectors if len(text.words.vectors) else self.centre[None]
        each = WORD_SHARPNESS * dot_rows(self.by_word, (words - self.centre)[:, None])
        pooled = (np.logaddexp.reduce(each, 0) - np.log(len(each))) / WORD_SHARPNESS
        whole = (
            dot_rows(self.by_vector, text.encoded.vector) + features.weights @ self.by_term[features.terms]
        )
        return pooled + whole + self.bias  # type: ignore[no-any-return]

    def choose(self, text: Text, features: Features) -> tuple[list[Any], float]:
        """The labels, and the probability of just that set."""
        scores = self.scores(text, features)
        chosen = [label for label, score in zip(self.labels, scores, strict=True) if score > 0]
        if not (chosen or self.may_be_empty):
            return [self.labels[int(scores.argmax())]], 0.0
        return chosen, float(np.exp(-np.logaddexp(0, -np.abs(scores)).sum()))
