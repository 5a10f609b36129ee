"""Find the texts most like a query, by shared words. Needs no model, and is deterministic."""

from __future__ import annotations

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

from adjudge.runtime.text import words

_STEM_LENGTH = 4
_POOL = 200
_ALREADY_COVERED = 0.35


def _terms(text: str) -> list[str]:
    found = words(text)
    stems = [f"{word[:_STEM_LENGTH]}-" for word in found if len(word) >= _STEM_LENGTH]
    # Scripts without spaces have no words to share, so their character pairs stand in.
    pairs = [a + b for word in found if word[0] >= "\u0e00" for a, b in pairwise(word)]
    return list(dict.fromkeys([*found, *stems, *pairs, *map(" ".join, pairwise(found))]))


class TextIndex:
    """Cosine similarity over TF-IDF weights."""

    def __init__(self, texts: Sequence[str]) -> None:
        documents = [_terms(text) for text in texts]
        counts = Counter(term for terms in documents for term in terms)
        self._weights = {term: math.log(1 + len(texts) / count) ** 2 for term, count in counts.items()}
        self._lengths = [math.sqrt(sum(self._weights[term] for term in terms)) for terms in documents]
        self._texts = texts
        self._holders: dict[str, list[int]] = defaultdict(list)
        for position, terms in enumerate(documents):
            for term in terms:
                self._holders[term].append(position)

    def nearest(self, query: str, count: int) -> list[int]:
        """Positions of up to `count` texts that share something with the query, best first."""
        scores: dict[int, float] = defaultdict(float)
        for term in _terms(query):
            for position in self._holders.get(term, ()):
                scores[position] += self._weights[term]
        return heapq.nsmallest(count, scores, key=lambda p: (-scores[p] / self._lengths[p], p))

    def covering(self, query: str, count: int) -> list[int]:
        """Like `nearest`, but each next text is chosen for the words that the earlier ones lack."""
        pool = {position: set(_terms(self._texts[position])) for position in self.nearest(query, _POOL)}
        worth = {term: self._weights.get(term, 0.0) for term in _terms(query)}

        def gain(position: int) -> float:
            shared = sum(weight for term, weight in worth.items() if term in pool[position])
            return shared / math.sqrt(self._lengths[position])

        chosen: list[int] = []
        while pool and len(chosen) < count:
            chosen.append(max(pool, key=gain))
            for term in pool.pop(chosen[-1]) & worth.keys():
                worth[term] *= _ALREADY_COVERED
        return chosen
