"""Compile instructions from SNIPS's single requests, and score it on test messages joined together."""

import json
import random
import sys
from pathlib import Path

import adjudge

JOINS = [" and ", " and then ", ", also ", ". ", "; ", " and also "]


def read(path: Path) -> list[dict]:
    rows = map(json.loads, path.read_text().splitlines())
    return [{"message": row["context"], "expected": {"operations": [row["expected"]]}} for row in rows]


def joined(rows: list[dict]) -> dict:
    message = rows[0]["message"]
    for row in rows[1:]:
        message = message.rstrip(" .?") + chance.choice(JOINS) + row["message"]
    return {
        "message": message,
        "expected": {"operations": [row["expected"]["operations"][0] for row in rows]},
    }


folder, chance = Path(sys.argv[1]) / "snips", random.Random(0)
types = json.loads((folder / "types.json").read_text())
train, test = chance.sample(read(folder / "train.jsonl"), 4000), read(folder / "test.jsonl")
program = adjudge.compile(adjudge.Instructions(types, lm="none"), train, progress=False)
for count in (1, 2, 3):
    rows = test if count == 1 else [joined(chance.sample(test, count)) for _ in range(300)]
    report = adjudge.evaluate(program, rows, progress=False)
    print(f"{count} a message: {report.accuracy:.1%} wholly right, field F1 {report.field_f1:.2f}")
