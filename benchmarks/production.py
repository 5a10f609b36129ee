"""How soon the audit and the drift monitor notice, how often they err, and what monitoring costs.

DATA holds clinc150/. Its compiled program is kept in PROGRAMS.
"""

import argparse
import json
import logging
import random
import statistics
import time
from pathlib import Path

import numpy as np

import adjudge
from adjudge.optimize.evaluation.sequential import alarm_at

BUDGET, RUNS, STEADY = 0.02, 2000, 10_000


def audits() -> None:
    chance = np.random.default_rng(0)
    alarms = [alarm_at((chance.random(STEADY) < BUDGET).tolist(), BUDGET) for _ in range(RUNS)]
    print(f"false alarms over {STEADY:,} labels: {statistics.mean(map(bool, alarms)):.1%}")
    for error in (0.04, 0.06, 0.1):
        alarms = [alarm_at((chance.random(STEADY) < error).tolist(), BUDGET) or STEADY for _ in range(RUNS)]
        print(f"{error:.0%} true error: an alarm after a median of {statistics.median(alarms):.0f} labels")


def first_alarm(program: adjudge.Decision, results: list, warm_up: list) -> int | None:
    """The monitor is asked after every ten inputs, which is more often than a server does."""
    monitor = adjudge.Monitor(program)
    for result in warm_up:
        monitor({}, result)
    for count, result in enumerate(results, 1):
        monitor({}, result)
        if count % 10 == 0 and monitor.drift()["alarms"]:
            return count
    return None


def drifts(program: adjudge.Decision, dev: list[dict], test: list[dict]) -> None:
    # Out of scope is 3% of the dev rows, so they are thinned to the training rows' 0.7%.
    steady = [row for row in dev if row["expected"]] + [row for row in dev if not row["expected"]][:20]
    usual, shifted, chance = program.run_many(steady), program.run_many(test), random.Random(0)
    false = [first_alarm(program, chance.choices(usual, k=STEADY), []) for _ in range(20)]
    print(f"{STEADY:,} steady inputs: an alarm in {sum(map(bool, false))} of {len(false)} runs")
    for title, before in (("from the start", 0), ("after steady traffic", 1000)):
        found = [
            first_alarm(program, chance.sample(shifted, 2000), chance.choices(usual, k=before)) or 2000
            for _ in range(20)
        ]
        print(
            f"the test mix, {title}: after a median of {statistics.median(found):.0f}, at most {max(found)}"
        )


def overhead(folder: Path, rows: list[dict]) -> None:
    program = adjudge.load(folder, lm="none")
    program.run_many(rows)
    monitor, times = adjudge.Monitor(program, on_drift="pass"), {False: [], True: []}
    for number, row in enumerate(rows * 2):
        for is_watched in (number % 2 == 0, number % 2 == 1):
            program.watcher = monitor if is_watched else None
            started = time.perf_counter()
            program(context=row["context"])
            times[is_watched].append(time.perf_counter() - started)
    for average in (statistics.median, statistics.mean):
        added = average(times[True]) / average(times[False]) - 1
        print(f"monitoring adds {added:.1%} to the {average.__name__}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("programs", type=Path, metavar="PROGRAMS")
    options = parser.parse_args()
    logging.getLogger("adjudge").setLevel(logging.ERROR)
    audits()
    data, folder = options.data / "clinc150", options.programs / "clinc150-today"
    if not folder.exists():
        adjudge.compile(adjudge.Choose(lm="none"), data / "train.jsonl").save(folder)
    dev, test = (
        [*map(json.loads, (data / name).read_text().splitlines())] for name in ("dev.jsonl", "test.jsonl")
    )
    drifts(adjudge.load(folder, lm="none"), dev, test)
    overhead(folder, random.Random(0).sample([row for row in dev if row["expected"]], 1500))
