"""Whether two sets of wildcard patterns share a match, without trying each pair of patterns."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from adjudge.runtime.deadline import check_deadline

Tokens = frozenset[str]


@dataclass(frozen=True, eq=False)
class State:
    """A place in some patterns. Those that begin alike or end alike share their states."""

    may_end: bool
    takes_anything: bool
    after_star: State | None
    steps: tuple[tuple[Tokens, State], ...]


def automaton(patterns: Iterable[Sequence[str]], star: str) -> State:
    tree: list[tuple[str, dict[str, int]]] = [("", {})]  # the token that leads to a node, and its children
    ends = set()
    for pattern in patterns:
        node = 0
        for token in pattern:
            if (node := tree[node][1].setdefault(token, len(tree))) == len(tree):
                tree.append((token, {}))
        ends.add(node)
    states: dict[int, State] = {}
    alike: dict[object, State] = {}
    for node, (token, children) in reversed(list(enumerate(tree))):
        following = {each: states[child] for each, child in children.items()}
        key = node in ends, token == star, frozenset(following.items())
        if key not in alike:
            after_star, leading_to = following.pop(star, None), defaultdict(list)
            for each, state in following.items():
                leading_to[state].append(each)
            steps = tuple((frozenset(tokens), state) for state, tokens in leading_to.items())
            alike[key] = State(node in ends, token == star, after_star, steps)
        states[node] = alike[key]
    return states[0]


def meet(first: State, second: State, tokens_meet: Callable[[Tokens, Tokens], bool]) -> bool:
    reached, pending = {(first, second)}, [(first, second)]
    while pending:
        check_deadline()
        one, other = pending.pop()
        if one.may_end and other.may_end:
            return True
        moves = {(a, b) for these, a in one.steps for those, b in other.steps if tokens_meet(these, those)}
        moves.update((each, other) for each in _alone(one, other))
        moves.update((one, each) for each in _alone(other, one))
        pending += moves - reached
        reached |= moves
    return False


def _alone(state: State, other: State) -> list[State]:
    """Where one side can go while the other stays."""
    taken = [each for _, each in state.steps] if other.takes_anything else []
    return [*taken, state.after_star] if state.after_star else taken
