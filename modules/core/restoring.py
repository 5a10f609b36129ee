"""Give a decision a saved program's state, or refuse: a program runs as it was compiled, or not at all."""

from __future__ import annotations

import contextlib
import copy
import functools
import warnings
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import dspy

from adjudge.modules.core.checks import name_of
from adjudge.modules.core.compiled import Compiled
from adjudge.modules.core.hooks import Hooks, stages_of
from adjudge.modules.learned.heads.stage import Heads
from adjudge.modules.learned.protocol import Stage
from adjudge.modules.schema.case import NO_ANSWER
from adjudge.modules.schema.differences import describe_signature, differences, type_differences
from adjudge.modules.schema.types import TypeSet, as_types
from adjudge.modules.storage.checking import DamagedProgram, checked
from adjudge.modules.storage.folder import manifest_path, read_program
from adjudge.modules.storage.manifest import BuiltInSignature, check_schema
from adjudge.runtime.errors import AdjudgeError, InputError, ProgramError
from adjudge.runtime.files import shipped_data
from adjudge.signatures.versions import VERSIONS

_MOST_DIFFERENCES = 6


@contextlib.contextmanager
def refusing_damage(folder: Path) -> Iterator[None]:
    try:
        yield
    except DamagedProgram as error:
        raise ProgramError(f"{manifest_path(folder)} is damaged: {error.problem}") from None
    except AdjudgeError:
        raise
    except (LookupError, AttributeError, ValueError, TypeError) as error:
        raise ProgramError(f"{manifest_path(folder)} is damaged: {type(error).__name__}: {error}") from error


def restore(program: Hooks[Any], folder: Path, types: Any = None) -> None:
    with refusing_damage(folder):
        saved = read_program(folder)
        if program.name != saved["decision"]:
            raise ProgramError(f"{folder} is a {saved['decision']} program, not {program.name}")
        program.compiled = Compiled(stages_of(program))
        _take_settings(folder, program, saved["settings"], types)
        _check_hooks(folder, program, saved["hooks"])
        _take_prompts(folder, program, saved["predictors"])
        program.compiled.load_state(saved)
        _check_schemas(program, saved)
        _check_rows(program, saved["predictors"])


def take_shipped(program: Hooks[Any]) -> None:
    """Give a built-in decision the program that was compiled from its example set."""
    folder = shipped_data(program.name, "program")
    predictors, compiled = _shipped(folder, stages_of(program))
    _take_prompts(folder, program, predictors)
    program.compiled = copy.copy(compiled)
    program.compiled.is_shipped = True


@functools.cache
def _shipped(folder: Path, stages: tuple[type[Stage], ...]) -> tuple[dict[str, Any], Compiled]:
    saved, compiled = read_program(folder), Compiled(stages)
    compiled.load_state(saved)
    return saved["predictors"], compiled


def _take_prompts(folder: Path, program: Hooks[Any], predictors: dict[str, Any]) -> None:
    _refuse_if_any(
        folder, "predictors", differences(sorted(predictors), sorted(program.declared), "the list")
    )
    for name, saved in predictors.items():
        if "built_in" in saved["signature"] or "version" in saved["signature"]:
            checked(saved["signature"], BuiltInSignature, f"predictors.{name}.signature")
        signature = program.declared[name] = _signature(folder, saved["signature"], program.declared[name])
        predictor = getattr(program, name)
        if saved["instructions"] != signature.instructions:
            signature = signature.with_instructions(saved["instructions"])
        predictor.signature = signature
        predictor.demos = [dspy.Example(demo) for demo in map(dict, saved["demos"])]


def _take_settings(folder: Path, program: Any, settings: dict[str, Any], types: Any) -> None:
    for name in program.settings().keys() & {"types", "allow_none"} - settings.keys():
        raise DamagedProgram(f"`settings.{name}` is missing")
    for name, value in settings.items():
        if name != "types" and getattr(program, name) is None:
            setattr(program, name, value)
    if "types" not in program.settings():
        if types is not None:
            raise InputError(f"{program.name} takes no types")
        return
    saved = settings["types"]
    given = program.types if types is None else TypeSet.of(as_types(types))
    if given is None or saved is None:
        program.types = given or (saved and TypeSet(saved))
        return
    _refuse_if_any(folder, "types", type_differences(saved, given.schemas()))
    added = [name for name in given if name not in saved]
    if added:
        warnings.warn(f"{folder} was compiled without {', '.join(added)}; compile it again", stacklevel=4)
    # In the compiled order, and described as compiled, so that the prompt is the one that was scored.
    program.types = TypeSet([given[name].described_as(saved.get(name)) for name in [*saved, *added]])


def _check_schemas(program: Hooks[Any], saved: dict[str, Any]) -> None:
    if program.name == "choose":  # It reads no fields.
        return
    learned = (saved["learned"] or {}) if isinstance(program.compiled.stage, Heads) else {}
    for key, schemas in (
        ("settings.types", saved["settings"].get("types")),
        ("learned.schemas", learned.get("schemas")),
    ):
        for name, schema in (schemas or {}).items():
            check_schema(schema, f"{key}.{name}")


def _check_rows(program: Hooks[Any], predictors: dict[str, Any]) -> None:
    """Demos passed this as they were saved. Kept rows have a hash, but a type of theirs may be gone."""
    types = getattr(program, "types", None)
    if isinstance(types, TypeSet) and any(spec.cls for spec in types.values()):
        return  # The caller's validators may be stricter than the schemas, which is no damage.
    rows = {
        f"`predictors.{name}.demos.{number}` cannot be used": demo
        for name, saved in predictors.items()
        for number, demo in enumerate(saved["demos"])
    }
    if types:
        rows |= {
            f"`settings.types` do not fit the kept rows of {name}": row
            for row in program.compiled.bank.rows
            if (name := _type_named_in(row))
        }
    for problem, row in rows.items():
        try:
            program.stored_row(row)
        except InputError as error:
            raise DamagedProgram(f"{problem}: {error}") from None


def _type_named_in(row: dict[str, Any]) -> str | None:
    label = row.get("type", row.get("expected"))
    name = label.get("type") if isinstance(label, dict) else label
    return name if isinstance(name, str) else None


def _check_hooks(folder: Path, program: Hooks[Any], saved: dict[str, Any]) -> None:
    if saved["fallback"] and program.callables.fallback is NO_ANSWER:
        warnings.warn(f"{folder} had a fallback, which is not saved; pass fallback= again", stacklevel=4)
    preprocess = program.callables.preprocess
    if (before := saved.get("preprocess")) != (preprocess and name_of(preprocess)):
        advice = (
            "Pass that one as preprocess= or --preprocess module:attr"
            if before
            else "Compile it again with yours"
        )
        used = f"the preprocess {before}" if before else "no preprocess"
        raise ProgramError(f"{folder} was compiled with {used}. {advice}.")
    for kind in ("rules", "checks"):
        given = {name_of(function) for function in getattr(program.callables, kind)}
        if missing := [name for name in saved[kind] if name not in given]:
            raise ProgramError(
                f"{folder} was compiled with the {kind} {', '.join(missing)}, and code is not saved. "
                f"Pass them as {kind}=[...], or the whole decision as decision= or --decision module:attr."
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
