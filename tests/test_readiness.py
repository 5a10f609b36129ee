import asyncio
import contextlib
import time
from pathlib import Path

import dspy
import pytest
from hypothesis import given
from hypothesis import strategies as st

import adjudge
from adjudge.modules.readiness.plain_reply import read_plain_verdict
from adjudge.modules.readiness.v1.reader import Reader
from adjudge.modules.schema.validation import Rejected
from adjudge.testing import Reply, ScriptedLM

INVOICE = {
    "name": "Invoice",
    "signature": "type Invoice struct{ID int}",
    "package": "billing",
    "producer": "models",
}
BOARD = {
    "contracts": [INVOICE],
    "claims": {"api/routes.go": "auth", "db/schema.sql": "models", "pdf/export.go": "export"},
    "running": ["auth", "export"],
    "completed": ["models"],
}
DOUBTFUL = "Email the customer when a Payment settles."
SURE = "```go\nfunc Ship(c Courier) error\n```"
READABLE = "Hand each parcel to the depot's Courier, and log what it replies."
WITH_READER = Path(__file__).parent / "promises/67dfebd/readiness"
OUTAGE = dspy.LMAuthError("down")


def poll(task, board=BOARD, **options):
    """With a model it is uncompiled, so that the model is asked."""
    task = {"id": "export", **({"body": task} if isinstance(task, str) else task)}
    return adjudge.Readiness(**{"lm": "none", "shipped": "lm" not in options, **options})(
        task=task, board=board
    )


def test_a_claim_names_the_phase_and_the_file_and_outranks_what_is_missing():
    lm = ScriptedLM("PROCEED")
    result = poll({"body": DOUBTFUL, "scope": ["api/**"], "consumes": ["Ledger"]}, lm=lm)
    verdict = result.value
    assert (verdict.decision, verdict.conflict_with, verdict.conflict_file) == (
        "CONFLICT",
        "auth",
        "api/routes.go",
    )
    assert (result.source, lm.calls) == ("rule", 0)


def test_ones_own_claim_and_a_finished_phases_are_no_conflict():
    assert poll({"body": "Work.", "scope": ["pdf/", "db/"]}).value.decision == "PROCEED"


def test_a_claim_with_no_known_phase_names_the_file():
    assert (
        poll({"body": "Work.", "scope": ["a.go"]}, {"claims": {"a.go": None}}).value.conflict_with == "a.go"
    )


@pytest.mark.parametrize(
    ("needed", "published"), [("GET /users", "POST /users"), ("User.Save", "Order.Save")]
)
def test_another_qualifier_is_another_contract(needed, published):
    board = {"contracts": [{"name": published}]}
    assert poll({"body": "Work.", "consumes": [needed, published]}, board).value.missing_info == [needed]


def test_each_consumed_name_that_is_missing_is_listed():
    verdict = poll({"body": "Work.", "consumes": ["billing.Invoice", "Ledger", "TaxRate"]}).value
    assert (verdict.decision, verdict.missing_info) == ("NEED_INFO", ["Ledger", "TaxRate"])


@pytest.mark.parametrize(
    ("other", "decision"),
    [
        ({"signature": "type Invoice struct{ID string}"}, "CONFLICT"),
        ({"signature": "type Invoice struct { ID int } // same"}, "PROCEED"),
        ({"signature": "type Invoice struct{ID string}", "package": "legacy"}, "PROCEED"),
    ],
)
def test_contradictions_block_only_tasks_that_use_them(other, decision):
    board = {"contracts": [INVOICE, {**INVOICE, "producer": "rival", **other}]}
    assert poll("Render each `Invoice`.", board).value.decision == decision
    assert poll("Fix the footer.", board).value.decision == "PROCEED"


