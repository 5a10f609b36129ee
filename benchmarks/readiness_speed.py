"""The median time of a rules-only poll, from plain dicts, as the board grows."""

import statistics
import time

import adjudge

TASK = {
    "id": "export",
    "body": "Render each `Thing7` as a PDF with the `PageTheme`. See pkg3/file3.go for the style.",
    "scope": ["pdf/**"],
    "consumes": ["Thing7"],
}

readiness = adjudge.Readiness(lm="none", shipped=False)
for size in (100, 1000, 10_000):
    contracts = [
        {
            "kind": "type",
            "name": f"Thing{n}",
            "signature": f"type Thing{n} struct{{}}",
            "package": "p",
            "producer": "m",
        }
        for n in range(size)
    ]
    board = {"contracts": contracts, "claims": {f"pkg{n}/file{n}.go": "other" for n in range(size // 10)}}
    times = []
    for _ in range(200):
        started = time.perf_counter()
        result = readiness(task=TASK, board=board)
        times.append(time.perf_counter() - started)
    milliseconds = statistics.median(times) * 1000
    print(f"{size:6} contracts: {milliseconds:.2f} ms ({result.value.decision} by {result.source})")
