"""`adjudge bundle` and `adjudge rollback`: move a program into production, and back out."""

from __future__ import annotations

import argparse
import sys
from typing import Any

import adjudge


def add_to(commands: Any) -> None:
    parser = commands.add_parser("bundle", help="pack a program so that it needs no network and no cache")
    parser.add_argument("program", metavar="PROGRAM")
    parser.add_argument("--out", required=True, metavar="DIR")
    parser.add_argument("--lm", metavar="LM", help="also pack this local model, such as local")
    parser.add_argument("--refuse-worse", action="store_true", help="do not replace a clearly better program")
    parser.set_defaults(handler=_bundle)
    parser = commands.add_parser("rollback", help="swap a program with the one that it replaced")
    parser.add_argument("program", metavar="PROGRAM")
    parser.set_defaults(handler=_rollback)


def _bundle(options: argparse.Namespace) -> int:
    adjudge.bundle(options.program, out=options.out, lm=options.lm, refuse_worse=options.refuse_worse)
    print(f"Bundled into {options.out}", file=sys.stderr)
    return 0


def _rollback(options: argparse.Namespace) -> int:
    print(f"{options.program} is now version {adjudge.rollback(options.program)}", file=sys.stderr)
    return 0
