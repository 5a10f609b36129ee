"""Say which phase files in a folder can start on a repository, and exit 1 if any cannot.

python examples/gate_phases.py examples/phases .
"""

import argparse
import sys
from pathlib import Path

import adjudge

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("phases", type=Path, nargs="?", default=Path(__file__).parent / "phases")
parser.add_argument("repo", type=Path, nargs="?", default=Path(__file__).parent.parent / "signatures")
parser.add_argument("--lm", default="none")
options = parser.parse_args()

phases = {file.stem: file.read_text(encoding="utf-8") for file in sorted(options.phases.glob("*.md"))}
if not phases:
    parser.error(f"{options.phases} holds no .md file")
board = adjudge.board(options.repo, private=True)
results = adjudge.Poller(phases, lm=options.lm).poll_many(phases, board)
for name, result in results.items():
    print(f"{name}: {result.value.decision} ({result.source}). {result.value.reason}")
sys.exit(any(result.value.decision != "PROCEED" for result in results.values()))
