"""A user's decision, written with public names alone."""

import json
import shutil
from collections import Counter
from pathlib import Path

import pytest

import adjudge
from adjudge.extend import NO_ANSWER, Case, Fitted, Guess, Opinion, Question, Rejected, Stage
from adjudge.testing import ScriptedLM

ROOT = Path(__file__).parent.parent


def test_the_guides_example_compiles_loads_and_evaluates_by_name(cli, tmp_path):
    assert (ROOT / "examples/triage.py").read_text() in (ROOT / "docs/your-decision.md").read_text()
    for name in ("triage.py", "tickets.csv"):
        shutil.copy(ROOT / "examples" / name, tmp_path)
    assert cli("compile", "triage:triage", "tickets.csv", "--out", "p", "--lm", "none").returncode == 0
    assert "--decision module:attr" in cli("run", "p", "--lm", "none").stderr
    done = cli("eval", "p", "tickets.csv", "--decision", "triage:triage", "--lm", "none", "--json")
    report = json.loads(done.stdout)
    assert report["accuracy"] > report["compared"]["rules only"]["accuracy"]
    assert "trained on" in report["warnings"][0]


def commonest_answer(job):
    rows, held_out = job.split()
    guess = Counter(row["expected"] for row in rows).most_common(1)[0][0]
    job.program.compiled.weighing = {"guess": guess}
    return Fitted.uncertified(held_out, [row["expected"] == guess for row in held_out])


class AnyLineFails(adjudge.Decision):
    """It asks a narrow question of each line, as readiness does."""

    name, learner = "any-line-fails", commonest_answer

    def __init__(self, **options):
        super().__init__("text: str -> fails: bool", **options)

    def prepare(self, inputs):
        return Case(inputs, inputs["text"].strip())

    def rule(self, case):
        return NO_ANSWER if case.text else False

    def opinion(self, case):
        return Opinion(self.compiled.weighing["guess"]) if self.compiled.weighing else Opinion()

    def ask(self, case):
        def read(reply):
            if not isinstance(reply.get("fails"), bool):
                raise Rejected("is_boolean", "say true or false")
            return reply["fails"], reply

        schema = {"type": "object", "properties": {"fails": {"type": "boolean"}}, "required": ["fails"]}
        for line in case.text.splitlines():
            if (yield Question(self.predict, {"text": line}, schema, read)):
                return True
        return False

    def static_answer(self, case):
        return False


def test_a_subclass_has_the_hooks_of_the_built_in_decisions(tmp_path):
    result = AnyLineFails(lm=ScriptedLM({"fails": False}, {"fails": "?"}, {"fails": True}))(text="a\nb\nc")
    assert (result.value, result.lm_calls, result.failed_checks) == (True, 3, ["is_boolean"])
    rows = [{"text": f"line {n}", "expected": n > 1} for n in range(20)]
    adjudge.compile(AnyLineFails(lm="none"), rows, progress=False).save(tmp_path / "p")
    loaded = adjudge.load(tmp_path / "p", decision=AnyLineFails(), lm="none")
    assert [(r.value, r.source) for r in (loaded(text="x"), loaded(text=" "))] == [
        (True, "fallback"),
        (False, "rule"),
    ]


class LastWord(Stage):
    """A stage of one's own: the last word tells the team."""

    kind = "last-word"

    def __init__(self, teams):
        self.teams = teams

    @classmethod
    def fit(cls, job):
        rows, held_out = job.split()
        return job.measure(cls({row["text"].split()[-1]: row["expected"] for row in rows}), held_out)

    def guess(self, decision, case):
        return Guess(self.teams.get(case.text.split()[-1], NO_ANSWER))

    def save(self):
        return {"features": "a key of its own", "teams.json": json.dumps(self.teams).encode()}

    @classmethod
    def load(cls, state):
        return cls(json.loads(state["teams.json"]))


class Routing(adjudge.Decision):
    learner = LastWord

    def __init__(self, **options):
        super().__init__("text: str -> team: str", **options)


TEAM_ROWS = [{"text": f"{n} {word}", "expected": word[0]} for n in range(40) for word in ("ant", "bee")]


def test_a_stage_of_ones_own_is_fitted_routed_saved_and_checked_like_ours(tmp_path):
    lm = ScriptedLM({"team": "wrong"})
    adjudge.compile(Routing(lm=lm), TEAM_ROWS, progress=False).save(tmp_path / "p")
    result = adjudge.load(tmp_path / "p", decision=Routing(lm=lm))(text="a bee")
    assert (result.value, result.source, result.lm_calls) == ("b", "learned", 0)

    def never_b(value, inputs):
        return value != "b"

    result = adjudge.load(tmp_path / "p", decision=Routing(lm=lm, checks=[never_b]))(text="a bee")
    assert (result.value, result.source, result.failed_checks) == ("wrong", "model", ["never_b"])


@pytest.mark.parametrize(
    ("decision", "rows", "value"),
    [
        (Routing, TEAM_ROWS, "b"),
        (AnyLineFails, [{"text": f"line {n}", "expected": True} for n in range(20)], True),
    ],
)
def test_the_learned_optimizer_uses_the_decisions_learner(decision, rows, value):
    program = adjudge.LearnedOptimizer().compile(decision(lm="none"), trainset=rows)
    assert (program(text="a bee").value, program.heavy_part()) == (value, None)


def test_weights_are_only_loaded_by_the_version_of_the_features_that_fitted_them(tmp_path):
    class Improved(LastWord):
        features = 2

    class Newer(Routing):
        learner = Improved

    adjudge.compile(Routing(lm="none"), TEAM_ROWS, progress=False).save(tmp_path / "p")
    with pytest.raises(adjudge.ProgramError, match=r"version 1 of its features.*only version 2"):
        adjudge.load(tmp_path / "p", decision=Newer())
    Newer.other_stages = (LastWord,)
    assert adjudge.load(tmp_path / "p", decision=Newer(lm="none"))(text="a bee").value == "b"
