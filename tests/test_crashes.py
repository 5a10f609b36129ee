"""Full disks, killed writers and files edited by hand: a clear error, and nothing lost."""

import contextlib
import json
import os
import signal
import subprocess
import sys

import pytest
from test_compile import compile_prompts
from tickets import CHOOSE_ROWS, TYPES, expert

import adjudge
from adjudge.optimize.prompts.journal import Journal
from adjudge.runtime.errors import DataWarning
from adjudge.runtime.files import replacing
from adjudge.testing import ScriptedLM
from adjudge.traffic.labelled import LabelledFile

pytestmark = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs Linux")
ROW = '{"context": "a", "expected": "Only"}\n'


def command(folder, *arguments, room=None, **options):
    """`room` is the most bytes that any file can take."""
    limit = f"resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))" if room is not None else ""
    code = f"import resource, sys\nfrom adjudge.cli import main\n{limit}\nsys.exit(main(sys.argv[1:]))"
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "input": "", **options}
    env = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    return subprocess.run(
        [sys.executable, "-B", "-c", code, *arguments], cwd=folder, text=True, timeout=120, env=env, **options
    )


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "rows.jsonl").write_text(ROW)
    adjudge.Choose(["Only"]).save(tmp_path / "p")
    return tmp_path


@pytest.mark.parametrize(
    "arguments",
    ["run p rows.jsonl --lm none", "eval p rows.jsonl --lm none", "board .", "wait --every 1s", "--help"],
)
def test_no_room_for_standard_output(folder, arguments):
    with open("/dev/full", "w") as full:
        done = command(folder, *arguments.split(), stdout=full)
    assert (done.returncode, done.stderr.splitlines()[-1]) == (
        2,
        "adjudge: cannot write the output: No space left on device",
    )


def test_no_room_for_the_error_either(folder):
    with open("/dev/full", "w") as full:
        assert command(folder, "board", ".", stdout=full, stderr=full).returncode == 2


@pytest.mark.parametrize(
    ("arguments", "target"),
    [
        ("eval p rows.jsonl --lm none --out report.html", "report.html"),
        ("label p new.jsonl --lm openai/m --api-base URL --out rows.jsonl", "rows.jsonl"),
        ("compile choose many.jsonl --lm none --optimizer nearest --out p", "p"),
    ],
)
def test_no_room_for_a_file_leaves_all_as_it_was(folder, provider, arguments, target):
    (folder / "new.jsonl").write_text(ROW.replace('"a"', f'"{"b" * 900}"'))
    (folder / "many.jsonl").write_text(ROW + ROW.replace('"a"', '"b"').replace("Only", "Other"))

    def contents():
        return {
            path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.stat().st_size
        }

    before, done = contents(), command(folder, *arguments.replace("URL", provider.url).split(), room=500)
    assert done.returncode == 2 and "Traceback" not in done.stderr
    assert done.stderr.splitlines()[-1].endswith(f"{target}: File too large")
    assert contents() == before and not list(folder.rglob("*.partial"))


def test_a_compile_goes_on_without_its_journal(monkeypatch):
    start = Journal.__init__

    def on_a_full_disk(journal, *arguments, **options):
        start(journal, *arguments, **options)
        journal._path.unlink()
        journal._path.symlink_to("/dev/full")

    monkeypatch.setattr(Journal, "__init__", on_a_full_disk)
    with pytest.warns(match="No space left"):
        program = compile_prompts(adjudge.Choose(TYPES, lm=ScriptedLM(expert)), CHOOSE_ROWS)
    assert program.record["scores"]["after"]["accuracy"] == 1


@pytest.mark.parametrize("name", ["p", "new", "new.json"])
def test_the_next_save_clears_away_a_killed_one(folder, name):
    code = (
        "import adjudge, os, signal\nos.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)\n"
        f"adjudge.Choose(['A', 'B']).save({name!r})"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=folder).returncode == -signal.SIGKILL
    assert list(folder.rglob("*.partial"))
    adjudge.Choose(["C"]).save(folder / name)
    assert list(adjudge.load(folder / name).types) == ["C"] and not list(folder.rglob("*.partial"))


def test_a_live_writer_and_strangers_files_are_spared(tmp_path):
    target, spared = tmp_path / "out", [tmp_path / ".out.partial", tmp_path / ".other.0123abcd.partial"]
    with replacing(target) as slow:
        slow.write_text("slow")
        for path in (*spared, tmp_path / ".out.0123abcd.partial"):
            path.touch()
        with replacing(target) as quick:
            quick.write_text("quick")
    assert target.read_text() == "slow" and set(tmp_path.iterdir()) == {target, *spared}


def test_labelled_rows_go_on_after_a_cut_at_any_byte(tmp_path):
    row = {"context": 'é "日本" 🙂\n', "expected": {"n": -1.5e-9, "ok": True, "no": None}, "picked": "random"}
    line, path = json.dumps(row, ensure_ascii=False).encode(), tmp_path / "rows.jsonl"
    for size in range(1, len(line)):
        path.write_bytes(ROW.encode() + line[:size])
        with (
            pytest.warns(DataWarning, match="line 2 is cut short"),
            contextlib.closing(LabelledFile(path)) as out,
        ):
            out.put(row)
        assert path.read_bytes() == ROW.encode() + line + b"\n"
    assert (tmp_path / "rows.jsonl.cut").read_bytes().splitlines()[-1] == line[:-1]


@pytest.mark.parametrize("ending", [b"", b"\n"])
@pytest.mark.parametrize(
    "line",
    [
        b'{"context": "b", "expected": Only}',
        b'{"context": "b", "expected": "Only",}',
        b'{"context": "b", "expected": "Only}',
        b"{'context': 'b', 'expected': 'Only'}",
        b'{"context": "caf\xe9", "expected": "Only"}',
        b'{"context": "b"}',
        b'["b", "Only"]',
        b"# check these again",
    ],
)
def test_a_last_line_that_was_edited_wrongly_is_named_and_left(tmp_path, line, ending):
    (path := tmp_path / "rows.jsonl").write_bytes(content := ROW.encode() + line + ending)
    with pytest.raises(adjudge.InputError, match="line 2 is not a labelled row"):
        LabelledFile(path)
    assert path.read_bytes() == content


def test_an_editors_mark_and_line_ends_are_fine(tmp_path):
    (path := tmp_path / "rows.jsonl").write_text(
        f"{ROW.strip()}\r\n{ROW.strip().replace('a', 'b')}", "utf-8-sig"
    )
    with contextlib.closing(LabelledFile(path)) as out:
        out.put({"context": "c", "expected": "Only"})
        out.put({"context": "a", "expected": "Other"})
    assert [json.loads(line)["expected"] for line in path.read_text().splitlines()] == [
        "Other",
        "Only",
        "Only",
    ]
