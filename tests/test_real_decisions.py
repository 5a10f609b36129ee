"""Several labels, partial answers, long input, scripts and rare classes."""

import itertools
import json
import random
import time
from typing import Literal

import dspy
import pydantic
import pytest

import adjudge
from adjudge.runtime.encoder.encoder import DEFAULT_ENCODER
from adjudge.testing import ScriptedLM

pytestmark = pytest.mark.filterwarnings("ignore:.*the same input")
THINGS = ["lamp", "kettle", "desk", "jacket", "printer", "tent", "camera", "rug", "chair", "clock"]
SAID = {
    "Billing": "I was charged twice for the {}",
    "Delivery": "the {} never arrived",
    "Fault": "my {} is broken",
}
ROUTED = [
    {"context": f"{greeting}{form.format(thing)}", "expected": label}
    for label, form in SAID.items()
    for thing in THINGS
    for greeting in ("", "hello, ", "sorry but ", "well ")
]


def compiled(decision, rows, **options):
    return adjudge.compile(decision, rows, progress=False, **{"max_error": 0.2, **options})


def reloaded(program, folder, **options):
    program.save(folder / "p")
    return adjudge.load(folder / "p", **{"lm": "none", **options})


def tagged(things):
    subsets = [labels for size in range(3) for labels in itertools.combinations(SAID, size)]
    return [
        {
            "context": " and ".join(SAID[name].format(thing) for name in labels) or f"thanks for the {thing}",
            "expected": list(labels),
        }
        for thing in things
        for labels in subsets
    ]


def test_several_labels_are_learnt_bounded_saved_and_reported(tmp_path):
    program = reloaded(compiled(adjudge.Choose(lm="none"), tagged(THINGS)), tmp_path)
    result = program(context="my bike is broken and I was charged twice for the bike")
    assert (result.value, result.certified) == (["Billing", "Fault"], True)
    rows = [*tagged(["bike"]), {"context": "my pan is broken", "expected": ["Fault", "Billing"]}]
    report = adjudge.evaluate(program, rows, progress=False).to_dict()
    assert report["accuracy"] == 7 / 8
    assert (report["field_scores"]["Billing"]["precision"], report["field_scores"]["Billing"]["recall"]) == (
        1,
        3 / 4,
    )


def test_no_label_at_all_is_not_certified_unless_some_row_had_none(tmp_path):
    program = compiled(adjudge.Choose(lm="none"), [row for row in tagged(THINGS) if row["expected"]])
    assert program(context="my bike is broken").certified and not program(context="the lamp").certified
    asked = adjudge.suggest(program, ["my pan is broken and the pan never arrived"], out=tmp_path / "ask.csv")
    assert asked[0]["guess"] == "Delivery; Fault"


def test_a_model_is_asked_for_several_labels():
    lm = ScriptedLM({"choices": ["Fault", "Refund"]}, {"choices": ["fault", "Billing", "Fault"]})
    result = adjudge.Choose(list(SAID), many=True, lm=lm)(context="x")
    assert (result.value, result.failed_checks) == (["Billing", "Fault"], ["known_type"])


@pytest.mark.parametrize(
    "content",
    ["text,label\na,Billing; Fault\nb,Fault\nc,\n", "id,text,Billing,Fault\n1,a,x,1\n2,b,,yes\n3,c,0,no\n"],
)
def test_several_labels_in_a_spreadsheet(tmp_path, content):
    (path := tmp_path / "rows.csv").write_text(content)
    program = compiled(adjudge.Choose(many=True, lm="none"), path, learned=False)
    assert [row["expected"] for row in program.compiled.bank.rows] == [["Billing", "Fault"], ["Fault"], []]


def test_joined_labels_do_not_become_types_in_silence():
    with pytest.raises(adjudge.InputError, match="--many"):
        compiled(adjudge.Choose(lm="none"), [{"text": label, "label": label} for label in ("a", "b", "a; b")])


def test_a_signatures_list_of_labels():
    class Tag(dspy.Signature):
        context: str = dspy.InputField()
        tags: list[Literal["Billing", "Delivery", "Fault"]] = dspy.OutputField()

    program = compiled(adjudge.Decision(Tag, lm="none"), tagged(THINGS))
    assert program(context="the bike never arrived and my bike is broken").value == ["Delivery", "Fault"]


