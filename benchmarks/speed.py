"""A call's time and accuracy, beside the first release in the same run.

RELEASED is a folder that holds the package `adjudge` as commit 67dfebd installs it. Compiled programs are
kept in PROGRAMS, where benchmarks/serving.py can use them.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import adjudge


def measure(data: Path, folder: Path) -> None:
    program = adjudge.load(folder, lm="none")
    rows = [json.loads(line) for line in (data / "test.jsonl").read_text().splitlines()]
    program.run_many(rows[:50])
    times, right, certified, wrong = [], 0, 0, 0
    for row in rows:
        started = time.perf_counter()
        result = program(context=row["context"])
        times.append((time.perf_counter() - started) * 1000)
        is_right = result.to_dict()["value"] == row["expected"]
        right, certified = right + is_right, certified + result.certified
        wrong += result.certified and not is_right
    figures = {
        "right": right / len(rows),
        "certified": certified / len(rows),
        "of those wrong": wrong / max(1, certified),
    }
    times_ms = {"median ms": statistics.median(times), "mean ms": statistics.mean(times)}
    print(folder.name, json.dumps({name: round(each, 4) for name, each in (figures | times_ms).items()}))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("programs", type=Path, metavar="PROGRAMS")
    parser.add_argument("--released", metavar="RELEASED")
    parser.add_argument("--only", nargs="+", choices=["banking77", "snips"], default=["banking77", "snips"])
    parser.add_argument("--measure", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        measure(options.data, options.programs)
        sys.exit()
    versions = {"today": {}, **({"released": {"PYTHONPATH": options.released}} if options.released else {})}
    for name in options.only:
        for version, variables in versions.items():
            folder, env = options.programs / f"{name}-{version}", os.environ | variables
            kind, data = "decide" if name == "snips" else "choose", options.data / name
            if not folder.exists():
                command = ["-P", "-m", "adjudge", "compile", kind, data, "--out", folder, "--lm", "none"]
                subprocess.run([sys.executable, *command], env=env, check=True)
            subprocess.run([sys.executable, __file__, data, folder, "--measure", "yes"], env=env, check=True)
