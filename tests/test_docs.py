"""The docs' Python runs, on a scripted model, and their links lead somewhere."""

import re
from pathlib import Path

import dspy
import pytest
from conftest import thin_examples

from adjudge.testing import ScriptedLM

ROOT = Path(__file__).parent.parent
PAGES = [
    ROOT / "README.md",
    *sorted((ROOT / "docs").glob("*.md")),
    *sorted((ROOT / "data").glob("*/README.md")),
]


def any_valid_reply(request):
    schema = request.config.response_format["schema"]
    return {name: schema["properties"][name].get("enum", ["x"])[0] for name in schema["required"]}


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```python" in page.read_text()], ids=lambda p: p.name
)
def test_examples_run(page, tmp_path, monkeypatch):
    thin_examples(tmp_path, 360)
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "docs"}
    with dspy.context(lm=ScriptedLM(any_valid_reply)):
        for block in re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL):
            exec(block, names)
            assert "result" not in names or names["result"].source in ("learned", "model", "rule")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        headings = re.findall(r"^#+ (.*)", (page.parent / (file or page.name)).read_text(), re.MULTILINE)
        assert not anchor or anchor in [heading.lower().replace(" ", "-") for heading in headings]
