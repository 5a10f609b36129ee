import csv
import json
from html.parser import HTMLParser

import pytest

import adjudge
from adjudge.optimize.evaluation.metrics import Judgement
from adjudge.testing import ScriptedLM

HOSTILE = '=HYPERLINK("x")<script>alert(1)</script>'


def test_users_text_stays_text_in_every_form(tmp_path):
    rows = [{"text": HOSTILE, "label": HOSTILE}, {"text": "b", "label": "<img src=x>"}]
    report = adjudge.evaluate(adjudge.Choose(lm=ScriptedLM({"choice": "<img src=x>"})), rows)
    for suffix in ("html", "csv", "json"):
        report.save(tmp_path / f"report.{suffix}")
    tags, texts, parser = set(), [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), texts.append
    parser.feed((tmp_path / "report.html").read_text() + report._repr_html_())
    assert not tags & {"script", "img", "link", "a"}
    assert HOSTILE in texts
    _, row = csv.reader((tmp_path / "report.csv").read_text("utf-8-sig").splitlines())
    assert row[1:4] == [f"'{HOSTILE}", f"'{HOSTILE}", "<img src=x>"]
    assert json.loads((tmp_path / "report.json").read_text())["wrong"][0]["inputs"] == {"context": HOSTILE}


def test_calibration_coverage_and_cost_are_summed_from_the_results():
    given = [(0.999, True), (0.995, True), (0.6, False), (0.65, True), (None, False)]
    results = [
        adjudge.Result(source="fallback" if c is None else "learned", confidence=c, cost=0.5)
        for c, _ in given
    ]
    report = adjudge.Report(
        [Judgement("", {}, "a", r, right) for r, (_, right) in zip(results, given, strict=True)], {}
    )
    data = report.to_dict()
    assert [(band["rows"], band["accuracy"]) for band in data["calibration"]] == [(2, 0.5), (2, 1.0)]
    assert [(point["coverage"], point["error"]) for point in data["coverage"]][-2:] == [(0.6, 0), (0.8, 0.25)]
    assert (data["fallback_rate"], data["cost"], report._repr_html_().count("<svg")) == (0.2, 2.5, 2)


def test_errors_are_counted_by_field_beside_the_baselines():
    types = {"T": {"properties": {name: {"type": "string"} for name in "abcd"}}}
    rows = [{"context": "x", "expected": {"type": "T", "fields": {"a": "1", "b": "2", "c": "3"}}}]
    data = adjudge.evaluate(
        adjudge.Decide(types, lm=ScriptedLM({"a": "1", "b": "no", "d": "4"})), rows, baselines=True
    ).to_dict()
    assert {name: max(counts, key=counts.get) for name, counts in data["fields"].items()} == {
        "T.a": "right",
        "T.b": "wrong",
        "T.c": "missing",
        "T.d": "extra",
    }
    assert list(data["compared"]) == ["majority", "rules only", "uncompiled"]


@pytest.mark.parametrize(("least", "code"), [("0.5", 0), ("99.9%", 1), ("90", 2)])
def test_min_accuracy_gates(cli, tmp_path, least, code):
    done = cli(
        "eval",
        "readiness",
        "data/readiness/dev.jsonl",
        "--lm",
        "none",
        "--sample",
        150,
        "--min-accuracy",
        least,
        "--out",
        "r.html",
    )
    assert (done.returncode, (tmp_path / "r.html").exists()) == (code, code != 2)
