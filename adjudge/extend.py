"""What a subclass of `Decision` is written with. The built-in decisions have the same."""

from adjudge.modules.case import NO_ANSWER, Case
from adjudge.modules.checks import Rejected
from adjudge.modules.opinion import Opinion, Shape
from adjudge.modules.question import Question
from adjudge.optimize.learned.fitted import Fitted, Learning

__all__ = ["NO_ANSWER", "Case", "Fitted", "Learning", "Opinion", "Question", "Rejected", "Shape"]
