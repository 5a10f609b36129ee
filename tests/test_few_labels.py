"""From no labels to a few: names, unlabelled rows, a teacher, the expected bound, scope and reasons."""

import csv
import json
import random
from pathlib import Path

import numpy as np
import pytest
from fastapi.testclient import TestClient

import adjudge
from adjudge.optimize.learned.certify import expected_threshold
from adjudge.server.app import create_app
from adjudge.server.programs import Served
from adjudge.testing import ScriptedLM

with (Path(__file__).parent.parent / "data/tickets/train.csv").open(encoding="utf-8") as file:
    TICKETS = [{"context": row["text"], "expected": row["label"]} for row in csv.DictReader(file)]
random.Random(0).shuffle(TICKETS)
TRAIN, POOL, TEST = TICKETS[:150], [row["context"] for row in TICKETS[150:750]], TICKETS[750:1050]
TEAMS = sorted({row["expected"] for row in TICKETS})
LABELS = {row["context"]: row["expected"] for row in TICKETS}
STRANGE = [
    "What is the tallest mountain in Peru?",
    "Who won the 1998 World Cup?",
]


def compiled(rows=TRAIN, lm="none", allow_none=None, **options):
    return adjudge.compile(
        adjudge.Choose(TEAMS, lm=lm, allow_none=allow_none), rows, progress=False, **options
    )


def accuracy(program):
    return np.mean(
        [result.value == row["expected"] for result, row in zip(program.run_many(TEST), TEST, strict=True)]
    )


def always_right(request):
    return {"choice": LABELS[json.loads(request.messages[-1].text.partition("Context: ")[2].splitlines()[0])]}


@pytest.fixture(scope="module")
def small():
    return compiled()


def test_names_alone_give_a_flagged_guess():
    decision = adjudge.Choose({"A": "A charge or an invoice", "B": "The site is down"}, lm="none")
    result = decision(context="You billed me twice")
    assert (result.value, result.source, result.certified) == ("A", "fallback", False)
    assert decision(context=STRANGE[0], allow_none=True).to_dict()["value"] is None
    assert adjudge.Choose(TEAMS, lm="none", fallback="Login")(context="You billed me twice").value == "Login"
    with pytest.raises(adjudge.UndecidedError):
        adjudge.choose_type(TEAMS, "You billed me twice", lm="none")


def test_names_make_the_shortlist_without_a_shared_word():
    lm = ScriptedLM({"choice": "precipitation"})
    adjudge.Choose([*(f"ledger {n}" for n in range(40)), "precipitation"], lm=lm)(context="Will it rain?")
    assert "- precipitation" in lm.prompts[0] and lm.prompts[0].count("- ledger") < 13


def test_unlabelled_rows_improve_on_names_and_are_never_certified(tmp_path):
    compiled(None, unlabelled=POOL).save(tmp_path / "p")
    program = adjudge.load(tmp_path / "p", lm="none")
    assert accuracy(program) > accuracy(adjudge.Choose(TEAMS, lm="none")) + 0.05
    assert {result.source for result in program.run_many(TEST)} == {"fallback"}


def test_skewed_traffic_is_not_forced_into_equal_shares():
    skewed = [row for n, row in enumerate(TICKETS) if row["expected"] == "Billing" or n % 12 == 0]
    results = compiled(None, unlabelled=skewed).run_many(skewed)
    billing = [
        result.value for result, row in zip(results, skewed, strict=True) if row["expected"] == "Billing"
    ]
    assert billing.count("Billing") > 0.6 * len(billing)


def test_the_expected_bound_answers_ahead_of_the_model_uncertified(tmp_path):
    compiled(bound="expected", max_error=0.05).save(tmp_path / "p")
    results = adjudge.load(tmp_path / "p", lm=ScriptedLM(always_right)).run_many(TEST)
    learned = [
        r.value == row["expected"] for r, row in zip(results, TEST, strict=True) if r.source == "learned"
    ]
    assert len(learned) > 0.5 * len(TEST) and np.mean(learned) > 0.92
    assert not any(result.certified for result in results) and {r.source for r in results} == {
        "learned",
        "model",
    }


def test_the_expected_error_is_within_its_budget_on_average():
    chance, accepted, wrong = np.random.default_rng(0), 0.0, 0.0
    for _ in range(1500):
        confidence = chance.uniform(0.8, 1, 80)
        threshold = expected_threshold(
            list(zip(confidence, chance.random(80) < confidence, strict=True)), 0.05
        )
        if threshold is not None:
            accepted, wrong = accepted + 1 - threshold, wrong + (1 - threshold) ** 2 / 2
    assert 0.04 < wrong / accepted < 0.058


def test_min_confidence_lets_likely_guesses_answer(small):
    program = small.deepcopy()
    program.configure(min_confidence=0.9)
    for result in (results := program.run_many(TEST)):
        assert (result.source == "learned") == ((result.confidence or 0) >= 0.9) and not result.certified
    assert {result.source for result in results} == {"learned", "fallback"}
    with pytest.raises(adjudge.InputError, match="min_confidence"):
        program.configure(min_confidence=90)


