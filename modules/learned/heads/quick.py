"""The fast tier: a head with a sketch in place of the encoder, for the inputs that it is surest of."""

from __future__ import annotations

import datetime
from dataclasses import dataclass

import numpy as np

from adjudge.modules.learned.heads.filling import Fields
from adjudge.modules.learned.heads.head import Head, Prediction
from adjudge.modules.learned.heads.reader import Reader
from adjudge.modules.learned.heads.text import Text
from adjudge.modules.learned.heads.words import AnyWords
from adjudge.modules.learned.odds import log_odds, logistic
from adjudge.runtime.encoder.encoder import Encoded

_LEAST_KNOWN = 0.7  # Of a text's words. It cannot tell what the others mean.
_LEAST_SCORE = 0.4  # The right type is fitted to score 1, and the others 0.
_MOST_CHARACTERS = 1000
_NO_VECTOR = np.zeros(0, np.float32)


@dataclass
class Quick:
    trust: list[float]
    """Logistic weights from the signals to the chance of being right; the last is the intercept."""
    least_confidence: float

    def predict(
        self, head: Head, reader: Reader, text: str, given: str | None, now: datetime.datetime | None
    ) -> tuple[Prediction, float] | None:
        """With its confidence, if that is enough."""
        prediction = predict_quickly(head, reader, text, given, now)
        if prediction is None or (confidence := self.confidence(prediction)) < self.least_confidence:
            return None
        return prediction, confidence

    def confidence(self, prediction: Prediction) -> float:
        return logistic(sum(map(float.__mul__, self.trust, prediction.signals)) + self.trust[-1])


def predict_quickly(
    head: Head, reader: Reader, text: str, given: str | None, now: datetime.datetime | None
) -> Prediction | None:
    """None for anything but a short, plain text of known words, that looks like one of the types."""
    if len(text) > min(_MOST_CHARACTERS, reader.most_characters) or "\n" in text or "\0" in text:
        return None
    assert head.space.sketch
    terms, weights, known = head.space.terms_and_known_share(text)
    features, name, best, margin = head.space.sketch.of(terms, weights), given, 0.0, 0.0
    if head.chooser:
        scores = head.chooser.scores(features)
        name, best = head.chooser.labels[place := int(scores.argmax())], float(scores[place])
        scores[place] = -np.inf
        margin = best - max(float(scores.max()), -1.0)
    filler = head.fillers.get(name or "")
    if (
        name is None
        or (head.chooser and best < _LEAST_SCORE)
        or known < (_LEAST_KNOWN if filler is None else _LEAST_KNOWN / 2)
    ):
        return None
    if filler is None:
        return Prediction(name, {}, [], known, 0.0, [best, margin, margin**0.5, known, 0.0, 0.0])
    if not isinstance(filler, Fields) or not filler.needs_no_encoder:
        return None
    words = AnyWords(text, reader.suffixes, reader.languages)
    fields, closed, found = filler.fill(
        Text(Encoded(text, _NO_VECTOR, _NO_VECTOR, []), words, now=now), features
    )
    signals = [best, margin, margin**0.5, known, closed, log_odds(min(max(found, 1e-3), 0.9999)) / 5]
    return Prediction(name, fields, [], known, 0.0, signals) if found else None
