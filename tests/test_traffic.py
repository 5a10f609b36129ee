import json
import subprocess
import sys

import dspy
import pytest
from dspy.utils.callback import BaseCallback
from provider import Fault
from test_learned import ROWS, STRANGE

import adjudge
from adjudge.testing import ScriptedLM


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_the_log_is_redacted_and_its_failure_spares_the_decision(tmp_path, caplog):
    def redact(entry):
        entry["result"]["value"] = "hidden"
        return (
            None
            if entry["inputs"]["context"] == "drop"
            else {**entry, "size": 1 / len(entry["inputs"]["context"])}
        )

    decision = adjudge.Choose(["Only"], lm="none", log=adjudge.DecisionLog(tmp_path / "log", redact=redact))
    assert [decision(context=text).to_dict()["value"] for text in ("keep", "drop", "")] == ["Only"] * 3
    adjudge.evaluate(decision, [{"context": "not traffic", "expected": "Only"}])
    (entry,) = lines(tmp_path / "log")
    assert (entry["inputs"], entry["result"]["value"]) == ({"context": "keep"}, "hidden")
    assert "was not logged" in caplog.text


def test_writers_do_not_mix_and_a_cut_line_spoils_no_other(tmp_path):
    (log := tmp_path / "log").write_text('{"format": 1, "inp')
    code = (
        f"import adjudge\nd = adjudge.Choose(['A'], lm='none', log={str(log)!r})\nfor n in "
        "range(40): d(context='x' * 70_000)"
    )
    assert [each.wait() for each in [subprocess.Popen([sys.executable, "-c", code]) for _ in range(3)]] == [
        0
    ] * 3
    assert [len(json.loads(line)["inputs"]["context"]) for line in log.read_text().splitlines()[1:]] == [
        70_000
    ] * 120


def test_callbacks_see_each_decision_in_a_batch_too(tmp_path):
    class Seen(BaseCallback):
        def on_module_end(self, call_id, outputs, exception):
            if isinstance(outputs, adjudge.Result):
                seen.append(outputs)

    seen, rows = [], [*ROWS[:5], {"context": STRANGE}, *ROWS[-5:]]
    program = adjudge.compile(adjudge.Choose(lm="none"), ROWS, max_error=0.1, progress=False)
    program.configure(lm=ScriptedLM({"choice": "Outage"}), log=tmp_path / "log")
    with dspy.context(callbacks=[Seen()]):
        results = program.run_many(rows)
    assert {result.source for result in results} == {"learned", "model"}
    assert list(map(id, seen)) == list(map(id, results))
    assert [entry["inputs"]["context"] for entry in lines(tmp_path / "log")] == [
        row["context"] for row in rows
    ]


@pytest.fixture
def log(tmp_path):
    results = {
        "sure": {"value": "Refund", "source": "learned", "certified": True, "confidence": 0.99},
        "so-so \x1b[2J": {"value": "Refund", "source": "learned", "confidence": 0.6},
        "fell back": {"value": "Outage", "source": "fallback"},
    }
    entries = [
        {"format": 1, "name": "router", "decision": "choose", "inputs": {"context": t}, "result": r}
        for t, r in results.items()
    ]
    (tmp_path / "log.jsonl").write_text("".join(json.dumps(each) + "\n" for each in entries * 2) + '{"form')
    return tmp_path / "log.jsonl"


def test_review_goes_from_the_least_certain_saves_as_it_goes_and_resumes(cli, log):
    first, rows = cli("review", log, stdin="Refnd\nrefund\n"), log.with_suffix(".rows.jsonl")
    assert (
        "No logged answer" in first.stdout
        and "\x1b" not in first.stdout
        and "line 7 is skipped" in first.stderr
    )
    assert lines(rows) == [
        {"context": "fell back", "expected": "Refund", "labelled_by": "person", "picked": "uncertain"}
    ]
    assert "2 to review" in cli("review", log, stdin='"Login"\n/s\n').stdout
    assert "1 to review" in cli("review", log, "--random", 3, stdin="\n").stdout
    assert [(row["expected"], row["picked"]) for row in lines(rows)] == [
        (e, "random") for e in ("Refund", "Login", "Refund")
    ]


