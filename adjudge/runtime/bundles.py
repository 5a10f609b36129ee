"""The models that came inside a program's folder. They are looked for before the cache and the network."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from adjudge.runtime.errors import ProgramError

CONTENTS, MODELS = "bundle.json", "models"
_opened: dict[Path, dict[str, Any]] = {}


def open_bundle(folder: Path) -> dict[str, Any] | None:
    """Its contents, if the folder is a bundle: an `encoder` to guess by names with, and an `lm`."""
    if not (folder / CONTENTS).is_file():
        return None
    try:
        found = json.loads((folder / CONTENTS).read_bytes())
        contents = _opened[folder.resolve()] = {key: found[key] for key in ("encoder", "lm")}
    except (ValueError, LookupError, TypeError) as error:
        raise ProgramError(f"{folder / CONTENTS} is damaged: {error}") from None
    return contents


def bundled(name: str) -> Path | None:
    return next((path for folder in _opened.copy() if (path := folder / MODELS / name).exists()), None)


def bundled_encoder(name: str) -> dict[str, Any] | None:
    listed = (contents["encoder"] for contents in _opened.copy().values())
    return next((each for each in listed if each and each["name"] == name), None)
