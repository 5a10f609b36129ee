"""`adjudge run`: rows in, one JSON line out for each."""

from __future__ import annotations

import argparse
import json
import sys
from typing import Any

from adjudge.cli.targets import (
    TARGET_HELP,
    add_file_options,
    add_result_options,
    add_shared_options,
    data_path,
    log_of,
    open_target,
)
from adjudge.modules.core.values import inputs_of
from adjudge.runtime.errors import InputError
from adjudge.runtime.rows import read_stream
from adjudge.runtime.text import plain


def add_to(commands: Any) -> None:
    parser = commands.add_parser("run", help="decide each row, and print one JSON line for each")
    parser.add_argument("target", metavar="TARGET", help=TARGET_HELP)
    parser.add_argument(
        "file", metavar="FILE", nargs="?", default="-", help="rows (default: JSON lines on stdin)"
    )
    parser.add_argument(
        "--repo", metavar="REPO", help="for readiness: add this source tree to each row's board"
    )
    add_result_options(parser)
    add_file_options(parser)
    add_shared_options(parser)
    parser.set_defaults(handler=run)


def run(options: argparse.Namespace) -> int:
    from adjudge.modules.catalog.cells import rows_for
    from adjudge.modules.core.batches import in_batches
    from adjudge.modules.core.result import Result, or_error
    from adjudge.modules.readiness.source.tree import with_tree

    decision = open_target(options.target, options)
    decision.configure(log=log_of(options))
    from_stdin = options.file == "-"
    source = (
        read_stream(sys.stdin.buffer, "stdin", options.encoding) if from_stdin else data_path(options.file)
    )
    rows = rows_for(decision, source, dict(options.column), options.encoding, labelled=False)
    tree = options.repo and _tree_for(decision, options.repo)

    def inputs(row: Any) -> dict[str, Any]:
        given = inputs_of(decision, row.data)
        return {**given, "board": with_tree(given.get("board"), tree)} if tree else given

    unanswered = 0
    # Rows on stdin may be waiting for our answers, so only a file's are taken in batches.
    for row, answer in in_batches(decision, rows, inputs, ahead=not from_stdin):
        result = (
            Result(error=f"{row.place}: {row.problem}") if row.problem else or_error(answer, row.place)
        ).to_dict()
        unanswered += result["source"] is None
        print(
            json.dumps({**result, **plain(row.id), **({"result_id": result["id"]} if row.id else {})}),
            flush=True,
        )
    if unanswered:
        print(
            f"adjudge: {unanswered} row{'s' * (unanswered > 1)} had no answer; see `error`", file=sys.stderr
        )
    return 1 if unanswered else 0


def _tree_for(decision: Any, repo: str) -> Any:
    from adjudge.modules.readiness.source.tree import board

    if decision.name != "readiness":
        raise InputError(f"--repo is for readiness, not for {decision.name}")
    return board(repo, private=True)  # A phase may use what its own package does not export.
