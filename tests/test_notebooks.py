"""Each notebook runs to its end and draws its plot, on the small model and a few rows."""

from pathlib import Path

import nbformat
import pytest
from conftest import SMALL_MODEL
from nbclient import NotebookClient

FOLDER = Path(__file__).parent.parent / "notebooks"
REDUCED = f'\nLM, ROWS, OPTIMIZERS, TRAINING_ROWS, BUDGETS = "{SMALL_MODEL}", 1, ["labeled"], 200, [0.3]'


@pytest.mark.parametrize("name", ["1-your-examples", "2-before-and-after", "3-error-budget"])
def test_it_runs(name):
    notebook = nbformat.read(FOLDER / f"{name}.ipynb", as_version=4)
    notebook.cells[1].source += REDUCED
    NotebookClient(notebook, timeout=300).execute(cwd=FOLDER)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert any("image/png" in output.get("data", ()) for output in outputs)
