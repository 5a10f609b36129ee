"""Open a saved program, or refuse it: a program runs as it was compiled, or not at all."""

from __future__ import annotations

import functools
import importlib.resources
import json
import os
import warnings
from itertools import islice
from pathlib import Path
from typing import Any

import dspy

from adjudge.errors import AdjudgeError, InputError, ProgramError
from adjudge.modules.case import NO_ANSWER
from adjudge.modules.catalog import BUILT_IN, SHIPPED
from adjudge.modules.checks import name_of
from adjudge.modules.compiled import Compiled
from adjudge.modules.decision import Decision
from adjudge.modules.differences import describe_signature, differences, type_differences
from adjudge.modules.log import name_for
from adjudge.modules.program_folder import MANIFEST, read_folder
from adjudge.modules.saving import EXAMPLES, HEADS, SEEN, WEIGHTS
from adjudge.modules.typed import TypedDecision
from adjudge.modules.types import TypeSet
from adjudge.signatures.versions import VERSIONS

_MOST_DIFFERENCES = 6


def load(
    path: str | os.PathLike[str], *, types: Any = None, decision: Decision[Any] | None = None, **options: Any
) -> Decision[Any]:
    """Load a compiled program.

    `types` are the classes to answer with; they must be what the program was compiled with.
    A decision of your own is code, which is never saved, so pass it as `decision`. Other keywords
    (`lm`, `api_base`, `deadline`, `checks`, `fallback`...) are as in the decision's constructor.
    """
    folder = Path(path)
    program = None
    manifest: dict[str, Any] = {}
    try:
        manifest, files = read_folder(folder)
        program = _blank_program(folder, manifest, decision, options)
        _take_settings(folder, program, manifest["settings"], types)
        _check_hooks(folder, program, manifest["hooks"])
        _take_state(folder, program, manifest, files)
        program.loaded_as = name_for(folder)
    except AdjudgeError:
        raise
    except (LookupError, AttributeError, ValueError, TypeError) as error:
        if isinstance(error, TypeError) and manifest and program is None and options:
            raise  # The caller's own keywords are at fault.
        raise ProgramError(f"{folder / MANIFEST} is damaged: {type(error).__name__}: {error}") from error
    return program


def _blank_program(
    folder: Path, manifest: dict[str, Any], decision: Decision[Any] | None, options: dict[str, Any]
) -> Decision[Any]:
    if decision is not None:
        if decision.name != manifest["decision"]:
            raise ProgramError(f"{folder} is a {manifest['decision']} program, not {decision.name}")
        program: Decision[Any] = decision.deepcopy()
        program.callbacks = list(decision.callbacks)
        program.configure(**options)
        return program
    kind = BUILT_IN.get(manifest["decision"])
    if kind is None or getattr(kind, "__name__", None) != manifest["class"]:
        raise ProgramError(
            f"{folder} was compiled from a decision of your own. "
            "Pass it as decision=, or as --decision module:attr."
        )
    return kind(**options, **({"shipped": False} if kind.name in SHIPPED else {}))  # type: ignore[attr-defined]


def take_shipped(program: Decision[Any]) -> None:
    """Give a built-in decision the program that was compiled from its example set."""
    folder = Path(str(importlib.resources.files("adjudge.data"))) / program.name / "program"
    _take_state(folder, program, *_read_once(folder))


_read_once = functools.cache(read_folder)
_parsed = functools.lru_cache(maxsize=4)(json.loads)


def _take_settings(folder: Path, program: Decision[Any], settings: dict[str, Any], types: Any) -> None:
    for name, value in settings.items():
        if name != "types" and getattr(program, name) is None:
            setattr(program, name, value)
    if not isinstance(program, TypedDecision):
        if types is not None:
            raise InputError(f"{program.name} takes no types")
        return
    saved = settings["types"]
    given = program.types if types is None else TypeSet.of([types] if isinstance(types, type) else types)
    if given is None or saved is None:
        program.types = given or (saved and TypeSet(saved))
        return
    _refuse_if_any(folder, "types", type_differences(saved, given.schemas()))
    added = [name for name in given if name not in saved]
    if added:
        warnings.warn(f"{folder} was compiled without {', '.join(added)}; compile it again", stacklevel=3)
    # In the compiled order, and described as compiled, so that the prompt is the one that was scored.
    program.types = TypeSet([given[name].described_as(saved.get(name)) for name in [*saved, *added]])


def _check_hooks(folder: Path, program: Decision[Any], saved: dict[str, Any]) -> None:
    if saved["fallback"] and program.hooks.fallback is NO_ANSWER:
        warnings.warn(f"{folder} had a fallback, which is not saved; pass fallback= again", stacklevel=3)
    for kind in ("rules", "checks"):
        given = {name_of(function) for function in getattr(program.hooks, kind)}
        if missing := [name for name in saved[kind] if name not in given]:
            raise ProgramError(
                f"{folder} was compiled with the {kind} {', '.join(missing)}, and code is not saved. "
                f"Pass them as {kind}=[...], or the whole decision as decision= or --decision module:attr."
            )


def _take_state(
    folder: Path, program: Decision[Any], manifest: dict[str, Any], files: dict[str, bytes]
) -> None:
    predictors = manifest["predictors"]
    _refuse_if_any(
        folder, "predictors", differences(sorted(predictors), sorted(program.declared), "the list")
    )
    for name, saved in predictors.items():
        signature = program.declared[name] = _signature(folder, saved["signature"], program.declared[name])
        predictor = getattr(program, name)
        if saved["instructions"] != signature.instructions:
            signature = signature.with_instructions(saved["instructions"])
        predictor.signature = signature
        predictor.demos = [dspy.Example(demo) for demo in map(dict, saved["demos"])]
    examples = json.loads(files[EXAMPLES]) if manifest["nearest"] else []
    program.compiled = Compiled()
    weighing = _parsed(files[WEIGHTS]) if WEIGHTS in files else None
    program.compiled.load_state(
        {
            **manifest,
            "weighing": weighing,
            "seen": files.get(SEEN, b"").decode(),
            "examples": examples,
            "heads": manifest["learned"] and files[HEADS],
        }
    )


def _signature(folder: Path, saved: dict[str, Any], declared: type[dspy.Signature]) -> type[dspy.Signature]:
    if "built_in" not in saved:
        _refuse_if_any(
            folder, "Signature", differences(saved, describe_signature(declared), declared.__name__)
        )
        return declared
    versions: list[type[dspy.Signature]] = VERSIONS.get(saved["built_in"], [])
    if not 0 < saved["version"] <= len(versions):
        raise ProgramError(
            f"{folder} uses version {saved['version']} of the Signature {saved['built_in']}, "
            "which is newer than this adjudge. Upgrade adjudge."
        )
    return versions[int(saved["version"]) - 1]


def _refuse_if_any(folder: Path, what: str, found: Any) -> None:
    if listed := list(islice(found, _MOST_DIFFERENCES)):
        raise ProgramError(
            f"the {what} changed since {folder} was compiled: {'; '.join(listed)}. Compile it again."
        )
