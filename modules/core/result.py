"""What every decision returns."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Generic, Literal, TypeVar

import dspy

from adjudge.runtime.errors import InputError

T = TypeVar("T")
Source = Literal["rule", "learned", "model", "fallback"]
_CARRIED = ("_plain_value", "_probabilities", "_model_failed", "_outputs")


class Result(dspy.Prediction, Generic[T]):
    """A decision's value, and where it came from. With `source` None there is no answer at all."""

    value: T | None
    source: Source | None
    certified: bool
    confidence: float | None
    failed_checks: list[str]
    lm_calls: int
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    """In US dollars. Like the token counts, it is None if the provider does not say."""
    seconds: float
    error: str | None
    left_out: list[str]
    """Parts of the input that were not read, or that the model was not shown."""
    id: str | None
    """Unique. It is in the log too, and a true label can be sent for it."""
    version: str | None
    """Of the saved program that answered."""
    field_sources: dict[str, Source]
    """Only where the learned stage gave some fields, and the model the others."""
    why: dict[str, Any]
    """Only with `explain`."""

    _guess: Any = None  # What the learned stage made of the input, for a monitor.
    _plain_value: Any = None
    _probabilities: Any = None  # The model's own, which `confidence` is calibrated from.
    _outputs: Any = None
    _model_failed = _is_bad_input = False

    def __init__(self, base: Any = None, **fields: Any) -> None:
        blank: dict[str, Any] = {
            "value": None,
            "source": None,
            "certified": False,
            "confidence": None,
            "failed_checks": [],
            "lm_calls": 0,
            "input_tokens": 0,
            "output_tokens": 0,
            "cost": 0.0,
            "seconds": 0.0,
            "error": None,
            "left_out": [],
            "id": None,
            "version": None,
        }
        super().__init__()
        self._store.update(blank)
        if base is not None:
            self._store.update(dict(base))
            self.__dict__.update({name: getattr(base, name) for name in _CARRIED if hasattr(base, name)})
        self._store.update(fields)

    def __getattr__(self, name: str) -> Any:
        """An own Signature's outputs can be read by name, as on any DSPy prediction."""
        if self._outputs and name in self._outputs and name not in self._store:
            return self._outputs[name]
        return super().__getattr__(name)

    def __getitem__(self, name: str) -> Any:
        return self._store[name] if name in self._store else (self._outputs or {})[name]

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON data, as `adjudge run` prints it."""
        return {**dict(self.items()), "value": self._plain_value}


def or_error(answer: Callable[[], Result[Any]], place: str) -> Result[Any]:
    """For one of many rows: if it is bad, or a user's rule breaks on it, the others still run."""
    try:
        return answer()
    except Exception as error:
        return error_result(error, place)


def error_result(error: Exception, place: str) -> Result[Any]:
    is_bad_input = isinstance(error, InputError)
    result: Result[Any] = Result(
        error=f"{place}: {'' if is_bad_input else f'{type(error).__name__}: '}{error}"
    )
    result._is_bad_input = is_bad_input
    return result
