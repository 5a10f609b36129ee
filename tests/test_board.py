import json
import subprocess
import sys
from pathlib import Path

import pytest

import adjudge

SOURCES = {
    "billing/invoice.go": 'package billing\n// é\ntype Invoice struct {\n\tID int `json:"id"` // key\n}\n'
    'func (i *Invoice) Total() int { return 0 }\nfunc round() {}\nconst (\n\tToken = "s3cret"\n)\n',
    "billing/invoice_windows.go": "package billing\nfunc (i *Invoice) Total() int64 { return 0 }\n",
    "app/plans.py": "from pathlib import Path\nfrom app.gone import Gone\n@final\nclass Plan(Base):\n"
    "    def price(self, é: int) -> int:\n        local = 1\n    def _hide(self): ...\n",
    "web/cart.ts": "export interface Cart { id: string }\n"
    "export const useCart = (id: string) => 1\nclass Inner {}\n",
    "web/old.js": "function legacy() {}\nfunction unused() {}\nmodule.exports = { legacy }\n",
    "src/lib.rs": "pub struct Ledger;\nimpl Ledger { pub fn post(&self) {} fn hide() {} }\n"
    "pub trait Sink {}\n",
    "jvm/Order.java": "public class Order { public int size() { return 1; } private void hide() {} }",
    "net/Quote.cs": "namespace Shop { public record Quote(int Id); public interface IRates { int Get(); } }",
}
PUBLIC = (
    "Invoice Invoice.Total Token Plan Plan.price Cart useCart legacy Ledger Ledger.post Sink Order "
    "Order.size Quote IRates IRates.Get"
)


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")


def names(board):
    return sorted(each["name"] for each in board["contracts"])


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def test_what_each_language_exports_is_on_the_board(tmp_path, cli):
    write(tmp_path, SOURCES)
    board = json.loads(cli("board", ".").stdout)
    assert board == adjudge.board(tmp_path) and names(board) == sorted(PUBLIC.split())
    by_name = {each["name"]: each for each in board["contracts"]}
    assert by_name["Invoice"] == {
        "name": "Invoice",
        "kind": "type",
        "signature": "type Invoice struct { ID int }",
        "package": "billing",
    }
    assert by_name["Plan.price"]["signature"] == "def price(self, é: int) -> int"
    assert "s3cret" not in json.dumps(board)
    more = set(names(adjudge.board(tmp_path, private=True))) - set(names(board))
    assert more == {"round", "Plan._hide", "Inner", "unused", "Ledger.hide", "Order.hide", "Path"}


def test_gitignore_is_honoured_at_every_level(tmp_path):
    files = [
        "build/a.py",
        "x/b_gen.py",
        "x/keep_gen.py",
        "x/c.py",
        "x/y/c.py",
        "node_modules/d.py",
        ".venv/e.py",
    ]
    write(tmp_path, {name: f"class In{n}: ..." for n, name in enumerate(files)})
    write(tmp_path, {".gitignore": "build/\r\n*_gen.py\r\n", "x/.gitignore": "!keep_gen.py\n/c.py\n"})
    (tmp_path / "loop").symlink_to(tmp_path)
    assert names(adjudge.board(tmp_path)) == ["In2", "In4"]
    git(tmp_path, "init")
    assert names(adjudge.board(tmp_path / "x")) == ["In2", "In4"]


def test_worktrees_and_branches_claim_what_they_changed(tmp_path):
    write(repo := tmp_path / "repo", SOURCES)
    for command in (
        "init -b main",
        "add .",
        "commit -m start",
        "worktree add ../tax",
        "worktree add trees/pdf",
    ):
        git(repo, *command.split())
    write(tmp_path / "tax", {"app/plans.py": "class Unmerged: ..."})
    git(tmp_path / "tax", "commit", "-am", "tax")
    write(repo / "trees/pdf", {"app/plans.py": "class Unmerged: ...", "pdf/né w.go": ""})
    board = adjudge.board(repo)
    assert names(board) == sorted(PUBLIC.split()) and board["running"] == ["pdf", "tax"]
    assert board["claims"]["pdf/né w.go"] == "pdf" and len(board["claims"]) == 3
    for own, other in (("tax", "pdf"), ("pdf", "tax")):
        verdict = adjudge.Readiness(lm="none")(
            task={"id": own, "body": "", "scope": "app"}, board=board
        ).value
        assert verdict.conflict_with == other
    assert adjudge.board(repo / "app", worktrees=False, branches=["tax"])["claims"] == {"plans.py": "tax"}
    with pytest.raises(adjudge.InputError, match="no branch or commit '--output=x'"):
        adjudge.board(repo, branches=["--output=x"])


def test_a_folder_that_is_missing_or_holds_no_source_is_named(tmp_path):
    with pytest.raises(adjudge.InputError, match="nowhere is not a folder"):
        adjudge.board(tmp_path / "nowhere")
    with pytest.warns(adjudge.DataWarning, match="declares nothing"):
        adjudge.board(tmp_path)


def test_run_adds_a_repository_to_each_rows_board(tmp_path, cli):
    write(tmp_path / "repo", SOURCES)
    task = {"body": "Work.", "consumes": ["Invoice", "round", "Refund"]}
    rows = [{"task": task}, {"task": task, "board": {"Contracts": [{"name": "Refund"}]}}]
    done = cli("run", "readiness", "--repo", "repo", "--lm", "none", rows=rows)
    assert [json.loads(line)["value"]["missing_info"] for line in done.stdout.splitlines()] == [
        ["Refund"],
        [],
    ]
    assert "--repo is for readiness" in cli("run", "finished", "--repo", "repo").stderr


@pytest.mark.parametrize("key", ["FileClaims", "file_claims", "file-claims", "Claims", "claimedFiles"])
def test_a_respelt_key_counts(key):
    board = {"claims": {"b.go": "x"}, key: {"a.go": "auth"}}
    result = adjudge.Readiness(lm="none")(task={"Body": "Work.", "Scope": ["a.go"]}, board=board)
    assert (result.value.conflict_with, result.left_out) == ("auth", [])


@pytest.mark.parametrize("extra", [{"locks": {"a.go": "auth"}}, {"file_claims": 3}])
def test_any_other_key_is_named(extra):
    with pytest.warns(adjudge.DataWarning, match=f"board key '{next(iter(extra))}' was not read"):
        result = adjudge.Readiness(lm="none")(task="Work.", board=extra)
    assert result.value.decision == "PROCEED" and next(iter(extra)) in result.left_out[0]


def test_the_example_gates_a_folder_of_phases():
    script = Path(__file__).parent.parent / "examples/gate_phases.py"
    done = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert done.returncode == 1 and "verdict-log: PROCEED" in done.stdout
    assert "Not on the board: VerdictLog." in done.stdout