@pytest.mark.parametrize(
    ("body", "missing"),
    [
        ("Total each `Invoice` with the `TaxTable`.", ["TaxTable"]),
        ("Define a `TaxTable` struct, and total each `Invoice` with the `TaxTable`.", []),
        ("Stream each `Invoice` through a `BufferedWriter`, guarded by `sync.Mutex`.", []),
        ("Render each `Invoice`.\n\n## Out of scope\nSending them with the `MailRelay`.", []),
        ("```go\nfunc Total(i Invoice, t *tax.RateCard) (time.Duration, error)\n```", ["RateCard"]),
        ("```python\nclass Bill:\n    due: Decimal\n    plan: PricePlan  # not OldPlan\n```", ["PricePlan"]),
        (
            "```rust\nstruct Cart<T>(Vec<T>);\nfn price(c: &Cart<u8>, r: &RateCard) -> Option<u8>;\n```",
            ["RateCard"],
        ),
        (
            "```ts\nimport { Widget } from 'widgets';\nfunction f(w: Widget, u: UserCard) {}\n```",
            ["UserCard"],
        ),
        ("```go\nfunc Send(ctx context.Context, b *models.Bill) error\n```", ["Bill"]),
        ("```go\n// naïve\nCharge(card PaymentCard) (Invoice, error)\n```", ["PaymentCard"]),
        (
            "```python\nfrom django.db import models\nclass Bill(models.Model):\n    due = models.Due()\n```",
            [],
        ),
        ("```python\nfrom .plans import PricePlan\ndef bill(plan: 'PricePlan'): ...\n```", ["PricePlan"]),
        ("```java\npublic List<Invoice> open(CustomerAccount account);\n```", ["CustomerAccount"]),
        ('```json\n{"PricePlan": 1}\n```', []),
    ],
)
def test_uses_are_told_from_definitions_asides_and_libraries(body, missing):
    result = poll(body, shipped=False)
    assert (result.value.missing_info, result.source) == (missing, "fallback")
    assert poll(body).value.missing_info == missing


@pytest.mark.parametrize(
    ("body", "decision"),
    [
        ("Register the handler in `api/routes.go`.", "CONFLICT"),
        ("```diff\n--- a/api/routes.go\n+++ b/api/routes.go\n+x\n```", "CONFLICT"),
        ("See api/routes.go for the style.", "PROCEED"),
        ("Add pdf/new.go, but do not touch api/routes.go.", "PROCEED"),
        ("Edit web/routes.go.", "PROCEED"),
    ],
)
def test_changed_files_are_told_from_named_ones(body, decision):
    assert poll(body).value.decision == decision


def test_a_field_that_is_named_after_its_type_still_needs_the_type():
    body = "```go\ntype Job struct {\n\tLedger *Ledger\n\tLog *slog.Logger\n}\n```"
    assert poll(body).value.missing_info == ["Ledger"]


def test_a_phase_file_is_read_and_depends_on_never_blocks():
    text = (
        '\ufeff+++\r\nid = "p"\r\ndepends_on = ["auth"]\r\nscope = ["%s"]\r\nowner = 1\r\n+++\r\n# Work\r\n'
    )
    readiness = adjudge.Readiness(lm="none")
    assert [readiness(task=text % s, board=BOARD).value.decision for s in ("web/", "api/")] == [
        "PROCEED",
        "CONFLICT",
    ]


@pytest.mark.parametrize(
    ("task", "board", "message"),
    [
        ("+++\nid = \n+++\nx", {}, "not valid TOML"),
        ("+++\nid = 'a'\nx", {}, "no closing"),
        ({"id": "a"}, {}, "task: body: Field required"),
        ("x", {"contracts": [{"kind": "type"}]}, "contracts.0.name"),
        ("x", {"claim": {"a": "b"}}, "Did you mean 'claims'"),
    ],
)
def test_bad_input_names_its_place(task, board, message):
    with pytest.raises(adjudge.InputError, match=message):
        adjudge.Readiness(lm="none")(task=task, board=board)


