"""`adjudge wait`: standard output holds the envelope and nothing else, even for a refusal."""

from __future__ import annotations

import argparse
import json
import signal
import sys
from typing import Any, NoReturn

import adjudge
from adjudge.cli.targets import add_model_options, model_options
from adjudge.runtime.errors import AdjudgeError
from adjudge.waiting.plan import WaitRefused

_EXIT_CODES = {"succeeded": 0, "elapsed": 0, "timed_out": 1, "canceled": 3}
_REFUSED, _INTERRUPTED = 2, 130


def add_to(commands: Any) -> None:
    parser = commands.add_parser("wait", help="wait within bounds, checking at each interval")
    parser.add_argument(
        "--every", metavar="DURATION", help="the interval, at least 60s: 90, 90s, 2m or 1h30m"
    )
    parser.add_argument("--for", dest="duration", metavar="DURATION", help="how long to wait, at most 12h")
    parser.add_argument("--attempts", metavar="N", help="how many intervals to wait")
    parser.add_argument(
        "--stop-on-success", action="store_true", help="stop when the check succeeds or cancels"
    )
    parser.add_argument(
        "--check", metavar="CMD", help='prints {"success": ...}, or output for a prompt to judge'
    )
    parser.add_argument(
        "--check-timeout", metavar="DURATION", help="how long the command may run (default: 30s)"
    )
    parser.add_argument("--prompt", metavar="NAME", help="the question in this file of .prompts/")
    parser.add_argument("--prompt-text", metavar="TEXT", help="the question, which is saved in .prompts/")
    parser.add_argument("--action", metavar="TEXT", help="what to do afterwards; returned, never performed")
    parser.add_argument("--fenced", action="store_true", help="print the envelope in a Markdown code fence")
    add_model_options(parser)
    parser.error = _refuse_arguments
    parser.set_defaults(handler=run, refuse=_refuse_arguments)


def _refuse_arguments(message: str) -> NoReturn:
    _show(WaitRefused("arguments", message, "See adjudge wait --help").envelope, "--fenced" in sys.argv)
    sys.exit(_REFUSED)


def _show(envelope: dict[str, Any], fenced: bool) -> None:
    text = json.dumps(envelope)
    # A backtick in the action or the message must not close the fence.
    print("```json\n" + text.replace("`", "\\u0060") + "\n```" if fenced else text, flush=True)


def run(options: argparse.Namespace) -> int:
    from adjudge.waiting.loop import INTERRUPTED

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    names = (
        "duration",
        "attempts",
        "stop_on_success",
        "check",
        "check_timeout",
        "prompt",
        "prompt_text",
        "action",
    )
    given = {name: getattr(options, name) for name in names}
    try:
        if options.prompt is not None or options.prompt_text is not None:
            given["judge"] = _judge(options)
        envelope = adjudge.wait(options.every, **given)
    except WaitRefused as refusal:
        _show(refusal.envelope, options.fenced)
        return _REFUSED
    _show(envelope, options.fenced)
    return (
        _INTERRUPTED
        if envelope["data"]["message"] is INTERRUPTED
        else _EXIT_CODES[envelope["data"]["outcome"]]
    )


def _judge(options: argparse.Namespace) -> Any:
    try:
        return adjudge.Finished(**model_options(options))
    except AdjudgeError as error:
        raise WaitRefused("model", str(error), "Correct --lm, --api-base or --deadline") from None
