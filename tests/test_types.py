"""Types as people declare them, and replies as models write them."""

import datetime
import enum
from decimal import Decimal
from typing import Literal

import dspy
import pydantic
import pytest

import adjudge
from adjudge.modules.schema.names import match_name
from adjudge.testing import ScriptedLM

PHOTO = "data:image/png;base64,AAAA"


class Team(enum.Enum):
    BILLING = 1
    SHIPPING = 2


class Named(enum.StrEnum):
    BILLING = "b"
    SHIPPING = "s"


class Visit(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(strict=True)
    day: datetime.date
    guests: int = 0

    @pydantic.model_validator(mode="before")
    @classmethod
    def unchanged(cls, data):
        return data


def signature(kind, name="field"):
    return dspy.Signature({"text": (str, dspy.InputField()), name: (kind, dspy.OutputField())})


def by_fill(kind, reply, text="hello", name="field"):
    lm = ScriptedLM({name: reply})
    result = adjudge.Fill(pydantic.create_model("Form", **{name: (kind, ...)}), lm=lm)(context=text)
    return result.source and vars(result.value)[name], result.source, lm


def by_signature(kind, reply, text="hello", name="field"):
    lm = ScriptedLM({name: reply})
    result = adjudge.Decision(signature(kind, name), lm=lm)(text=text)
    return result.value, result.source, lm


@pytest.mark.parametrize("ask", [by_fill, by_signature])
class TestFields:
    @pytest.mark.parametrize(
        ("kind", "reply", "value"),
        [
            (Team, "SHIPPING", Team.SHIPPING),
            (Team, "2", Team.SHIPPING),
            (list[Team], "billing, shipping", [Team.BILLING, Team.SHIPPING]),
            (Literal["low", "high"], "**High**.", "high"),
            (Literal["low", "high"], ["low"], "low"),
            (Literal["A", "A-"], "a-", "A-"),
            (Literal["none", "some"] | None, "None", "none"),
            (int | None, "N/A", None),
            (str | None, "null", None),
            (str, "null", "null"),
            (list[str], "red", ["red"]),
            (float, "$1,250.50", 1250.5),
            (float, ".5", 0.5),
            (bool, "Yes.", True),
            (Visit, {"day": "2031-03-25"}, Visit(day=datetime.date(2031, 3, 25))),
        ],
    )
    def test_a_reply_with_one_meaning_is_taken(self, ask, kind, reply, value):
        assert ask(kind, reply)[:2] == (value, "model")

    @pytest.mark.parametrize(
        ("kind", "reply"),
        [(list[str], "Lee, Ann"), (Literal["low", "high"], "not high"), (Literal["<5", "many"], ">5")],
    )
    def test_any_other_is_rejected(self, ask, kind, reply):
        assert ask(kind, reply)[1] is None

    def test_a_null_that_was_there_to_copy_is_text(self, ask):
        assert ask(str | None, "Null", "My name is Ann Null")[0] == "Null"

    def test_members_names_are_shown_and_stay_out_of_the_schema(self, ask):
        lm = ask(Team, 1)[2]
        assert "1 for BILLING | 2 for SHIPPING" in lm.requests[0].system + lm.prompts[0]
        assert "BILLING" not in str(lm.requests[0].config.response_format)

    @pytest.mark.filterwarnings("ignore:Field name")
    @pytest.mark.parametrize("name", ["keys", "items", "values", "get", "copy", "json", "labels", "inputs"])
    def test_a_field_may_be_named_like_a_method(self, ask, name):
        assert ask(list[str], ["a"], name=name)[0] == ["a"]


@pytest.mark.parametrize("name", ["keys", "items", "values", "get", "copy", "kwargs", "inputs"])
@pytest.mark.filterwarnings("ignore:Field name")
def test_so_may_an_input(name, tmp_path):
    declared = dspy.Signature({name: (str, dspy.InputField()), "ok": (bool, dspy.OutputField())})
    decision = adjudge.Decision(declared, lm=ScriptedLM({"ok": True}))
    rows = [{name: f"row {n}", "ok": True} for n in range(6)]
    adjudge.compile(decision, rows, optimizer="labeled", learned=False, progress=False).save(tmp_path / "p")
    assert adjudge.load(tmp_path / "p", decision=decision)(**{name: "hello"}).value is True


@pytest.mark.parametrize("kind", [Team, Named])
@pytest.mark.parametrize("reply", ["SHIPPING", "shipping"])
def test_an_enums_members_are_the_options(kind, reply, tmp_path):
    rows = [{"text": "late", "label": kind.SHIPPING}, {"text": "fee", "label": "Billing"}]
    lm = ScriptedLM({"choice": reply})
    adjudge.compile(adjudge.Choose(list(kind), lm="none"), rows, progress=False).save(tmp_path / "p")
    for decision in (adjudge.Choose(kind, lm=lm), adjudge.load(tmp_path / "p", types=kind, lm=lm)):
        assert decision(context="My parcel is late").value is kind.SHIPPING


@pytest.mark.parametrize(
    ("written", "names", "meant"),
    [
        (">5", ["<5", "other"], None),
        ("a-", ["A", "A-", "A+"], "A-"),
        ("कम", ["काम", "घर"], None),
        ("👎", ["👍", "other"], None),
        ("✅ Billing", ["billing", "outage"], "billing"),
        ("<billing>", ["billing", "outage"], "billing"),
        ("3.0", ["3", "30"], "3"),
    ],
)
def test_signs_and_marks_tell_names_apart(written, names, meant):
    assert match_name(written, names) == meant


@pytest.mark.parametrize(
    ("kind", "label", "reply", "score"),
    [
        (set[int], [1, 9], [9, 1], 1),
        (list[int], [1, 9], [9, 1], 0),
        (Decimal, "12.50", 12.5, 1),
        (Decimal, "12.50", "12.51", 0),
        (dict[str, list[Decimal]], {"a": ["100"]}, {"a": ["100.0"]}, 1),
        (datetime.datetime, "2031-03-25T12:00:00Z", "2031-03-25T13:00:00+01:00", 1),
    ],
)
def test_equal_values_score_alike(kind, label, reply, score):
    lm = ScriptedLM({"field": reply})
    fill = adjudge.Fill(pydantic.create_model("Form", field=(kind, ...)), lm=lm)
    for decision in (fill, adjudge.Decision(signature(kind), lm=lm)):
        rows = [{"text": "hello", "expected": {"field": label}}]
        assert adjudge.evaluate(decision, rows, progress=False).accuracy == score


def test_an_image_is_refused_and_never_sent_as_text():
    class Parcel(pydantic.BaseModel):
        photos: list[dspy.Image]

    lm = ScriptedLM({"ok": True})
    own = dspy.Signature({"photo": (dspy.Image, dspy.InputField()), "ok": (bool, dspy.OutputField())})
    for call in (
        lambda: adjudge.Decision(own, lm=lm)(photo=dspy.Image(PHOTO)),
        lambda: adjudge.Decision(own, lm=lm)(photo={"url": PHOTO}),
        lambda: adjudge.Choose(["a", "b"], lm=lm)(context=Parcel(photos=[dspy.Image(PHOTO)])),
    ):
        with pytest.raises(adjudge.InputError, match=r"dspy\.Image"):
            call()
    assert not lm.requests
