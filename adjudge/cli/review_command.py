"""`adjudge review`: confirm or correct logged decisions, and get rows for compiling."""

from __future__ import annotations

import argparse
import contextlib
from pathlib import Path
from typing import Any

from adjudge.cli.targets import add_code_options, add_file_options, data_path, open_target
from adjudge.runtime.errors import InputError


def add_to(commands: Any) -> None:
    parser = commands.add_parser(
        "review", help="confirm or correct the answers to a log or to any rows, the most useful first"
    )
    parser.add_argument("log", metavar="FILE", type=Path, help="a decision log, or rows")
    parser.add_argument(
        "--out", metavar="FILE", type=Path, help="the rows to add to (default: FILE's name with .rows.jsonl)"
    )
    parser.add_argument("--name", help="which decision, if the log holds several")
    parser.add_argument(
        "--target", metavar="TARGET", help="the decision or program that guesses, and checks corrections"
    )
    parser.add_argument(
        "--random", type=int, metavar="N", help="review a random sample instead, which can certify"
    )
    parser.add_argument("--seed", type=int, default=0)
    add_file_options(parser)
    add_code_options(parser)
    parser.set_defaults(handler=run, lm="none", api_base=None, deadline=None, escalate=None)


def run(options: argparse.Namespace) -> int:
    from adjudge.traffic.labelled import LabelledFile
    from adjudge.traffic.ordering import Order, queue
    from adjudge.traffic.reviewing import Review

    if options.random is not None and options.random < 1:
        raise InputError(f"--random must be at least 1, not {options.random}")
    path, out_path = Path(data_path(str(options.log))), options.out or options.log.with_suffix(".rows.jsonl")
    if out_path.exists() and path.exists() and out_path.samefile(path):
        raise InputError("--out must be another file than the rows to review")
    decision, entries = _opened(path, options)
    with contextlib.closing(LabelledFile(out_path)) as out:
        waiting = queue(entries, out, options.random, options.seed)
        order = Order(decision, waiting, out, is_fixed=options.random is not None, seed=options.seed)
        saved = Review(decision, entries, out).run(order, "uncertain" if options.random is None else "random")
    print(f"\nSaved {saved:,} row{'s' * (saved != 1)} to {out.path}")
    return 0


def _opened(path: Path, options: argparse.Namespace) -> tuple[Any, list[Any]]:
    """The decision, if one is known, and an entry for each row."""
    from adjudge.modules.catalog import SHIPPED
    from adjudge.optimize.dataset import working_copy
    from adjudge.traffic.entries import drop_unfit_labels, entries_of_rows, is_log, read_log

    if not is_log(path) and (options.target or options.types):
        program = working_copy(open_target(options.target or "choose", options), path)
        return program, entries_of_rows(program, path, dict(options.column), options.encoding)
    if path.is_file() and path.stat().st_size and not is_log(path):
        raise InputError(
            f"{path} is not a decision log. For other rows, name their decision with --target or --types."
        )
    placed = read_log(path, options.name, options.target)
    entries = [entry for _, entry in placed]
    kind, has_types = (
        entries[0]["decision"],
        options.types or all("types" in entry["inputs"] for entry in entries),
    )
    target = options.target or (kind if has_types or kind in SHIPPED else None)
    decision = open_target(target, options) if target else None
    if decision is not None and decision.name != kind:
        raise InputError(f"{target} is a {decision.name} decision, and the log's entries are of {kind}")
    if decision is not None:
        drop_unfit_labels(decision, placed)
    return decision, entries
