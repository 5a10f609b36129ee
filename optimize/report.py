"""What an evaluation found."""

from __future__ import annotations

import statistics
from collections import Counter
from collections.abc import Sequence
from typing import Any

from adjudge.optimize import metrics
from adjudge.optimize.metrics import Judgement

_WORST_CLASSES = 8
_STAGES = {
    "rule": "rule",
    "certified": "learned, certified",
    "learned": "learned, uncertified",
    "model": "model",
    "fallback": "fallback",
    "no answer": "no answer",
    "model failed": "model failed, so wrong",
}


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
        programs = [["", "accuracy", "95% interval", "field F1", "LM calls", "median"]]
        for name, each in {"this program": data, **data["compared"]}.items():
            f1 = "" if each["field_f1"] is None else f"{each['field_f1']:.3f}"
            scores = [f"{each['accuracy']:.1%}", _interval(each["accuracy_interval"]), f1]
            programs.append([name, *scores, str(each["lm_calls"]), _duration(each["median_seconds"])])
        stages = [["stage", "rows", "share", "error", "95% interval"]]
        for name, each in data["stages"].items():
            figures = [f"{each['share']:.1%}", f"{each['error']:.1%}", _interval(each["error_interval"])]
            stages.append([_STAGES[name], str(each["rows"]), *figures])
        low, high = data["accuracy_interval"]
        stages.append(
            [
                "whole chain",
                str(data["rows"]),
                "",
                f"{1 - data['accuracy']:.1%}",
                _interval((1 - high, 1 - low)),
            ]
        )
        classes = [["expected", "rows", "wrong", "taken for"]]
        for label, given in sorted(
            data["confusion"].items(), key=lambda pair: pair[1].get(pair[0], 0) - sum(pair[1].values())
        ):
            if mistakes := Counter({other: count for other, count in given.items() if other != label}):
                taken = ", ".join(f"{other} ({count})" for other, count in mistakes.most_common(2))
                classes.append([label, str(sum(given.values())), str(mistakes.total()), taken])
        return "\n\n".join(
            _table(rows) for rows in (programs, stages, classes[: _WORST_CLASSES + 1]) if rows[1:]
        )


def _interval(bounds: tuple[float, float]) -> str:
    return f"{bounds[0]:.1%} to {bounds[1]:.1%}"


def _duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.1 else f"{seconds * 1000:.1f} ms"


def _table(rows: list[list[str]]) -> str:
    # Labels are users' text, and must not steer the terminal.
    rows = [["".join(c if c.isprintable() else " " for c in cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _summary(judgements: Sequence[Judgement]) -> dict[str, Any]:
    return {
        "rows": len(judgements),
        "accuracy": metrics.accuracy(judgements),
        "accuracy_interval": metrics.wilson_interval(sum(each.right for each in judgements), len(judgements)),
        "field_f1": metrics.field_f1(judgements),
        "confusion": {
            label: dict(Counter(each.label for each in judgements if each.expected_label == label))
            for label in sorted(
                {each.expected_label for each in judgements if each.expected_label is not None}
            )
        },
        "model_failures": sum(each.result._model_failed for each in judgements),
        "stages": _stages(judgements),
        "lm_calls": sum(each.result.lm_calls for each in judgements),
        "median_seconds": statistics.median(each.result.seconds for each in judgements),
    }


def _stages(judgements: Sequence[Judgement]) -> dict[str, Any]:
    groups: dict[str, list[Judgement]] = {name: [] for name in _STAGES}
    for each in judgements:
        stage = "certified" if each.result.certified else each.result.source or "no answer"
        groups["model failed" if each.result._model_failed else stage].append(each)
    stages = {}
    for name, group in groups.items():
        if group:
            wrong = sum(not each.right for each in group)
            stages[name] = {
                "rows": len(group),
                "share": len(group) / len(judgements),
                "error": wrong / len(group),
                "error_interval": metrics.wilson_interval(wrong, len(group)),
            }
    return stages
