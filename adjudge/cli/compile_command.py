"""`adjudge compile`: labelled rows in, a program's folder out."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from typing import Any

import adjudge
from adjudge.cli.targets import add_file_options, add_shared_options, data_path, open_target, rate
from adjudge.runtime.errors import InputError


def add_to(commands: Any) -> None:
    parser = commands.add_parser("compile", help="compile a decision against labelled rows")
    parser.add_argument("target", metavar="DECISION", help="a decision, or a program whose settings to keep")
    parser.add_argument("data", metavar="DATA", nargs="*", help="files, or folders with train.jsonl")
    parser.add_argument("--unlabelled", metavar="FILE", help="rows with no labels, or a log")
    parser.add_argument("--out", required=True, metavar="DIR", help="the program's folder")
    parser.add_argument(
        "--dev", metavar="FILE", help="rows to score on (default: dev.jsonl, or held out of DATA)"
    )
    parser.add_argument(
        "--optimizer",
        metavar="NAME",
        help="nearest (the default), labeled, bootstrap, random-search, mipro or gepa",
    )
    parser.add_argument(
        "--teacher", metavar="LM", help="a model to write demos and instructions, or else labels or examples"
    )
    parser.add_argument("--demos", type=int, metavar="N", help="demos in each prompt")
    parser.add_argument("--budget", type=int, metavar="CALLS", help="the most model calls to make")
    parser.add_argument("--no-learned", action="store_true", help="compile prompts only")
    parser.add_argument(
        "--max-error",
        action="append",
        default=[],
        type=_budget,
        metavar="[OUTCOME=]RATE",
        help="the learned stage's error budget (default: 0.02); repeat it to give an outcome a tighter one",
    )
    parser.add_argument(
        "--bound",
        choices=["certified", "expected"],
        help="whether the budget holds at 95%% confidence (the default), or on average",
    )
    parser.add_argument("--allow-none", action="store_true", help='let it answer "none of these"')
    parser.add_argument(
        "--none-share", type=rate, metavar="RATE", help="the share of traffic that fits no type"
    )
    parser.add_argument(
        "--tune",
        type=float,
        metavar="SECONDS",
        help="the most time to tune the encoder for (default: 180 where it pays)",
    )
    parser.add_argument(
        "--encoder", metavar="NAME", help="the learned stage's sentence encoder: a repository or a folder"
    )
    parser.add_argument(
        "--refuse-worse", action="store_true", help="do not replace a program that is clearly better"
    )
    parser.add_argument("--seed", type=int, default=0)
    add_file_options(parser)
    add_shared_options(parser)
    parser.set_defaults(handler=run)


def _budget(text: str) -> tuple[str, float]:
    outcome, _, rate = text.rpartition("=")
    try:
        return outcome, float(rate.removesuffix("%")) / (100 if rate.endswith("%") else 1)
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a rate such as 0.02, 2% or Archive=0.005"
        ) from None


def run(options: argparse.Namespace) -> int:
    from adjudge.modules.storage.folder import check_writable

    check_writable(Path(options.out))
    budgets, decision = dict(options.max_error), open_target(options.target, options)
    if options.allow_none:
        if not hasattr(decision, "allow_none"):
            raise InputError(f"--allow-none is for choose and decide, not for {decision.name}")
        decision.allow_none = True
    program = adjudge.compile(
        decision,
        [data_path(name) for name in options.data] or None,
        dev=options.dev,
        unlabelled=options.unlabelled and data_path(options.unlabelled),
        bound=options.bound,
        none_share=options.none_share,
        tune=options.tune,
        columns=dict(options.column),
        encoding=options.encoding,
        optimizer=options.optimizer,
        teacher=options.teacher,
        demos=options.demos,
        budget=options.budget,
        learned=not options.no_learned,
        max_error=budgets.pop("", None),
        max_error_for=budgets or None,
        encoder=options.encoder,
        seed=options.seed,
    )
    program.save(options.out, refuse_worse=options.refuse_worse)
    print(f"Saved to {options.out}", file=sys.stderr)
    return 0
