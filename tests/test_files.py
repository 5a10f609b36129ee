"""Files as people save them give the same rows as a clean one."""

import csv
import io
import json

import datasets
import openpyxl
import pandas as pd
import pytest
from tickets import TYPES

import adjudge
from adjudge.modules.catalog.cells import rows_for

PAIRS = [("Café closed; again, today", "007"), ('He said "no"\nand left', "NA"), ("naïve question", "None")]
ROWS = [{"text": text, "label": label} for text, label in PAIRS]


def delimited(header=("text", "label"), pairs=PAIRS, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows([header, *pairs])
    return text.getvalue()


def read(source, decision=None, encoding=None, **named):
    rows = list(rows_for(decision or adjudge.Choose(lm="none"), source, named, encoding))
    for row in rows:
        if row.problem:
            raise adjudge.InputError(f"{row.place}: {row.problem}")
    return [(row.data["context"], row.data.get("expected", "unlabelled")) for row in rows]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


@pytest.mark.filterwarnings("ignore:.*read as cp1252")
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("plain.csv", delimited(lineterminator="\n").encode()),
        ("bom.csv", delimited().encode("utf-8-sig")),
        ("windows.csv", delimited(delimiter=";").encode("cp1252")),
        ("unicode.txt", delimited(delimiter="\t").encode("utf-16")),
        ("pipes.tsv", delimited(delimiter="|").encode()),
        ("title.csv", ('sep=;\nTickets, "Q3\n;;\n\n' + delimited(delimiter=";") + ";\n\n").encode()),
        (
            "spaces.csv",
            delimited((" TEXT ", "Label "), [(f" {t} ", f" {label}\xa0") for t, label in PAIRS]).encode(),
        ),
        ("joined.csv", (delimited(pairs=PAIRS[:1]) + delimited(pairs=PAIRS[1:])).encode()),
        (
            "recased.csv",
            (delimited(pairs=PAIRS[:1]) + "\n" + delimited(("Text", "LABEL"), PAIRS[1:])).encode(),
        ),
        ("about.csv", ("{Private} tickets\nQuery,status = closed\nDay,Monday\n" + delimited()).encode()),
        ("other.csv", delimited(("Utterance", "Intent", ""), [(*pair, "") for pair in PAIRS]).encode()),
        ("list.json", json.dumps(ROWS, indent=2).encode("utf-8-sig")),
        ("wrapped.json", json.dumps({"data": ROWS}).encode()),
        ("lines.json", "\r\n\r\n".join(map(json.dumps, ROWS)).encode("utf-16")),
        ("list.jsonl", json.dumps(ROWS).encode()),
    ],
)
def test_text_files(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert read(tmp_path / name) == PAIRS


def test_workbooks_parquet_and_frames(tmp_path):
    book = workbook(
        tmp_path / "a.xlsx", Notes=[["read me"]], Data=[["Tickets"], [], ["Text", "Label"], *PAIRS]
    )
    book["Data"]["B4"], book["Data"]["B4"].number_format = 7, "000"
    book.save(tmp_path / "a.xlsx")
    encoded = datasets.Dataset.from_list(ROWS).class_encode_column("label")
    encoded.to_parquet(tmp_path / "a.parquet")
    for source in (
        tmp_path / "a.xlsx",
        tmp_path / "a.parquet",
        encoded,
        encoded.with_format("pandas"),
        pd.DataFrame([*ROWS, {}]),
    ):
        assert read(source) == PAIRS
    assert read(pd.DataFrame({"text": ["a", "b"], "label": [3, None]})) == [("a", "3"), ("b", "unlabelled")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Ticket,Team\nhi,A\n", "no column called text .* 'Ticket', 'Team'"),
        ("text,class,intent\nhi,A,B\n", "line 2: both 'class' and 'intent'"),
        ("text,label\nhi,A\nhi, there,A\n", "line 3: it has more cells"),
        ('text,label\n"hi,A\nho,B\n', "line 2: a quote opens here"),
        ('text\tlabel\n"big\tA\nho\tB\nsize 27"\tB\n', "line 2: a quote opens here and closes 2 lines on"),
        ("text,label,label\nhi,A,B\n", "two columns are called 'label'"),
        ("text,label\nhi,A\nho,\n", "line 3: the row has no label"),
    ],
)
def test_what_is_ambiguous_is_named(tmp_path, content, cause):
    (tmp_path / "rows.csv").write_text(content)
    with pytest.raises(adjudge.InputError, match=f"rows.csv.*{cause}"):
        adjudge.evaluate(adjudge.Choose(lm="none"), tmp_path / "rows.csv")