class Line(pydantic.BaseModel):
    name: str


class Ticket(pydantic.BaseModel):
    team: Literal["Billing", "Delivery", "Fault"]
    summary: str


class Summarise(dspy.Signature):
    context: str = dspy.InputField()
    team: Literal["Billing", "Delivery", "Fault"] = dspy.OutputField()
    summary: str = dspy.OutputField()


@pytest.mark.parametrize("kind", ["fill", "decide", "own", "own, with no summary in the rows"])
def test_the_model_writes_only_what_cannot_be_learnt(kind, capsys):
    decision = {
        "fill": adjudge.Fill(Ticket),
        "decide": adjudge.Decide([Ticket, Line]),
    }.get(kind) or adjudge.Decision(Summarise)
    decision.configure(lm="none")
    rows = [
        {
            **row,
            "expected": {
                "team": row["expected"],
                **({} if "no summary" in kind else {"summary": f"Case number {n}"}),
            },
        }
        for n, row in enumerate(ROUTED)
    ]
    rows = (
        [{**row, "expected": {"type": "Ticket", "fields": row["expected"]}} for row in rows]
        if kind == "decide"
        else rows
    )
    program = adjudge.compile(decision, rows, max_error=0.2)
    assert "summary, so the model writes that" in capsys.readouterr().err
    assert "only a model can write summary" in program(context="my desk is broken").error
    program.configure(lm=(lm := ScriptedLM({"team": "Billing", "summary": "A broken desk"})))
    result = program(context="hello, my desk is broken")
    assert dict(result.value) == {"team": "Fault", "summary": "A broken desk"} and result.lm_calls == 1
    assert (result.source, result.certified, result.field_sources) == (
        "model",
        False,
        {"team": "learned", "summary": "model"},
    )
    assert list(lm.requests[0].config.response_format["schema"]["properties"]) == ["summary"]


@pytest.fixture(scope="module")
def router():
    return compiled(adjudge.Choose(lm="none"), ROUTED)


@pytest.mark.parametrize(
    "mail",
    [
        "my lamp is broken\n\nOn 3 March 2031, Support <a@example.com> wrote:\n> {0}\n> {0}",
        "my lamp is broken\n\n-----Original Message-----\nFrom: Support\nSubject: Bill\n\n{0} {0}",
        "On 3 March 2031, Support wrote:\n> {0}\n> {0}\n\nmy lamp is broken\n-- \nCharges and Billing Ltd",
    ],
)
def test_quoted_history_does_not_decide(router, mail):
    result = router(
        context=mail.format("You were charged twice for the desk, and we will refund the charge.")
    )
    assert result.value == "Fault" and result.left_out == [
        "the learned stage did not read the quoted history"
    ]


def test_a_huge_text_gets_a_quick_flagged_guess(router):
    router(context="warm up")
    started = time.process_time()
    result = router(context="my lamp is broken. " * 100_000)
    assert (result.value, result.source) == ("Fault", "fallback") and "only the first" in result.left_out[0]
    assert time.process_time() - started < 3


def test_an_objects_fields_stay_apart_and_numbers_count(tmp_path):
    chance = random.Random(0)

    def row(amount):
        label, other = chance.sample(list(SAID), 2)
        context = {
            "now_says": SAID[label].format("lamp"),
            "said_before": SAID[other].format(chance.choice(THINGS)),
            "amount": amount,
        }
        return {"context": context, "expected": "Manager" if amount > 700 else label}

    program = reloaded(
        compiled(adjudge.Choose(lm="none"), [row(chance.randint(1, 1000)) for _ in range(150)]), tmp_path
    )
    assert (
        adjudge.evaluate(program, [row(n) for n in (5, 90, 333, 520, 810, 5000) * 4], progress=False).accuracy
        == 1
    )
    strange = program(context={**row(5)["context"], "urgent": True})
    assert not strange.certified and "urgent" in strange.left_out[0]
    usual = row(900)["context"]
    amounts = (900, "$900", float("nan"), True, "many", None)
    assert [program(context={**usual, "amount": each}).certified for each in amounts] == [True] * 2 + [
        False
    ] * 4


def without_banner(text):
    return text.partition("|")[2]


