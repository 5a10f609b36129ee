"""Which type comes next?"""

import dspy


class ChooseType(dspy.Signature):
    """Choose the one option that best fits the context."""

    options: str = dspy.InputField()
    context: str = dspy.InputField()
    choice: str = dspy.OutputField(desc="an option's name")


class ChooseTypes(dspy.Signature):
    """Choose every option that applies to the context. That may be several, one or none."""

    options: str = dspy.InputField()
    context: str = dspy.InputField()
    choices: list[str] = dspy.OutputField(desc="a list of options' names")


SEVERAL_DEMOS = [
    {
        "options": "- heating: A room is too hot or cold.\n- lighting: A lamp is out.\n"
        "- plumbing: A leak or a blockage.",
        "context": "The kitchen tap drips, and the hall bulb has gone.",
        "choices": ["lighting", "plumbing"],
    },
    {"options": "- vegan\n- spicy", "context": "A mild chicken korma.", "choices": []},
]

# Shown while a decision has no demos of its own. Without any, a small model picks by position.
STARTER_DEMOS = [
    {
        "options": "- print_label: Print a shipping label.\n- parcel.locate: Say where a parcel is.\n"
        "- quote_postage: Work out the postage for a weight.",
        "context": "Where has parcel 7741 got to?",
        "choice": "parcel.locate",
    },
    {
        "options": "- WaterPlants: Run the sprinklers.\n- DimLights: Lower the brightness.",
        "context": "The lawn looks very dry.",
        "choice": "WaterPlants",
    },
    {
        "options": "- shift.swap: Trade a shift with a colleague.\n- order_uniform: Order work clothes.\n"
        "- view_payslip: Show a month's pay.\n- request_leave: Book days off.",
        "context": "I won't be in from the 3rd to the 9th, family trip.",
        "choice": "request_leave",
    },
]
