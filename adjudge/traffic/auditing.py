"""Check live traffic: labelled rows against the error budget, and any rows against the held-out ones."""

from __future__ import annotations

import math
import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from adjudge.modules.choose import Choose
from adjudge.modules.core.decision import Decision
from adjudge.modules.core.values import labelled
from adjudge.optimize.audit import digest
from adjudge.optimize.dataset import all_rows, located, may_certify, teachers_of, without_model, working_copy
from adjudge.optimize.evaluation.metrics import judge
from adjudge.optimize.evaluation.sequential import RISK, alarm_at, running_interval
from adjudge.optimize.unlabelled import open_rows
from adjudge.runtime.errors import DataWarning, InputError, require_extra
from adjudge.runtime.rows import PlacedRow
from adjudge.runtime.text import quoted, shorten
from adjudge.traffic.entries import drop_unfit_labels, is_log, labelled_row, read_log
from adjudge.traffic.monitor import Monitor

_LOOK_EVERY, _MOST_CLUSTERED, _MOST_REPEATS = 50, 2000, 2
_CLUSTER_DISTANCE, _LEAST_CLUSTER, _SHOWN = 0.65, 5, 5


def audit(
    program: Decision[Any],
    data: Any,
    *,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
) -> dict[str, Any]:
    """Test the program's error budget on labelled live rows, in the order that they came. No model is asked.

    `verdict` is "holds so far", "broken" or "too few". Add rows and test again as often as you like.
    """
    budgets = {
        each["outcome"]: each["max_error"]
        for each in (program.record.get("learned") or {}).get("budgets", ())
    }
    if not budgets or not program.compiled.claims_bound:
        raise InputError("the program claims no error bound, so there is none to audit")
    copy = without_model(working_copy(program, None))
    if isinstance(data, str | os.PathLike) and is_log(Path(data)):
        entries = read_log(Path(data), None, program.loaded_as)
        drop_unfit_labels(copy, entries)
        data = [PlacedRow(place, labelled_row(entry)) for place, entry in entries if "label" in entry]
    rows, seen = (
        all_rows(copy, data, columns, encoding) if not (isinstance(data, list) and not data) else [],
        set(copy.compiled.seen.split()),
    )
    keyed = [(digest(copy, row.data), row) for row in rows if may_certify(row.data)]
    drawn = [row for key, row in keyed if key not in seen]
    _as_none_if_unknown(copy, drawn)
    if len(drawn) > _MOST_REPEATS * (different := len({key for key, _ in keyed} - seen)):
        warnings.warn(
            f"only {different:,} of the {len(drawn):,} rows differ, so they may be no random sample",
            DataWarning,
            stacklevel=2,
        )
    for row in drawn:
        with located(row.place):
            labelled(copy, row.data)
    results = zip(drawn, copy.run_many(row.data for row in drawn), strict=True)
    judged = [
        judge(copy, row.data, result)
        for row, result in results
        if result._guess and (result.certified or result._guess.is_expected)
    ]
    tests = []
    for outcome, budget in budgets.items():
        wrong = [not each.right for each in judged if outcome in (None, each.result._guess.outcome)]
        broken_at = alarm_at(wrong, budget, RISK / len(budgets))
        is_enough = len(wrong) >= math.log(RISK) / math.log1p(-budget)
        verdict = "broken" if broken_at else "holds so far" if is_enough else "too few"
        counts = {
            "answers": len(wrong),
            "wrong": sum(wrong),
            "interval": running_interval(sum(wrong), len(wrong)),
        }
        tests.append(
            {"outcome": outcome, "max_error": budget, "verdict": verdict, "broken_at": broken_at, **counts}
        )
    worst = next((each for each in tests if each["broken_at"]), tests[0])
    left_out = {
        "rows": len(rows),
        "not_random": len(rows) - len(drawn),
        "agreement_with": teachers_of(row.data for row in drawn),
    }
    return {**worst, **left_out, "budgets": tests}


def _as_none_if_unknown(program: Decision[Any], rows: list[PlacedRow]) -> None:
    """Inputs of a type that was never trained are a usual way for a bound to break."""
    if not isinstance(program, Choose) or program.many or not program.types:
        return
    unknown: dict[str, str] = {}
    for row in (row for row in rows if "types" not in row.data):
        label = row.data.get("expected")
        if isinstance(name := label.get("type") if isinstance(label, dict) else label, str) and name.strip():
            try:
                program.types.find(name, loosely=True)
            except InputError:
                unknown.setdefault(name, row.place)
                row.data["expected"] = None
    if unknown:
        listed = "; ".join(
            f"{shorten(quoted(name))} in {place}" for name, place in [*unknown.items()][:_SHOWN]
        )
        warnings.warn(
            f"labels that are no type of the program count as none of them: {listed}", DataWarning, 3
        )


def drift(
    program: Decision[Any],
    data: Any,
    *,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
) -> dict[str, Any]:
    """Replay a log or unlabelled rows past a `Monitor`, and cluster the inputs that it is least sure of."""
    monitor = Monitor(copy := without_model(working_copy(program, None)))
    if (found := monitor.drift()) is None:
        raise InputError(
            "the program has no held-out rows to compare with. Compile it with more random rows."
        )
    rows, first_alarm, passed_on = open_rows(copy, data, columns, encoding), None, []
    for start in range(0, len(rows), _LOOK_EVERY):
        batch = [row.data for row in rows[start : start + _LOOK_EVERY]]
        passed_on += [
            copy.case_for(row).text
            for row, result in zip(batch, copy.run_many(batch), strict=True)
            if result.source != "learned" or (result._guess and not monitor.is_sure(result._guess))
        ]
        found = monitor.drift() or found
        first_alarm = first_alarm or (start + len(batch) if found["alarms"] else None)
    return {
        **found,
        "rows": len(rows),
        "first_alarm": first_alarm,
        "clusters": _clusters(copy, passed_on[-_MOST_CLUSTERED:]),
    }


def _clusters(program: Any, texts: list[str]) -> list[dict[str, Any]]:
    """The largest first, each with its most typical texts."""
    if len(texts) < _LEAST_CLUSTER:
        return []
    require_extra("learned", "finding clusters", "sklearn")
    import numpy as np
    from sklearn.cluster import AgglomerativeClustering

    encoder = program.heavy_part().load().encoder
    vectors = np.array([each.vector for each in encoder.encode_many([text[:1000] for text in texts])])
    numbers = AgglomerativeClustering(
        None, metric="cosine", linkage="average", distance_threshold=_CLUSTER_DISTANCE
    ).fit_predict(vectors)
    clusters = []
    for members in sorted((np.flatnonzero(numbers == n) for n in set(numbers)), key=len, reverse=True)[
        :_SHOWN
    ]:
        typical = members[np.argsort(-(vectors[members] @ vectors[members].mean(0)))]
        examples = list(dict.fromkeys(shorten(texts[n], 120) for n in typical))[:3]
        clusters += [{"inputs": len(members), "examples": examples}] * (len(members) >= _LEAST_CLUSTER)
    return clusters
