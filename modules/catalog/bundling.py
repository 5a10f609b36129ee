"""Pack a saved program with the models that it needs."""

from __future__ import annotations

import json
import os
import shutil
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from adjudge.modules.catalog.loading import load
from adjudge.modules.core.upgrades import check_upgrade
from adjudge.modules.learned.heads.calibration import Calibration
from adjudge.modules.learned.heads.parts import Parts
from adjudge.modules.storage.folder import check_writable, manifest_path, read_program, write_program
from adjudge.runtime.bundles import CONTENTS, MODELS, open_bundle
from adjudge.runtime.errors import InputError, ProgramError
from adjudge.runtime.files import replacing


def bundle(
    program: str | os.PathLike[str],
    *,
    out: str | os.PathLike[str],
    lm: str | None = None,
    refuse_worse: bool = False,
) -> None:
    """Write a program folder that needs no network and no cache. `lm` names a local model to pack too.

    As in `save`, replacing a clearly better program warns, or with `refuse_worse` raises.
    """
    from adjudge.runtime.encoder.edition import DEFAULT_ENCODER, current_edition, find_edition, folder_name

    saved, folder = read_program(Path(program)), Path(out)
    open_bundle(Path(program))
    check_writable(folder)
    if manifest_path(folder) == folder or (lm not in (None, "none") and str(lm).partition(":")[0] != "local"):
        raise InputError("a bundle is a folder, and only a local model can be packed in it")
    if manifest_path(folder).exists():
        _check_upgrade(Path(program), folder, refuse_worse)
    contents: dict[str, Any] = {"encoder": None, "lm": None}
    editions = []
    if "heads.npz" in saved["files"]:
        editions.append(edition := Calibration.of(saved["learned"]).edition())
        tuned = Parts(edition, saved["files"]["heads.npz"]).light.load().get("Tuned", ())
        editions += [replace(edition, changes=each.changes) for each in tuned]
    if saved["decision"] in ("choose", "decide"):
        editions.append(default := current_edition(DEFAULT_ENCODER))
        contents["encoder"] = asdict(default)
    packed = {folder_name(each): list(find_edition(each).iterdir()) for each in editions}
    notes: dict[str, str] = {}
    if lm not in (None, "none"):
        from adjudge.runtime.hub import all_parts
        from adjudge.runtime.local import weights
        from adjudge.runtime.local.engine import DEFAULT_MODEL

        first = weights.find_weights(name := str(lm).partition(":")[2] or DEFAULT_MODEL)
        packed[weights.folder_name(name)] = [first.with_name(part) for part in all_parts(first.name)]
        contents["lm"], notes[f"{weights.folder_name(name)}/{weights.WEIGHTS}"] = f"local:{name}", first.name
    if not manifest_path(folder).exists():  # So that a bundle which was cut short can be made again.
        write_program(folder, saved)
    (folder / MODELS).mkdir(exist_ok=True)
    for name, files in packed.items():
        if not (folder / MODELS / name).exists():
            with replacing(folder / MODELS / name) as scratch:
                scratch.mkdir()
                for file in files:
                    shutil.copyfile(file, scratch / file.name)
    for name, text in notes.items():
        (folder / MODELS / name).write_text(text)
    with replacing(folder / CONTENTS) as scratch:
        scratch.write_text(json.dumps(contents, indent=1))
    write_program(folder, saved)  # Last, since a server that watches the folder loads it at once.


def _check_upgrade(program: Path, folder: Path, refuse_worse: bool) -> None:
    try:
        new = load(program, lm="none")
    except ProgramError as error:  # It needs code of the caller's.
        if refuse_worse:
            raise ProgramError(
                f"the new program cannot be compared with the one in {folder}: {error}"
            ) from None
    else:
        check_upgrade(new, folder, refuse_worse)
