"""Several labels, worked-out values, other languages and long texts, with no LM and no option set.

DATA holds nlupp-labels/, nlupp-values/, xsid-de/, xsid-ja/ and snips/. The sets under data/ are shipped.
"""

import argparse
import json
import time
import warnings
from pathlib import Path

import adjudge

SHIPPED = Path(__file__).parent.parent / "data"
RUNS = {
    "nlupp-labels": (adjudge.Choose, "train.jsonl"),
    "nlupp-labels small": (adjudge.Choose, "train_small.jsonl"),
    "nlupp-values": (adjudge.Fill, "train.jsonl"),
    "xsid-de": (adjudge.Decide, "train.jsonl"),
    "xsid-ja": (adjudge.Decide, "train.jsonl"),
    "snips": (adjudge.Decide, "train.jsonl"),
    "claims": (adjudge.Fill, "train.jsonl"),
    "fill": (adjudge.Fill, "train.jsonl"),
    "mail": (adjudge.Choose, "train.jsonl"),
    "reports": (adjudge.Choose, "train.jsonl"),
}


def measure(data: Path, run: str) -> None:
    (kind, train), name = RUNS[run], run.split()[0]
    folder, started = (
        next(root / name for root in (data, SHIPPED) if (root / name).exists()),
        time.perf_counter(),
    )
    program = adjudge.compile(kind(lm="none"), folder / train, progress=False)
    seconds = time.perf_counter() - started
    report = adjudge.evaluate(program, folder / "test.jsonl", progress=False).to_dict()
    figures = {"right": report["accuracy"], "F1": report["field_f1"], **report["stages"].get("certified", {})}
    shown = {key: round(each, 4) for key, each in figures.items() if isinstance(each, float)}
    print(
        f"{run}: {json.dumps(shown)}, {report['median_seconds'] * 1000:.1f} ms, compiled in {seconds:.0f} s",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--only", nargs="+", choices=RUNS, default=list(RUNS))
    options = parser.parse_args()
    warnings.simplefilter("ignore", adjudge.DataWarning)
    for each in options.only:
        measure(options.data, each)
