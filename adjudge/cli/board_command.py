"""`adjudge board`: a source tree in, a readiness board out."""

from __future__ import annotations

import argparse
import json
from typing import Any


def add_to(commands: Any) -> None:
    parser = commands.add_parser("board", help="print a readiness board, as JSON, from a source tree")
    parser.add_argument("repo", metavar="REPO", help="the folder to read")
    parser.add_argument("--private", action="store_true", help="also list names that are not exported")
    parser.add_argument(
        "--no-worktrees",
        dest="worktrees",
        action="store_false",
        help="take no claims from other git worktrees",
    )
    parser.add_argument(
        "--branch",
        metavar="NAME",
        action="append",
        default=[],
        help="a branch that claims the files that it changed",
    )
    parser.add_argument(
        "--base", metavar="REF", default="HEAD", help="what changes are counted from (default: HEAD)"
    )
    parser.set_defaults(handler=run)


def run(options: argparse.Namespace) -> int:
    from adjudge.modules.readiness.source.tree import board

    found = board(
        options.repo,
        private=options.private,
        worktrees=options.worktrees,
        branches=options.branch,
        base=options.base,
    )
    print(json.dumps(found, indent=1))
    return 0
