"""The learned stage, on the real encoder."""

import asyncio
import itertools
import json
import runpy
import zipfile
from pathlib import Path
from typing import Literal

import dspy
import numpy as np
import pytest
from pydantic import BaseModel
from scipy.optimize import approx_fprime
from scipy.sparse import csr_matrix
from test_saved_programs import edit_manifest

import adjudge
from adjudge.modules.learned.heads.v1.numbers import read_number
from adjudge.modules.learned.protocol import Fitted
from adjudge.optimize.learned.certify import certified_threshold, least_rows
from adjudge.optimize.learned.heads.fit_tagger import _Loss
from adjudge.optimize.learned.routing import choose_route
from adjudge.runtime.encoder.encoder import DEFAULT_ENCODER, shared_encoder
from adjudge.testing import ScriptedLM

WORDING = {
    "Refund": ["refund my {}", "I want my money back for the {}", "you charged me twice for the {}"],
    "Outage": ["the {} is down", "I cannot reach the {}", "the {} keeps crashing"],
    None: ["thanks for the {}", "what a lovely {}"],
}
THINGS = [
    " ".join(p)
    for p in itertools.product(
        ["new", "old", "main", "spare", "blue"], ["app", "shop", "portal", "plan", "site"]
    )
]
ROWS = [
    {"context": form.format(thing), "expected": name}
    for name, forms in WORDING.items()
    for form in forms
    for thing in THINGS
]
TYPES = ["Refund", "Outage"]
STRANGE = "Quarterly photosynthesis of Baltic seaweed"


def using(program, lm):
    copy = program.deepcopy()
    copy.configure(lm=lm)
    return copy


def model_of(rows, knows):
    """A model that gives each row's label if it knows them, and otherwise "none"."""
    answers = {row["context"]: row["expected"] or "none" for row in rows}

    def reply(request):
        context = json.loads(request.messages[-1].text.splitlines()[0].removeprefix("Context: "))
        return {"choice": answers[context] if knows else "none"}

    return ScriptedLM(reply)


@pytest.fixture(scope="module")
def router():
    return adjudge.compile(adjudge.Choose(TYPES, lm="none"), ROWS, max_error=0.1)


def test_a_familiar_input_is_answered_as_certified_without_the_model(router):
    lm = ScriptedLM("unused")
    for text, value in [
        ("refund my new site", "Refund"),
        ("the old shop is down", "Outage"),
        ("thanks for the main app", None),
    ]:
        result = asyncio.run(using(router, lm).acall(context=text))
        assert (result.value, result.source, result.certified) == (value, "learned", True)
        assert 0.5 < result.confidence < 1
    assert lm.calls == 0


@pytest.mark.parametrize(
    "inputs",
    [
        {"context": STRANGE},
        {"context": "refund my new site " * 30},
        {"context": "refund my new site", "types": [*TYPES, "Praise"]},
        {"context": "refund my new site", "types": {"Refund": {"description": "Changed."}, "Other": {}}},
        {"context": "refund my new site", "allow_none": False},
    ],
)
def test_unlike_input_or_changed_types_are_passed_on_with_nearest_examples(router, inputs):
    lm = ScriptedLM({"choice": "Refund"})
    result = using(router, lm)(**inputs)
    assert (result.source, result.certified) == ("model", False) and "refund my" in lm.requests[0].messages[
        -3
    ].text


def test_the_guess_is_the_flagged_fallback_when_the_model_is_absent_or_down(router):
    for lm, error in (("none", None), (ScriptedLM(dspy.LMAuthError("bad key")), "LMAuthError: bad key")):
        result = using(router, lm)(context="my server went offline and nothing loads", allow_none=False)
        assert (result.value, result.source, result.certified, result.error) == (
            "Outage",
            "fallback",
            False,
            error,
        )


def test_checks_apply_to_the_learned_answer(router, tmp_path):
    def no_refunds(value, inputs):
        return value != "Refund"

    router.save(tmp_path / "p")
    result = adjudge.load(tmp_path / "p", lm="none", checks=[no_refunds])(context="refund my new site")
    assert (result.source, result.failed_checks) == (None, ["no_refunds"])


def test_the_certified_head_never_saw_its_calibration_rows():
    rows = [{**row, "context": f"{row['context']} ref{n}"} for n, row in enumerate(ROWS)]
    program = adjudge.LearnedOptimizer(max_error=0.1).compile(
        adjudge.Choose(TYPES), trainset=rows[::2], valset=rows[1:40:2]
    )
    calibrated, refitted = (
        {t for t in head.space.vocabulary if t[:4] == "=ref" and t[4:].isdigit()}
        for head in (program.heavy_part().load().calibrated, program.heavy_part().load().refitted)
    )
    assert (
        len(refitted) == 120
        and len(refitted - calibrated) == program.record["learned"]["held_out_rows"] == 36
    )
    assert {f"=ref{n}" for n in range(1, 40, 2)} <= refitted - calibrated


