"""Dates, times and amounts that are worked out from their words, and objects inside objects."""

import datetime
import random
from decimal import Decimal
from typing import Literal

import numpy as np
import pydantic
import pytest
from test_real_decisions import THINGS, compiled, reloaded

import adjudge
from adjudge.modules.learned.heads.words import AnyWords
from adjudge.modules.learned.values.assembly import Found, assemble
from adjudge.modules.learned.values.slots import Slot
from adjudge.optimize.learned.descent import descend
from adjudge.testing import ScriptedLM

pytestmark = pytest.mark.filterwarnings("ignore:.*the same input")
NOW = "2031-03-25T09:00:00"  # A Tuesday.


class Money(pydantic.BaseModel):
    amount: float
    currency: str


class Line(pydantic.BaseModel):
    name: str
    count: int


class Claim(pydantic.BaseModel):
    bought: datetime.date
    at: datetime.time
    total: Money
    lines: list[Line]
    minutes_waited: int


def claims(count):
    chance, today = random.Random(0), datetime.date.fromisoformat(NOW[:10])
    for _ in range(count):
        days, hour, cents, hours = (
            chance.randint(2, 60),
            chance.randint(1, 11),
            chance.randint(100, 9999),
            chance.randint(2, 9),
        )
        day = today - datetime.timedelta(days)
        when = chance.choice([f"{days} days ago", f"on {day:%d/%m/%Y}", f"on {day.day} {day:%B}"])
        at, meant = chance.choice(
            [(f"{hour}:15 pm", f"{hour + 12}:15"), (f"half past {hour} am", f"{hour:02}:30")]
        )
        price, code = chance.choice([(f"£{cents / 100}", "GBP"), (f"{cents / 100} euros", "EUR")])
        lines = [
            (chance.choice([(2, "two"), (3, "3"), (5, "five"), (1, "a")]), name)
            for name in chance.sample(THINGS, chance.randint(1, 3))
        ]
        listed = " and ".join(f"{said} {name}" for (_, said), name in lines)
        yield {
            "context": f"I bought {listed} {when} at {at} for {price}, and waited {hours} hours",
            "now": NOW,
            "expected": {
                "bought": day.isoformat(),
                "at": f"{meant}:00",
                "total": {"amount": cents / 100, "currency": code},
                "lines": [{"name": name, "count": number} for (number, _), name in lines],
                "minutes_waited": hours * 60,
            },
        }


def test_values_are_worked_out_and_nested(tmp_path):
    program = reloaded(compiled(adjudge.Fill(Claim, lm="none"), list(claims(80))), tmp_path, types=Claim)
    text = "I bought seven mug and a lamp {} at half past 4 pm for £1,250.50, and waited 3 hours"
    lines = [Line(name="mug", count=7), Line(name="lamp", count=1)]
    for when, day in (
        ("on 02/01/2031", "2031-01-02"),
        ("9 days ago", "2032-06-01"),
        ("on 4 July", "2031-07-04"),
    ):
        assert program(context=text.format(when), now="2032-06-10T08:00:00").value == Claim(
            bought=day,
            at="16:30",
            total=Money(amount=1250.5, currency="GBP"),
            lines=lines,
            minutes_waited=180,
        )


def test_the_model_is_told_what_time_it_is():
    class Visit(pydantic.BaseModel):
        day: datetime.date

    decision = adjudge.Fill(Visit, lm=(lm := ScriptedLM({"day": "2031-03-26"})))
    decision(context="tomorrow", now=NOW), decision(context="tomorrow")
    assert "Tuesday, 2031-03-25T09:00" in lm.prompts[0] and str(datetime.date.today()) in lm.prompts[1]
    with pytest.raises(adjudge.InputError, match="now must be"):
        decision(context="tomorrow", now="soon")


def test_a_sign_or_a_scale_in_words_is_never_dropped():
    rows = [
        {"context": f"set the {thing} to {n} degrees", "expected": {"n": n}}
        for thing in THINGS
        for n in range(-3, 9)
    ]
    program = compiled(adjudge.Fill({"Set": {"properties": {"n": {"type": "integer"}}}}, lm="none"), rows)
    for said, number in (("7", 7), ("minus 7", -7), ("negative seven", -7), ("2 thousand", 2000)):
        assert program(context=f"set the lamp to {said} degrees").value == {"n": number}


@pytest.mark.parametrize(
    ("kind", "text", "end", "values"),
    [
        ("time", "9 in the evening", 1, {"21:00:00"}),
        ("time", "12:30 a.m.", 3, {"00:30:00"}),
        ("time", "3 I am free", 1, {"03:00:00", "15:00:00"}),
        ("time", "7 o'clock in the evening", 1, {"19:00:00"}),
        ("date", "Friday next week", 3, {"2031-04-04"}),
        ("date", "last month", 2, {"2031-02-01", "2031-02-25", "2031-02-28"}),
    ],
)
def test_what_some_words_may_mean(kind, text, end, values):
    readings = Slot(["x"], None, kind).readings(
        AnyWords(text, (), ["en"]), 0, end, datetime.datetime.fromisoformat(NOW)
    )
    assert {value for way, value in readings.items() if not way.startswith(("half", "quarter"))} == values


