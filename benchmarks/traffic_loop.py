"""The loop of docs/traffic.md, for real: serve with no examples, log, review, compile, and swap.

Traffic is five of CLINC150's intents. The data set's own labels stand in for the person who reviews.
"""

import json
import random
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

import adjudge

INTENTS = ["balance", "pay_bill", "report_fraud", "report_lost_card", "transfer"]
ADJUDGE = [sys.executable, "-m", "adjudge"]


def rows(split: str, count: int) -> list[dict]:
    every = map(json.loads, (Path(sys.argv[1]) / f"clinc150/{split}.jsonl").read_text().splitlines())
    return random.Random(0).sample([row for row in every if row["expected"] in INTENTS], count)


def call(path: str, body=None):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    return json.load(opener.open(address + path, body and json.dumps(body).encode()))


def send(title: str, traffic: list[dict]) -> None:
    results = [call("/v1/decisions/router", {"context": row["context"]}) for row in traffic]
    right = sum(result["value"] == row["expected"] for result, row in zip(results, traffic, strict=True))
    calls, seconds = (sum(result[key] for result in results) for key in ("lm_calls", "seconds"))
    print(f"{title}: {right} of {len(traffic)} right, {calls} LM calls, {seconds:.1f} s", flush=True)


def review(labels: dict[str, str], *options: str) -> None:
    command = [*ADJUDGE, "review", "log.jsonl", "--target", "router", "--out", "rows.jsonl", *options]
    with subprocess.Popen(
        command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as loop:
        for line in loop.stdout:
            if line.startswith("  context: "):
                print(labels[line.removeprefix("  context: ").rstrip("\n")], file=loop.stdin, flush=True)


traffic, later = rows("train", 150), rows("test", 50)
with tempfile.TemporaryDirectory() as folder:
    adjudge.Choose(INTENTS).save(Path(folder) / "router")
    command = [*ADJUDGE, "serve", "router", "--log", "log.jsonl", "--port", "0"]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = server.stderr.readline().split()[-1]
            send("First traffic", traffic)
            labels = {row["context"]: row["expected"] for row in traffic}
            review(labels, "--random", "100")
            review(labels)
            send("Other rows, before", later)
            old = call("/health")
            compiling = (
                "compile router rows.jsonl --out router --max-error 0.1 --optimizer labeled --budget 20"
            )
            subprocess.run([*ADJUDGE, *compiling.split()], cwd=folder, check=True)
            while call("/health") == old:
                time.sleep(0.2)
            send("The same rows, after", later)
        finally:
            server.terminate()
