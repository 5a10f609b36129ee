"""What an evaluation found."""

from __future__ import annotations

import statistics
from collections.abc import Sequence
from typing import Any

from adjudge.optimize import metrics
from adjudge.optimize.metrics import Judgement


class Report:
    """Print it, or take `to_dict()`."""

    def __init__(self, judgements: list[Judgement], others: dict[str, list[Judgement]]) -> None:
        self._judgements, self._others = judgements, others

    @property
    def accuracy(self) -> float:
        return metrics.accuracy(self._judgements)

    @property
    def field_f1(self) -> float | None:
        return metrics.field_f1(self._judgements)

    def to_dict(self) -> dict[str, Any]:
        return {
            **_summary(self._judgements),
            "compared": {
                name: {**_summary(other), **metrics.paired_test(self._judgements, other)}
                for name, other in self._others.items()
            },
            "wrong": [
                {"place": each.place, "expected": each.expected, **each.result.to_dict()}
                for each in self._judgements
                if not each.right
            ],
        }

    def __repr__(self) -> str:
        data = self.to_dict()
        lines = [
            f"{'':12} {'accuracy':>8}  {'95% interval':14} {'field F1':>8} {'LM calls':>8} {'median s':>8}"
        ]
        for name, each in {"this program": data, **data["compared"]}.items():
            low, high = each["accuracy_interval"]
            f1 = "" if each["field_f1"] is None else f"{each['field_f1']:.3f}"
            lines.append(
                f"{name:12} {each['accuracy']:8.1%}  {f'{low:.1%} - {high:.1%}':14} {f1:>8} "
                f"{each['lm_calls']:8} {each['median_seconds']:8.2f}"
            )
        return "\n".join([*lines, f"{data['rows']} rows"])


def _summary(judgements: Sequence[Judgement]) -> dict[str, Any]:
    return {
        "rows": len(judgements),
        "accuracy": metrics.accuracy(judgements),
        "accuracy_interval": metrics.wilson_interval(sum(each.right for each in judgements), len(judgements)),
        "field_f1": metrics.field_f1(judgements),
        "lm_calls": sum(each.result.lm_calls for each in judgements),
        "median_seconds": statistics.median(each.result.seconds for each in judgements),
    }
