import itertools

import pytest
from pydantic import BaseModel, Field

import adjudge
from adjudge import Instructions
from adjudge.testing import ScriptedLM


class Room(BaseModel):
    name: str


class SetHeating(BaseModel):
    """Set a room's temperature."""

    room: Room
    degrees: int = Field(le=30)


class LockDoors(BaseModel):
    """Lock every door."""


TYPES = [SetHeating, LockDoors]
HEAT = {"type": "SetHeating", "fields": {"room": {"name": "hall"}, "degrees": 20}}


def answer(*operations):
    return {"actionable": bool(operations), "operations": list(operations), "reply": ""}


def test_classes_come_back_as_instances_and_as_text():
    lm = ScriptedLM(answer(HEAT, {"type": "lock_doors", "fields": {}}))
    result = Instructions(TYPES, lm=lm)(message="hall to 20 and lock up")
    assert result.value.operations == [SetHeating(room=Room(name="hall"), degrees=20), LockDoors()]
    assert result.value.instructions == ['SetHeating(room={"name": "hall"}, degrees=20)', "LockDoors()"]
    assert result.to_dict()["value"]["operations"][0] == HEAT
    assert "Set a room's temperature." in lm.prompts[0]
    assert lm.requests[0].config.response_format["schema"]["$defs"]["t0_Room"]["required"] == ["name"]
    again = Instructions(TYPES, lm="none")(message="\n".join(result.value.instructions))
    assert (again.source, again.value) == ("rule", result.value)


def test_a_bad_value_is_fed_back_and_a_missing_one_is_asked_for():
    hot = {**HEAT, "fields": {**HEAT["fields"], "degrees": 99}}
    result = Instructions(TYPES, lm=ScriptedLM(answer(hot), answer(HEAT)))(message="hall to 20")
    assert (result.failed_checks, result.value.outcome) == (["valid"], "proposal")
    vague = {"type": "SetHeating", "fields": {"room": {"name": "hall"}}}
    proposal = Instructions(TYPES, lm=ScriptedLM(answer(vague)))(message="heat the hall").value
    assert (proposal.outcome, "degrees" in proposal.reply) == ("clarification", True)


@pytest.mark.parametrize(
    ("message", "outcome"),
    [
        ("please lock the doors", "proposal"),
        ("set the heating", "clarification"),
        ("don't lock the doors", "chat"),
    ],
)
def test_with_no_model_an_operation_is_found_by_its_name(message, outcome):
    result = Instructions(TYPES, lm="none")(message=message)
    assert (result.source, result.value.outcome) == ("fallback", outcome)


def test_single_requests_teach_messages_that_join_several(tmp_path):
    def schema(field):
        return {"type": "object", "properties": {field: {"type": "string"}}, "required": [field]}

    values = {
        ("play", "song"): (
            ["play {}", "put on {}", "I want to hear {}"],
            "Blue Moon|Salt and Light|Yellow|Rise and Shine|Hey Now|Clocks",
        ),
        ("weather", "city"): (
            ["weather in {}", "is it raining in {}", "tell me the forecast for {}"],
            "Oslo|Lima|Port Said|Kyoto|Turin|Quito",
        ),
    }
    rows = [
        {
            "message": form.format(value),
            "expected": {"operations": [{"type": name, "fields": {field: value}}]},
        }
        for (name, field), (forms, known) in values.items()
        for form, value in itertools.product(forms, known.split("|"))
    ]
    types = {name: schema(field) for name, field in values}
    adjudge.compile(Instructions(types, lm="none"), rows, progress=False).save(tmp_path / "program")
    program = adjudge.load(tmp_path / "program", lm="none")
    proposal = program(
        message="put on Salt and Light and tell me the forecast for Bergen, but don't play Yellow"
    ).value
    assert proposal.instructions == ['play(song="Salt and Light")', 'weather(city="Bergen")']
