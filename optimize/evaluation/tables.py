"""The report's tables, as text cells that the terminal and the page both show."""

from __future__ import annotations

from collections import Counter
from typing import Any

from adjudge.optimize.evaluation.figures import STAGES
from adjudge.runtime.text import quoted, text_of

Table = list[list[str]]  # the header first


def interval(bounds: tuple[float, float]) -> str:
    return f"{bounds[0]:.1%} to {bounds[1]:.1%}"


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.1 else f"{seconds * 1000:.1f} ms"


def programs(data: dict[str, Any]) -> Table:
    rows = [
        [
            "",
            "accuracy",
            "95% interval",
            "field F1",
            "learned",
            "certified",
            "LM calls",
            "median",
            "this program against it",
        ]
    ]
    for name, each in {"this program": data, **data["compared"]}.items():
        f1 = "" if each["field_f1"] is None else f"{each['field_f1']:.3f}"
        paired = ""
        if each is not data:
            chance = "p < 0.001" if each["p_value"] < 0.001 else f"p = {each['p_value']:.3f}"
            paired = f"wins {each['wins']}, loses {each['losses']}, {chance}"
        scores = [
            f"{each['accuracy']:.1%}",
            interval(each["accuracy_interval"]),
            f1,
            f"{each['learned_rate']:.1%}",
            f"{each['certified_rate']:.1%}",
        ]
        rows.append([name, *scores, str(each["lm_calls"]), duration(each["median_seconds"]), paired])
    return rows if any(row[3] for row in rows[1:]) else [[*row[:3], *row[4:]] for row in rows]


def stages(data: dict[str, Any]) -> Table:
    rows = [["stage", "rows", "share", "error", "95% interval"]]
    for name, each in data["stages"].items():
        rows.append(
            [
                STAGES[name],
                str(each["rows"]),
                f"{each['share']:.1%}",
                f"{each['error']:.1%}",
                interval(each["error_interval"]),
            ]
        )
    low, high = data["accuracy_interval"]
    return [
        *rows,
        ["whole chain", str(data["rows"]), "", f"{1 - data['accuracy']:.1%}", interval((1 - high, 1 - low))],
    ]


def running(data: dict[str, Any]) -> Table:
    tokens = (
        "unknown"
        if None in (counts := (data["input_tokens"], data["output_tokens"]))
        else "{:,} in, {:,} out".format(*counts)
    )
    cost = "unknown" if data["cost"] is None else f"${data['cost']:.4f}"
    return [
        ["fallback rate", "median", "95th percentile", "LM calls", "tokens", "cost"],
        [
            f"{data['fallback_rate']:.1%}",
            duration(data["median_seconds"]),
            duration(data["p95_seconds"]),
            str(data["lm_calls"]),
            tokens,
            cost,
        ],
    ]


def classes(data: dict[str, Any]) -> Table:
    rows = []
    for label, given in data["confusion"].items():
        if mistakes := Counter({other: count for other, count in given.items() if other != label}):
            taken = ", ".join(f"{other} ({count})" for other, count in mistakes.most_common(2))
            rows.append([label, str(sum(given.values())), str(mistakes.total()), taken])
    return [["expected", "rows", "wrong", "taken for"], *sorted(rows, key=lambda row: -int(row[2]))]


def fields(data: dict[str, Any]) -> Table:
    kinds, rates = ["right", "wrong", "missing", "extra"], ["precision", "recall"]
    rows = [
        [
            name,
            *(str(each[kind]) for kind in kinds),
            *("" if rate is None else f"{rate:.1%}" for rate in data["field_scores"][name].values()),
        ]
        for name, each in data["fields"].items()
        if any(each[kind] for kind in kinds[1:])
    ]
    return [["field or label", *kinds, *rates], *sorted(rows, key=lambda row: -sum(map(int, row[2:5])))]


def calibration(data: dict[str, Any]) -> Table:
    rows = [
        [f"{b['confidence']:.1%}", str(b["rows"]), f"{b['accuracy']:.1%}", interval(b["accuracy_interval"])]
        for b in data["calibration"]
    ]
    return [["confidence", "rows", "right", "95% interval"], *rows]


def coverage(data: dict[str, Any]) -> Table:
    points = data["coverage"][:: -max(1, len(data["coverage"]) // 4)][::-1]
    rows = [[f"{p['confidence']:.1%}", f"{p['coverage']:.1%}", f"{p['error']:.1%}"] for p in points]
    return [["from confidence", "coverage", "error"], *rows]


def wrong(data: dict[str, Any]) -> Table:
    def shown(value: Any) -> str:
        return value if isinstance(value, str) else quoted(value)

    rows = [["place", "input", "expected", "answer", "source", "confidence"]]
    for each in data["wrong"]:
        inputs = {name: value for name, value in each["inputs"].items() if name not in ("types", "board")}
        answer = each["value"] if each["source"] else each["error"]
        if (
            isinstance(answer, dict)
            and isinstance(each["expected"], dict)
            and {"outcome", "decision"} & answer.keys()
        ):
            answer = {name: answer.get(name) for name in each["expected"]}
        rows.append(
            [
                each["place"],
                text_of(next(iter(inputs.values())) if len(inputs) == 1 else inputs),
                shown(each["expected"]),
                shown(answer),
                each["source"] or "no answer",
                "" if each["confidence"] is None else f"{each['confidence']:.1%}",
            ]
        )
    return rows
