"""Say in plain words what a compile gained."""

from __future__ import annotations

from typing import Any

from adjudge.optimize.learned.routing import LEAST_ROWS_TO_COMPARE, guess_wins
from adjudge.runtime.text import counted


def summarise(record: dict[str, Any]) -> str:
    lines = [
        f"Compiled from {counted(record['data']['rows'], 'row')} with the optimizer {record['optimizer']}."
    ]
    return "\n".join(
        lines + _learned_lines(record["learned"]) + _prompt_lines(record) + _route_lines(record["learned"])
    )


def _learned_lines(learned: dict[str, Any] | None) -> list[str]:
    if learned is None:
        return []
    if "skipped" in learned:
        return [f"No learned stage: {learned['skipped']}."]
    rows, answered = learned["held_out_rows"], learned["answered"]
    if not rows:
        return [
            "Every row was picked for being uncertain, so the learned stage is only the flagged fallback.",
            "To certify it, add rows from `adjudge review --random N` or `adjudge label`.",
        ]
    teachers = " and ".join(learned.get("agreement_with", ()))
    lines = [f"The learned stage on {counted(rows, 'held-out row')}:"]
    if answered:
        lines.append(
            f"  answers   {answered / rows:6.1%}, of which {learned['answered_wrong'] / answered:.1%} wrong"
        )
    if passed := rows - answered:
        lines.append(
            f"  leaves    {passed / rows:6.1%} to the model, and would guess "
            f"{learned['guessed_wrong'] / passed:.1%} of them wrong"
        )
    lines += [_budget_line(budget, teachers) for budget in learned["budgets"]]
    if teachers:
        lines.append(
            f"Held-out rows were labelled by {teachers}: these figures are agreement with it, not accuracy."
        )
    if learned["budgets"] and not any(budget["certified"] for budget in learned["budgets"]):
        lines.append("Until it is certified, the stage is only the flagged fallback.")
    return lines


def _budget_line(budget: dict[str, Any], teachers: str) -> str:
    bound = (
        f"at most {budget['max_error'] * 100:g}% {f'disagreement with {teachers}' if teachers else 'error'}"
        + (f" for {budget['outcome']}" if budget["outcome"] else "")
    )
    if budget["certified"]:
        return f"Certified: {bound}, at 95% confidence, on inputs like these rows."
    if budget["more_rows"] is None:
        return f"Not certified: even its surest answers miss {bound}. Check the labels, or raise --max-error."
    more = counted(budget["more_rows"], "more row")
    return f"Not certified: {bound} needs about {more}, or a higher --max-error."


def _route_lines(learned: dict[str, Any] | None) -> list[str]:
    if learned is None or "chain_error" not in learned:
        return []
    low, high = learned["chain_interval"]
    error = f"{learned['chain_error']:.1%} wrong (95% interval {low:.1%} to {high:.1%})."
    if not learned["compared_rows"]:
        return [f"With its guesses for the rest, the chain is {error}"]
    winner = "They go to the model"
    if learned["route"] == "learned":
        winner = "The guess answers them, uncertified"
    elif guess_wins(learned["compared_rows"], learned["guess_right"], learned["model_right"]):
        winner += (
            " all the same, as the stage is not certified. To let its guess answer, raise --max-error "
            "until it is, or run with --lm none"
        )
    elif learned["compared_rows"] < LEAST_ROWS_TO_COMPARE:
        winner += ", since so few rows cannot choose a route: a larger budget scores more"
    return [
        f"Of {counted(learned['compared_rows'], 'row')} passed on, "
        f"the model got {learned['model_right']} right "
        f"and the stage's guess {learned['guess_right']}. {winner}.",
        f"The whole chain is {error}",
    ]


def _prompt_lines(record: dict[str, Any]) -> list[str]:
    scores = record["scores"]
    if scores is None:
        return ["The prompt was not scored, as there is no model (lm is none)."]
    lines = [f"{record['model']} on {counted(scores['rows'], 'held-out row')}:"]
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
    return [*lines, f"{counted(record['lm_calls'], 'model call')}{replayed}."]
