from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_readiness import poll

from adjudge.modules.readiness.paths import normal_path, overlap

NAMES = ["src", "profile", "file", "a.b", "v1.2", "my-lib", "Api.Tests", "Makefile.d"]
FILES = ["a.go", "ab.go", "a_test.go", "b.ts", "b.d.ts", "Makefile", "notes", "x.unknown"]


@pytest.mark.parametrize(
    ("first", "second", "meet"),
    [
        ("./api//routes.go", "api\\routes.go", True),
        ("api/", "api/v1/routes.go", True),
        ("api", "api2/routes.go", False),
        ("api/*.go", "api/routes.go", True),
        ("api/*.go", "api/v1/routes.go", False),
        ("**/*.go", "api/v1/routes.go", True),
        ("**/*.go", "api/readme.md", False),
        ("*.go", "api/routes.go", True),
        ("api/...", "api/v1/routes.go", True),
        ("src/*.{ts,tsx}", "src/App.tsx", True),
        ("src/**/*.ts", "src/api/*", True),
        ("src/*.ts", "src/*.css", False),
        ("app/[id]/page.tsx", "app/[id]/page.tsx", True),
        ("./...", "a/b.go", True),
        (".", "anything.txt", True),
        ("src/profile", "src/**/*.ts", True),
        ("vendor/example.org", "**/*.go", True),
        ("web/chart.js/", "web/**/*.css", True),
        ("web/chart.js", "web/**/*.css", False),
        ("Makefile", "**/*.go", False),
        ("src/**.ts", "src/a/b.ts", True),
        ("a?c.go", "?b*.go", True),
        ("v[12]/*.go", "v[34]/*.go", False),
    ],
)
def test_paths_overlap(first, second, meet):
    first, second = normal_path(first), normal_path(second)
    assert overlap(first, second) == overlap(second, first) == meet
    for scope, claim in ((first, second), (second, first)):
        verdict = poll({"body": "Work.", "scope": [scope]}, {"claims": {claim: "other"}}).value
        assert (verdict.decision == "CONFLICT") == meet


@given(st.lists(st.sampled_from(["a", "b.c", "[x]", "v1.2", "d e"]), min_size=1, max_size=4), st.data())
def test_no_claim_under_a_declared_scope_is_missed(parts, data):
    cut = data.draw(st.integers(1, len(parts)))
    scope = "/".join(parts[:cut]) + (data.draw(st.sampled_from(["", "/", "/**"])) if cut < len(parts) else "")
    assert (
        poll({"body": "Work.", "scope": [scope]}, {"claims": {"/".join(parts): "x"}}).value.conflict_with
        == "x"
    )


def blurred(data, parts):
    """A file, folder or glob that stands for this file."""
    kept = list(parts[: data.draw(st.integers(1, len(parts)))])
    for place, part in enumerate(kept):
        cut = data.draw(st.integers(1, len(part)))
        ending = f"*{Path(part).suffix}" if place == len(parts) - 1 else "*"
        kept[place] = data.draw(st.sampled_from([part, part, ending, f"{part[:cut]}*", f"?{part[1:]}"]))
    start = data.draw(st.integers(0, len(kept) - 1))
    return "/".join([*kept[:start], *data.draw(st.sampled_from([[], ["**"]])), *kept[start:]])


def files_under(root, pattern):
    found = list(root.glob(pattern))
    return {each for path in found for each in (path, *path.rglob("*")) if each.is_file()}


@given(st.lists(st.sampled_from(NAMES), max_size=3), st.sampled_from(FILES), st.data())
def test_two_patterns_that_find_one_file_on_disk_overlap(tmp_path_factory, folders, name, data):
    file = (root := tmp_path_factory.mktemp("tree")).joinpath(*folders, name)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.touch()
    scope, claim = (blurred(data, [*folders, name]) for _ in range(2))
    assert file in files_under(root, scope) & files_under(root, claim)
    assert poll({"body": "", "scope": [scope]}, {"claims": {claim: "other"}}).value.decision == "CONFLICT"


@given(st.data())
def test_a_source_file_overlaps_just_the_patterns_that_find_it_in_this_project(data):
    root = Path(__file__).parent.parent
    sources = sorted(path.relative_to(root) for path in (root / "modules/readiness").rglob("*.py"))
    file, other = (data.draw(st.sampled_from(sources)) for _ in range(2))
    pattern = "modules/" + blurred(data, other.parts[1:])
    assert overlap(file.as_posix(), pattern) == (root / file in files_under(root, pattern))
