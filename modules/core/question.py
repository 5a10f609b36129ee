"""One thing that a decision asks the model."""

from __future__ import annotations

from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import dspy

T = TypeVar("T")


@dataclass(frozen=True)
class Question:
    predictor: dspy.Predict
    inputs: dict[str, Any]
    schema: dict[str, Any]
    """The JSON Schema of the reply."""
    read: Callable[[dict[str, Any]], tuple[Any, dict[str, Any]]]
    """Reply -> the answer, and the Signature's outputs as a demo would show them. Raises `Rejected`."""
    demos: Sequence[Mapping[str, Any]] = ()
    setting: tuple[str, ...] = ()
    """Inputs that we wrote and that seldom change: shown unquoted, and once for a run of demos."""
    setting_last: bool = False
    """Show the setting in every turn instead, after the other inputs."""
    read_text: Callable[[str], dict[str, Any]] | None = None
    """Understands a reply that holds no JSON."""
    trim: Callable[[dict[str, Any]], dict[str, Any]] | None = None
    """Applied to the local model's replies alone, before `read`."""
    meanings: Mapping[str, str] = field(default_factory=dict)
    """What each option means, for a decision model, which is told apart from the inputs."""
    is_aside: bool = False
    """Its answer is each option's probability, if the engine has them, and it never becomes a demo."""
    described: tuple[str, ...] = ()
    """Outputs whose description gives their shape, so that the prompt need not outline their schema."""
    from_chances: Callable[[dict[str, float]], dict[str, Any]] | None = None
    """Makes the reply from each option's probability, if the engine has them."""
    settled: Mapping[str, Any] = field(default_factory=dict)
    """Outputs that are decided already. The model is told them, and not asked."""


Asking = Generator[Question, Any, T]
"""A decision's model stage: it yields questions, is sent each answer, and returns the value."""
