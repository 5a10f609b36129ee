"""`adjudge compile`: labelled rows in, a program's folder out."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from typing import Any

import adjudge
from adjudge.cli.targets import add_shared_options, data_path, open_target


def add_to(commands: Any) -> None:
    parser = commands.add_parser("compile", help="compile a decision against labelled rows")
    parser.add_argument("target", metavar="DECISION", help="a built-in decision, or your own as module:attr")
    parser.add_argument("data", metavar="DATA", help="a file, or a folder with train.jsonl")
    parser.add_argument("--out", required=True, metavar="DIR", help="the program's folder")
    parser.add_argument(
        "--dev", metavar="FILE", help="rows to score on (default: dev.jsonl, or held out of DATA)"
    )
    parser.add_argument(
        "--optimizer",
        default="nearest",
        metavar="NAME",
        help="nearest (the default), labeled, bootstrap, random-search, mipro or gepa",
    )
    parser.add_argument("--teacher", metavar="LM", help="the model that writes demos and instructions")
    parser.add_argument("--demos", type=int, metavar="N", help="demos in each prompt")
    parser.add_argument("--budget", type=int, metavar="CALLS", help="the most model calls to make")
    parser.add_argument("--seed", type=int, default=0)
    add_shared_options(parser)
    parser.set_defaults(handler=run)


def run(options: argparse.Namespace) -> int:
    from adjudge.modules.program_folder import check_writable

    check_writable(Path(options.out))
    program = adjudge.compile(
        open_target(options.target, options),
        data_path(options.data),
        dev=options.dev,
        optimizer=options.optimizer,
        teacher=options.teacher,
        demos=options.demos,
        budget=options.budget,
        seed=options.seed,
    )
    program.save(options.out)
    print(f"Saved to {options.out}", file=sys.stderr)
    return 0
