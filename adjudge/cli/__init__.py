"""The `adjudge` command."""

from __future__ import annotations

import argparse
import importlib.metadata
import io
import os
import sys
import warnings
from collections.abc import Sequence

from adjudge.cli import (
    board_command,
    compile_command,
    eval_command,
    label_command,
    review_command,
    run_command,
    serve_command,
    wait_command,
)
from adjudge.runtime.errors import AdjudgeError

_COMMANDS = (
    run_command,
    compile_command,
    eval_command,
    wait_command,
    serve_command,
    review_command,
    label_command,
    board_command,
)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="adjudge", description="Small typed decisions: compile offline, run in production, evaluate."
    )
    parser.add_argument("--version", action="version", version=importlib.metadata.version("adjudge"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in _COMMANDS:
        command.add_to(commands)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    parser = make_parser()
    options, unknown = parser.parse_known_args(arguments)
    if unknown:
        getattr(options, "refuse", parser.error)(f"unrecognized arguments: {' '.join(unknown)}")
    if isinstance(sys.stdout, io.TextIOWrapper):  # A label may be beyond the terminal's encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.formatwarning = lambda message, *_, **__: f"adjudge: warning: {message}\n"
    try:
        return int(options.handler(options))
    except AdjudgeError as error:
        print(f"adjudge: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("adjudge: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:
        # Otherwise Python complains once more as it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
