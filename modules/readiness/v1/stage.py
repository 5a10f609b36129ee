"""The cues' linear model and the tuned reader, which count equally."""

from __future__ import annotations

import json
from typing import Any

from adjudge.modules.readiness.cues.findings import Findings, Judge
from adjudge.modules.readiness.cues.stage import BLOCKS_ABOVE, Cues, blocks_plainly
from adjudge.modules.readiness.v1.reader import Reader, shared_reader
from adjudge.runtime.text import as_bytes

_MOST_READ = 40


class CuesAndReader(Cues):
    kind = "cues-and-reader"

    def __init__(self, saved: dict[str, Any]) -> None:
        super().__init__(saved["weights"])
        self._saved, self._reader = saved, shared_reader(saved["reader"]) if saved.get("reader") else None

    def heavy_part(self) -> Reader | None:
        return self._reader

    @property
    def settled(self) -> Judge:
        return (
            blocks_plainly if self._reader and not self._reader.has_failed else lambda mention: mention.blocks
        )

    def margins(self, findings: Findings) -> dict[int, float]:
        if self._reader is None:
            return {}
        self._reader.load()
        mentions = [each for each in (*findings.files, *findings.names) if blocks_plainly(each) is None]
        mentions = sorted(mentions, key=lambda each: -each.score)[:_MOST_READ]
        read = self._reader.log_odds(self._saved["reader"]["heads"], findings.task.body, mentions)
        return {
            id(each): (odds + self.log_odds(each)) / 2 - BLOCKS_ABOVE
            for each, odds in zip(mentions, read, strict=True)
            if odds is not None
        }

    def save(self) -> dict[str, Any]:
        return {"weights.json": as_bytes(self._saved)}

    @classmethod
    def load(cls, state: dict[str, Any]) -> CuesAndReader:
        return cls(json.loads(state["weights.json"]))
