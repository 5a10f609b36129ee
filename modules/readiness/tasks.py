"""Read a task from an object, from plain text, or from a phase file."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Mapping
from typing import Any, cast

import pydantic

from adjudge.modules.schema.listed import listed
from adjudge.modules.schema.validation import explain
from adjudge.runtime.errors import InputError
from adjudge.runtime.text import words
from adjudge.signatures.readiness import Task

MOST_BODY_CHARACTERS = 100_000
_FENCE = re.compile(r"^\+\+\+[ \t]*$", re.MULTILINE)
_LISTS = ("scope", "consumes", "depends_on")


def read_task(task: Any) -> Task:
    if isinstance(task, str):
        task = {"body": task}
    if not isinstance(task, Task):
        if not isinstance(task, Mapping):
            raise InputError("task must be an object with a `body`, or the text of a phase file")
        fields = _respelt(task)
        if isinstance(fields.get("body"), str):
            header, fields["body"] = _split_phase_file(fields["body"])
            fields = {**_respelt(header), **fields}
        for key in _LISTS:
            fields[key] = listed(f"task.{key}", fields.get(key, ()), with_spaces=key == "depends_on")
        try:
            task = Task.model_validate(fields)
        except pydantic.ValidationError as error:
            raise InputError(f"task: {explain(error)}") from None
    if len(task.body) > MOST_BODY_CHARACTERS:
        raise InputError(f"task.body holds more than {MOST_BODY_CHARACTERS:,} characters")
    return cast(Task, task)


def _respelt(fields: Mapping[Any, Any]) -> dict[Any, Any]:
    """`Scope` and `dependsOn` count, where our own spelling is not there too."""
    given = {key: value for key, value in fields.items() if value is not None}
    return {"_".join(words(str(key))): value for key, value in given.items()} | given


def _split_phase_file(text: str) -> tuple[dict[str, Any], str]:
    text = text.lstrip("\ufeff").replace("\r\n", "\n")
    if not _FENCE.match(text.lstrip()):
        return {}, text
    parts = _FENCE.split(text.lstrip(), maxsplit=2)
    if len(parts) < 3:
        raise InputError("task: the phase file's header has no closing +++ line")
    try:
        return tomllib.loads(parts[1]), parts[2].strip()
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"task: the phase file's header is not valid TOML: {error}") from None
