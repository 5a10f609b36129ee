"""Who answers what the learned stage passes on, and how often the whole chain is wrong."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from adjudge.modules.learned.protocol import Fitted
from adjudge.optimize.evaluation.metrics import wilson_interval

_Z_97_5 = 2.241403  # Two intervals at 97.5% hold together at 95%.
LEAST_ROWS_TO_COMPARE = 10
_CLEAR_LEAD = 3  # Rows by which the guess must win, where there are fewer than that.


def guess_wins(rows: int, guess_right: int, model_right: int) -> bool:
    return guess_right - model_right >= (0 if rows >= LEAST_ROWS_TO_COMPARE else _CLEAR_LEAD)


def choose_route(fitted: Fitted, model_right: Sequence[bool]) -> dict[str, Any]:
    """`model_right` is the model's record on the first of the rows that were passed on."""
    record = fitted.record
    rows, passed = record["held_out_rows"], len(fitted.passed_on)
    guess_right = sum(fitted.guessed_right[: len(model_right)])
    skips = guess_wins(len(model_right), guess_right, sum(model_right))
    if skips or not model_right:
        wrong = record["answered_wrong"] + record["guessed_wrong"]
        error, interval = wrong / rows, wilson_interval(wrong, rows)
    else:
        model_wrong, share = len(model_right) - sum(model_right), passed / rows
        error = record["answered_wrong"] / rows + share * model_wrong / len(model_right)
        learned = wilson_interval(record["answered_wrong"], rows, _Z_97_5) if record["answered"] else (0, 0)
        model = wilson_interval(model_wrong, len(model_right), _Z_97_5)
        interval = learned[0] + share * model[0], min(1.0, learned[1] + share * model[1])
    return {
        "route": "learned" if skips else "model",
        "compared_rows": len(model_right),
        "model_right": sum(model_right),
        "guess_right": guess_right,
        "chain_error": error,
        "chain_interval": list(interval),
    }
