import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tickets import TYPES, Refund

import adjudge
from adjudge.modules.schema.names import match_name
from adjudge.testing import ScriptedLM

NAMES = ["Deploy", "DeployCanary", "Approve", "RequestChanges", "DoNotMerge"]


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("deploy", "Deploy"),
        ("**deploy_canary**.", "DeployCanary"),
        ("Deploy Canary", "DeployCanary"),
        ("canary", "DeployCanary"),
        ("RequestChange", "RequestChanges"),
        ("The answer is: Approve", "Approve"),
        ("Dep", None),
        ("not Approve", None),
        ("Disapprove", None),
        ("Approve or Deploy", None),
        ("DeployCanaryLater", None),
        ("merge", None),
        ("not", None),
        ("", None),
    ],
)
def test_name_matching(written, name):
    assert match_name(written, NAMES) == name


@pytest.mark.parametrize(
    ("written", "name"), [("C#", "C++"), ("-1", "+1"), ("v11.0", "v1.10"), ("v1.1", "v1.10")]
)
def test_marks_that_carry_meaning_are_not_forgiven(written, name):
    assert match_name(written, [name, "Other"]) is None


def test_a_name_under_another_key_is_no_choice():
    assert adjudge.Choose(NAMES, lm=ScriptedLM({"not": "Approve"}))(context="x").source is None


def test_a_longer_name_is_not_the_shorter_one():
    assert match_name("DeployCanary", ["Deploy", "Approve"]) is None


@given(st.lists(st.text(min_size=1), min_size=1, max_size=5, unique=True), st.text())
def test_a_name_always_matches_itself_and_nothing_is_invented(names, noise):
    assert [match_name(name, names) for name in names] == names
    assert match_name(noise, names) in [*names, None]


def test_one_candidate_needs_no_model_unless_none_is_allowed():
    lm = ScriptedLM({"choice": "none"})
    assert adjudge.Choose([Refund], lm=lm)(context="x").source == "rule" and lm.calls == 0
    result = adjudge.Choose([Refund], lm=lm, allow_none=True)(context="x")
    assert (result.value, result.source, result.lm_calls) == (None, "model", 1)


def test_could_not_decide_is_neither_none_of_these_nor_the_first_candidate():
    result = adjudge.Choose(TYPES, lm=ScriptedLM("hmm"), allow_none=True)(context="x")
    assert (result.value, result.source, result.failed_checks) == (None, None, ["known_type"] * 3)
    with pytest.raises(adjudge.UndecidedError, match="known_type"):
        adjudge.choose_type(TYPES, "x", lm=ScriptedLM("hmm"))
    assert adjudge.choose_type(TYPES, "x", lm=ScriptedLM("hmm"), fallback=None) is None


def test_none_is_refused_unless_allowed():
    assert adjudge.Choose(TYPES, lm=ScriptedLM({"choice": "none"}))(context="x").source is None


def test_a_type_named_none_is_not_none_of_these():
    lm = ScriptedLM({"choice": "None"}, {"choice": "none_of_these"})
    decision = adjudge.Choose(["None", "Some"], lm=lm, allow_none=True)
    assert [decision(context="x").value for _ in range(2)] == ["None", None]


def test_docstrings_and_descriptions_reach_the_model():
    class Plain:
        """Not a pydantic model."""

    lm = ScriptedLM("Plain")
    types = {"Refund": Refund, "Plain": Plain, "Wait": {"description": "Do nothing yet."}}
    assert asyncio.run(adjudge.achoose_type(types, {"note": "hi"}, lm=lm)) is Plain
    for text in (
        "The customer wants money back.",
        "Not a pydantic model.",
        "Do nothing yet.",
        '{"note":"hi"}',
    ):
        assert text in lm.prompts[0]


def test_two_classes_with_one_name_are_refused():
    with pytest.raises(adjudge.InputError, match="two different types are named 'Refund'"):
        adjudge.Choose([Refund, type("Refund", (), {})])


MANY = {f"Tool{n}": {"description": f"Operates gadget{n}."} for n in range(199)} | {
    "Umbrella": {"description": "Keeps the rain off."}
}


def offered(request):
    return request.config.response_format["schema"]["properties"]["choice"]["enum"]


def test_two_hundred_candidates_are_shortlisted():
    lm = ScriptedLM({"choice": "Umbrella"})
    assert adjudge.choose_type(MANY, "rain hit my gadget", lm=lm) == "Umbrella"
    assert "Umbrella" in offered(lm.requests[0]) and len(offered(lm.requests[0])) <= 13


def test_a_shortlist_that_misses_is_followed_by_the_other_names():
    lm = ScriptedLM({"choice": "none"}, {"choice": "Umbrella"})
    assert adjudge.choose_type(MANY, "fix my gadget", lm=lm) == "Umbrella"
    assert "Umbrella" not in offered(lm.requests[0]) and "Umbrella" in offered(lm.requests[1])
