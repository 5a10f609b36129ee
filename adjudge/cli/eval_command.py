"""`adjudge eval`: score a decision on labelled rows."""

from __future__ import annotations

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import adjudge
from adjudge.cli.targets import (
    TARGET_HELP,
    add_file_options,
    add_shared_options,
    data_path,
    open_target,
    rate,
)
from adjudge.runtime.errors import InputError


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
    parser.add_argument(
        "--out",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="save the report as .html or .json, or the wrong rows as .csv",
    )
    parser.add_argument(
        "--min-accuracy", type=rate, metavar="RATE", help="exit with 1 below this, such as 0.9"
    )
    parser.add_argument(
        "--fail-on-regression",
        action="store_true",
        help="exit with 1 if it is significantly worse than a --compare",
    )
    add_file_options(parser)
    add_shared_options(parser)
    parser.set_defaults(handler=run)


def run(options: argparse.Namespace) -> int:
    from adjudge.optimize.evaluation.report import check_report_path

    if options.fail_on_regression and not options.compare:
        raise InputError("--fail-on-regression needs --compare")
    for path in options.out:
        check_report_path(path)
    report = adjudge.evaluate(
        open_target(options.target, options),
        data_path(options.file),
        columns=dict(options.column),
        encoding=options.encoding,
        sample=options.sample,
        seed=options.seed,
        compare={target: open_target(target, options) for target in options.compare},
        baselines=options.baselines,
    )
    print(json.dumps(report.to_dict()) if options.json else report)
    for path in options.out:
        report.save(path)
    if report.accuracy < (options.min_accuracy or 0):
        print(
            f"adjudge: accuracy is {report.accuracy:.2%}, below {options.min_accuracy:.2%}", file=sys.stderr
        )
        return 1
    compared = options.compare if options.fail_on_regression else ()
    worse = [f"adjudge: worse than {name}, {each}" for name in compared for each in report.regressions(name)]
    print(*worse, sep="\n", end="\n" * bool(worse), file=sys.stderr)
    return int(bool(worse))
