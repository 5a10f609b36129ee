"""`adjudge review`: confirm or correct logged decisions, and get rows for compiling."""

from __future__ import annotations

import argparse
import contextlib
from pathlib import Path
from typing import Any

from adjudge.cli.targets import add_code_options, open_target
from adjudge.runtime.errors import InputError


def add_to(commands: Any) -> None:
    parser = commands.add_parser(
        "review", help="confirm or correct logged decisions, the least certain first"
    )
    parser.add_argument("log", metavar="LOG", type=Path)
    parser.add_argument(
        "--out", metavar="FILE", type=Path, help="the rows to add to (default: LOG's name with .rows.jsonl)"
    )
    parser.add_argument("--name", help="which decision, if the log holds several")
    parser.add_argument("--target", metavar="TARGET", help="the decision or program that checks corrections")
    parser.add_argument(
        "--random", type=int, metavar="N", help="review a random sample instead, which can certify"
    )
    parser.add_argument("--seed", type=int, default=0)
    add_code_options(parser)
    parser.set_defaults(handler=run, lm="none", api_base=None, deadline=None, escalate=None)


def run(options: argparse.Namespace) -> int:
    from adjudge.modules.catalog import SHIPPED
    from adjudge.traffic.entries import read_log
    from adjudge.traffic.labelled import LabelledFile
    from adjudge.traffic.reviewing import Review, queue

    if options.random is not None and options.random < 1:
        raise InputError(f"--random must be at least 1, not {options.random}")
    entries = [entry for _, entry in read_log(options.log, options.name, options.target)]
    kind, has_types = (
        entries[0]["decision"],
        options.types or all("types" in entry["inputs"] for entry in entries),
    )
    target = options.target or (kind if has_types or kind in SHIPPED else None)
    decision = open_target(target, options) if target else None
    if decision is not None and decision.name != kind:
        raise InputError(f"{target} is a {decision.name} decision, and the log's entries are of {kind}")
    with contextlib.closing(LabelledFile(options.out or options.log.with_suffix(".rows.jsonl"))) as out:
        waiting = queue(entries, out, options.random, options.seed)
        saved = Review(decision, entries, out).run(
            waiting, "uncertain" if options.random is None else "random"
        )
    print(f"\nSaved {saved:,} row{'s' * (saved != 1)} to {out.path}")
    return 0
