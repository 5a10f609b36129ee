"""Say in plain words what a compile gained."""

from __future__ import annotations

from typing import Any

from adjudge.optimize.evaluation.metrics import wilson_interval
from adjudge.optimize.learned.routing import LEAST_ROWS_TO_COMPARE
from adjudge.runtime.text import counted, quoted, shorten

_SHOWN = 5


def summarise(record: dict[str, Any]) -> str:
    data, learned = record["data"], record["learned"]
    lines = [f"Compiled from {counted(data['rows'], 'row')} with the optimizer {record['optimizer']}."]
    if data.get("taught_rows"):
        lines.append(
            f"{record['teacher']} added {counted(data['taught_rows'], 'row')}, which train and never certify."
        )
    if learned is not None:
        lines += _learned_lines(learned, "the model" if record["model"] else "the fallback")
    return "\n".join(lines + _prompt_lines(record) + _route_lines(learned) + _doubt_lines(learned or {}))


def _learned_lines(learned: dict[str, Any], next_stage: str) -> list[str]:
    if "skipped" in learned:
        return [f"No learned stage: {learned['skipped']}."]
    lines, rows, answered = _fitting_lines(learned), learned["held_out_rows"], learned["answered"]
    if not rows:
        return [
            *lines,
            "Too few rows were drawn from traffic to measure the stage, so it is only the flagged fallback.",
            "To bound its error, add rows from `adjudge suggest --random` or `adjudge review --random N`.",
        ]
    teachers = " and ".join(learned.get("agreement_with", ()))
    tried = (
        f", cross-validated on {counted(rows, 'row')}"
        if learned.get("cross_validated")
        else f" on {counted(rows, 'held-out row')}"
    )
    lines.append(f"The learned stage{tried}:")
    if answered:
        lines.append(
            f"  answers   {answered / rows:6.1%}, of which {learned['answered_wrong'] / answered:.1%} wrong"
        )
    if share := learned.get("quick_share"):
        lines.append(f"            {share:6.1%} from its fast tier, with no encoder")
    if passed := rows - answered:
        low, high = wilson_interval(learned["guessed_wrong"], passed)
        lines.append(
            f"  leaves    {passed / rows:6.1%} to {next_stage}, and would guess "
            f"{learned['guessed_wrong'] / passed:.1%} of them wrong (95% interval {low:.0%} to {high:.0%})"
        )
    lines += [_budget_line(budget, teachers, learned.get("bound")) for budget in learned["budgets"]]
    if teachers:
        lines.append(
            f"Held-out rows were labelled by {teachers}: these figures are agreement with it, not accuracy."
        )
    return lines + _error_lines(learned) + _tier_lines(learned.get("tiers", []))


def _fitting_lines(learned: dict[str, Any]) -> list[str]:
    lines = []
    if learned.get("unlabelled_rows"):
        lines.append(f"It also learnt from {counted(learned['unlabelled_rows'], 'unlabelled row')}.")
    if compared := learned.get("encoders"):
        scores = " against ".join(
            f"{right:.0%} with {name.rpartition('/')[2]}" for name, right in compared.items()
        )
        lines.append(f"The rows do not look English: {scores}. It uses {learned['encoder']}.")
    if left := learned.get("left_to_model"):
        lines.append(
            f"It cannot learn {', '.join(left)}, so the model writes that. Figures are for the rest."
        )
    if learned.get("tuned"):
        lines.append(
            "The encoder was tuned for the guesses that no bound covers. Figures here are without that."
        )
    if learned.get("none_share") is not None:
        lines.append(
            f"No row expects null, so {learned['none_share']:.0%} of traffic is taken to be out of scope "
            "(set it with --none-share). No bound covers such inputs."
        )
    return lines


def _error_lines(learned: dict[str, Any]) -> list[str]:
    worst = {
        "Fields that hold it back": [
            f"{name} (wrong in {share:.1%})" for name, share in learned.get("wrong_by_field", {}).items()
        ],
        "Most often wrong": [
            f"{name} ({wrong} of {rows})" for name, (wrong, rows) in learned.get("wrong_by_class", {}).items()
        ],
    }
    return [f"{title}: {', '.join(items[:_SHOWN])}." for title, items in worst.items() if items]


def _tier_lines(tiers: list[dict[str, Any]]) -> list[str]:
    if not tiers:
        return []
    lines = [
        "The share of inputs that these rows could answer:",
        "  --max-error  --bound certified  --bound expected",
    ]
    lines += [
        f"  {each['max_error']:<11g}  {each['certified']:<17.0%}  {each['expected']:.0%}" for each in tiers
    ]
    for each in tiers:
        if bound := next((bound for bound in ("certified", "expected") if each[bound]), None):
            flags = f"--bound {bound} --max-error {each['max_error']:g}"
            return [*lines, f"To answer about {each[bound]:.0%} without a model, compile with {flags}."]
    return [*lines, "No budget answers any yet. Label more rows, or run with --min-confidence."]


def _doubt_lines(learned: dict[str, Any]) -> list[str]:
    if not (rows := learned.get("doubtful")):
        return []
    lines = [
        f"The label may be wrong in {counted(len(rows), 'row')}, which `doubtful` in program.json lists:"
    ]
    return lines + [
        f"  {quoted(shorten(row['text'], 80))} is labelled {quoted(row['label'])}, "
        f"and looks like {quoted(row['guess'])}"
        for row in rows[:_SHOWN]
    ]


def _budget_line(budget: dict[str, Any], teachers: str, kind: str | None) -> str:
    bound = (
        f"at most {budget['max_error'] * 100:g}% {f'disagreement with {teachers}' if teachers else 'error'}"
        + (f" for {budget['outcome']}" if budget["outcome"] else "")
    )
    if budget["certified"]:
        return f"Certified: {bound}, at 95% confidence, on inputs like these rows."
    if kind == "expected":
        if budget["met"]:
            return f"Expected: {bound} on average, on inputs like these rows. That is no certificate."
        return f"No threshold gives {bound} on average, so the stage is only the flagged fallback."
    if (least := budget["more_rows"]) is None:
        return f"Not certified: even its surest answers miss {bound}. Check the labels, or raise --max-error."
    most = budget.get("more_rows_at_most")
    more = (
        f"about {least:,} to {most:,} more rows"
        if most
        else f"at least {counted(least, 'more row')}, and maybe far more"
    )
    return f"Not certified: {bound} needs {more}."


def _route_lines(learned: dict[str, Any] | None) -> list[str]:
    if learned is None or "chain_error" not in learned or learned.get("left_to_model"):
        return []
    low, high = learned["chain_interval"]
    error = f"{learned['chain_error']:.1%} wrong (95% interval {low:.1%} to {high:.1%})."
    if not learned["compared_rows"]:
        return [f"With its guesses for the rest, the chain is {error}"]
    winner = "They go to the model"
    if learned["route"] == "learned":
        winner = "The guess answers them, uncertified"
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
        lack = "are no labelled rows" if record["model"] else "is no model (lm is none)"
        return [f"The prompt was not scored, as there {lack}."]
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
