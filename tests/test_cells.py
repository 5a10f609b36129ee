"""A table's cells are read as their fields' values, by the convention that the column shows."""

import csv
import datetime
import enum
import json
from decimal import Decimal
from typing import Annotated, Literal

import dspy
import openpyxl
import pydantic
import pytest

import adjudge
from adjudge.optimize.dataset import all_rows, training_rows
from adjudge.testing import ScriptedLM


class Speed(enum.Enum):
    EXPRESS = "x1"
    STANDARD = "s5"


def table(path, header, rows, separator=","):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([header, *rows])
    return path


def labels(decision, source):
    return [row["expected"] for row in training_rows(decision, all_rows(decision, source))]


def column(path, kind, cells, separator=","):
    decision = adjudge.Fill(pydantic.create_model("Order", field=(kind, ...)), lm="none")
    table(path, ["text", "field"], [[f"row {n}", cell] for n, cell in enumerate(cells)], separator)
    return [label["field"] for label in labels(decision, path)]


@pytest.mark.parametrize(
    ("kind", "cells", "values"),
    [
        (datetime.date, ["01/02/2031", "25/03/2031"], ["2031-02-01", "2031-03-25"]),
        (datetime.date, ["01/02/2031", "3/25/31"], ["2031-01-02", "2031-03-25"]),
        (datetime.date, ["2031/03/04", "4. März 2031", "Mar 4, 2031", "47911"], ["2031-03-04"] * 4),
        (datetime.datetime, ["25.03.2031 18:35", "47911.5"], ["2031-03-25T18:35:00", "2031-03-04T12:00:00"]),
        (datetime.time, ["6:35 PM"], ["18:35:00"]),
        (float, ["1.250", "12,5"], [1250, 12.5]),
        (float, ["1,250", "12.5"], [1250, 12.5]),
        (float, ["1,250", "0,125"], [1.25, 0.125]),
        (float, ["(40.25)", "40.25-", "\u221240.25", "-$40.25"], [-40.25] * 4),
        (float, ["1 250,5 €", "1'250.5", "\uff11\uff12"], [1250.5, 1250.5, 12]),
        (int, ["1,200", "1.200", "12.0"], [1200, 1200, 12]),
        (Decimal, ["1.250,75", "12,50"], ["1250.75", "12.50"]),
        (bool, ["yes", "N", "TRUE", "0"], [True, False, True, False]),
        (int | None, ["", "N/A", "3"], [None, None, 3]),
        (str | None, ["", "N/A", "007"], [None, "N/A", "007"]),
        (
            list[str],
            ["['a', 'b']", "['a' 'b']", '["a, b"]', "a", ""],
            [["a", "b"]] * 2 + [["a, b"], ["a"], []],
        ),
        (list[str], ["Lee, Ann", "Lee, Ann; Bo"], [["Lee, Ann"], ["Lee, Ann", "Bo"]]),
        (list[int], ["1, 2", "3|4", "5"], [[1, 2], [3, 4], [5]]),
        (list[Literal["red", "blue"]], ["Red, blue"], [["red", "blue"]]),
        (Speed, ["EXPRESS", "s5", "Standard."], ["x1", "s5", "s5"]),
    ],
)
def test_cells_are_read(tmp_path, kind, cells, values):
    assert json.dumps(column(tmp_path / "rows.csv", kind, cells)) == json.dumps(values)


@pytest.mark.parametrize(
    ("kind", "cells", "cause"),
    [
        (datetime.date, ["01/02/2031"], '"2031-02-01" or "2031-01-02", and no other cell'),
        (datetime.date, ["01/02/2031", "25/03/2031", "3/25/2031"], "both ways"),
        (datetime.date, ["25.03.2031 18:35"], "valid date"),
        (float, ["1,250"], "thousands or a fraction"),
        (float, ["10²"], "valid number"),
        (float, ["5%"], "valid number"),
        (float, ["NaN"], "valid number"),
        (float, ["#DIV/0!"], "a spreadsheet's error"),
        (list[str], ["red, blue"], "JSON"),
        (list[int], ["1,250"], "JSON"),
    ],
)
def test_what_could_be_two_values_is_refused(tmp_path, kind, cells, cause):
    with pytest.raises(adjudge.InputError, match=f"line 2: .*{cause}"):
        column(tmp_path / "rows.csv", kind, cells)


def test_a_class_that_reads_its_own_dates_is_left_to(tmp_path):
    own = pydantic.BeforeValidator(lambda text: datetime.datetime.strptime(text, "%d/%m/%Y").date())
    assert column(tmp_path / "rows.csv", Annotated[datetime.date, own], ["01/02/2031"]) == ["01/02/2031"]


def test_a_stored_number_keeps_its_point_among_typed_commas(tmp_path):
    book = openpyxl.Workbook()
    for row in (["text", "sum"], ["a", 1.125], ["b", "12,5"]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    decision = adjudge.Fill({"Refund": {"properties": {"sum": {"type": "number"}}}})
    assert labels(decision, tmp_path / "a.xlsx") == [{"sum": 1.125}, {"sum": 12.5}]


@pytest.mark.parametrize("names", [["category"], ["type"], ["label"], ["category", "class"], ["message"]])
def test_a_field_may_be_named_like_a_label_or_an_input(tmp_path, names):
    kind = pydantic.create_model("Expense", **dict.fromkeys(names, (str, ...)))
    fields = dict.fromkeys(names, "travel")
    path = table(tmp_path / "rows.csv", ["body", *names], [["Taxi", *fields.values()]])
    assert adjudge.evaluate(adjudge.Fill(kind, lm=ScriptedLM(fields)), path, progress=False).accuracy == 1


def test_decide_tells_its_label_from_a_field(tmp_path):
    types = {"Expense": {"properties": {"category": {"type": "string"}}}}
    path = table(tmp_path / "rows.csv", ["text", "intent", "category"], [["Taxi", "Expense", "travel"]])
    assert labels(adjudge.Decide(types), path) == [{"type": "Expense", "fields": {"category": "travel"}}]


def test_a_row_with_every_optional_field_empty_is_a_label(tmp_path):
    decision = adjudge.Fill({"Note": {"properties": {"due": {"type": "string"}}}})
    assert labels(decision, table(tmp_path / "rows.csv", ["text", "due"], [["hello", ""]])) == [{}]


def test_a_signatures_cells(tmp_path):
    class Route(dspy.Signature):
        body: str = dspy.InputField()
        subject: str = dspy.InputField()
        total: float = dspy.InputField()
        due: datetime.date | None = dspy.OutputField()
        urgent: bool = dspy.OutputField()

    rows = [["a", "", "1.250", "", "yes"], ["b", "Bill", "0,5", "25.03.2031", "no"]]
    decision = adjudge.Decision(Route, lm="none")
    path = table(tmp_path / "rows.csv", ["body", "subject", "total", "due", "urgent"], rows, ";")
    assert training_rows(decision, all_rows(decision, path)) == [
        {"body": "a", "subject": "", "total": 1250, "expected": {"due": None, "urgent": True}},
        {"body": "b", "subject": "Bill", "total": 0.5, "expected": {"due": "2031-03-25", "urgent": False}},
    ]
