"""`adjudge eval`: score a decision on labelled rows."""

from __future__ import annotations

import argparse
import json
from typing import Any

import adjudge
from adjudge.cli.targets import TARGET_HELP, add_shared_options, data_path, open_target


def add_to(commands: Any) -> None:
    parser = commands.add_parser("eval", help="score a decision on labelled rows")
    parser.add_argument("target", metavar="TARGET", help=TARGET_HELP)
    parser.add_argument("file", metavar="FILE", help="labelled rows, or a folder with test.jsonl")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    parser.add_argument("--sample", type=int, metavar="N", help="score N rows, drawn with --seed")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--baselines", action="store_true", help="also score the decision uncompiled")
    parser.add_argument(
        "--compare", action="append", default=[], metavar="TARGET", help="also score this one"
    )
    add_shared_options(parser)
    parser.set_defaults(handler=run)


def run(options: argparse.Namespace) -> int:
    report = adjudge.evaluate(
        open_target(options.target, options),
        data_path(options.file),
        sample=options.sample,
        seed=options.seed,
        compare={target: open_target(target, options) for target in options.compare},
        baselines=options.baselines,
    )
    print(json.dumps(report.to_dict()) if options.json else report)
    return 0
