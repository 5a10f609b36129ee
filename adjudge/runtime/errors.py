"""Every error that adjudge raises on purpose."""

from __future__ import annotations

import importlib.util
from typing import Any


class AdjudgeError(Exception):
    """The base of all errors raised by adjudge."""


class InputError(AdjudgeError, ValueError):
    """An argument, a row or a file is not what it should be."""


class ProgramError(AdjudgeError):
    """A compiled program cannot be saved, or cannot be loaded as it was compiled."""


class ModelError(AdjudgeError):
    """A model that was asked for cannot be set up, or fails while compiling or evaluating."""


class UndecidedError(AdjudgeError):
    """A call that returns a bare value has no real answer to return."""

    def __init__(self, result: Any) -> None:
        super().__init__(f"could not decide: {result.error or 'there is no model (lm is none)'}")
        self.result = result


class DataWarning(UserWarning):
    """Rows can be used, and may not be what was meant."""


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Fail before any work is done if an optional dependency is missing."""
    missing = [name for name in modules if importlib.util.find_spec(name) is None]
    if missing:
        raise ModelError(
            f'{purpose} needs {", ".join(missing)}. In your clone of adjudge, run: pip install ".[{extra}]"'
        )
