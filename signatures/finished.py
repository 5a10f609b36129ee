"""Is the wait over?"""

from typing import Literal

import dspy
from pydantic import BaseModel, ConfigDict


class Status(BaseModel):
    """What a check yields. With neither flag set, the answer is "not yet"."""

    model_config = ConfigDict(extra="forbid")

    success: bool = False
    canceled: bool = False
    message: str = ""


class JudgeFinished(dspy.Signature):
    """Someone is waiting for something. From the observation alone, say how it stands: "done" if it has \
happened, "failed" if it was canceled or has failed for good, and "waiting" if it is still under way or \
the observation does not show."""

    question: str = dspy.InputField()
    observation: str = dspy.InputField()
    status: Literal["done", "failed", "waiting"] = dspy.OutputField()
