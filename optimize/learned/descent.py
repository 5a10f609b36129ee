"""L-BFGS in single precision. On a million weights, SciPy's spends longer on itself than on the loss."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

_MEMORY, _SHORTENINGS, _ENOUGH_GAIN = 8, 20, 1e-5


def descend(loss: Callable[[Any], tuple[float, Any]], size: int, steps: int) -> Any:
    """The weights after up to `steps` steps from zero. `loss` gives its value and its slope."""
    weights, history = np.zeros(size, np.float32), deque[Any](maxlen=_MEMORY)
    value, slope = loss(weights)
    for _ in range(steps):
        step = -_newton_step(slope, history)
        for _ in range(_SHORTENINGS):
            new_value, new_slope = loss(moved := weights + step)
            if new_value <= value + 1e-4 * float(slope @ step):
                break
            step *= 0.3
        else:
            break
        if (curvature := float(step @ (turn := new_slope - slope))) > 1e-10:
            history.append((step, turn, curvature))
        gain, weights, value, slope = value - new_value, moved, new_value, new_slope
        if gain <= _ENOUGH_GAIN * abs(value):
            break
    return weights


def _newton_step(slope: Any, history: deque[Any]) -> Any:
    """The slope divided by the curvature that the last steps have shown."""
    if not history:
        return slope / (float(np.linalg.norm(slope)) + 1e-12)
    direction, shares = slope.copy(), []
    for step, turn, curvature in reversed(history):
        shares.append(float(step @ direction) / curvature)
        direction -= shares[-1] * turn
    _, turn, curvature = history[-1]
    direction *= curvature / float(turn @ turn)
    for (step, turn, curvature), share in zip(history, reversed(shares), strict=True):
        direction += (share - float(turn @ direction) / curvature) * step
    return direction
