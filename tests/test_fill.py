import datetime
import enum
import threading
from typing import Literal

import pytest
from pydantic import BaseModel, ConfigDict, Field, RootModel, field_validator, model_validator
from tickets import TYPES, Outage, Refund

import adjudge
from adjudge.modules.schema.grounding import Grounding
from adjudge.testing import ScriptedLM


class Colour(enum.Enum):
    RED = "red"
    BLUE = "blue"


class Node(BaseModel):
    label: str
    children: list["Node"] = []


class Everything(BaseModel):
    instructions: str
    config: dict[str, int]
    items: list[Refund]
    either: Refund | Outage
    tree: Node
    colour: Colour
    level: Literal[1, 2, 3]
    due: datetime.date
    sender: str = Field(alias="from")
    account: str
    note: str | None = None


EVERYTHING = {
    "instructions": "go",
    "config": {"retries": 3},
    "items": [{"order": "A1"}],
    "either": {"service": "db"},
    "tree": {"label": "a", "children": [{"label": "b"}]},
    "colour": "blue",
    "level": 2,
    "due": "2027-01-31",
    "from": "ops",
    "account": "00420017",
}


def test_every_kind_of_field():
    lm = ScriptedLM({**EVERYTHING, "note": None})
    result = adjudge.Fill(lm=lm)(context="x", type=Everything)
    assert result.value == Everything.model_validate(EVERYTHING)
    assert result.value.account == "00420017" and "note" not in result.value.model_fields_set
    assert result.to_dict()["value"] == EVERYTHING
    sent = lm.requests[0].config.response_format["schema"]
    assert sent["properties"]["config"]["additionalProperties"] == {"type": "integer"}


def test_a_json_schema_works_like_the_class():
    assert adjudge.fill(Everything.model_json_schema(), "x", lm=ScriptedLM(EVERYTHING)) == EVERYTHING
    with pytest.raises(adjudge.UndecidedError, match="due: 'soon' is not a 'date'"):
        adjudge.fill(Everything.model_json_schema(), "x", lm=ScriptedLM({**EVERYTHING, "due": "soon"}))


def test_a_recursive_class_at_the_root():
    assert adjudge.fill(Node, "x", lm=ScriptedLM(EVERYTHING["tree"])).children == [Node(label="b")]


def test_root_models():
    assert adjudge.fill(RootModel[list[int]], "x", lm=ScriptedLM({"root": [1, 2]})).root == [1, 2]
    assert adjudge.fill(RootModel[dict[str, int]], "x", lm=ScriptedLM({"a": 1})).root == {"a": 1}


class Job(BaseModel):
    model_config = ConfigDict(arbitrary_types_allowed=True, frozen=True, strict=True)

    lock: type(threading.Lock())
    history: list[Refund]
    tags: dict[str, list[str]] = Field(alias="labels")
    start: datetime.date


def test_context_values_come_back_as_the_same_objects_and_only_the_rest_is_written():
    context = {"lock": threading.Lock(), "history": [Refund(order="A1")], "tags": {"a": ["b"]}, "other": 1}
    lm = ScriptedLM({"start": "2027-01-01", "history": []})
    job = adjudge.fill(Job, context, "start in the new year", lm=lm)
    assert job.lock is context["lock"] and job.history is context["history"] and job.tags is context["tags"]
    assert job.start == datetime.date(2027, 1, 1)
    assert list(lm.requests[0].config.response_format["schema"]["properties"]) == ["start"]
    assert "start in the new year" in lm.prompts[0]


def test_nothing_left_to_write_means_no_call_and_json_values_are_still_converted():
    result = adjudge.Fill(lm="none")(context={**EVERYTHING, "note": None}, type=Everything)
    assert (result.source, result.lm_calls) == ("rule", 0)
    assert result.value.items == [Refund(order="A1")] and result.value.due == datetime.date(2027, 1, 31)


@pytest.mark.parametrize("target", [Refund, Refund.model_json_schema()])
def test_a_context_value_that_the_field_refuses_is_named_before_any_call(target):
    with pytest.raises(adjudge.InputError, match="the context does not fit Refund: amount"):
        adjudge.fill(target, {"amount": "lots"}, lm=ScriptedLM("unused"))


