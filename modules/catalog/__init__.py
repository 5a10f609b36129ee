"""What knows all of the built-in decisions: their names, their cells in a table, and loading."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from adjudge.modules.choose import Choose
from adjudge.modules.core.decision import Decision
from adjudge.modules.decide import Decide
from adjudge.modules.fill import Fill
from adjudge.modules.finished.decision import Finished
from adjudge.modules.instructions.decision import Instructions
from adjudge.modules.readiness.decision import Readiness

BUILT_IN: dict[str, Callable[..., Decision[Any]]] = {
    kind.name: kind for kind in (Choose, Fill, Decide, Readiness, Instructions, Finished)
}
SHIPPED = (Readiness.name, Instructions.name, Finished.name)
"""These come with a compiled program."""
