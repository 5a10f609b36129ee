"""Say in plain words what a compile gained."""

from __future__ import annotations

from typing import Any


def summarise(record: dict[str, Any]) -> str:
    lines = [f"Compiled from {record['data']['rows']:,} rows with the optimizer {record['optimizer']}."]
    return "\n".join(lines + _prompt_lines(record))


def _prompt_lines(record: dict[str, Any]) -> list[str]:
    scores = record["scores"]
    if scores is None:
        return ["The prompt was not scored, as there is no model (lm is none)."]
    lines = [f"{record['model']} on {scores['rows']} held-out rows:"]
    for when in ("before", "after"):
        f1 = scores[when]["field_f1"]
        lines.append(
            f"  {when:6} {scores[when]['accuracy']:6.1%} right"
            + ("" if f1 is None else f", field F1 {f1:.2f}")
        )
    if scores["kept"] == "before":
        lines.append(
            "Optimizing the prompt gained nothing and scored lower, so the prompt is kept as it was."
        )
    elif not scores["gained"]:
        lines.append(
            "Optimizing the prompt gained nothing on these rows. It lost nothing either, and is kept."
        )
    elif scores["p_value"] > 0.05:
        lines.append(
            f"So few rows cannot rule out luck (p = {scores['p_value']:.2f}); a larger budget scores more."
        )
    replayed = (
        f", {record['replayed_calls']} of them from an interrupted run" if record["replayed_calls"] else ""
    )
    return [*lines, f"{record['lm_calls']} model calls{replayed}."]