@given(st.text(alphabet="`~#|*-+\n .:/([{<>}])ABab_t'\"\\", max_size=120))
def test_any_body_gets_a_verdict(body):
    assert poll(f"x{body}\n```go\n{body}").value.decision in ("PROCEED", "NEED_INFO", "CONFLICT")
    with contextlib.suppress(Rejected):
        read_plain_verdict(body)


@pytest.mark.parametrize(
    ("reply", "decision"),
    [
        ({"Payment": True}, "NEED_INFO"),
        ({"Payment": "no"}, "PROCEED"),
        ("proceed", "PROCEED"),
        ("**Proceed** as all is there", "PROCEED"),
        ("Need_Info:\n- the `Payment` type", "NEED_INFO"),
        ("We cannot PROCEED.\nDecision: **NEED INFO**\n* Payment", "NEED_INFO"),
        ({"decision": "need_info", "missing_info": ["Payment"]}, "NEED_INFO"),
        ({"verdict": {"decision": "NEED_INFO", "missing_info": ["Payment", "Dragon"]}}, "NEED_INFO"),
        ("NEED_INFO Missing:\n- Payment (the type that settles)", "NEED_INFO"),
    ],
)
def test_a_verdict_counts_in_any_reply_style(reply, decision):
    result = poll(DOUBTFUL, lm=ScriptedLM(reply))
    assert (result.value.decision, result.source, result.lm_calls) == (decision, "model", 1)
    assert result.value.missing_info == (["Payment"] if decision == "NEED_INFO" else [])


@pytest.mark.parametrize(
    ("reply", "check"),
    [
        ("cannot PROCEED", "parses"),
        ("PROCEED is not possible", "parses"),
        ("PROCEED: no", "parses"),
        ("NEED_INFO:\n- Dragon", "missing_is_in_task"),
        ("NEED_INFO:\n- Invoice", "missing_is_not_on_board"),
        ("CONFLICT: ghost holds ghost.go", "conflict_is_on_board"),
    ],
)
def test_a_reply_that_fails_a_check_fails_open_and_is_flagged(reply, check):
    result = poll(f"{DOUBTFUL} Attach the `Invoice`.", lm=ScriptedLM(reply))
    assert (result.value.decision, result.source, set(result.failed_checks)) == (
        "PROCEED",
        "fallback",
        {check},
    )


def test_an_outage_fails_open_or_closed_and_keeps_what_the_rules_know():
    assert poll(DOUBTFUL, lm=ScriptedLM(OUTAGE)).value.decision == "PROCEED"
    closed = poll(DOUBTFUL, lm=ScriptedLM(OUTAGE), fail_closed=True)
    assert (closed.value.missing_info, closed.source) == (["Payment"], "fallback")
    known = poll({"body": "api/routes.go is huge.", "consumes": ["Ledger"]}, lm=ScriptedLM(OUTAGE))
    assert (known.value.decision, known.source) == ("NEED_INFO", "fallback")


def test_the_shipped_program_is_the_default_and_claims_no_bound():
    lm = ScriptedLM("unused")
    result = adjudge.Readiness(lm=lm, escalate="unsure")(task=SURE, board=BOARD)
    assert (result.value.missing_info, result.source, result.certified) == (["Courier"], "learned", False)
    assert lm.calls == 0
    assert adjudge.Readiness().record["data"]["rows"] > 600 and not adjudge.Readiness(shipped=False).record


def test_a_name_is_read_wherever_it_stands_in_a_long_task():
    body = "Some background words here.\n" * 2000 + SURE
    assert poll(body).value.missing_info == ["Courier"]


