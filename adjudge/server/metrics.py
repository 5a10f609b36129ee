"""The server's Prometheus metrics. A call only notes its result, and the counting is done once a second."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Mapping
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest, multiprocess

from adjudge.modules.core.result import Result
from adjudge.server.programs import Served
from adjudge.traffic.monitor import Monitor

SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
_SECONDS = (0.0005, 0.002, 0.01, 0.05, 0.25, 1, 5, 30, 120)
_SUMS = {
    "lm_calls": "model_calls",
    "input_tokens": "input_tokens",
    "output_tokens": "output_tokens",
    "cost": "cost_dollars",
}


class Metrics:
    def __init__(self) -> None:
        self.results: deque[tuple[str, Result[Any]]] = deque()
        self._registry, self._counted = CollectorRegistry(), dict[Any, float]()

        def make(kind: Any, name: str, meaning: str, *labels: str, **options: Any) -> Any:
            return kind(f"adjudge_{name}", meaning, labels, registry=self._registry, **options)

        self._decisions = make(
            Counter, "decisions", "Decisions, by who answered.", "decision", "source", "certified"
        )
        self._errors = make(Counter, "errors", "Results that hold an error.", "decision")
        self._seconds = make(Histogram, "seconds", "The time to decide.", "decision", buckets=_SECONDS)
        self._sums = {
            key: make(Counter, name, f"The sum of the results' {key}.", "decision")
            for key, name in _SUMS.items()
        }
        self._opinions = make(
            Counter, "second_opinions", "Live checks and shadow calls.", "decision", "by", "outcome"
        )
        self._queue = make(Gauge, "queue", "Requests under way.", "lane", multiprocess_mode="livesum")
        self._drift = make(
            Gauge, "drift", "1 while traffic has drifted.", "decision", multiprocess_mode="livemax"
        )
        self._shift = make(
            Gauge,
            "drift_shift",
            "The share of inputs that moved.",
            "decision",
            "of",
            multiprocess_mode="livemax",
        )

    def update(self, served: Mapping[str, Served], busy: Mapping[str, int]) -> None:
        groups: dict[tuple[str, str, bool], list[Result[Any]]] = {}
        while self.results:
            name, result = self.results.popleft()
            groups.setdefault((name, result["source"] or "none", result["certified"]), []).append(result)
        for (name, source, certified), results in groups.items():
            self._decisions.labels(name, source, str(certified).lower()).inc(len(results))
            seconds, costly = self._seconds.labels(name), results if source != "learned" else []
            for result in results:
                seconds.observe(result["seconds"])
            self._errors.labels(name).inc(sum(bool(result["error"]) for result in costly))
            for key, counter in self._sums.items():
                counter.labels(name).inc(sum(result[key] or 0 for result in costly))
        for lane, count in busy.items():
            self._queue.labels(lane).set(count)
        for name, each in served.items():
            if isinstance(monitor := each.decision.watcher, Monitor):
                self._watched(name, each.version, monitor)

    def _watched(self, name: str, version: str | None, monitor: Monitor) -> None:
        if drift := monitor.drift():
            self._drift.labels(name).set(bool(drift["alarms"]))
            for signal, share in drift["shifts"].items():
                self._shift.labels(name, signal).set(share)
        for by, opinion in monitor.opinions.items():
            for outcome, count in opinion.counts.items():
                self._raise_to(count, self._opinions.labels(name, by, outcome), name, version, by, outcome)
            for key, amount in opinion.spent.items():
                self._raise_to(amount, self._sums[key].labels(name), name, version, by, key)

    def _raise_to(self, total: float, counter: Any, *key: str | None) -> None:
        counter.inc(max(0, total - self._counted.get(key, 0)))
        self._counted[key] = total

    def text(self) -> bytes:
        if not os.environ.get(SHARED_FOLDER):
            return generate_latest(self._registry)
        multiprocess.MultiProcessCollector(every_worker := CollectorRegistry())  # type: ignore[no-untyped-call]
        return generate_latest(every_worker)
