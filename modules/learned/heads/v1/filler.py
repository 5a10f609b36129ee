"""Fields that are one of a few values, or that are copied from the text."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from adjudge.modules.learned.heads.features import Classifier, Features
from adjudge.modules.learned.heads.tagger import Tagger
from adjudge.modules.learned.heads.text import Text
from adjudge.modules.learned.heads.v1.numbers import read_number


@dataclass
class Filler:
    closed: dict[str, Classifier]
    """Labels are lists: the value, or nothing for a field left out."""
    copied: list[list[str]]
    """Each tagged field's name and kind: text, number, texts or numbers."""
    tagger: Tagger | None
    left = ()

    def fill(self, text: Text, features: Features) -> tuple[dict[str, Any], float, float]:
        """The fields, the smallest margin among closed ones, and the probability of the copied ones."""
        fields: dict[str, Any] = {}
        margin = probability = 1.0
        if self.tagger:
            spans, probability = self.tagger.tag(text.words)
            for field, start, end in spans:
                name, kind = self.copied[field]
                written = text.words.stretch(start, end)
                value = read_number(written) if kind.startswith("number") else written
                if value is None:
                    probability = 0.0
                elif kind.endswith("s"):
                    fields.setdefault(name, []).append(value)
                else:
                    fields.setdefault(name, value)
        for name, classifier in self.closed.items():
            scores = classifier.scores(features)
            fields.update((name, value) for value in classifier.labels[int(scores.argmax())])
            if len(scores) > 1:
                second, first = np.sort(scores)[-2:]
                margin = min(margin, float(first - second))
        return fields, margin, probability
