"""A head turns an encoded text into a prediction: a type, its fields, and signals of how far to trust it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from adjudge.modules.learned.heads.features import Classifier, Features, FeatureSpace
from adjudge.modules.learned.heads.numbers import read_number
from adjudge.modules.learned.heads.tagger import Tagger, Words
from adjudge.modules.learned.odds import log_odds
from adjudge.runtime.encoder.encoder import Encoded
from adjudge.runtime.text import text_of

_RANKED = 8


@dataclass
class Text:
    """A text, with its words worked out only if a tagger needs them."""

    encoded: Encoded
    _words: Words | None = None

    @property
    def words(self) -> Words:
        if self._words is None:
            self._words = Words(self.encoded)
        return self._words


@dataclass(frozen=True)
class Prediction:
    name: str | None
    fields: dict[str, Any]
    ranking: list[str]
    familiarity: float
    """Likeness to the nearest stored example."""
    lead: float
    """How far the best type is ahead of "none of these"."""
    signals: list[float]


@dataclass
class Filler:
    closed: dict[str, Classifier]
    """Labels are lists: the value, or nothing for a field left out."""
    copied: list[list[str]]
    """Each tagged field's name and kind: text, number, texts or numbers."""
    tagger: Tagger | None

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


@dataclass
class Head:
    space: FeatureSpace
    chooser: Classifier | None
    """Its last label is None if it has seen "none of these"."""
    fillers: dict[str, Filler]
    none_below: float = -1e9

    def scores(self, text: Text, given: str | None = None) -> dict[str, dict[str, float]]:
        features = self.space.of(text.encoded)
        if self.chooser:
            pairs = zip(self.chooser.labels, self.chooser.scores(features).tolist(), strict=True)
            return {
                "choice": {name or "none": score + self.none_below * (name is None) for name, score in pairs}
            }
        return {
            name: {
                text_of(label[0]): score
                for label, score in zip(each.labels, each.scores(features).tolist(), strict=True)
                if label
            }
            for name, each in (self.fillers[given].closed if given in self.fillers else {}).items()
        }

    def predict(self, text: Text, given: str | None = None, allow_none: bool = True) -> Prediction:
        """`given` names the type, for a head that does not choose one."""
        features = self.space.of(text.encoded)
        familiarity = float(features.likeness.max())
        name, ranking, lead, choice_signals = given, [], 0.0, [0.0] * 6
        if self.chooser:
            scores, labels = self.chooser.scores(features), self.chooser.labels
            knows_none = labels[-1] is None
            order = (-scores[: len(labels) - knows_none]).argsort()[:_RANKED]
            ranking, best = [labels[index] for index in order], scores[order].tolist()
            lead = best[0] - (float(scores[-1]) if knows_none else 0.0)
            margin = best[0] - best[1] if len(best) > 1 else 1.0
            name, choice_signals = ranking[0], [best[0], margin, abs(margin) ** 0.5, lead, 0.0, 0.0]
            if allow_none and knows_none and lead < self.none_below:
                name, choice_signals = None, [0.0, 0.0, 0.0, 0.0, 1.0, lead]
        fields: dict[str, Any] = {}
        closed = copied = 1.0
        if name in self.fillers:
            fields, closed, copied = self.fillers[name].fill(text, features)
        signals = [*choice_signals, familiarity, closed, log_odds(min(max(copied, 1e-3), 0.9999)) / 5]
        return Prediction(name, fields, ranking, familiarity, lead, signals)


@dataclass
class Tuned:
    """A choice of type on an encoder that was tuned to the rows. No bound covers it."""

    head: Head
    changes: str
    """To the encoder's weights."""
