"""Sum judgements up as JSON data."""

from __future__ import annotations

import statistics
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from adjudge.optimize.evaluation import metrics
from adjudge.optimize.evaluation.metrics import Judgement

STAGES = {
    "rule": "rule",
    "certified": "learned, certified",
    "learned": "learned, uncertified",
    "model": "model",
    "fallback": "fallback",
    "no answer": "no answer",
    "model failed": "model failed, so wrong",
}
_CONFIDENCE_EDGES = (0.5, 0.7, 0.8, 0.9, 0.95, 0.99, 1.0)
_COVERAGE_POINTS = 50


def summary(judgements: Sequence[Judgement]) -> dict[str, Any]:
    results = [each.result for each in judgements]
    seconds = sorted(result.seconds for result in results)
    spent = {name: [result[name] for result in results] for name in ("input_tokens", "output_tokens", "cost")}
    return {
        "rows": len(judgements),
        "accuracy": metrics.accuracy(judgements),
        "accuracy_interval": metrics.wilson_interval(sum(each.right for each in judgements), len(judgements)),
        "field_f1": metrics.field_f1(judgements),
        "fallback_rate": sum(result.source == "fallback" for result in results) / len(results),
        "learned_rate": sum(result.source == "learned" for result in results) / len(results),
        "certified_rate": sum(result.certified for result in results) / len(results),
        "model_failures": sum(result._model_failed for result in results),
        "stages": _stages(judgements),
        "confusion": _confusion(judgements),
        "fields": (fields := _fields(judgements)),
        "field_scores": {name: _precision_and_recall(counts) for name, counts in fields.items()},
        "calibration": _calibration(judgements),
        "coverage": _coverage(judgements),
        "median_seconds": statistics.median(seconds),
        "p95_seconds": seconds[min(len(seconds) - 1, int(len(seconds) * 0.95))],
        "lm_calls": sum(result.lm_calls for result in results),
        **{name: None if None in amounts else sum(amounts) for name, amounts in spent.items()},
    }


def _stages(judgements: Sequence[Judgement]) -> dict[str, Any]:
    groups: dict[str, list[Judgement]] = {name: [] for name in STAGES}
    for each in judgements:
        stage = "certified" if each.result.certified else each.result.source or "no answer"
        groups["model failed" if each.result._model_failed else stage].append(each)
    return {
        name: {
            "rows": len(group),
            "share": len(group) / len(judgements),
            "error": (wrong := sum(not each.right for each in group)) / len(group),
            "error_interval": metrics.wilson_interval(wrong, len(group)),
        }
        for name, group in groups.items()
        if group
    }


def _confusion(judgements: Sequence[Judgement]) -> dict[str, dict[str | None, int]]:
    counts: dict[str, Counter[str | None]] = {}
    for each in judgements:
        if each.expected_label is not None:
            counts.setdefault(each.expected_label, Counter())[each.label] += 1
    return {label: dict(given) for label, given in sorted(counts.items())}


def _fields(judgements: Sequence[Judgement]) -> dict[str, dict[str, int]]:
    counts: dict[str, dict[str, int]] = {}
    for each in judgements:
        missed, extra = set(each.fields_missed), set(each.fields_extra)
        kinds = {
            "right": each.fields_right,
            "wrong": missed & extra,
            "missing": missed - extra,
            "extra": extra - missed,
        }
        for kind, names in kinds.items():
            for name in names:
                counts.setdefault(name, dict.fromkeys(kinds, 0))[kind] += 1
    return dict(sorted(counts.items()))


def _precision_and_recall(counts: dict[str, int]) -> dict[str, float | None]:
    given, wanted = (counts["right"] + counts["wrong"] + counts[kind] for kind in ("extra", "missing"))
    return {
        "precision": counts["right"] / given if given else None,
        "recall": counts["right"] / wanted if wanted else None,
    }


def _rated(judgements: Sequence[Judgement]) -> list[tuple[float, bool]]:
    rated = [
        (each.result.confidence, each.right) for each in judgements if each.result.confidence is not None
    ]
    return sorted(rated, key=lambda pair: -pair[0])


def _calibration(judgements: Sequence[Judgement]) -> list[dict[str, Any]]:
    """For each band of confidence, how often the answer was in fact right."""
    bands: dict[float, list[tuple[float, bool]]] = {}
    for pair in reversed(_rated(judgements)):
        bands.setdefault(next(edge for edge in _CONFIDENCE_EDGES if pair[0] <= edge), []).append(pair)
    return [
        {
            "rows": len(band),
            "confidence": statistics.fmean(confidence for confidence, _ in band),
            "accuracy": (right := sum(hit for _, hit in band)) / len(band),
            "accuracy_interval": metrics.wilson_interval(right, len(band)),
        }
        for band in bands.values()
    ]


def _coverage(judgements: Sequence[Judgement]) -> list[dict[str, float]]:
    """The error if only the answers from some confidence up were taken."""
    rated = _rated(judgements)
    wrong = list(accumulate(not right for _, right in rated))
    taken = {confidence: count for count, (confidence, _) in enumerate(rated, 1)}
    points = [
        {"confidence": confidence, "coverage": count / len(judgements), "error": wrong[count - 1] / count}
        for confidence, count in taken.items()
    ]
    return points[:: -max(1, len(points) // _COVERAGE_POINTS)][::-1]