def test_too_few_rows_say_how_many_more_and_leave_only_a_fallback(capsys):
    program = adjudge.compile(adjudge.Choose(TYPES, lm="none"), ROWS[::4])
    more = program.record["learned"]["budgets"][0]["more_rows"]
    assert more >= 149 / 0.3 - 50 and f"needs about {more:,} to " in capsys.readouterr().err
    assert program(context=ROWS[0]["context"]).source == "fallback"


def test_an_outcome_with_a_tighter_budget_is_certified_on_its_own():
    program = adjudge.compile(
        adjudge.Choose(TYPES, lm="none"), ROWS, max_error=0.2, max_error_for={"Refund": 0.01}
    )
    assert [program(context=text).certified for text in ("refund my new site", "the old shop is down")] == [
        False,
        True,
    ]
    with pytest.raises(adjudge.InputError, match="Did you mean 'Refund'"):
        adjudge.compile(adjudge.Choose(TYPES, lm="none"), ROWS, max_error_for={"Refnud": 0.01})


@pytest.mark.parametrize(("model_knows", "source"), [(True, "model"), (False, "learned")])
def test_the_better_route_is_kept_for_that_model_alone(model_knows, source):
    coin_flips = [
        {"context": f"about the {t} {n}", "expected": TYPES[i * n % 7 % 2]}
        for i, t in enumerate(THINGS)
        for n in (1, 2, 3)
    ]
    rows = [*ROWS, *coin_flips]
    budgets = {"max_error": 0.1, "budget": 200}
    program = adjudge.compile(adjudge.Choose(TYPES, lm=model_of(rows, model_knows)), rows, **budgets)
    learned = program.record["learned"]
    assert learned["route"] == source and learned["chain_interval"][0] <= learned["chain_error"] < 0.3
    passed_on = [(row, r) for row, r in zip(rows, program.run_many(rows), strict=True) if not r.certified]
    assert source in {result.source for _, result in passed_on}
    other = model_of(rows, model_knows)
    other.model = "another"
    assert {using(program, other)(context=row["context"]).source for row, _ in passed_on} == {"model"}


@pytest.mark.parametrize(
    ("rows", "guess_right", "model_right", "route"),
    [(10, 5, 5, "learned"), (10, 5, 6, "model"), (8, 5, 3, "model"), (8, 5, 2, "learned")],
)
def test_a_few_rows_choose_the_guess_only_by_a_clear_lead(rows, guess_right, model_right, route):
    fitted = Fitted.uncertified([{}] * rows, [n < guess_right for n in range(rows)])
    record = choose_route(fitted, [n < model_right for n in range(rows)])
    assert record["route"] == route


def test_demos_are_looked_for_only_when_a_model_will_read_them(monkeypatch):
    program = adjudge.compile(adjudge.Choose(TYPES, lm="none"), ROWS[:40])
    searches = []
    monkeypatch.setattr(type(program.compiled.bank), "nearest", lambda *args: searches.append(args) or [])
    assert program(context="my parcel").source == "fallback" and not searches
    assert using(program, ScriptedLM({"choice": TYPES[0]}))(context="my parcel").source == "model"
    assert searches


class Scale(BaseModel):
    service: str
    replicas: int
    zone: Literal["eu", "us"]
    owner: str | None = None


class Stop(BaseModel):
    service: str


SCALE_ROWS = [
    {
        "context": f"scale {thing} to {said} replicas in {place}" + f" for team{n}" * (n % 2),
        "expected": {
            "service": thing,
            "replicas": number,
            "zone": zone,
            **({"owner": f"team{n}"} if n % 2 else {}),
        },
    }
    for n, (thing, (said, number), (place, zone)) in enumerate(
        itertools.product(
            THINGS, [("3", 3), ("twelve", 12), ("40", 40)], [("Europe", "eu"), ("America", "us")]
        )
    )
]
for n, row in enumerate(SCALE_ROWS):
    if n % 3 == 0 and "owner" in row["expected"]:
        row["context"] = row["context"].removesuffix(f" for {row['expected'].pop('owner')}")


def test_fill_and_decide_learn_copied_closed_and_number_fields():
    fill = adjudge.compile(adjudge.Fill(Scale, lm="none"), SCALE_ROWS, max_error=0.2)
    assert fill(context="scale old site to 3 replicas in Europe").certified
    assert not fill(context="scale old site to 3 replicas in Europe", instruction="Double it.").certified
    rows = [{**row, "expected": {"type": "Scale", "fields": row["expected"]}} for row in SCALE_ROWS]
    rows += [
        {"context": f"shut down {t}", "expected": {"type": "Stop", "fields": {"service": t}}} for t in THINGS
    ]
    decide = adjudge.compile(adjudge.Decide([Scale, Stop], lm="none"), rows, max_error=0.2)
    for program in (fill, decide):
        value = program(context="scale green queue to seven replicas in America for team900").value
        assert value == Scale(service="green queue", replicas=7, zone="us", owner="team900")
    assert decide(context="shut down red api").value == Stop(service="red api")