def test_a_first_release_program_keeps_its_narrow_questions(monkeypatch):
    odds = {"Courier": 30.0, "Payment": None, "api/routes.go": None}
    monkeypatch.setattr(Reader, "log_odds", lambda _, __, ___, mentions: [odds[m.subject] for m in mentions])
    lm = ScriptedLM({"api/routes.go": False})
    result = adjudge.load(WITH_READER, lm=lm)(task=f"{READABLE} api/routes.go is huge.", board=BOARD)
    assert (result.value.missing_info, result.source) == (["Courier"], "model")
    assert list(lm.requests[0].config.response_format["schema"]["properties"]) == ["api/routes.go", "Courier"]


def test_without_the_encoder_it_warns_once_and_goes_by_cues(python):
    done = python(
        "import sys, adjudge; sys.modules['onnxruntime'] = None\n"
        f"poll = adjudge.load({str(WITH_READER)!r}, lm='none')\n"
        "for _ in range(2): print(poll(task='Total it with the `TaxTable`.', board={}).value.decision)"
    )
    assert done.stdout.split() == ["NEED_INFO"] * 2
    assert done.stderr.count("cues alone") == 1 and ".[learned]" in done.stderr


def test_an_unknown_phase_is_an_error():
    with pytest.raises(adjudge.InputError, match=r"no phase 'exprot'\. Did you mean 'export'"):
        adjudge.Poller({"export": "Work."}, lm="none").poll("exprot", BOARD)


def test_an_outage_never_releases_a_blocked_phase_but_the_board_does():
    poller = adjudge.Poller({"mail": DOUBTFUL}, lm=ScriptedLM({"Payment": True}, OUTAGE), shipped=False)
    results = [poller.poll("mail", BOARD), asyncio.run(poller.apoll("mail", BOARD))]
    assert [(each.to_dict()["value"]["decision"], each.source) for each in results] == [
        ("NEED_INFO", "model"),
        ("NEED_INFO", "fallback"),
    ]
    assert poller.poll("mail", {"contracts": [{"name": "Payment"}]}).value.decision == "PROCEED"
    assert poller.next_action("mail") == "start"


@pytest.mark.parametrize(
    ("task", "board", "policy", "retries"),
    [
        ({"consumes": ["Ledger"]}, {}, None, 3),
        ({"consumes": ["Ledger"]}, {"running": ["ledger-models"]}, None, 6),
        ({"consumes": ["Ledger"], "depends_on": ["core"]}, {"running": ["core"]}, None, 6),
        ({"consumes": ["Ledger"]}, {"running": ["books"]}, None, 6),
        ({"consumes": ["Ledger"]}, {}, adjudge.RetryPolicy(need_info=1), 1),
        ({"scope": ["api/"]}, BOARD, None, 20),
        ({"consumes": ["Invoice"]}, {"contracts": [INVOICE, {"name": "Invoice", "signature": "x"}]}, None, 0),
    ],
)
def test_the_retry_policy(task, board, policy, retries):
    phases = {"p": {"body": "Work.", **task}, "books": "Define a `Ledger` type."}
    poller, actions = adjudge.Poller(phases, policy=policy, lm="none"), []
    for _ in range(20):
        poller.poll("p", board)
        actions.append(poller.next_action("p"))
    assert actions == ["retry"] * retries + ["escalate"] * (20 - retries)


@pytest.mark.parametrize("asynchronous", [False, True])
def test_many_phases_share_one_deadline(asynchronous):
    phases = {**{f"slow{n}": DOUBTFUL for n in range(100)}, "quick": {"body": "Work.", "scope": ["api/"]}}
    poller = adjudge.Poller(phases, lm=ScriptedLM(Reply("PROCEED", delay=60)), shipped=False)
    started = time.monotonic()
    results = (poller.apoll_many if asynchronous else poller.poll_many)(phases, BOARD, deadline=0.5)
    results = asyncio.run(results) if asynchronous else results
    assert time.monotonic() - started < 20 and list(results) == list(phases)
    assert [each.source for each in results.values()] == ["fallback"] * 100 + ["rule"]
    assert sum(each.lm_calls for each in results.values()) <= 32