def test_a_row_of_unsaved_formulas_is_not_dropped(tmp_path):
    workbook(tmp_path / "a.xlsx", Data=[["text", "label"], ["a", "A"], ["=A2", "=B2"]])
    with pytest.raises(adjudge.InputError, match="row 3 has formulas"):
        read(tmp_path / "a.xlsx")


def test_a_windows_code_page_is_preferred(tmp_path):
    pairs = [("Течёт кран на кухне", "Сантехника"), ("Нет света в подъезде", "Электрика")]
    (tmp_path / "rows.csv").write_bytes(delimited(pairs=pairs).encode("cp1251"))
    with pytest.warns(adjudge.DataWarning, match="cp1251"):
        assert read(tmp_path / "rows.csv") == pairs


@pytest.mark.parametrize(
    ("separator", "cell", "number"),
    [
        (";", "12,50", 12.5),
        (";", "1.250,5", 1250.5),
        (";", "1.250", None),
        ("\t", "1,250", None),
        (",", "1.250", 1.25),
    ],
)
def test_decimal_commas(tmp_path, separator, cell, number):
    (path := tmp_path / "rows.csv").write_text(delimited(("text", "sum"), [("x", cell)], delimiter=separator))
    decision = adjudge.Fill({"Refund": {"properties": {"sum": {"type": "number"}}}})
    if number is None:
        with pytest.raises(adjudge.InputError, match=r"line 2: .* thousands or a fraction"):
            read(path, decision)
    else:
        assert read(path, decision) == [("x", {"sum": number})]


def test_columns_and_sheets_can_be_named(tmp_path):
    workbook(
        tmp_path / "a.xlsx",
        Train=[["Ticket", "Team"], ["a", "A"]],
        Test=[["Ticket", "Team"], ["b", "(none)"]],
    )
    with pytest.raises(adjudge.InputError, match="sheets Train, Test"):
        read(tmp_path / "a.xlsx", text="ticket", label="team")
    assert read(tmp_path / "a.xlsx#Test", text="ticket", label="team") == [("b", None)]


def test_fields_can_have_a_column_each(tmp_path):
    types = {
        "Order": {
            "properties": {
                "code": {"type": "string"},
                "item_count": {"type": "integer"},
                "rush": {"type": "boolean"},
            }
        }
    }
    (tmp_path / "rows.csv").write_text("text,type,Code,Item count,rush\nx,order,007,2,TRUE\ny,Order,,3,\n")
    fields = [{"code": "007", "item_count": 2, "rush": True}, {"item_count": 3}]
    assert [label for _, label in read(tmp_path / "rows.csv", adjudge.Decide(types))] == [
        {"type": "Order", "fields": each} for each in fields
    ]


def test_types_come_from_the_labels_and_doubtful_rows_are_warned_of(tmp_path):
    rows = [
        ("pay", "Billing"),
        ("bill", "billing "),
        ("fee", "Billing"),
        ("down", "Outage"),
        ("Down!", "Billing"),
        ("pay", "BILLING"),
    ]
    (tmp_path / "rows.csv").write_text(delimited(pairs=rows))
    with pytest.warns(adjudge.DataWarning) as caught:
        adjudge.compile(adjudge.Choose(lm="none"), tmp_path / "rows.csv", optimizer="labeled").save(
            tmp_path / "p"
        )
    contradiction, repeat = (str(each.message) for each in caught)
    assert ("another label" in contradiction, contradiction.endswith("line 6, like line 5")) == (True, True)
    assert repeat.endswith("line 7, like line 2")
    program = adjudge.load(tmp_path / "p", lm="none")
    assert list(program.types) == ["Billing", "Outage"]
    with pytest.warns(adjudge.DataWarning, match="1 row has an input that was trained on.*row 2"):
        adjudge.evaluate(program, [{"text": "new", "label": "outage"}, {"text": "FEE", "label": "billing"}])


