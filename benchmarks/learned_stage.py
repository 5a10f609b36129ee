"""Accuracy and speed of the learned stage on public sets, with one recipe and no LM.

DATA holds banking77/, clinc150/ and snips/, each with types.json, train.jsonl and test.jsonl, and the
first two with train_10shot.jsonl.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import adjudge

RUNS = ["banking77", "banking77-10", "clinc150", "clinc150-10", "snips"]


def read(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def score(program: adjudge.Decision, rows: list[dict]) -> str:
    report = adjudge.evaluate(program, rows, progress=False).to_dict()
    certified = report["stages"].get("certified")
    bound = (
        f"; {certified['share']:.1%} certified, {certified['error']:.2%} of them wrong" if certified else ""
    )
    return f"{report['accuracy']:.2%} of {len(rows)}{bound}"


def measure(data: Path, run: str, encoder: str | None) -> None:
    name, _, shots = run.partition("-")
    decision = (adjudge.Decide if name == "snips" else adjudge.Choose)(lm="none")
    started = time.perf_counter()
    train = data / name / ("train_10shot.jsonl" if shots else "train.jsonl")
    program = adjudge.compile(decision, train, encoder=encoder, progress=False)
    print(f"{run}: compiled {program.record['data']['rows']} rows in {time.perf_counter() - started:.0f} s")
    test = read(data / name / "test.jsonl")
    in_scope = [row for row in test if row["expected"] is not None]
    print("  accuracy", score(program, in_scope))
    if program.allow_none:
        print("  out-of-scope recall", score(program, [row for row in test if row["expected"] is None]))
        print("  forced choice", score(program, [{**row, "allow_none": False} for row in in_scope]))
    if not shots:
        with tempfile.TemporaryDirectory() as folder:
            program.save(folder)
            sys.stdout.flush()
            subprocess.run([sys.executable, __file__, data / name, "--serve", folder], check=True)


def serve(data: Path, folder: str) -> None:
    """In a process of its own, so that its memory is that of serving alone."""
    started = time.perf_counter()
    program = adjudge.load(folder, lm="none")
    loading = time.perf_counter() - started
    encoder, rows = program.heavy_part().load().encoder, read(data / "test.jsonl")
    rows = rows[:: max(1, len(rows) // 600)]
    calls = {"call": lambda text: program(context=text), "bare": encoder.encode}
    times: dict[str, list[float]] = {name: [] for name in calls}
    for row in rows[::2]:
        for name, call in calls.items():
            started = time.perf_counter()
            call(row["context"])
            times[name].append((time.perf_counter() - started) * 1000)
    started = time.perf_counter()
    program.run_many(rows)
    rate = len(rows) / (time.perf_counter() - started)
    call, bare = map(statistics.median, times.values())
    peak = next(
        line for line in Path("/proc/self/status").read_text().splitlines() if "VmHWM" in line
    ).split()[1]
    print(
        f"  import and load {loading:.2f} s; call {call:.2f} ms, {call / bare:.2f} times the bare encoder; "
        f"{rate:.0f} rows a second; {int(peak) // 1024} MB"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--only", nargs="+", choices=RUNS, default=RUNS)
    parser.add_argument("--encoder")
    parser.add_argument("--serve", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.serve:
        serve(options.data, options.serve)
    else:
        for each in options.only:
            measure(options.data, each, options.encoder)
