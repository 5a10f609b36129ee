"""`adjudge run`: rows in, one JSON line out for each."""

from __future__ import annotations

import argparse
import json
import sys
from typing import TYPE_CHECKING, Any

from adjudge.cli.targets import TARGET_HELP, add_shared_options, data_path, open_target
from adjudge.errors import InputError
from adjudge.rows import PlacedRow, read_json_lines, read_rows

if TYPE_CHECKING:
    from adjudge.modules.decision import Decision


def add_to(commands: Any) -> None:
    parser = commands.add_parser("run", help="decide each row, and print one JSON line for each")
    parser.add_argument("target", metavar="TARGET", help=TARGET_HELP)
    parser.add_argument(
        "file", metavar="FILE", nargs="?", default="-", help="rows (default: JSON lines on stdin)"
    )
    add_shared_options(parser)
    parser.set_defaults(handler=run)


def run(options: argparse.Namespace) -> int:
    decision = open_target(options.target, options)
    from_stdin = options.file == "-"
    rows = read_json_lines(sys.stdin.buffer, "stdin") if from_stdin else read_rows(data_path(options.file))
    unanswered = 0
    for row in rows:
        result = _answer(decision, row)
        unanswered += result["source"] is None
        print(json.dumps(result), flush=True)
    if unanswered:
        print(
            f"adjudge: {unanswered} row{'s' * (unanswered > 1)} had no answer; see `error`", file=sys.stderr
        )
    return 1 if unanswered else 0


def _answer(decision: Decision[Any], row: PlacedRow) -> dict[str, Any]:
    from adjudge.modules.result import Result

    problem = row.problem
    if problem is None:
        try:
            return decision(**decision.inputs_of(row.data)).to_dict()
        except InputError as error:
            problem = str(error)
        except Exception as error:  # A user's rule or validator broke on this row; later rows still run.
            problem = f"{type(error).__name__}: {error}"
    return Result(error=f"{row.place}: {problem}").to_dict()
