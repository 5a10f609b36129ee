import gc
import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings
from provider import Provider

from adjudge.runtime.providers.breaker import _by_endpoint

settings.register_profile("quick", derandomize=True, max_examples=150, deadline=None, database=None)
settings.load_profile("quick")

SMALL_MODEL = "local:HuggingFaceTB/SmolLM2-135M-Instruct"


def thin_examples(folder, rows, *names):
    """Copy example sets to `folder`/data, with about this many rows in a file."""
    root = Path(__file__).parent.parent
    for file in (file for name in names or "*" for file in root.glob(f"data/{name}/*.*")):
        lines = file.read_bytes().splitlines(keepends=True)
        step = max(1, len(lines) // rows) if file.suffix in (".csv", ".jsonl") else 1
        (copy := folder / file.relative_to(root)).parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(b"".join(lines[::step]))


@pytest.fixture(autouse=True, scope="module")
def short_collections():
    """A full collection over every library that the suite has imported would pass for a missed deadline."""
    gc.freeze()


@pytest.fixture(autouse=True)
def private_journals(tmp_path_factory, monkeypatch):
    """Converted models are shared between runs, but an interrupted compile's journal must not be."""
    folder = tmp_path_factory.mktemp("journals")
    monkeypatch.setattr("adjudge.optimize.prompts.journal.cache_folder", lambda name: folder)
    return folder


@pytest.fixture
def cli(tmp_path):
    def run(*arguments, rows=None, stdin=""):
        if rows is not None:
            stdin = "".join(json.dumps(row) + "\n" for row in rows)
        command = [sys.executable, "-m", "adjudge", *map(str, arguments)]
        return subprocess.run(command, input=stdin, capture_output=True, text=True, cwd=tmp_path, timeout=240)

    return run


@pytest.fixture
def python(tmp_path):
    def run(code, **env):
        done = subprocess.run(
            [sys.executable, "-c", code],
            capture_output=True,
            text=True,
            cwd=tmp_path,
            env={**os.environ, "PYTHONPATH": os.path.dirname(__file__), **env},
            timeout=240,
        )
        assert done.returncode == 0, done.stderr
        return done

    return run


@pytest.fixture
def provider(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    _by_endpoint.cache_clear()  # A port can come round again.
    server = Provider()
    yield server
    server.close()


@pytest.fixture
def claude(tmp_path):
    """The path of a stand-in for the claude program, and its script."""
    path = tmp_path / "stand in; claude"
    path.write_text(f"#!{sys.executable} -S\n{(Path(__file__).parent / 'stand_in_claude.py').read_text()}")
    path.chmod(0o755)
    (tmp_path / "calls").touch()
    return SimpleNamespace(
        path=path,
        reply=lambda *script: (tmp_path / "script").write_text(json.dumps(script)),
        calls=lambda: [json.loads(line) for line in (tmp_path / "calls").read_text().splitlines()],
    )
