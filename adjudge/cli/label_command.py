"""`adjudge label`: a teacher model labels rows or a log."""

from __future__ import annotations

import argparse
import contextlib
import sys
from pathlib import Path
from typing import Any

from adjudge.cli.targets import TARGET_HELP, add_file_options, add_shared_options, data_path, open_target
from adjudge.runtime.errors import InputError
from adjudge.runtime.rows import PlacedRow


def add_to(commands: Any) -> None:
    parser = commands.add_parser("label", help="have a teacher model label rows; run it again to go on")
    parser.add_argument("target", metavar="TARGET", help=TARGET_HELP)
    parser.add_argument("file", metavar="FILE", help="unlabelled rows, or a decision log")
    parser.add_argument("--out", required=True, metavar="FILE", type=Path, help="the .jsonl rows to add to")
    parser.add_argument("--teacher", dest="lm", metavar="LM", help="the same as --lm")
    parser.add_argument("--name", help="which decision, if the log holds several")
    add_file_options(parser)
    add_shared_options(parser)
    parser.set_defaults(handler=run)


def run(options: argparse.Namespace) -> int:
    from adjudge.modules.catalog.cells import rows_for
    from adjudge.optimize.dataset import working_copy
    from adjudge.traffic.entries import is_log, read_log
    from adjudge.traffic.labelled import LabelledFile
    from adjudge.traffic.teaching import label_rows

    path = Path(data_path(options.file))
    if options.out.exists() and path.exists() and options.out.samefile(path):
        raise InputError("--out must be another file than the rows to label")
    decision = working_copy(open_target(options.target, options), path)
    source = (
        [PlacedRow(place, entry["inputs"]) for place, entry in read_log(path, options.name, options.target)]
        if is_log(path)
        else path
    )
    with contextlib.closing(LabelledFile(options.out)) as out:
        counts = label_rows(decision, rows_for(decision, source, dict(options.column), options.encoding), out)
    print(
        f"Rows in {out.path}: {', '.join(f'{n:,} {what}' for what, n in counts.items()) or 'none'}",
        file=sys.stderr,
    )
    return 1 if counts["left unlabelled"] else 0
