"""Fit the weights that choose among a message's parses: a semi-Markov CRF.

Rows give only the right result, so the likelihood is that of every path of parses that leads to it.
"""

from __future__ import annotations

from array import array
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import scipy.sparse

from adjudge.modules.instructions.drafts import Draft
from adjudge.modules.instructions.parser.scoring import Lattice, Weights

Step = Callable[[Draft | None, int], int | None]
"""Given a draft and how much of the right result is there so far: how much then, or None if it is wrong."""
_ITERATIONS, _RATE, _PENALTY = 120, 0.12, 0.4
_SMALLEST_WEIGHT = 0.015


class _Graph:
    """Paths through many messages at once. An edge is a group of parses."""

    def __init__(self) -> None:
        self.nodes = 0
        self.edges, self.members, self.ends = array("i"), array("i"), array("i")

    def add(
        self,
        row: int,
        parses: Mapping[tuple[int, int], list[tuple[int, Draft | None]]],
        step: Step,
        goal: int,
    ) -> bool:
        nodes, edges = {(0, 0): 0}, []
        for (first, last), options in parses.items():
            for state in [state for piece, state in nodes if piece == first]:
                groups: dict[int, list[int]] = {}
                for parse, draft in options:
                    if (reached := step(draft, state)) is not None:
                        groups.setdefault(reached, []).append(parse)
                for reached, group in groups.items():
                    edges.append(
                        (nodes[first, state], nodes.setdefault((last, reached), len(nodes)), first, group)
                    )
        end = nodes.get((max(last for _, last in parses), goal))
        if end is None:
            return False
        for source, target, level, group in edges:
            edge = len(self.edges) // 4
            self.edges.extend((self.nodes + source, self.nodes + target, level, row))
            for parse in group:
                self.members.extend((edge, parse))
        self.ends.extend((row, self.nodes, self.nodes + end))
        self.nodes += len(nodes)
        return True

    def shares(self, scores: Any, counts: Any) -> Any:
        """Each parse's probability, times how much its row counts."""
        source, target, level, row = np.frombuffer(self.edges, np.int32).reshape(-1, 4).T
        edge, parse = np.frombuffer(self.members, np.int32).reshape(-1, 2).T
        rows, firsts, lasts = np.frombuffer(self.ends, np.int32).reshape(-1, 3).T
        own, openings = scores[parse], np.flatnonzero(np.diff(edge, prepend=-1))
        peaks = np.maximum.reduceat(own, openings)
        factors = np.exp(own - peaks[edge])
        sums = np.add.reduceat(factors, openings)
        weight = peaks + np.log(sums)
        forward, backward = np.full((2, self.nodes), -1e30)
        forward[firsts] = backward[lasts] = 0
        levels = [np.flatnonzero(level == each) for each in range(level.max() + 1)]
        for at in levels:
            np.logaddexp.at(forward, target[at], forward[source[at]] + weight[at])
        for at in reversed(levels):
            np.logaddexp.at(backward, source[at], backward[target[at]] + weight[at])
        totals = np.zeros(len(counts))
        totals[rows] = forward[lasts]
        taken = np.exp(np.minimum(forward[source] + weight + backward[target] - totals[row], 0)) * counts[row]
        return np.bincount(parse, factors * (taken / sums).astype(np.float32)[edge], len(scores))