def test_a_date_leaves_the_time_beside_it_to_its_own_field():
    class Visit(pydantic.BaseModel):
        day: datetime.date
        at: datetime.time

    rows = [
        {
            "context": f"come {said} at {hour}:{minute} please",
            "now": NOW,
            "expected": {"day": day, "at": f"{hour}:{minute}"},
        }
        for said, day in (("today", "2031-03-25"), ("tomorrow", "2031-03-26"))
        for hour in range(13, 22)
        for minute in (10, 45)
    ]
    result = compiled(adjudge.Fill(Visit, lm="none"), rows)(context="come tomorrow at 22:25 please", now=NOW)
    assert result.value == Visit(day="2031-03-26", at="22:25")


class Payment(pydantic.BaseModel):
    amount: Decimal
    currency: Literal["USD", "EUR"]
    minutes: int


@pytest.fixture(scope="module")
def payments():
    chance, rows = random.Random(0), []
    spans = {
        "15 minutes": 15,
        "45 min": 45,
        "2 hours": 120,
        "an hour": 60,
        "half an hour": 30,
        "90 minutes": 90,
    }
    for _ in range(70):
        amount, span = Decimal(chance.randint(100, 9999)) / 100, chance.choice(list(spans))
        said, value, code = chance.choice(
            [
                (f"${amount}", amount, "USD"),
                (f"{amount} euros", amount, "EUR"),
                (f"(${amount})", -amount, "USD"),
            ]
        )
        rows.append(
            {
                "context": f"I paid {said} for the {chance.choice(THINGS)} and waited {span} at 4 pm",
                "expected": {"amount": str(value), "currency": code, "minutes": spans[span]},
            }
        )
    return compiled(adjudge.Fill(Payment, lm="none"), rows, bound="expected")


@pytest.mark.parametrize(
    ("paid", "waited", "amount", "minutes"),
    [
        ("$45.00", "25 minutes", "45", 25),
        ("($45.00)", "half an hour", "-45", 30),
        ("-$45.00", "4 hours", "-45", 240),
        ("$-45.00", "2 hours", "-45", 120),
        ("$.99", "twenty-five minutes", "0.99", 25),
        ("1'250.50 euros", "2 hours", "1250.5", 120),
        ("two hundred and five euros", "2 hours", "205", 120),
    ],
)
def test_a_number_is_read_whole(payments, paid, waited, amount, minutes):
    value = payments(context=f"I paid {paid} for the lamp and waited {waited} at 4 pm").value
    assert (value.amount, value.minutes) == (Decimal(amount), minutes)


@pytest.mark.parametrize("paid", ["$1.5k", "45.00 CHF", "CA$45.00", "99 cents", "$1 250,50"])
def test_words_that_no_row_had_beside_a_value_lose_the_bound(payments, paid):
    usual, strange = (
        payments(context=f"I paid {each} for the lamp and waited 2 hours at 4 pm") for each in ("$4.50", paid)
    )
    assert usual.source == "learned" != strange.source


def test_a_closed_field_is_learnt_from_one_word_and_few_rows():
    class Scale(pydantic.BaseModel):
        copies: int
        place: Literal["staging", "production"] | None = None

    forms = ["run {n} of the {thing} service{place}", "we need{place} {n} more workers for {thing}"]
    chance, places = random.Random(0), [None, "staging", "production"]
    rows = [
        {
            "context": chance.choice(forms).format(n=n, thing=thing, place=f" in {place}" if place else ""),
            "expected": {"copies": n, "place": place},
        }
        for n, (thing, place) in enumerate(zip(THINGS * 3, places * 8, strict=False), 2)
    ]
    program = compiled(adjudge.Fill(Scale, lm="none"), rows)
    text = "The sale starts soon, and the basket is slow, so run 4 of the basket service{}"
    assert [
        program(context=text.format(f" on {each}" if each else "")).value.place for each in places
    ] == places


@pytest.mark.parametrize(("prices", "items"), [([5, 11, 17], [0, 1, 2]), ([5, 17], [0, 2]), ([11], [1])])
def test_a_value_joins_the_item_on_its_usual_side_though_the_next_is_nearer(prices, items):
    name, price = Slot(["name"], ["lines"], "text"), Slot(["price"], ["lines"], "number", side=0.005)
    found = [Found(name, n, 6 * n, 6 * n + 1) for n in range(3)] + [
        Found(price, at, at, at + 1) for at in prices
    ]
    fields, is_whole = assemble(found, [name, price])
    assert is_whole and {line["name"]: line["price"] for line in fields["lines"] if "price" in line} == dict(
        zip(items, prices, strict=True)
    )


def test_descent_finds_the_bottom_of_a_narrow_valley():
    widths = np.geomspace(1, 1000, 30)
    found = descend(lambda at: (float(widths @ (at - 1) ** 2), 2 * widths * (at - 1)), 30, 300)
    assert found == pytest.approx(np.ones(30), abs=0.01)
