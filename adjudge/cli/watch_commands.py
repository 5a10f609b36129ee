"""`adjudge audit` and `adjudge drift`: does a program's promise still hold?"""

from __future__ import annotations

import argparse
import json
from typing import Any

import adjudge
from adjudge.cli.targets import add_file_options, add_shared_options, data_path, open_target
from adjudge.runtime.text import counted, quoted


def add_to(commands: Any) -> None:
    for name, handler, purpose, rows in (
        (
            "audit",
            _audit,
            "test the error budget on labelled live rows",
            "randomly drawn rows, or a log with labels",
        ),
        (
            "drift",
            _drift,
            "compare unlabelled traffic with the rows that were compiled from",
            "a log, or rows",
        ),
    ):
        parser = commands.add_parser(name, help=purpose)
        parser.add_argument("target", metavar="PROGRAM")
        parser.add_argument("file", metavar="FILE", help=rows)
        parser.add_argument("--json", action="store_true", help="print the findings as JSON")
        add_file_options(parser)
        add_shared_options(parser)
        parser.set_defaults(handler=handler)


def _found(check: Any, options: argparse.Namespace) -> Any:
    program = open_target(options.target, options)
    return check(program, data_path(options.file), columns=dict(options.column), encoding=options.encoding)


def _audit(options: argparse.Namespace) -> int:
    found, lines = _found(adjudge.audit, options), []
    for each in found["budgets"]:
        low, high = each["interval"]
        budget = f"{each['max_error'] * 100:g}%" + (f" for {each['outcome']}" if each["outcome"] else "")
        lines.append(
            f"{each['verdict']}: {each['wrong']:,} wrong in {counted(each['answers'], 'bounded answer')} "
            f"(95% interval {low:.1%} to {high:.1%}), against a budget of {budget}"
        )
    if found["not_random"]:
        lines.append(
            f"{counted(found['not_random'], 'row')} left out, as not drawn at random or as trained on"
        )
    if found["agreement_with"]:
        lines.append(
            f"Rows were labelled by {' and '.join(found['agreement_with'])}, so this is agreement with it"
        )
    print(json.dumps(found) if options.json else "\n".join(lines))
    return int(found["verdict"] == "broken")


def _drift(options: argparse.Namespace) -> int:
    found = _found(adjudge.drift, options)
    shifts = ", ".join(
        f"{name} {share:.0%}{' (alarm)' * (name in found['alarms'])}"
        for name, share in found["shifts"].items()
    )
    lines = [f"{found['status']}: in the last {counted(found['inputs'], 'input')}, the shifts are {shifts}"]
    if found["first_alarm"]:
        lines.append(f"The first alarm came after {counted(found['first_alarm'], 'input')}.")
    for cluster in found["clusters"]:
        lines += [
            f"{counted(cluster['inputs'], 'similar input')} passed on or barely answered, such as:",
            *(f"  {quoted(text)}" for text in cluster["examples"]),
        ]
    print(json.dumps(found) if options.json else "\n".join(lines))
    return int(found["status"] == "drifted")
