"""What the routes take and give, as models for the OpenAPI document. They validate no request."""

from __future__ import annotations

from typing import Any, Generic, Literal, TypeVar

from pydantic import BaseModel, Field, create_model

from adjudge.modules.core.decision import Decision
from adjudge.modules.core.result import Source
from adjudge.modules.schema.types import UNWRITABLE
from adjudge.runtime.text import quoted
from adjudge.signatures.finished import Status
from adjudge.signatures.instructions import Operation, Proposal
from adjudge.signatures.readiness import Snapshot, Task, Verdict

Value = TypeVar("Value")
Context = str | dict[str, Any] | list[Any] | float | bool
Types = dict[str, dict[str, Any] | str] | list[str | dict[str, Any]]


class ChoiceRow(BaseModel):
    context: Context
    types: Types | None = None
    allow_none: bool | None = None


class DecideRow(ChoiceRow):
    now: str | None = None


class FillRow(BaseModel):
    context: Context
    now: str | None = None
    types: Types | None = None
    type: str | dict[str, Any] | None = None
    instruction: str | None = None


class FinishedRow(BaseModel):
    question: str
    observation: Context


class ReadinessRow(BaseModel):
    task: Task | str
    board: Snapshot


class Card(BaseModel):
    id: str | int
    title: str
    column: str | None = None


class CardBoard(BaseModel):
    name: str = ""
    columns: list[str] = []
    cards: list[Card] = []


class Turn(BaseModel):
    role: str
    content: str


class InstructionsRow(BaseModel):
    message: str
    board: CardBoard | None = None
    history: list[Turn | str] | None = None
    collections: dict[str, list[Any] | dict[str, Any]] | None = None
    types: Types | None = None


class PlainProposal(Proposal):
    operations: list[Operation]


class Answer(BaseModel, Generic[Value]):
    value: Value | None
    source: Source | None
    certified: bool
    confidence: float | None
    failed_checks: list[str]
    lm_calls: int
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    seconds: float
    error: str | None
    left_out: list[str]
    id: str | None
    version: str | None
    field_sources: dict[str, Source] | None = Field(None, description="Only where they differ.")
    why: dict[str, Any] | None = Field(None, description="Only with --explain.")


class Judged(BaseModel):
    """A noul has `noul` alone. A choice has `choice`, and a score has `score` and `legend`."""

    type: Literal["noul", "choice", "score"]
    noul: float | None = None
    choice: str | None = None
    score: float | None = None
    legend: dict[str, Any] | None = None
    probabilities: dict[str, float] | None = None
    confidence: float | None = None


class TrueLabel(BaseModel):
    id: str = Field(pattern="^[0-9a-f]{24}$")
    expected: Any
    random: bool = Field(False, description="The input was drawn at random, so an audit may count it.")


Refusal = create_model("Refusal", detail=str)
Answered = create_model("Answered", model=str, answers=dict[str, Judged], usage=dict[str, int])
_Model = create_model("Model", name=str, description=str, release_date=str)
Models = create_model("Models", models=list[_Model])  # type: ignore[valid-type]
_Program = create_model("Program", version=str | None, stale=bool, drift=(dict[str, Any] | None, None))
Health = create_model("Health", status=str, decisions=dict[str, _Program])  # type: ignore[valid-type]
_BUILT_IN: dict[str, tuple[Any, Any]] = {
    "choose": (ChoiceRow, str),  # Not an enum, since a row may bring types of its own.
    "decide": (DecideRow, create_model("Decided", type=str, fields=Any)),
    "fill": (FillRow, Any),
    "finished": (FinishedRow, Status),
    "readiness": (ReadinessRow, Verdict),
    "instructions": (InstructionsRow, PlainProposal),
}


def row_and_answer(decision: Decision[Any]) -> tuple[Any, Any]:
    form, untyped = decision.form, dict.fromkeys(decision.input_names, (Any, None))
    is_plain = decision.input_names == form.input_names and UNWRITABLE not in quoted(form.field_schemas())
    outputs = (
        form.outputs
        if len(form.output_names) > 1
        else form.outputs.model_fields[form.output_names[0]].annotation
    )
    row, value = _BUILT_IN.get(decision.name) or (
        form.inputs if is_plain else create_model("Inputs", **untyped),  # type: ignore[call-overload]
        outputs if type(decision).ask is Decision.ask else Any,
    )
    value = list[str] if getattr(decision, "many", False) else value
    return row, Answer[value]  # type: ignore[valid-type]