def test_advice_names_flags_that_work_and_a_figure_that_holds(small, capsys):
    adjudge.compile(adjudge.Choose(lm="none"), TRAIN)
    learned = small.record["learned"]
    low, high = learned["chain_interval"]
    assert low < 1 - accuracy(small) < high
    assert learned["budgets"][0]["more_rows"] < 1439 - 150 < learned["budgets"][0]["more_rows_at_most"]
    tier = next(each for each in learned["tiers"] if each["expected"])
    assert f"--bound expected --max-error {tier['max_error']}" in capsys.readouterr().err
    taken = compiled(bound="expected", max_error=tier["max_error"]).record["learned"]
    assert taken["answered"] / taken["held_out_rows"] == tier["expected"]


@pytest.mark.parametrize(("reply", "source"), [({"choice": "Login"}, "learned"), (always_right, "model")])
def test_the_better_answerer_answers_with_no_certificate(reply, source):
    result = compiled(lm=ScriptedLM(reply), budget=120)(context=TEST[0]["context"])
    assert (result.source, result.certified) == (source, False)


def test_none_is_answered_though_no_row_expects_it(small):
    for program in (small, compiled(allow_none=True)):
        assert [program(context=text, allow_none=True).value for text in STRANGE] == [None, None]
        assert (
            np.mean([program(context=row["context"], allow_none=True).value is None for row in TEST]) < 0.25
        )
    assert None not in [small(context=text).value for text in STRANGE]


def test_an_expected_share_out_of_scope_is_kept_to():
    program = compiled(unlabelled=POOL[:200], none_share=0.4)
    assert np.mean([program(context=text).value is None for text in POOL[:200]]) == pytest.approx(
        0.4, abs=0.02
    )


def test_broad_names_keep_most_of_their_inputs_in_scope():
    results = adjudge.Choose(TEAMS, lm="none", allow_none=True).run_many(TEST[:100])
    assert sum(result.value is None for result in results) < 20


def test_names_that_say_nothing_of_the_rows_are_pointed_out():
    with pytest.warns(adjudge.DataWarning, match="unlike every type's name"):
        adjudge.compile(
            adjudge.Choose(["Оплата", "Вход"], lm="none"), [], unlabelled=POOL[:40], progress=False
        )


def test_one_row_of_none_does_not_turn_many_inputs_away():
    program = compiled([*TRAIN, {"context": POOL[0], "expected": None}])
    assert sum(result.value is None for result in program.run_many(TEST)) < 0.02 * len(TEST)


def test_only_rows_that_are_plainly_random_may_set_a_bound(tmp_path):
    from adjudge.optimize.dataset import all_rows, may_certify

    marks = ["Uncertain", "", " Random", "random"]
    (path := tmp_path / "back.csv").write_text(
        "Text,Guess,Label,Picked\n" + "".join(f"row {n},Login,Login,{mark}\n" for n, mark in enumerate(marks))
    )
    assert [may_certify(row.data) for row in all_rows(adjudge.Choose(TEAMS), path)] == [
        False,
        False,
        True,
        True,
    ]
    path.write_text("text,guess,label,picked\nhello,Login,,random\n")
    with pytest.raises(adjudge.InputError, match="has a label yet"):
        all_rows(adjudge.Choose(TEAMS), path)


def test_wrong_labels_are_named():
    spoilt = [{**row, "expected": TEAMS[TEAMS.index(row["expected"]) - 1]} for row in TICKETS[:20]]
    named = {row["text"] for row in compiled([*spoilt, *TICKETS[20:300]]).record["learned"]["doubtful"]}
    assert len(named & {row["context"] for row in spoilt}) >= max(10, 0.7 * len(named))


def test_a_teacher_labels_the_pool_within_the_budget():
    teacher = ScriptedLM(always_right)
    program = compiled(None, unlabelled=POOL, teacher=teacher, budget=60, max_error=0.5)
    assert len(teacher.requests) == program.record["data"]["taught_rows"] == 60
    assert accuracy(program) > 0.85 and {result.source for result in program.run_many(TEST)} == {"fallback"}


def test_a_teacher_writes_examples_for_names_that_say_nothing():
    def write(request):
        team = TEAMS[int(request.messages[-1].text.rpartition("queue ")[2][0])]
        return {"examples": [row["context"] for row in TRAIN if row["expected"] == team][:10]}

    decision = adjudge.Choose([f"queue {n}" for n in range(len(TEAMS))], lm="none")
    program = adjudge.compile(decision, teacher=ScriptedLM(write), progress=False)
    result = program(context="You charged my card twice this month")
    assert (result.value, result.source) == (f"queue {TEAMS.index('Billing')}", "fallback")


