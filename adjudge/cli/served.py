"""Open the decisions that `serve` and `mcp` are asked for, each under its name."""

from __future__ import annotations

import argparse
import copy
import re
from functools import partial
from pathlib import Path
from typing import Any

from adjudge.cli.targets import log_of, open_target, types_option
from adjudge.modules.catalog import BUILT_IN
from adjudge.modules.core.decision import Decision
from adjudge.modules.schema.types import TypeSet
from adjudge.modules.storage.log import name_for
from adjudge.runtime.errors import InputError
from adjudge.server.programs import Served
from adjudge.traffic.monitor import Monitor

_NAME = re.compile(r"[A-Za-z0-9][\w.-]*", re.ASCII)


def _by_name(targets: list[str]) -> dict[str, str]:
    named: dict[str, str] = {}
    for given in targets:
        name, _, target = (
            given.partition("=") if "=" in given and not Path(given).exists() else ("", "", given)
        )
        name = name or name_for(target)
        if not _NAME.fullmatch(name) or name in named:
            raise InputError(
                f"{given} needs a name of its own, in letters, digits, dots and dashes: NAME={target}"
            )
        named[name] = target
    return named


def served_for(options: argparse.Namespace, *, with_built_ins: bool) -> dict[str, Served]:
    named, shadows = _by_name(options.targets), _by_name(getattr(options, "shadow", []))
    if len(named) == len(shadows) == 1 and "=" not in options.shadow[0]:
        shadows = dict(zip(named, shadows.values(), strict=True))
    if unknown := shadows.keys() - named.keys():
        raise InputError(f"--shadow must name a served program, as in NAME=CANDIDATE, and not {min(unknown)}")
    served = {}
    for name, target in {**{name: name for name in BUILT_IN if with_built_ins}, **named}.items():
        folder = None if target in BUILT_IN or not Path(target).exists() else Path(target)
        served[name] = Served(
            name, partial(_watched, name, target, options, shadows.get(name), name in named), folder
        )
    return served


def _watched(
    name: str, target: str, options: argparse.Namespace, shadow: str | None, is_named: bool
) -> Decision[Any]:
    decision = _open(target, options)
    decision.configure(log=log_of(options, name))
    if is_named and hasattr(options, "on_drift"):
        candidate = (
            _open(shadow, argparse.Namespace(**{**vars(options), "lm": "none", "api_base": None}))
            if shadow
            else None
        )
        if candidate and (candidate.name, candidate.input_names) != (decision.name, decision.input_names):
            raise InputError(
                f"the shadow {shadow} is a {candidate.name} program, and {name} is {decision.name}"
            )
        disagreements = log_of(
            argparse.Namespace(log=options.disagreements, redact=options.disagreements and options.redact),
            name,
        )
        Monitor(
            decision,
            on_drift=options.on_drift,
            check_share=options.check_share,
            shadow=candidate,
            disagreements=disagreements,
        )
    return decision


def _open(target: str, options: argparse.Namespace) -> Decision[Any]:
    """--types is for choose, fill and decide, and for programs that were compiled with those types."""
    plain = copy.copy(options)
    plain.types = None
    decision = open_target(target, plain)
    own = getattr(decision, "types", None)
    if options.types and (
        target in ("choose", "fill", "decide")
        or (own and own.keys() == TypeSet.of(types_option(options.types)).keys())
    ):
        decision = open_target(target, options)
    return decision
