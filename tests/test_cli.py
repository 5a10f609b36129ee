import json
import subprocess
import sys

import pytest

ONE = {"context": "x", "types": {"Only": {}}}


def test_bad_rows_get_an_error_line_in_order_and_later_rows_still_run(cli):
    lines = [json.dumps(ONE), "{oops", "", "[1]", '{"context": "x"}', '{"context": "x", "types": ["A", "B"]}']
    done = cli("run", "choose", "--lm", "none", stdin="\n".join([*lines, json.dumps({**ONE, "id": 7})]))
    results = [json.loads(line) for line in done.stdout.splitlines()]
    assert [result["source"] for result in results] == ["rule", None, None, None, "fallback", "rule"]
    for result, cause in zip(
        results[1:], ["line 2: not valid JSON", "line 4: a row must", "no types"], strict=False
    ):
        assert cause in result["error"] and result["value"] is None
    assert done.returncode == 1


def test_each_line_is_answered_before_the_next_is_read():
    command = [sys.executable, "-m", "adjudge", "run", "choose", "--lm", "none"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        print(json.dumps(ONE), file=process.stdin, flush=True)
        assert json.loads(process.stdout.readline())["value"] == "Only"


def test_types_can_be_classes_in_a_module(cli, tmp_path):
    (tmp_path / "steps.py").write_text(
        "import pydantic\nclass Ping(pydantic.BaseModel):\n  n: int\nALL = [Ping]"
    )
    done = cli("run", "decide", "--types", "steps:ALL", "--lm", "none", rows=[{"context": {"n": "3"}}])
    assert json.loads(done.stdout)["value"] == {"type": "Ping", "fields": {"n": 3}}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "chose"], "Did you mean 'choose'"),
        (["run", "./gone"], "is not a compiled program"),
        (["run", "choose", "gone.jsonl"], "cannot read gone.jsonl"),
        (["run", "choose", "--types", "nowhere:X"], "cannot import nowhere:X"),
        (["run", "choose", "--api-base", "http://127.0.0.1:9"], "api_base needs lm"),
        (
            ["compile", "choose", "data/choose", "--out", "p", "--optimizer", "miprov3"],
            "Did you mean 'mipro'",
        ),
        (["eval", "choose", "."], "has no test.jsonl"),
    ],
)
def test_mistakes_get_one_clear_line(cli, arguments, message):
    done = cli(*arguments)
    assert (
        (done.returncode, done.stdout) == (2, "")
        and message in done.stderr
        and "Traceback" not in done.stderr
    )
