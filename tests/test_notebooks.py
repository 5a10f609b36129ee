"""Each notebook runs to its end and draws its plot, on a scripted model and a few rows."""

from pathlib import Path

import nbformat
import pytest
from conftest import thin_examples
from nbclient import NotebookClient

ROOT = Path(__file__).parent.parent
REDUCED = """
from adjudge.testing import ScriptedLM
LM, ROWS, OPTIMIZERS, BUDGETS = ScriptedLM({"choice": "Billing"}), 1, ["labeled"], [0.3]
"""
KEPT_ROWS = 40


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A working folder beside thinned copies of the example sets."""
    root = tmp_path_factory.mktemp("thinned")
    thin_examples(root, KEPT_ROWS)
    thin_examples(root, 8, "fill")  # Too few to learn from, which other tests cover.
    (root / "notebooks").mkdir()
    return root / "notebooks"


@pytest.mark.parametrize("name", ["1-your-examples", "2-before-and-after", "3-error-budget"])
def test_it_runs(name, folder):
    notebook = nbformat.read(ROOT / "notebooks" / f"{name}.ipynb", as_version=4)
    notebook.cells[1].source += REDUCED
    NotebookClient(notebook, timeout=300).execute(cwd=folder)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert any("image/png" in output.get("data", ()) for output in outputs)
