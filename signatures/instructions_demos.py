"""Shown to a model while instructions has no demos of its own."""

from typing import Any


def _answer(name: str, *fields: dict[str, Any]) -> dict[str, Any]:
    return {"outcome": "proposal", "operations": [{"type": name, "fields": f} for f in fields], "reply": ""}


def _no_answer(outcome: str, reply: str) -> dict[str, Any]:
    return {"outcome": outcome, "operations": [], "reply": reply}


BOARD_DEMOS = [
    {
        "board": 'Columns, with their numbers of cards: {"Later":1,"Now":1,"Sold":0}\n'
        '"k4": "Glaze the teapots" in "Now"\n"k9": "Glaze the mugs" in "Later"',
        "message": "teapots can go to sold",
        **_answer("move_card", {"card_id": "k4", "column": "Sold"}),
    },
    {"message": "bin the glazing card", **_no_answer("clarification", "The teapots or the mugs?")},
    {"message": "drop the mugs card after the fair", **_no_answer("chat", "Tell me when the fair is over.")},
    {"message": "give the mugs to the apprentice", **_no_answer("refusal", "I cannot assign cards.")},
    {
        "message": "add these: buy clay, sweep up",
        **_answer("create_card", {"title": "buy clay"}, {"title": "sweep up"}),
    },
]
SUGGESTING_DEMOS = [
    {
        "message": "brainstorm cards about the office move",
        **_answer(
            "create_card",
            {"title": "Get quotes from three movers"},
            {"title": "Draw up the seating plan"},
            {"title": "Label and pack the equipment"},
            {"title": "Tell suppliers the new address"},
            {"title": "Test the network at the new site"},
        ),
    },
    {
        "message": "could you come up with some tasks for our first craft fair?",
        **_answer(
            "create_card",
            {"title": "Book a stall"},
            {"title": "Choose and price the stock"},
            {"title": "Get a card reader"},
            {"title": "Arrange transport for the day"},
        ),
    },
]
OWN_DEMOS = [
    {
        "available": (
            "rent_van: Rent a van.\ndepot: Where it is picked up.\ndays (integer)\ncolour (optional)"
        ),
        "message": "I need white vans from the Leith and Govan depots, for three and five days respectively.",
        **_answer(
            "rent_van",
            {"depot": "Leith", "days": 3, "colour": "white"},
            {"depot": "Govan", "days": 5, "colour": "white"},
        ),
    },
    {
        "available": "parcel.weigh: Get a parcel's weight.\nparcel (integer): Its number.",
        "message": "When does the post office in Ayr open?",
        **_no_answer("refusal", "I can only weigh parcels."),
    },
    {
        "available": "mix_paint: Mix a batch of paint.\npigments (list of string)\n"
        "volume (number): The volume in litres.\nthinner (number, optional): Share of thinner, 0 to 1.",
        "message": (
            "Can you mix 500 ml from ochre and umber, thinned by 5%? Then do the same for 2 and 4 litres."
        ),
        **_answer(
            "mix_paint",
            *({"pigments": ["ochre", "umber"], "volume": v, "thinner": 0.05} for v in (0.5, 2, 4)),
        ),
    },
    {
        "available": "tyre.pressure: Look up the right pressure for a tyre.\nmodel: The tyre's model.",
        "message": "Who invented the tyre?",
        **_no_answer("refusal", "I can only look up tyre pressures."),
    },
]
