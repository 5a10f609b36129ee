import importlib.util
import json
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import adjudge
from adjudge.modules.catalog import BUILT_IN
from adjudge.optimize.dataset import all_rows, input_key, training_rows, working_copy
from adjudge.runtime.errors import require_extra

ROOT = Path(__file__).parent.parent
FOLDERS = ["adjudge", "signatures", "modules", "optimize", "data"]


def test_the_wheel_holds_every_file_and_works_outside_the_checkout(tmp_path, python):
    source = tmp_path / "source"
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__", ".lock"))
    files = [path.relative_to(source).as_posix() for path in source.rglob("*") if path.is_file()]
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, source]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {f if f.startswith("adjudge/") else f"adjudge/{f}" for f in files} <= set(wheel.namelist())
        wheel.extractall(tmp_path / "site")
    done = python(
        "from adjudge.cli import main; import adjudge.modules\n"
        "assert not main('compile fill data/fill --out p --lm none --no-learned'.split())\n"
        "print(adjudge.modules.__file__)",
        PYTHONPATH=str(tmp_path / "site"),
    )
    assert done.stdout.startswith(str(tmp_path / "site"))


def test_every_public_name_imports():
    assert all(callable(getattr(adjudge, name)) for name in adjudge.__all__)


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(adjudge.ModelError, match=re.escape('pip install ".[local]"')):
        require_extra("local", "the local model", "xllamacpp")


@pytest.mark.parametrize(
    ("name", "least"),
    [
        ("choose", 300),
        ("fill", 300),
        ("decide", 300),
        ("readiness", 600),
        ("finished", 200),
        ("instructions", 1500),
    ],
)
def test_shipped_sets_are_sound_and_their_splits_share_no_input(name, least):
    folder = ROOT / "data" / name
    decision = working_copy(BUILT_IN[name](), folder)
    splits = [
        training_rows(decision, all_rows(decision, folder / f"{split}.jsonl"))
        for split in ("train", "dev", "test")
    ]
    keys = [{(input_key(decision, row), str(row.get("board"))) for row in rows} for rows in splits]
    assert sum(map(len, keys)) == len(set().union(*keys))
    assert len({json.dumps(row) for rows in splits for row in rows}) >= least
    assert "model-labelled" in (folder / "README.md").read_text()
