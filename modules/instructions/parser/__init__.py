"""An English parser for board chat. The rest of the decision uses only these names."""

from adjudge.modules.instructions.parser.columns import column_called
from adjudge.modules.instructions.parser.finding import (
    cards_called,
    column_for_new_cards,
    name_in,
    operations_named,
    relevant_cards,
)
from adjudge.modules.instructions.parser.stage import Parser, static_proposal, wants_new_cards
from adjudge.modules.instructions.parser.v1 import FirstParser

__all__ = [
    "FirstParser",
    "Parser",
    "cards_called",
    "column_called",
    "column_for_new_cards",
    "name_in",
    "operations_named",
    "relevant_cards",
    "static_proposal",
    "wants_new_cards",
]
