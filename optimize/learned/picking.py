"""Pick the rows most worth labelling: those that the guess is unsure of, and that differ from each other."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from sklearn.cluster import KMeans

from adjudge.modules.choose import NONE_LABEL, Choose
from adjudge.modules.core.decision import Decision
from adjudge.modules.learned.heads.neighbours import centred, kernel
from adjudge.modules.learned.heads.shape import Shape
from adjudge.modules.learned.heads.stage import Heads
from adjudge.modules.learned.names import Names
from adjudge.optimize.learned.heads.fit_classifier import kernel_ridge
from adjudge.runtime.cores import cpu_threads
from adjudge.runtime.encoder.encoder import DEFAULT_ENCODER, shared_encoder

_FEWEST_A_PICK, _MOST_A_PICK = 3, 15  # Candidates, which are otherwise the least sure quarter.
_MOST_REFITTED, _MOST_CHARACTERS, _LEAST_TO_CORRECT = 2000, 2000, 10


def _seeing(
    decision: Decision[Any], cases: Sequence[Any]
) -> tuple[list[str], Callable[[Any], tuple[Any, Any]]]:
    """A choice's labels, and what gives a case's vector and their scores."""
    parts = stage.heavy_part().load() if isinstance(stage := decision.compiled.stage, Heads) else None
    encoder, head = (
        (parts.tuned or (parts.encoder, parts.refitted)) if parts else (shared_encoder(DEFAULT_ENCODER), None)
    )

    def by_confidence(case: Any) -> tuple[Any, Any]:  # As two scores, whose margin it is.
        guess = decision.opinion(case)
        confidence = 1.0 if guess.is_sure else (guess.part or guess).confidence or 0.0
        return encoder.encode(case.text[:_MOST_CHARACTERS]).vector, [confidence, 0.0]

    if (
        not isinstance(decision, Choose)
        or decision.many
        or not decision.types
        or any("types" in case.inputs for case in cases)
    ):
        return [], by_confidence
    if parts and head and (chooser := head.chooser):

        def by_head(case: Any) -> tuple[Any, Any]:
            text = parts.read(decision.shape_of(case) or Shape({}), case.text, encoder)
            return text.encoded.vector, chooser.scores(head.space.of(text.encoded.vector, text.wording))

        return [NONE_LABEL if label is None else label for label in chooser.labels], by_head
    names = Names(encoder, decision.types.schemas())
    return names.labels, lambda case: ((text := names.encode(case.text)).vector, names.scores(text))


class Picker:
    """A choice's scores are corrected as labels come. Other decisions are ranked by their confidence."""

    def __init__(self, decision: Decision[Any], cases: Sequence[Any], seed: int = 0) -> None:
        self._seed, self._labelled, self._taken = seed, dict[int, str](), np.zeros(len(cases), bool)
        self._names, see = _seeing(decision, cases)
        with ThreadPoolExecutor(cpu_threads()) as threads:
            vectors, scores = zip(*threads.map(see, cases), strict=True)
        self._vectors = centred(np.array(vectors), np.mean(vectors, 0))
        self._first = self._scores = np.array(scores, np.float32)

    def learn(self, place: int, label: str | None) -> None:
        """`label` is a type's name or `(none)`. With None, the row is only set aside."""
        self._taken[place] = True
        if label is not None and self._names:
            self._labelled[place] = label

    def correction(self, place: int) -> str | None:
        """The label that is now likeliest, if what was learnt has changed it."""
        best, is_enough = int(self._scores[place].argmax()), len(self._labelled) >= _LEAST_TO_CORRECT
        return self._names[best] if is_enough and best != self._first[place].argmax() else None

    def pick(self, count: int) -> list[int]:
        """The least sure first."""
        self._refit()
        ranked = np.sort(np.c_[self._scores, np.full(len(self._scores), -1)], 1)
        margins = ranked[:, -1] - ranked[:, -2]
        wanted = min(max(len(margins) // 4, _FEWEST_A_PICK * count), _MOST_A_PICK * count)
        order = np.argsort(margins, kind="stable")
        candidates = order[~self._taken[order]][:wanted]
        chosen = dict.fromkeys(
            candidates[self._typical(candidates, count)] if len(candidates) > count else ()
        )
        picked = sorted(
            [*chosen, *(each for each in candidates if each not in chosen)][:count], key=margins.item
        )
        self._taken[picked] = True
        return [int(each) for each in picked]

    def _typical(self, candidates: Any, count: int) -> Any:
        with warnings.catch_warnings(action="ignore"):  # Of rows that are all alike.
            clusters = KMeans(count, n_init=1, max_iter=20, random_state=self._seed % 2**32)
            return clusters.fit_transform(self._vectors[candidates]).argmin(0)

    def _refit(self) -> None:
        """A kernel model of what the first scores got wrong, so the program's own rows are not needed."""
        if not (places := list(self._labelled)[-_MOST_REFITTED:]):
            return
        targets = np.array([self._labelled[place] for place in places])[:, None] == np.array(self._names)
        weights = kernel_ridge(self._vectors[places], targets - self._first[places])
        self._scores = self._first + kernel(self._vectors @ self._vectors[places].T) @ weights
