"""Open a saved program as the decision that it was compiled from."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import dspy

from adjudge.modules.catalog import BUILT_IN, SHIPPED
from adjudge.modules.core.decision import Decision
from adjudge.modules.core.restoring import refusing_damage, restore
from adjudge.modules.storage.folder import read_manifest, version_of
from adjudge.modules.storage.log import name_for
from adjudge.runtime.bundles import open_bundle
from adjudge.runtime.errors import ProgramError


def load(
    path: str | os.PathLike[str], *, types: Any = None, decision: Decision[Any] | None = None, **options: Any
) -> Decision[Any]:
    """Load a compiled program.

    `types` are the classes to answer with; they must be what the program was compiled with.
    A decision of your own is code, which is never saved, so pass it as `decision`. Other keywords
    (`lm`, `api_base`, `deadline`, `checks`, `fallback`...) are as in the decision's constructor.
    """
    folder = Path(path)
    contents = open_bundle(folder)
    if contents and options.get("lm") is None and not options.get("api_base") and dspy.settings.lm is None:
        options["lm"] = contents["lm"] or "none"  # The default model would be a download.
    version = version_of(folder)
    if decision is None:
        kind = _built_in_kind(folder)
        program: Decision[Any] = kind(**options, **({"shipped": False} if kind.name in SHIPPED else {}))
    else:
        program = decision.deepcopy()
        program.callbacks = list(decision.callbacks)
        program.configure(**options)
    restore(program, folder, types)
    program.loaded_as, program.version = name_for(folder), version
    return program


def _built_in_kind(folder: Path) -> Any:
    with refusing_damage(folder):
        manifest = read_manifest(folder)
        kind = BUILT_IN.get(manifest["decision"])
        if kind is None or getattr(kind, "__name__", None) != manifest["class"]:
            raise ProgramError(
                f"{folder} was compiled from a decision of your own. "
                "Pass it as decision=, or as --decision module:attr."
            )
    return kind
