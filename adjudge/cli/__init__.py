"""The `adjudge` command."""

from __future__ import annotations

import argparse
import contextlib
import errno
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
    mcp_command,
    review_command,
    run_command,
    serve_command,
    shipping_commands,
    suggest_command,
    wait_command,
    watch_commands,
)
from adjudge.runtime.errors import AdjudgeError

_COMMANDS = (
    run_command,
    compile_command,
    eval_command,
    wait_command,
    serve_command,
    suggest_command,
    review_command,
    label_command,
    board_command,
    watch_commands,
    shipping_commands,
    mcp_command,
)
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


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
    try:
        try:
            return _run(arguments)
        finally:
            if sys.stdout:  # What is still in the buffer may find no room.
                sys.stdout.flush()
    except AdjudgeError as error:
        return _stop(2, str(error))
    except KeyboardInterrupt:
        return _stop(130, "interrupted")
    except BrokenPipeError:
        return 141
    except OSError as error:
        if error.errno in _NO_ROOM:
            return _stop(2, f"cannot write {error.filename or 'the output'}: {error.strerror}")
        return _stop(2, f"{error.filename}: {error.strerror}" if error.filename else str(error))
    finally:
        _drop_unwritable_output()


def _run(arguments: Sequence[str] | None) -> int:
    parser = make_parser()
    options, unknown = parser.parse_known_args(arguments)
    if (
        unknown
        and isinstance(getattr(options, "data", None), list)
        and not any(each[:1] == "-" for each in unknown)
    ):
        options.data += unknown  # argparse takes no files after an option, where they may be left out.
    elif unknown:
        getattr(options, "refuse", parser.error)(f"unrecognized arguments: {' '.join(unknown)}")
    if isinstance(sys.stdout, io.TextIOWrapper):  # A label may be beyond the terminal's encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.formatwarning = lambda message, *_, **__: f"adjudge: warning: {message}\n"
    return int(options.handler(options))


def _stop(status: int, reason: str) -> int:
    with contextlib.suppress(OSError):
        print(f"adjudge: {reason}", file=sys.stderr)
    return status


def _drop_unwritable_output() -> None:
    """Otherwise Python complains once more as it flushes at exit, and changes the status."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
