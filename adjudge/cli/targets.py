"""The options that commands share, and the decision that a TARGET names."""

from __future__ import annotations

import argparse
import contextlib
import importlib
import os
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from adjudge.runtime.errors import InputError, ProgramError
from adjudge.runtime.files import shipped_data
from adjudge.runtime.rows import read_types

if TYPE_CHECKING:
    from adjudge.modules.core.decision import Decision
    from adjudge.modules.storage.log import DecisionLog

_IMPORT_PATH = re.compile(r"[\w.]+:\w+")
TARGET_HELP = (
    "choose, fill, decide, readiness, instructions, finished, a compiled program's folder, or module:attr"
)


def rate(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 <= (share := float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)) <= 1:
            return share
    raise argparse.ArgumentTypeError(f"{text!r} is not a rate such as 0.9 or 90%")


def add_model_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--lm",
        help="local (the default), local:REPO_OR_GGUF, a DSPy model such as openai/gpt-6-luna, or none",
    )
    parser.add_argument(
        "--escalate",
        choices=["unsure", "uncertified"],
        help="which guesses go on to the model (default: unsure on the built-in local one, else uncertified)",
    )
    parser.add_argument(
        "--min-confidence",
        type=rate,
        metavar="RATE",
        help="let a guess that is at least this likely answer, uncertified, such as 0.9",
    )
    parser.add_argument("--api-base", metavar="URL", help="where the model is served")
    parser.add_argument(
        "--deadline",
        type=float,
        metavar="SECONDS",
        help="for each decision (default: 30, or 120 on the local model)",
    )


def add_code_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--keep-board",
        action="store_true",
        default=None,
        help="for instructions: add --types to the board's operations",
    )
    parser.add_argument(
        "--many", action="store_true", default=None, help="for choose: any number of the types"
    )
    parser.add_argument(
        "--preprocess", metavar="MODULE:ATTR", help="a function that rewrites the main input first"
    )
    parser.add_argument(
        "--types", metavar="FILE", help="JSON Schemas by name, or module:attr for pydantic classes"
    )
    parser.add_argument(
        "--decision",
        action="append",
        default=[],
        metavar="MODULE:ATTR",
        help="your own decision, if a program was compiled from one",
    )


def add_shared_options(parser: argparse.ArgumentParser) -> None:
    add_code_options(parser)
    add_model_options(parser)


def add_file_options(parser: argparse.ArgumentParser) -> None:
    def pair(text: str) -> tuple[str, str]:
        if "=" not in text:
            raise argparse.ArgumentTypeError(f"{text!r} is not like text=NAME or label=NAME")
        wanted, _, column = text.partition("=")
        return wanted.strip(), column

    parser.add_argument(
        "--column",
        action="append",
        default=[],
        type=pair,
        metavar="INPUT=NAME",
        help="the column that holds the text, the label or another input",
    )
    parser.add_argument("--encoding", metavar="NAME", help="of a text file that is not UTF-8, such as cp1252")


def add_result_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--explain", action="store_true", default=None, help="add `why` to each result")
    parser.add_argument(
        "--log", metavar="FILE", help="append each decision's inputs and result, as JSON lines"
    )
    parser.add_argument(
        "--redact", metavar="MODULE:ATTR", help="a function that changes or drops each log entry"
    )


def log_of(options: argparse.Namespace, name: str | None = None) -> DecisionLog | None:
    from adjudge.modules.storage.log import DecisionLog

    if options.redact and not options.log:
        raise InputError("--redact needs --log")
    redact = options.redact and import_object(options.redact)
    return DecisionLog(options.log, redact=redact, name=name) if options.log else None


def model_options(options: argparse.Namespace) -> dict[str, Any]:
    names = ("lm", "api_base", "deadline", "escalate", "min_confidence", "explain")
    return {name: getattr(options, name, None) for name in names}


def import_object(path: str) -> Any:
    if not _IMPORT_PATH.fullmatch(path):
        raise InputError(f"{path!r} is not of the form module:attr")
    module, _, attribute = path.partition(":")
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    try:
        return getattr(importlib.import_module(module.removesuffix(".py")), attribute)
    except Exception as error:
        raise InputError(f"cannot import {path}: {type(error).__name__}: {error}") from error


def types_option(name: str | None) -> Any:
    if name is None:
        return None
    if _IMPORT_PATH.fullmatch(name) and not Path(name).exists():
        from adjudge.modules.schema.types import as_types

        return as_types(import_object(name))
    return read_types(Path(data_path(name)))


def _own_decision(path: str) -> Decision[Any]:
    from adjudge.modules.core.decision import Decision

    found = import_object(path)
    if isinstance(found, type) and issubclass(found, Decision):
        found = found()  # type: ignore[call-arg]
    if not isinstance(found, Decision):
        raise InputError(f"{path} is not an adjudge.Decision. If it is a Signature, wrap it in one.")
    return found


def open_target(target: str, options: argparse.Namespace) -> Decision[Any]:
    from adjudge.modules.catalog import BUILT_IN
    from adjudge.modules.catalog.loading import load
    from adjudge.modules.core.typed import TypedDecision
    from adjudge.modules.schema.types import TypeSet
    from adjudge.modules.storage.folder import MANIFEST, read_manifest
    from adjudge.runtime.text import did_you_mean

    types = types_option(options.types)
    code = {"preprocess": import_object(options.preprocess)} if options.preprocess else {}
    if target in BUILT_IN:
        if (Path(target) / MANIFEST).exists():
            raise InputError(
                f"{target} names a decision and a program's folder. For the program, write ./{target}"
            )
        given = {"types": types, "keep_board": options.keep_board} if target == "instructions" else {}
        decision = BUILT_IN[target](**given, **code, **({"many": options.many} if target == "choose" else {}))
    elif Path(target).exists() or os.sep in target:
        manifest = read_manifest(Path(target))
        is_own = manifest.get("class") != getattr(
            BUILT_IN.get(manifest.get("decision", "")), "__name__", None
        )
        owns = [own for own in map(_own_decision, options.decision) if own.name == manifest.get("decision")]
        for own in owns[:-1]:  # A server may be given one for each of its programs.
            with contextlib.suppress(ProgramError):
                return load(target, types=types, decision=own, **model_options(options))
        if options.decision and not owns and is_own:
            owns = [_own_decision(options.decision[-1])]
        return load(
            target,
            types=types,
            decision=owns[-1] if owns else None,
            **({} if owns else code),
            **model_options(options),
        )
    elif _IMPORT_PATH.fullmatch(target):
        decision = _own_decision(target)
        if code:
            raise InputError(f"{target} is your own decision, so give it its preprocess where it is made")
        decision.loaded_as = target.rpartition(":")[2]
    else:
        raise InputError(f"{target!r} is neither a decision nor a folder. {did_you_mean(target, BUILT_IN)}")
    if types is not None:
        if not isinstance(decision, TypedDecision):
            raise InputError(f"{target} takes no --types")
        decision.types = TypeSet.of(types)
    decision.configure(**model_options(options))
    return decision


def data_path(name: str) -> str:
    """`data/...` finds the shipped example sets from any folder, unless that path exists here."""
    path = Path(name)
    if not path.exists() and path.parts[:1] == ("data",) and not Path(*path.parts[:2]).exists():
        shipped = shipped_data(*path.parts[1:])
        if shipped.exists():
            return str(shipped)
    return name
