"""A head turns an encoded text into a prediction: a type, its fields, and signals of how far to trust it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from adjudge.modules.learned.heads.features import Classifier, FeatureSpace
from adjudge.modules.learned.heads.filling import Fields
from adjudge.modules.learned.heads.text import Text
from adjudge.modules.learned.heads.v1.filler import Filler
from adjudge.modules.learned.odds import log_odds, logistic
from adjudge.runtime.text import text_of

_RANKED = 8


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
    left: Sequence[str] = ()
    """Fields that it does not give, and leaves to the model."""
    is_strange: bool = False


@dataclass
class Head:
    space: FeatureSpace
    chooser: Classifier | None
    """Its last label is None if it has seen "none of these"."""
    fillers: dict[str, Fields | Filler]
    none_below: float = -1e9

    def scores(self, text: Text, given: str | None = None) -> dict[str, dict[str, float]]:
        features = self.space.of(text.encoded.vector, text.wording)
        if self.chooser:
            pairs = zip(self.chooser.labels, self.chooser.scores(features).tolist(), strict=True)
            return {
                "choice": {name or "none": score + self.none_below * (name is None) for name, score in pairs}
            }
        if (filler := self.fillers.get(given or "")) is None:
            return {}
        found = {}
        for name, each in filler.closed.items():
            scores = (
                filler.scores(name, text, features) if isinstance(filler, Fields) else each.scores(features)
            )
            pairs = zip(each.labels, scores.tolist(), strict=True)
            found[name] = {text_of(label[0]): score for label, score in pairs if label}
        return found

    def chances(self, text: Text, given: str | None) -> dict[str, float]:
        """Each label's own probability, if the first field takes several."""
        for several in getattr(self.fillers.get(given or ""), "several", {}).values():
            scores = several.scores(text, self.space.of(text.encoded.vector, text.wording)).tolist()
            return {
                text_of(label): logistic(score) for label, score in zip(several.labels, scores, strict=True)
            }
        return {}

    def predict(self, text: Text, given: str | None = None, allow_none: bool = True) -> Prediction:
        """`given` names the type, for a head that does not choose one."""
        features = self.space.of(text.encoded.vector, text.wording)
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
        return Prediction(
            name,
            fields,
            ranking,
            familiarity,
            lead,
            signals,
            self.fillers[name].left if name in self.fillers else (),
            not copied and isinstance(self.fillers[name or ""], Fields),
        )


@dataclass
class Tuned:
    """A choice of type on an encoder that was tuned to the rows. No bound covers it."""

    head: Head
    changes: str
    """To the encoder's weights."""