def test_a_signature_of_closed_outputs_is_learnt_and_composes_with_stock_optimizers():
    class Triage(dspy.Signature):
        ticket: str = dspy.InputField()
        team: Literal["billing", "other"] = dspy.OutputField()
        urgent: bool = dspy.OutputField()

    examples = [
        dspy.Example(
            ticket=r["context"],
            team="billing" if r["expected"] == "Refund" else "other",
            urgent=r["expected"] == "Outage",
        ).with_inputs("ticket")
        for r in ROWS
    ]
    program = adjudge.LearnedOptimizer(max_error=0.1).compile(
        adjudge.Decision(Triage, lm="none"), trainset=examples
    )
    program = dspy.LabeledFewShot(k=2).compile(program, trainset=examples)
    result = program(ticket="the old shop is down")
    assert (result.value, result.certified, len(program.predict.demos)) == (
        {"team": "other", "urgent": True},
        True,
        2,
    )


def test_saving_keeps_every_answer_with_no_pickle_and_batches_change_none(router, tmp_path, python):
    router.save(tmp_path / "p")
    with zipfile.ZipFile(next((tmp_path / "p").glob("heads-*"))) as archive:
        assert {Path(name).suffix for name in archive.namelist()} == {".npy", ".json"}
    rows = [*ROWS[::20], {"context": STRANGE}]
    done = python(
        f"import adjudge, json, sys; results = adjudge.load('p', lm='none').run_many({rows!r})\n"
        "assert not {'sklearn', 'scipy', 'torch', 'adjudge.optimize'} & set(sys.modules)\n"
        "print(json.dumps([[r.value, r.source, r.confidence] for r in results]))"
    )
    singly = [router(context=row["context"]) for row in rows]
    assert json.loads(done.stdout) == [[r.value, r.source, r.confidence] for r in singly]


def test_a_changed_encoder_is_refused(router, tmp_path):
    router.save(tmp_path / "p")
    edit_manifest(tmp_path / "p", lambda manifest: manifest["learned"].update(encoder_sha256="0" * 64))
    with pytest.raises(adjudge.ProgramError, match=r"the encoder .* has changed"):
        adjudge.load(tmp_path / "p")


def test_the_encoder_reads_meaning_and_the_end_of_a_long_text():
    encoder = shared_encoder(DEFAULT_ENCODER)
    cat, kitten, tax = (encoder.encode(text).vector for text in ("a small cat", "a kitten", "income tax"))
    assert cat @ kitten > 0.6 > 0.3 > cat @ tax
    long = encoder.encode("word " * 508 + "kitten " * 192)
    assert (
        len(long.tokens) == 700
        and long.vector @ kitten > encoder.encode("word " * 700).vector @ kitten + 0.05
    )


def test_the_bound_holds_in_simulation_where_a_point_estimate_breaks_it():
    found = runpy.run_path(str(Path(__file__).parent.parent / "benchmarks" / "bound_simulation.py"))[
        "simulate"
    ](300)
    assert found["certified"]["broke the budget"] <= 0.05 < 0.3 < found["point estimate"]["broke the budget"]
    assert found["certified"]["mean share answered"] > 0.2


@pytest.mark.parametrize(("budget", "rows"), [(0.05, 59), (0.02, 149), (0.01, 299)])
def test_the_fewest_rows_that_can_certify(budget, rows):
    assert least_rows(budget) == rows
    assert [certified_threshold([0.5], [(1.0, True)] * n, budget) for n in (rows - 1, rows)] == [None, 0.5]


def test_the_crfs_gradient_matches_its_loss():
    chance = np.random.default_rng(0)
    loss = _Loss(
        csr_matrix(np.eye(5, 3, dtype="f4")),
        chance.random((5, 2), "f4"),
        [[1, 2, 0], [0, 3]],
        fields=2,
        penalty=0.1,
    )
    weights = chance.normal(size=loss.size)
    assert loss(weights)[1] == pytest.approx(approx_fprime(weights, lambda w: loss(w)[0], 1e-3), abs=0.01)


@pytest.mark.parametrize(
    ("text", "number"),
    [("1,200", 1200), ("-2.5", -2.5), ("Twenty-one", 21), ("1,2", None), ("one two", None)],
)
def test_numbers(text, number):
    assert read_number(text) == number