def test_labelling_resumes_marks_its_rows_and_takes_no_fallback(cli, log, provider, tmp_path):
    (tmp_path / "types.json").write_text('["Refund", "Outage"]')
    command = (
        "label",
        "choose",
        log,
        "--out",
        "rows.jsonl",
        "--teacher",
        "openai/big",
        "--api-base",
        f"{provider.url}/v1",
    )
    provider.reply({"choice": "Refund"}, Fault(status=400))
    assert "Run the command again" in cli(*command).stderr
    with (tmp_path / "rows.jsonl").open("a") as file:
        file.write('{"context": "cut')
    provider.reply({"choice": "Outage"})
    again = cli(*command)
    assert (again.returncode, len(provider.requests), "Labelling" in again.stderr) == (0, 2, False)
    rows = lines(tmp_path / "rows.jsonl")
    assert [(row["expected"], row["labelled_by"]) for row in rows] == [
        (e, "model:openai/big") for e in ("Refund", "Outage", "Outage")
    ]


def test_labelling_keeps_how_rows_were_picked_and_checks_their_own_labels(cli, provider, tmp_path):
    (tmp_path / "types.json").write_text('["Refund", "Outage"]')
    rows = [
        {"text": "a", "label": "Refund", "picked": "uncertain"},
        {"text": "b", "label": None, "picked": "uncertain"},
        {"text": "c", "label": ""},
        {"text": "d", "type": "email"},
    ]
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, rows)))
    provider.reply({"choice": "Outage"})
    teacher = ("--teacher", "openai/big", "--api-base", f"{provider.url}/v1")
    for _ in range(2):
        done = cli("label", "choose", "in.jsonl", "--out", "out.jsonl", *teacher)
        assert done.returncode == 1 and "line 4" in done.stderr
        assert [(row["expected"], row.get("picked")) for row in lines(tmp_path / "out.jsonl")] == [
            ("Refund", "uncertain"),
            ("Outage", "uncertain"),
            ("Outage", None),
        ]


def test_a_random_review_counts_its_earlier_rows_when_the_log_has_grown(cli, tmp_path):
    def entry(text):
        result = {"value": True, "source": "model"}
        return json.dumps({"name": "spam", "decision": "custom", "inputs": {"text": text}, "result": result})

    for size, typed in ((10, "no\n" * 3), (40, "\n" * 9)):
        (tmp_path / "log.jsonl").write_text("\n".join(entry(str(number)) for number in range(size)))
        cli("review", "log.jsonl", "--random", 4, stdin=typed)
    assert [row["expected"] for row in lines(tmp_path / "log.rows.jsonl")] == [False, False, False, True]


def test_a_teachers_bound_is_agreement_and_uncertain_rows_never_certify(capsys):
    rows = ROWS

    def compiled(mark):
        marked = [{**row, **mark(number)} for number, row in enumerate(rows)]
        return adjudge.compile(adjudge.Choose(lm="none"), marked, max_error=0.25).record["learned"]

    assert compiled(lambda _: {"labelled_by": "model:big"})["agreement_with"] == ["big"]
    assert "Certified: at most 25% disagreement with big" in capsys.readouterr().err
    assert compiled(lambda n: {"picked": "uncertain" if n >= 7 else "random"})["held_out_rows"] == 7
    assert not compiled(lambda _: {"picked": "uncertain"})["budgets"][0]["certified"]


def test_review_shows_the_teachers_label_and_enter_keeps_it(cli, log):
    rows = log.with_suffix(".rows.jsonl")
    rows.write_text(
        json.dumps({"context": "fell back", "expected": "Refund", "labelled_by": "model:big"}) + "\n"
    )
    assert 'model:big; the logged answer was "Outage"' in cli("review", log, stdin="\n").stdout
    assert lines(rows) == [{"context": "fell back", "expected": "Refund", "labelled_by": "person"}]


def test_one_row_with_its_own_types_does_not_cost_the_learned_stage():
    rows = [*ROWS[::4], {"context": "foreign", "types": {"A": {}, "B": {}}, "expected": "A"}]
    program = adjudge.compile(adjudge.Choose(["Refund", "Outage"], lm="none"), rows, progress=False)
    assert program(context="refund my lamp").value == "Refund"
