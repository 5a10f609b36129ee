"""`adjudge suggest`: the rows most worth labelling."""

from __future__ import annotations

import argparse
import sys
from typing import Any

import adjudge
from adjudge.cli.targets import TARGET_HELP, add_file_options, add_shared_options, data_path, open_target
from adjudge.runtime.text import counted


def add_to(commands: Any) -> None:
    parser = commands.add_parser("suggest", help="write the rows that are most worth labelling")
    parser.add_argument("target", metavar="TARGET", help=TARGET_HELP)
    parser.add_argument("file", metavar="FILE", help="unlabelled rows, or a decision log")
    parser.add_argument("--count", type=int, default=50, metavar="N", help="how many (default: 50)")
    parser.add_argument(
        "--out", required=True, metavar="FILE", help="a new .csv, .tsv, .xlsx, .jsonl, .json or .parquet"
    )
    parser.add_argument(
        "--random", action="store_true", help="a random sample instead, which can bound the error"
    )
    parser.add_argument("--seed", type=int, default=0)
    add_file_options(parser)
    add_shared_options(parser)
    parser.set_defaults(handler=run)


def run(options: argparse.Namespace) -> int:
    rows = adjudge.suggest(
        open_target(options.target, options),
        data_path(options.file),
        count=options.count,
        out=options.out,
        random=options.random,
        columns=dict(options.column),
        encoding=options.encoding,
        seed=options.seed,
    )
    print(
        f"Wrote {counted(len(rows), 'row')} to {options.out}. Fill in the labels, and compile from it.",
        file=sys.stderr,
    )
    return 0
