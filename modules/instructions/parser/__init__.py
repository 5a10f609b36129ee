"""An English parser for board chat. The rest of the decision uses only these names."""

from adjudge.modules.instructions.parser.columns import column_called
from adjudge.modules.instructions.parser.finding import (
    cards_called,
    column_for_new_cards,
    operations_named,
    relevant_cards,
)
from adjudge.modules.instructions.parser.stage import Parser, best_drafts
from adjudge.modules.instructions.parser.vetting import Vetting

__all__ = [
    "Parser",
    "Vetting",
    "best_drafts",
    "cards_called",
    "column_called",
    "column_for_new_cards",
    "operations_named",
    "relevant_cards",
]
