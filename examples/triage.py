from typing import Literal

import dspy

import adjudge


class Triage(dspy.Signature):
    """Decide how urgent a support ticket is."""

    ticket: str = dspy.InputField()
    urgency: Literal["low", "normal", "high"] = dspy.OutputField()


def data_loss(inputs):
    return "high" if "data loss" in inputs["ticket"].lower() else None


def outages_are_not_low(value, inputs):
    if value == "low" and "down" in inputs["ticket"].lower().split():
        return "an outage is never low"
    return None


triage = adjudge.Decision(Triage, rules=[data_loss], checks=[outages_are_not_low], fallback="normal")