class Examples:
    """Labelled messages, kept as arrays: their parses as objects would take gigabytes."""

    def __init__(self, keep: Callable[[str], bool] = lambda feature: True) -> None:
        self._keep, self._all, self._right = keep, _Graph(), _Graph()
        self._tables: dict[str, dict[str, int]] = {}
        self._count = 0
        self._features, self._feature_starts = array("i"), array("q", [0])
        self._parts, self._part_starts = array("i"), array("q", [0])
        self._part_rows = array("i")
        self.reachable: list[bool] = []

    def add(self, lattice: Lattice, step: Step, goal: int) -> None:
        row, first = len(self.reachable), len(self._part_starts) - 1
        numbers = iter(range(first, first + sum(map(len, lattice.values()))))
        numbered = {run: [(next(numbers), each.draft) for each in found] for run, found in lattice.items()}
        self.reachable.append(bool(lattice) and self._right.add(row, numbered, step, goal))
        if not self.reachable[-1]:
            return
        self._all.add(row, numbered, lambda draft, state: 0, 0)
        parts: dict[tuple[str, Any], int] = {}
        for parse in (parse for parses in lattice.values() for parse in parses):
            for part in parse.evidence:
                if (known := parts.get(part)) is None:
                    known = parts[part] = self._add_part(row, *part)
                self._parts.append(known)
            self._part_starts.append(len(self._parts))

    def _add_part(self, row: int, name: str, features: Sequence[str]) -> int:
        table = self._tables.setdefault(name, {})
        for feature in features:
            if (column := table.get(feature)) is None:
                if not self._keep(feature):
                    continue
                column = table[feature] = self._count
                self._count += 1
            self._features.append(column)
        self._feature_starts.append(len(self._features))
        self._part_rows.append(row)
        return len(self._part_rows) - 1

    def fit(self, rows: Sequence[int], prior: Weights, sparsity: float = 0.0) -> dict[str, dict[str, float]]:
        """Weights that stay near `prior` where `rows` say nothing. `sparsity` drives weak ones to 0."""
        counts = np.zeros(len(self.reachable))
        counts[list(rows)] = 1
        features = _matrix(self._features, self._feature_starts, self._count)
        parts = _matrix(self._parts, self._part_starts, len(self._part_rows))
        start = np.zeros(self._count, np.float32)
        for name, table in prior.items():
            for feature in table.keys() & self._tables.get(name, {}).keys():
                start[self._tables[name][feature]] = table[feature]
        change, speed, spread = np.zeros((3, self._count), np.float32)
        for step in range(1, _ITERATIONS * any(self.reachable) + 1):  # Adam
            scores = parts @ (features @ (start + change))
            misses = (self._all.shares(scores, counts) - self._right.shares(scores, counts)).astype(
                np.float32
            )
            gradient = features.T @ (parts.T @ misses) + _PENALTY * change
            speed, spread = 0.8 * speed + 0.2 * gradient, 0.95 * spread + 0.05 * gradient**2
            rate = (
                _RATE
                * min(1, 2.5 * (1 - step / (_ITERATIONS + 1)))
                / (np.sqrt(spread / (1 - 0.95**step)) + 0.3)
            )
            change -= rate * speed
            change = np.sign(change) * np.maximum(np.abs(change) - rate * sparsity, 0)
        weights = {name: dict(table) for name, table in prior.items()}
        fitted = (start + change).tolist()
        for name, columns in self._tables.items():
            table = weights.setdefault(name, {})
            table.update((feature, round(fitted[column], 2)) for feature, column in columns.items())
        return {
            name: {
                feature: weight
                for feature, weight in sorted(table.items())
                if abs(weight) >= _SMALLEST_WEIGHT
            }
            for name, table in sorted(weights.items())
        }


def _matrix(columns: array[int], starts: array[int], width: int) -> Any:
    data = (
        np.ones(len(columns), np.float32),
        np.frombuffer(columns, np.int32),
        np.frombuffer(starts, np.int64),
    )
    return scipy.sparse.csr_matrix(data, (len(starts) - 1, width))


def leads_to(
    expected: Mapping[str, Any], same: Callable[[Mapping[str, Any], Draft], bool]
) -> tuple[Step, int]:
    """The step that checks a path against a label, and the state that the path must end in."""
    outcome, operations = expected.get("outcome"), expected.get("operations") or []

    def step(draft: Draft | None, state: int) -> int | None:
        if draft is None:
            return state
        if draft.refusal:
            return 1 if outcome == "refusal" else state if operations else None
        if draft.missing:
            return 1 if outcome == "clarification" and not state else None
        if draft.open_ended:
            return 1 if outcome == "proposal" and not operations and not state else None
        if outcome == "clarification":
            return None if draft.type == "create_card" else state
        return state + 1 if state < len(operations) and same(operations[state], draft) else None

    return step, len(operations) or int(outcome not in ("chat", None))
