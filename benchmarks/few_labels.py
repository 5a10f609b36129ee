"""Accuracy against labels spent, with no LM: names, unlabelled texts, suggested rows, and ten rows a type.

DATA holds banking77/, clinc150/ and curekart/. A training row's label stands in for the person who is asked.
"""

import argparse
import json
import random
import statistics
import subprocess
import time
import warnings
from pathlib import Path

import adjudge

ROUNDS = (128, 128, 129)


def read(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def a_few_of_each(rows: list[dict], count: int, seed: int) -> list[dict]:
    by_type: dict[str, list[dict]] = {}
    for row in random.Random(seed).sample(rows, len(rows)):
        by_type.setdefault(row["expected"], []).append(row)
    return [row for name, own in by_type.items() if name for row in own[:count]]


class Set:
    def __init__(self, folder: Path, **options) -> None:
        self.folder, self.train, self.test = folder, read(folder / "train.jsonl"), read(folder / "test.jsonl")
        if not options.get("allow_none"):
            self.train, self.test = (
                [row for row in rows if row["expected"]] for rows in (self.train, self.test)
            )
        self.decision = adjudge.Choose(json.loads((folder / "types.json").read_text()), lm="none", **options)
        self.texts = [row["context"] for row in self.train]

    def score(self, title: str, rows=None, **options) -> adjudge.Decision:
        started, program = time.perf_counter(), self.decision
        if rows or options:
            program = adjudge.compile(self.decision, rows, progress=False, **options)
        seconds = time.perf_counter() - started
        results = program.run_many(self.test)
        right = statistics.mean(r.value == row["expected"] for r, row in zip(results, self.test, strict=True))
        print(f"{self.folder.name}, {title}: {right:.2%}, compiled in {seconds:.0f} s", flush=True)
        return program


def names(data: Path) -> None:
    banking = Set(data / "banking77")
    banking.score("names alone")
    banking.score("names and unlabelled texts", unlabelled=banking.texts)


def suggested(data: Path) -> None:
    banking = Set(data / "banking77")
    labels, rows = (
        {row["context"]: row["expected"] for row in banking.train},
        a_few_of_each(banking.train, 1, 0),
    )
    for count in ROUNDS:
        program = banking.score(f"{len(rows)} labels, untuned", rows, unlabelled=banking.texts, tune=0)
        asked = adjudge.suggest(program, banking.texts, count=count)
        rows += [{**row, "expected": labels[row["context"]]} for row in asked]
    banking.score(f"{len(rows)} labels", rows, unlabelled=banking.texts)


def ten_a_type(data: Path) -> None:
    for name in ("banking77", "clinc150"):
        Set(data / name).score("ten rows a type", read(data / name / "train_10shot.jsonl"))


def expected(data: Path) -> None:
    for name in ("banking77", "clinc150"):
        each, shares, errors = Set(data / name), [], []
        for seed in range(5):
            rows, test = a_few_of_each(each.train, 10, seed), each.test[seed::3]
            program = adjudge.compile(
                each.decision, rows, bound="expected", max_error=0.05, tune=0, progress=False
            )
            answers = zip(program.run_many(test), test, strict=True)
            wrong = [result.value != row["expected"] for result, row in answers if result.source == "learned"]
            shares.append(len(wrong) / len(test))
            errors.append(statistics.mean(wrong))
        share, error = statistics.mean(shares), statistics.mean(errors)
        print(f"{name}: answers {share:.1%}, of which {error:.1%} wrong (at worst {max(errors):.1%})")


def out_of_scope(data: Path) -> None:
    curekart = Set(data / "curekart", allow_none=True)
    traffic = [row["context"] for row in curekart.test]
    curekart.score("with nothing known of its traffic", curekart.train)
    curekart.score("with half taken to be out of scope", curekart.train, none_share=0.5)
    curekart.score("with the test texts unlabelled", curekart.train, unlabelled=traffic)


if __name__ == "__main__":
    runs = {run.__name__: run for run in (names, suggested, ten_a_type, expected, out_of_scope)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--only", nargs="+", choices=runs, default=list(runs))
    parser.add_argument(
        "--setfit", metavar="PYTHON", help="an interpreter that has SetFit, to measure it too"
    )
    options = parser.parse_args()
    warnings.simplefilter("ignore", adjudge.DataWarning)
    for name in options.only:
        runs[name](options.data)
    if options.setfit:
        files = (options.data / "banking77" / name for name in ("train_10shot.jsonl", "test.jsonl"))
        subprocess.run([options.setfit, Path(__file__).with_name("setfit_peer.py"), *files], check=True)