def test_a_tuned_encoder_is_saved_and_answers_alike(tmp_path):
    program = compiled(TRAIN[:40], tune=60)
    program.save(tmp_path / "p")
    parts, text = (loaded := adjudge.load(tmp_path / "p", lm="none")).heavy_part().load(), TRAIN[0]["context"]
    assert 0.3 < parts.encoder.encode(text).vector @ parts.tuned[0].encode(text).vector < 0.98
    assert accuracy(loaded) == accuracy(program) > 0.75


def test_why_gives_alternatives_rows_words_and_the_reason(small, cli, tmp_path):
    small.save(tmp_path / "p")
    rows = [{"text": "Good morning, I need a refund please"}, {"text": "Why? " * 400}]
    plain = json.loads(cli("run", "p", "--lm", "none", rows=rows[:1]).stdout)
    billing, strange = map(
        json.loads, cli("run", "p", "--lm", "none", "--explain", rows=rows).stdout.splitlines()
    )
    why = billing["why"]
    assert "why" not in plain and why["alternatives"][0]["label"] == billing["value"] == "Billing"
    assert why["alternatives"][0]["probability"] == pytest.approx(billing["confidence"], abs=0.01)
    assert why["words"][0]["text"] == "refund" and all(
        LABELS[row["text"]] == row["label"] for row in why["nearest"]
    )
    assert "too few" in why["reason"] and "unlike the training rows" in strange["why"]["reason"]


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet", "jsonl", "json"])
def test_suggested_rows_come_back_unchanged_and_compile(small, tmp_path, suffix):
    from adjudge.optimize.dataset import all_rows
    from adjudge.runtime.rows import read_rows
    from adjudge.runtime.rows.writing import unguarded, write_rows

    texts = ["=SUM(A1) is wrong", "'=quoted", '-5, "late"\nagain', *POOL[:5]]
    out = tmp_path / f"ask.{suffix}"
    adjudge.suggest(small, [*texts, *texts, TRAIN[0]["context"]], count=20, out=out)
    rows = [
        {key: unguarded(cell) if row.is_cells else cell for key, cell in row.data.items()}
        for row in read_rows(out)
    ]
    label = "expected" if "json" in suffix else "label"
    assert all(row[label] == "" and row["guess"] in TEAMS for row in rows) and len(rows) == len(texts)
    if suffix == "csv":
        assert "\"'=SUM" in out.read_text()
    write_rows(back := tmp_path / f"back.{suffix}", [{**row, label: "Login"} for row in rows] + rows[:1])
    with pytest.warns(adjudge.DataWarning, match="1 suggested row skipped"):
        returned = all_rows(adjudge.Choose(TEAMS, allow_none=True), back)
    assert sorted(row.data["context"] for row in returned) == sorted(texts)
    with pytest.raises(adjudge.InputError, match="left alone"):
        adjudge.suggest(small, texts, out=out)


def test_suggestions_are_the_rows_that_the_guess_gets_wrong(small):
    asked = adjudge.suggest(small, POOL, count=30)
    assert np.mean([row["guess"] != LABELS[row["context"]] for row in asked]) > 2 * (1 - accuracy(small))


def test_the_afternoon_on_the_command_line(cli, tmp_path):
    (tmp_path / "types.json").write_text(json.dumps(TEAMS))
    (tmp_path / "inbox.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in POOL[:120]))
    shared = ["--types", "types.json", "--unlabelled", "inbox.jsonl", "--lm", "none"]
    assert cli("compile", "choose", *shared, "--out", "p").returncode == 0
    assert cli("suggest", "p", "inbox.jsonl", "--count", 12, "--out", "ask.jsonl").returncode == 0
    asked = [json.loads(line) for line in (tmp_path / "ask.jsonl").read_text().splitlines()]
    (tmp_path / "ask.jsonl").write_text(
        "".join(json.dumps({**row, "expected": LABELS[row["text"]]}) + "\n" for row in asked)
    )
    shown = cli("review", "inbox.jsonl", "--target", "p", "--out", "seen.jsonl", stdin="Login\n" * 12)
    assert "Saved 12 rows" in shown.stdout and "guess from your answers" in shown.stdout
    done = cli("compile", "choose", *shared, "--out", "p", "ask.jsonl", "seen.jsonl")
    assert "Compiled from 24 rows" in done.stderr


def test_a_decision_model_client_needs_no_model():
    served = {"choose": Served("choose", lambda: adjudge.Choose(lm="none"))}
    questions = {"team": {"type": "choice", "criteria": {"outage": None, "billing": None}}}
    with TestClient(create_app(served, token="t"), headers={"Authorization": "Bearer t"}) as client:
        reply = client.post(
            "/v1/systemone", json={"state": "I was charged twice", "questions": questions}
        ).json()
        assert (reply["model"], reply["answers"]["team"]["choice"]) == ("names", "billing")
        blind = {"state": "I was charged twice", "questions": {"angry": {"type": "noul"}}}
        assert "needs a model" in client.post("/v1/systemone", json=blind).json()["detail"]
