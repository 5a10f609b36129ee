"""Give one type's fields: closed ones by classifiers, and the others from the words that a tagger finds."""

from __future__ import annotations

import copy
import datetime
import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from adjudge.modules.learned.heads.features import Classifier, Features
from adjudge.modules.learned.heads.several import Several
from adjudge.modules.learned.heads.tagger import Tagger
from adjudge.modules.learned.heads.text import Text
from adjudge.modules.learned.values.assembly import Found, assemble, put
from adjudge.modules.learned.values.habits import Habits
from adjudge.modules.learned.values.slots import Slot
from adjudge.runtime.encoder.encoder import Vectors


@dataclass
class Finder:
    """Types with few rows share one, since a date or a place looks the same in each."""

    slots: dict[str, Slot]
    habits: Habits
    tagger: Tagger
    plain: Tagger | None = None
    """One that needs no vectors, for the fast tier."""


@dataclass
class Worded:
    """A closed field by the word that speaks most for each value, where a classifier blurs the text."""

    several: Several
    """Its labels are the classifier's, as JSON."""
    share: float

    def blended(self, scores: Vectors, labels: list[Any], text: Text, features: Features) -> Vectors:
        by_label = dict(zip(self.several.labels, self.several.scores(text, features), strict=True))
        odds = np.array([by_label.get(json.dumps(label), 0.0) for label in labels])
        chances: Vectors = np.exp(odds - np.logaddexp.reduce(odds))
        return scores + self.share * (chances - scores)


@dataclass
class Fields:
    closed: dict[str, Classifier]
    """By field, or by a nested one's path as JSON. A label is a list of the value, or an empty one."""
    worded: dict[str, Worded]
    several: dict[str, Several]
    finder: Finder | None
    own: list[int]
    """The finder's slots that this type has."""
    shared_as: str
    """The type's name, if the finder is shared."""
    left: list[str]
    """Fields that could not be learnt, and are left to the model."""
    needs: list[list[Any]]
    """The path of each nested object, with the keys that it must have."""
    blanks: dict[str, Any]
    """What stands for nothing, in fields that must be there."""

    @property
    def needs_no_encoder(self) -> bool:
        return not (self.several or self.left) and (self.finder is None or self.finder.plain is not None)

    def fill(self, text: Text, features: Features) -> tuple[dict[str, Any], float, float]:
        """The fields, the smallest margin among closed ones, and the probability of the others.

        That is zero if the text holds something that the rows never showed how to read.
        """
        fields, probability = self._found(text, is_quick=features.is_sketched) if self.finder else ({}, 1.0)
        margin = 1.0
        for name, classifier in self.closed.items():
            scores = self.scores(name, text, features)
            for value in classifier.labels[int(scores.argmax())]:
                put(fields, path_of(name), value)
            if len(scores) > 1:
                second, first = np.sort(scores)[-2:]
                margin = min(margin, float(first - second))
        for name, several in self.several.items():
            chosen, chance = several.choose(text, features)
            probability *= chance
            if chosen:
                put(fields, path_of(name), chosen)
        is_whole = all([_drop_unfinished(fields, path, keys) for path, keys in self.needs])  # noqa: C419
        return {**copy.deepcopy(self.blanks), **fields}, margin, probability * is_whole

    def scores(self, name: str, text: Text, features: Features) -> Vectors:
        """Of a closed field's labels."""
        scores = (classifier := self.closed[name]).scores(features)
        if features.is_sketched or name not in self.worded:
            return scores
        return self.worded[name].blended(scores, classifier.labels, text, features)

    def _found(self, text: Text, is_quick: bool) -> tuple[dict[str, Any], float]:
        assert self.finder
        slots, found, now = list(self.finder.slots.values()), [], text.now or datetime.datetime.now()
        tagger = self.finder.plain if is_quick and self.finder.plain else self.finder.tagger
        spans, probability = tagger.tag(text.words, self.shared_as, self.own)
        placed = [(slots[place], *slots[place].whole(text.words, start, end)) for place, start, end in spans]
        for slot, start, end in placed:
            value, chance = slot.value(text.words, start, end, now)
            probability *= chance
            if value is not None:
                found.append(Found(slot, value, start, end))
        fields, is_whole = assemble(found, [slots[place] for place in self.own])
        return fields, probability * (is_whole and self.finder.habits.are_kept(text.words, placed))


def name_of(path: list[str]) -> str:
    return path[0] if len(path) == 1 and not path[0].startswith("[") else json.dumps(path)


def path_of(name: str) -> list[str]:
    return json.loads(name) if name.startswith("[") else [name]


def _drop_unfinished(fields: dict[str, Any], path: list[str], keys: list[str]) -> bool:
    """An object that lacks a part would spoil the whole guess, so it is dropped. Return whether none was."""
    for key in path[:-1]:
        fields = fields.get(key, {})
    given = fields.get(path[-1], [])
    objects = given if isinstance(given, list) else [given]
    whole = [each for each in objects if all(key in each for key in keys)]
    if len(whole) < len(objects):
        fields[path[-1]] = whole
        if not whole:
            del fields[path[-1]]
    return len(whole) == len(objects)