def test_preprocess_serves_compiling_and_calls_alike(tmp_path):
    rows = [{**row, "context": f"I was charged twice|{row['context']}"} for row in ROUTED]
    program = compiled(adjudge.Choose(lm="none", preprocess=without_banner), rows)
    with pytest.raises(adjudge.ProgramError, match="without_banner"):
        reloaded(program, tmp_path)
    loaded = reloaded(
        program, tmp_path, preprocess=without_banner, lm=(lm := ScriptedLM({"choice": "Fault"}))
    )
    assert loaded(context="the lamp never arrived, never arrived|my lamp is broken").certified
    assert loaded(context="banner|" + "Peru " * 50).source == "model" and "|" not in lm.prompts[0]


@pytest.mark.parametrize(
    ("forms", "cities"),
    [
        (
            ["{}까지 가는 표 주세요", "내일 {}에 가고 싶어요"],
            "서울 부산 대구 인천 광주 대전 울산 수원 전주 청주 포항 창원 순천",
        ),
        (
            ["मुझे {} जाना है", "{} का टिकट चाहिए"],
            "दिल्ली मुंबई जयपुर पटना भोपाल लखनऊ पुणे आगरा इंदौर सूरत रांची शिमला कोलकाता",
        ),
        (
            ["อยากไป{}พรุ่งนี้", "ขอตั๋วไป{}ครับ"],
            "ภูเก็ต กระบี่ ลำปาง น่าน ตรัง ระยอง สงขลา ยะลา แพร่ ตาก เลย พังงา เชียงใหม่",
        ),
        (
            ["{}dan geliyorum", "yarın {}da olacağım"],
            "Ankara Bursa Adana Konya Antalya Van Samsun Trabzon Ordu Muğla Burdur Çorum Malatya",
        ),
    ],
)
def test_a_name_is_copied_whole_and_without_its_particle(forms, cities):
    *known, new = cities.split()
    rows = [{"context": form.format(city), "expected": {"city": city}} for form in forms for city in known]
    decision = adjudge.Fill({"Trip": {"properties": {"city": {"type": "string"}}}}, lm="none")
    program = compiled(decision, rows, encoder=DEFAULT_ENCODER)
    assert [program(context=form.format(new)).value for form in forms] == [{"city": new}] * 2


def test_rows_in_another_language_get_the_multilingual_encoder():
    said = {"Billing": "Мне дважды выставили счёт за заказ {}", "Delivery": "Посылка {} так и не пришла"}
    rows = [{"context": form.format(n), "expected": label} for label, form in said.items() for n in range(15)]
    program = compiled(adjudge.Choose(lm="none"), rows)
    assert (
        "multilingual" in program.record["learned"]["encoder"]
        and len(program.record["learned"]["encoders"]) == 2
    )
    assert program(context="С карты списали деньги два раза").value == "Billing"


def test_emoji_and_signs_carry_meaning():
    marks = {"😀": "pleased", "😡": "upset", "+5": "credit", "-5": "debit"}
    rows = [
        {"context": f"the {thing} {mark}", "expected": label}
        for thing in THINGS
        for mark, label in marks.items()
    ]
    program = compiled(adjudge.Choose(lm="none"), rows)
    assert [program(context=f"the bike {mark}").value for mark in marks] == list(marks.values())


def test_a_lost_class_is_named_and_its_region_is_not_certified():
    fraud = [
        {"context": f"hello, I was charged twice for the {thing} today", "expected": "Fraud"}
        for thing in THINGS[:6]
    ]
    alike = [
        {"context": f"{start} I was charged twice for the {thing} today", "expected": "Billing"}
        for thing in THINGS
        for start in ("hello,,", "hi,", "hello there,", "oh hello,")
    ]
    with pytest.warns(adjudge.DataWarning, match="Fraud"):
        program = compiled(
            adjudge.Choose(lm="none"),
            [*ROUTED, *alike[24:], *fraud, *({**row, "context": row["context"] + " sadly"} for row in alike)],
        )
    assert "Fraud" in json.dumps(program.record["learned"]["wrong_by_class"])
    results = program.run_many(fraud)
    assert sum(result.certified and result.value != "Fraud" for result in results) <= len(results) / 2
    assert program(context="my lamp is broken").certified
