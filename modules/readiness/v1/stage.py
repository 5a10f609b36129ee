"""The cues' linear model and the tuned reader, which count equally."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from adjudge.modules.learned.protocol import Guess, Stage
from adjudge.modules.readiness.cues.findings import Findings, ReadinessCase
from adjudge.modules.readiness.cues.stage import judged, place_features
from adjudge.modules.readiness.cues.wording import Mention
from adjudge.modules.readiness.v1.names import find_missing
from adjudge.modules.readiness.v1.reader import Reader, shared_reader
from adjudge.modules.storage.checking import Number, checked, json_file
from adjudge.runtime.text import as_bytes

_MOST_READ = 40
_BLOCKS_ABOVE, _SURE_BEYOND, _WORTH_SCORING = 0.4, 1.0, (-6.0, 8.0)


def _blocks_plainly(mention: Mention) -> bool | None:
    low, high = _WORTH_SCORING
    return None if low < (score := mention.score) < high else score > 0


class CuesAndReader(Stage):
    kind = "cues-and-reader"

    def __init__(self, saved: dict[str, Any]) -> None:
        self._saved, self._reader = saved, shared_reader(saved["reader"]) if saved.get("reader") else None

    def heavy_part(self) -> Reader | None:
        return self._reader

    def guess(self, decision: Any, case: ReadinessCase) -> Guess:
        findings = Findings(case.findings.task, case.findings.board)
        findings.names = find_missing(findings.task, findings.passages, findings.board)
        can_read = self._reader and not self._reader.has_failed
        plain = findings.judged_by(_blocks_plainly) if can_read else findings
        if not plain.doubts:
            return Guess(
                plain.verdict(), is_sure=True, covers_failure=False, case=replace(case, findings=plain)
            )
        margins = self._margins(findings)

        def surely(mention: Mention) -> bool | None:
            if (margin := margins.get(id(mention))) is None:
                return mention.blocks
            return None if abs(margin) < _SURE_BEYOND else margin > 0

        def likely(mention: Mention) -> bool:
            if (margin := margins.get(id(mention))) is not None:
                return margin > 0
            return self._log_odds(mention) > _BLOCKS_ABOVE if mention.blocks is None else mention.blocks

        return judged(decision, replace(case, findings=findings), surely, likely)

    def _log_odds(self, mention: Mention) -> float:
        weights: dict[str, float] = self._saved["weights"]
        return sum(weights.get(name, 0.0) * value for name, value in place_features(mention).items())

    def _margins(self, findings: Findings) -> dict[int, float]:
        """For each mention that it reads, by `id`: how far it is on the side of blocking."""
        if self._reader is None:
            return {}
        self._reader.load()
        mentions = [each for each in (*findings.files, *findings.names) if _blocks_plainly(each) is None]
        mentions = sorted(mentions, key=lambda each: -each.score)[:_MOST_READ]
        read = self._reader.log_odds(self._saved["reader"]["heads"], findings.task.body, mentions)
        return {
            id(each): (odds + self._log_odds(each)) / 2 - _BLOCKS_ABOVE
            for each, odds in zip(mentions, read, strict=True)
            if odds is not None
        }

    def save(self) -> dict[str, Any]:
        return {"weights.json": as_bytes(self._saved)}

    @classmethod
    def load(cls, state: dict[str, Any]) -> CuesAndReader:
        saved = json_file(state, "weights.json", dict[str, Any])
        checked(saved.get("weights"), dict[str, Number], "files.weights.json.weights")
        return cls(saved)
