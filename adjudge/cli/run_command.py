"""`adjudge run`: rows in, one JSON line out for each."""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Callable
from typing import Any

from adjudge.cli.targets import TARGET_HELP, add_column_option, add_shared_options, data_path, open_target
from adjudge.errors import InputError
from adjudge.rows import PlacedRow, read_json_lines


def add_to(commands: Any) -> None:
    parser = commands.add_parser("run", help="decide each row, and print one JSON line for each")
    parser.add_argument("target", metavar="TARGET", help=TARGET_HELP)
    parser.add_argument(
        "file", metavar="FILE", nargs="?", default="-", help="rows (default: JSON lines on stdin)"
    )
    add_column_option(parser)
    add_shared_options(parser)
    parser.set_defaults(handler=run)


def run(options: argparse.Namespace) -> int:
    from adjudge.modules.batches import in_batches
    from adjudge.modules.cells import rows_for

    decision = open_target(options.target, options)
    from_stdin = options.file == "-"
    source = read_json_lines(sys.stdin.buffer, "stdin") if from_stdin else data_path(options.file)
    rows = rows_for(decision, source, dict(options.column))
    unanswered = 0
    # Rows on stdin may be waiting for our answers, so only a file's are taken in batches.
    for row, answer in in_batches(
        decision, rows, lambda row: decision.inputs_of(row.data), ahead=not from_stdin
    ):
        result = _printable(row, answer)
        unanswered += result["source"] is None
        print(json.dumps(result), flush=True)
    if unanswered:
        print(
            f"adjudge: {unanswered} row{'s' * (unanswered > 1)} had no answer; see `error`", file=sys.stderr
        )
    return 1 if unanswered else 0


def _printable(row: PlacedRow, answer: Callable[[], Any]) -> dict[str, Any]:
    from adjudge.modules.result import Result

    problem = row.problem
    if problem is None:
        try:
            return dict(answer().to_dict())
        except InputError as error:
            problem = str(error)
        except Exception as error:  # A user's rule or validator broke on this row; later rows still run.
            problem = f"{type(error).__name__}: {error}"
    return Result(error=f"{row.place}: {problem}").to_dict()