class Range(BaseModel):
    low: int = Field(ge=0)
    high: int
    unit: str = "m"

    @field_validator("unit")
    @classmethod
    def lower(cls, unit):
        return unit.lower()

    @model_validator(mode="after")
    def ordered(self):
        assert self.low <= self.high, "low is above high"
        return self


def test_validators_and_constraints_are_fed_back():
    lm = ScriptedLM({"low": -1, "high": 2}, {"low": 3, "high": 2}, {"low": 1, "high": 2, "unit": "KM"})
    assert adjudge.fill(Range, "x", lm=lm) == Range(low=1, high=2, unit="km")
    assert "greater than or equal to 0" in lm.prompts[1] and "low is above high" in lm.prompts[2]


@pytest.mark.parametrize("reply", [{"order": 420017}, {"order": None}, {"order": "A1", "amout": 5}, {}])
def test_a_reply_that_would_lose_something_is_rejected(reply):
    assert adjudge.Fill(Refund, lm=ScriptedLM(reply))(context="x").failed_checks == ["valid"] * 3


def test_an_unknown_key_is_refused_at_any_depth():
    reply = {"label": "a", "children": [{"label": "b", "childs": []}]}
    assert '"childs" is not a field' in adjudge.Fill(Node, lm=ScriptedLM(reply))(context="x").error


@pytest.mark.parametrize(
    ("schema", "reply"),
    [
        ({"oneOf": [{"properties": {key: {}}, "required": [key]} for key in "ab"]}, {"a": 1}),
        ({"properties": {"price": {"type": "number", "multipleOf": 0.01}}}, {"price": 19.99}),
    ],
)
def test_awkward_schemas_accept_valid_replies(schema, reply):
    assert adjudge.fill(schema, "x", lm=ScriptedLM(reply)) == reply


class Settings(BaseModel):
    retries: int = 3


def test_the_fallback_is_the_callers_then_the_defaults_then_an_error():
    mine = Settings(retries=9)
    assert adjudge.fill(Settings, "x", lm=ScriptedLM("?"), fallback=mine) is mine
    result = adjudge.Fill(Settings, lm=ScriptedLM("?"))(context="x")
    assert (result.value, result.source) == (Settings(), "fallback")
    with pytest.raises(adjudge.UndecidedError) as defaults_only:
        adjudge.fill(Settings, "x", lm=ScriptedLM("?"))
    assert defaults_only.value.result.value == Settings()
    assert adjudge.Fill(Refund, lm=ScriptedLM("?"))(context="x").source is None


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ({"properties": {"a": {"type": "text"}}}, "not a valid JSON Schema: properties.a.type"),
        ({"properties": {"a": {"$ref": "other.json"}}}, "does not point inside"),
        ({"properties": {"a": {"$ref": "#/properties/a"}}}, "loop"),
    ],
)
def test_a_broken_schema_is_named(schema, message):
    with pytest.raises(adjudge.InputError, match=message):
        adjudge.fill(schema, "x", lm="none")


def test_decide_is_choose_then_fill():
    result = adjudge.Decide(TYPES, lm=ScriptedLM({"choice": "outage"}, {"service": "db"}))(context="x")
    assert (result.value, result.lm_calls) == (Outage(service="db"), 2)
    assert result.to_dict()["value"] == {"type": "Outage", "fields": {"service": "db"}}


def test_decide_with_one_type_and_a_full_context_is_a_rule():
    result = adjudge.Decide({"Outage": Outage.model_json_schema()}, lm="none")(context={"service": "db"})
    assert (result.value, result.source) == ({"type": "Outage", "fields": {"service": "db"}}, "rule")


def test_a_small_models_made_up_optional_values_are_dropped():
    text, number = {"type": "string"}, {"type": "integer"}
    schema = {"properties": {"to": text, "cc": text, "copies": number, "pages": number}, "required": ["to"]}
    written = {"to": "ops", "cc": "nobody@example.com", "copies": 12, "pages": 1}
    assert Grounding(schema, "send 12 copies on", []).trim(written) == {"to": "ops", "copies": 12}
    assert Grounding(schema, "send a dozen copies", []).trim({"copies": 12}) == {"copies": 12}
