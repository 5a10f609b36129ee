"""Can this task start?"""

from typing import Any, Literal, NotRequired

import dspy
from pydantic import BaseModel, ConfigDict
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12


class Contract(TypedDict):
    """Something that a phase has published for others to build on."""

    name: str
    kind: NotRequired[str | None]
    signature: NotRequired[str | None]
    package: NotRequired[str | None]
    producer: NotRequired[str | None]


class Snapshot(TypedDict, total=False):
    """The board at one moment. `claims` maps a file to the phase that holds it."""

    contracts: list[Contract] | None
    claims: dict[str, str | None] | None
    running: list[str] | None
    completed: list[str] | None


class Task(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    body: str
    id: str = ""
    title: str = ""
    scope: tuple[str, ...] = ()
    consumes: tuple[str, ...] = ()
    depends_on: tuple[str, ...] = ()


class Verdict(BaseModel):
    """A CONFLICT with a `conflict_file` is a file claim; one without is a contradiction of contracts."""

    model_config = ConfigDict(extra="forbid")

    decision: Literal["PROCEED", "NEED_INFO", "CONFLICT"]
    reason: str = ""
    missing_info: list[str] = []
    conflict_with: str | None = None
    conflict_file: str | None = None


class AssessReadiness(dspy.Signature):
    """A coding task is about to start. Only structural blockers block it: a type, interface or function \
of this project that it uses and that is not on the board, or a file that it must change and that another \
phase has claimed. Doubt about a detail never blocks. Answer each question true or false, under its name."""

    snapshot: str = dspy.InputField()
    task: str = dspy.InputField()
    questions: str = dspy.InputField()
    answers: dict[str, Any] = dspy.OutputField()


class JudgeReadiness(dspy.Signature):
    """A coding task is about to start. Decide whether something structural blocks it. CONFLICT: it must \
change a file that another phase has claimed; a file that it only reads or mentions is no conflict. \
Otherwise NEED_INFO: it uses a type, interface or function of this project, in its prose or in its code, \
that is not on the board and that it does not define itself. Names from a language or a library, and names \
in asides, are not needed. Otherwise PROCEED. Doubt about a detail never blocks."""

    board: str = dspy.InputField()
    task: str = dspy.InputField()
    decision: Literal["PROCEED", "NEED_INFO", "CONFLICT"] = dspy.OutputField()
    missing_info: list[str] = dspy.OutputField(desc="for NEED_INFO, each missing name as the task spells it")
    conflict_file: str | None = dspy.OutputField(desc="for CONFLICT, the claimed file")
