"""Is the wait over?"""

from typing import Literal

import dspy
from pydantic import BaseModel, ConfigDict


class Status(BaseModel):
    """What a check yields. With no flag set, the answer is "not yet". `failed` also sets `canceled`."""

    model_config = ConfigDict(extra="forbid")

    success: bool = False
    canceled: bool = False
    failed: bool = False
    message: str = ""

    def model_post_init(self, context: object) -> None:
        self.canceled = self.canceled or self.failed


class JudgeFinished(dspy.Signature):
    """Someone is waiting for something. From the observation alone, say how it stands: "done" if it has \
happened, "failed" if it was canceled or has failed for good, and "waiting" if it is still under way or \
the observation does not show."""

    question: str = dspy.InputField()
    observation: str = dspy.InputField()
    status: Literal["done", "failed", "waiting"] = dspy.OutputField()


class JudgeWait(dspy.Signature):
    """Someone is waiting for what the question names. From the observation alone, say how that very thing \
stands: "done" if it has happened, "failed" if it has failed for good, "canceled" if someone called it off, \
and "waiting" if it is still under way, may recover, or the observation does not show. If the check itself \
hit an error, or something will be retried, that is "waiting"."""

    question: str = dspy.InputField()
    observation: str = dspy.InputField()
    status: Literal["done", "failed", "canceled", "waiting"] = dspy.OutputField()
