"""What goes in a type's fields?"""

from typing import Any

import dspy


class FillFields(dspy.Signature):
    """Fill in the target's fields with values from the context. Copy text exactly. \
Leave out every optional field that the context does not state."""

    target: str = dspy.InputField()
    instruction: str = dspy.InputField()
    context: str = dspy.InputField()
    filled: dict[str, Any] = dspy.OutputField()


# Shown while a decision has no demos of its own: optional fields are written if stated, and only then.
STARTER_DEMOS = [
    {
        "target": "RentVan: Rent a van.\ndepot: Where it is picked up.\ndays (integer)\ncolour (optional)\n"
        "insured (boolean, optional): Add insurance.\nseats (integer, optional)",
        "context": "I need a white van from the Leith depot for three days, with insurance.",
        "filled": {"depot": "Leith", "days": 3, "colour": "white", "insured": True},
    },
    {
        "target": "mix_paint: Mix a batch of paint.\npigments (list of string)\n"
        "volume (number): The volume in litres.\nthinner (number, optional): Share of thinner, 0 to 1.\n"
        "finish (optional): The finish. Default is matt.",
        "context": "Mix 500 ml from ochre and burnt umber, thinned by 5%.",
        "filled": {"pigments": ["ochre", "burnt umber"], "volume": 0.5, "thinner": 0.05},
    },
]
