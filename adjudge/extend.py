"""What a subclass of `Decision` or `Stage` is written with. The built-in ones have the same."""

from adjudge.modules.core.question import Question
from adjudge.modules.learned.heads.shape import Shape
from adjudge.modules.learned.protocol import Fitted, Guess, Learning, Stage
from adjudge.modules.schema.case import NO_ANSWER, Case
from adjudge.modules.schema.validation import Rejected

Opinion = Guess
"""The first release's name for it."""

__all__ = [
    "NO_ANSWER",
    "Case",
    "Fitted",
    "Guess",
    "Learning",
    "Opinion",
    "Question",
    "Rejected",
    "Shape",
    "Stage",
]
