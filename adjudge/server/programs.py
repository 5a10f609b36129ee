"""A decision under a name, which is replaced when its program is compiled again."""

from __future__ import annotations

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

from adjudge.modules.core.decision import Decision
from adjudge.modules.storage.folder import version_of

logger = logging.getLogger("adjudge")


class Served:
    """A request takes `decision` once, so one that is under way ends on the program that it began with."""

    def __init__(
        self, name: str, open_decision: Callable[[], Decision[Any]], folder: Path | None = None
    ) -> None:
        self.name, self._open, self._folder = name, open_decision, folder
        self.version = self._tried = version_of(folder) if folder else None
        self.decision = self._ready()
        self.is_stale = False
        """What is on disk cannot be loaded, and the program before it still answers."""

    def refresh(self) -> None:
        if (
            found := (version_of(self._folder) if self._folder else None)
        ) == self._tried and not self.is_stale:
            return
        is_news, self._tried = found != self._tried, found
        try:
            decision = self._ready()
            if (decision.name, decision.input_names) != (self.decision.name, self.decision.input_names):
                raise ValueError(f"it is a {decision.name} program, and clients expect {self.decision.name}")
        except Exception as error:
            self.is_stale = True  # Tried again, since a copy may only be half way.
            if is_news:
                logger.error("%s keeps its program, as the new one cannot be used: %s", self.name, error)
        else:
            self.decision, self.version, self.is_stale = decision, found, False
            logger.warning("%s now answers with the program %s", self.name, found)

    def _ready(self) -> Decision[Any]:
        decision = self._open()
        if part := decision.heavy_part():
            part.load()
        return decision
