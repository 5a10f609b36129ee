"""Walk a graph of pydantic nodes. Each node's `__call__` hints at what may follow it.

python examples/walk_a_graph.py [MODEL]
"""

from __future__ import annotations

import sys

from pydantic import BaseModel

import adjudge


class Report(BaseModel):
    """A customer wrote in."""

    text: str

    def __call__(self) -> Refund | Outage: ...


class Refund(BaseModel):
    """The customer wants money back."""

    order: str

    def __call__(self) -> Reply: ...


class Outage(BaseModel):
    """A service is down."""

    service: str

    def __call__(self) -> Reply: ...


class Reply(BaseModel):
    """Tell the customer what happens next, in one sentence."""

    sentence: str

    def __call__(self) -> None: ...


def walk(lm: adjudge.LM) -> None:
    node = Report(text="I was charged twice for order A-1042, please send one payment back.")
    while node is not None:
        print(repr(node))
        node = lm.decide(node)


if __name__ == "__main__":
    walk(adjudge.DSPyBackend(*sys.argv[1:]))