def test_a_large_file_streams(tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("text,label\n" + "some words,Outage\n" * 5000 + '"never closed\n\n')
    rows = rows_for(adjudge.Choose(TYPES), path)
    assert next(rows).data["expected"] == "Outage"
    with pytest.raises(adjudge.InputError, match="line 5002"):
        list(rows)


def test_run_takes_a_spreadsheet(cli, tmp_path):
    (tmp_path / "types.json").write_text('["Only"]')
    (tmp_path / "rows.txt").write_text("Ticket\nhello, there\n")
    done = cli(
        "run", "choose", "rows.txt", "--column", "text=Ticket", "--types", "types.json", "--lm", "none"
    )
    assert json.loads(done.stdout)["value"] == "Only"


@pytest.mark.parametrize(
    "content",
    [
        "Ticket,Team\nCharged twice,Billing\nHow do I export,Question\nRefund me,Billing\n",
        "Ticket,Channel\nCharged twice,Phone\nRefund me,Text\nLate,Phone\n",
        "How do I export,Question\nCharged twice,Billing\nWhere is it,Question\n",
        "Ticket,Team\n\nCharged twice,Billing\n\nHow do I export,Question\n\nRefund me,Billing\n",
    ],
)
def test_a_data_row_is_never_the_header(tmp_path, content):
    (tmp_path / "rows.csv").write_text(content)
    with pytest.raises(adjudge.InputError, match="no column called text"):
        read(tmp_path / "rows.csv")


def test_an_encoding_can_be_named(tmp_path):
    pairs = [("Zażółć", "Łódź")]
    (path := tmp_path / "rows.csv").write_bytes(delimited(pairs=pairs).encode("iso8859_2"))
    assert read(path, encoding="iso-8859-2") == pairs
    with pytest.warns(adjudge.DataWarning, match="--encoding"):
        read(path)
    for name, cause in (("utf-8", "another encoding than utf-8"), ("klingon", "not a text encoding")):
        with pytest.raises(adjudge.InputError, match=cause):
            read(path, encoding=name)


def test_a_nul_leaves_utf_8_as_it_is(tmp_path):
    (tmp_path / "rows.csv").write_text("text,label\nMüller\0,A\n", "utf-8")
    assert read(tmp_path / "rows.csv") == [("Müller", "A")]


def test_a_workbooks_escapes_and_errors(tmp_path):
    workbook(tmp_path / "a.xlsx", Data=[["text", "label"], ["Hello,_x000D_\nhelp", 0.1 + 0.2]])
    assert read(tmp_path / "a.xlsx") == [("Hello,\nhelp", "0.3")]
    workbook(tmp_path / "a.xlsx", Data=[["text", "label"], ["late", "#N/A"]])
    (tmp_path / "a.csv").write_text("text,label\n#REF!,A\n")
    for name, cause in (("a.xlsx", "row 2: the label is #N/A"), ("a.csv", "line 2: context is #REF!")):
        with pytest.raises(adjudge.InputError, match=cause):
            read(tmp_path / name)


def test_one_number_is_one_label():
    rows = [{"text": f"row {n}", "label": label} for n, label in enumerate([3, 3.0, "3", "3.1", "3.10"])]
    with pytest.warns(adjudge.DataWarning, match="are two types"):
        program = adjudge.compile(adjudge.Choose(lm="none"), rows, learned=False, progress=False)
    assert list(program.types) == ["3", "3.1", "3.10"]


@pytest.mark.filterwarnings("error")
def test_signs_and_marks_tell_inputs_apart():
    texts = ["posted +40", "posted -40", "posted 40", "ok 👍", "ok 👎", "काम", "कम", "x < 5", "x > 5"]
    rows = [{"text": text, "label": "ab"[n % 2]} for n, text in enumerate(texts)]
    program = adjudge.compile(adjudge.Choose(lm="none"), rows, learned=False, progress=False)
    assert len(program.compiled.seen.split()) == len(texts)


def test_run_carries_ids_and_shows_no_bar(cli, tmp_path):
    (tmp_path / "types.json").write_text('["Only"]')
    (tmp_path / "rows.csv").write_text("ID,text,label\n007,hello,#N/A\n8,,Only\n")
    done = cli("run", "choose", "rows.csv", "--types", "types.json", "--lm", "none")
    results = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(each["id"], each["value"]) for each in results] == [("007", "Only"), ("8", None)]
    (tmp_path / "rows.csv").write_text("text,label\nhello,Only\n")
    assert cli("eval", "choose", "rows.csv", "--lm", "none").stderr == ""
