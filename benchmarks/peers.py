"""adjudge beside its peers, in one run, on the same model and the same seeded rows.

    pip install instructor semantic-router
    python benchmarks/local_server.py MODEL.gguf &
    python benchmarks/peers.py DATA http://127.0.0.1:8080/v1

MODEL.gguf is the default local model, from adjudge's cache folder.
"""

import argparse
import json
import random
import statistics
import time
from pathlib import Path

from peer_setups import ENCODER_PEERS, LM_PEERS, Calls, Task, adjudge_compiled


def read(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def measure(name: str, answer, rows: list[dict], calls: Calls) -> None:
    attempt(answer, "hello")  # Loading, and reading a shared prefix, happen once.
    calls.count, right, invalid, times = 0, 0, 0, []
    for row in rows:
        started = time.perf_counter()
        value = attempt(answer, row["context"])
        times.append(time.perf_counter() - started)
        right, invalid = right + (value == row["expected"]), invalid + (value is None)
    median = statistics.median(times) * 1000
    print(
        f"| {name} | {len(rows)} | {right / len(rows):.1%} | {invalid} | {calls.count} | {median:,.1f} ms |",
        flush=True,
    )


def attempt(answer, text: str):
    try:
        return answer(text)
    except Exception:  # Each peer has errors of its own for a reply that it cannot use.
        return None


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("data", type=Path)
parser.add_argument("url")
parser.add_argument("--rows", type=int, default=20)
parser.add_argument("--training-rows", type=int, help="all of them by default")
parser.add_argument("--sets", nargs="+", default=["banking77", "snips"])
options, calls = parser.parse_args(), Calls()
for name in options.sets:
    folder = options.data / name
    train = read(folder / "train.jsonl")
    task = Task(
        json.loads((folder / "types.json").read_text()),
        random.Random(0).sample(train, options.training_rows or len(train)),
        options.url,
    )
    test = read(folder / "test.jsonl")
    rows = random.Random(0).sample(test, options.rows)
    print(f"{name}\n| | Rows | Right | Invalid | LM calls | Median |")
    quick = {
        "adjudge, compiled": adjudge_compiled(task),
        **({} if task.has_fields else {n: make(task) for n, make in ENCODER_PEERS.items()}),
    }
    for peer, answer in quick.items():
        measure(peer, answer, rows, calls)
    for peer, make in LM_PEERS.items():
        measure(peer, make(task), rows, calls)
    # So few rows cannot tell the quick ones apart, and they can afford all of them.
    quick["adjudge, compiled"] = quick["adjudge, compiled"].without_model
    for peer, answer in quick.items():
        measure(f"{peer}, no LM", answer, test, calls)
