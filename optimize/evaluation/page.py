"""The report as HTML. Every text in it is escaped, and it loads and runs nothing."""

from __future__ import annotations

from collections import Counter
from html import escape
from typing import Any

from adjudge.optimize.evaluation import plots, tables
from adjudge.runtime.text import counted, shorten

_MOST_CLASSES, _MOST_WRONG = 20, 1000
_STYLE = """
.adjudge{font:14px/1.45 system-ui,sans-serif;max-width:1000px;text-align:left}
.adjudge h1{font-size:26px;margin:0}.adjudge h2{font-size:16px;margin:26px 0 6px}
.adjudge p{margin:4px 0;opacity:.8}.adjudge .note{border-left:3px solid #d97706;padding-left:8px;opacity:1}
.adjudge .wide{overflow-x:auto}.adjudge table{border-collapse:collapse;font-variant-numeric:tabular-nums}
.adjudge th,.adjudge td{padding:4px 16px 4px 0;text-align:left;vertical-align:top}
.adjudge th,.adjudge td{border-bottom:1px solid #8883}
.adjudge details table{width:100%;table-layout:fixed}.adjudge details td{overflow-wrap:anywhere}
.adjudge details th:nth-child(2){width:32%}.adjudge details th:nth-child(n+5){width:9%}
.adjudge summary{cursor:pointer;padding:2px 0}
.adjudge .matrix td{text-align:center;padding:3px;min-width:26px;border:1px solid #8882}
.adjudge .matrix th{font-weight:400;border:0;padding:3px 8px 3px 0;text-align:right;vertical-align:bottom}
.adjudge .matrix th span{writing-mode:vertical-rl;transform:rotate(180deg)}
.adjudge .pair{display:flex;flex-wrap:wrap;gap:0 40px}.adjudge .pair>div{flex:0 1 440px;min-width:0}
.adjudge svg{font-size:12px;fill:currentColor}.adjudge circle{fill:#2563eb}.adjudge .grid{stroke:#8883}
.adjudge .ideal{stroke:#888;stroke-dasharray:4}.adjudge .range{stroke:#2563eb80;stroke-width:2}
.adjudge polyline{fill:none;stroke:#2563eb;stroke-width:2}
"""


def document(data: dict[str, Any]) -> str:
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8"><title>adjudge report</title>'
        '<meta name="viewport" content="width=device-width,initial-scale=1">'
        '<meta http-equiv="Content-Security-Policy" content="default-src \'none\'; style-src '
        "'unsafe-inline'\">"
        '<body style="color-scheme:light dark;max-width:1000px;margin:28px auto;padding:0 '
        f'16px">{fragment(data)}</body></html>'
    )


def fragment(data: dict[str, Any]) -> str:
    parts = [
        f"<h1>{data['accuracy']:.1%} right</h1>",
        f"<p>{counted(data['rows'], 'row')}. "
        f"The 95% interval is {tables.interval(data['accuracy_interval'])}.</p>",
        *(f'<p class="note">{escape(note)}</p>' for note in data["warnings"]),
        _section("Beside the baselines", _table(tables.programs(data))),
        _section("Who answered", _table(tables.stages(data))),
        _section("Time and cost", _table(tables.running(data))),
    ]
    if data["calibration"]:
        calibration = "<p>On the dashed line, a confidence means what it says.</p>" + plots.calibration(
            data["calibration"]
        )
        coverage = "<p>Among the answers that have a confidence.</p>" + plots.coverage(data["coverage"])
        pair = _section("Calibration", calibration) + _section("Error against coverage", coverage)
        parts.append(f'<div class="pair">{pair}</div>')
    parts += [
        _section("Errors by class", _table(tables.classes(data)[: _MOST_CLASSES + 1])),
        _section("Errors by field", _table(tables.fields(data)[: _MOST_CLASSES + 1])),
        _section("Confusion", _matrix(data["confusion"])),
        _section("Wrong cases", _wrong(data)),
    ]
    # The second class keeps a notebook from reading $...$ in users' text as a formula.
    return f'<style>{_STYLE}</style><div class="adjudge tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _section(title: str, content: str) -> str:
    return f"<div><h2>{title}</h2>{content}</div>" if content else ""


def _table(rows: tables.Table) -> str:
    lines = (
        "<tr>" + "".join(f"<{tag}>{escape(shorten(cell, 600))}</{tag}>" for cell in row) + "</tr>"
        for tag, row in zip(["th", *["td"] * len(rows)], rows, strict=False)
    )
    return f'<div class="wide"><table>{"".join(lines)}</table></div>' if rows[1:] else ""


def _matrix(confusion: dict[str, dict[str, int]]) -> str:
    trouble: Counter[str] = Counter(dict.fromkeys(confusion, 0))
    for label, given in confusion.items():
        for other, count in given.items():
            trouble.update({label: count, other: count} if other != label else {})
    shown = sorted(label for label, _ in trouble.most_common(_MOST_CLASSES))
    if len(shown) < 2:
        return ""
    lines = [
        "<tr><th></th>"
        + "".join(f"<th><span>{escape(shorten(label, 32))}</span></th>" for label in shown)
        + "</tr>"
    ]
    for label in (label for label in shown if label in confusion):
        given, cells = confusion[label], ""
        for other in shown:
            depth = 0.12 + 0.5 * given.get(other, 0) / sum(given.values())
            shade = f"{'37 99 235' if other == label else '220 38 38'}/{depth:.2f}"
            cells += (
                f'<td style="background:rgb({shade})">{given[other]}</td>' if other in given else "<td></td>"
            )
        lines.append(f"<tr><th>{escape(shorten(label, 32))}</th>{cells}</tr>")
    which = f" These are the {len(shown)} most confused of {len(trouble)} classes." * (
        len(trouble) > len(shown)
    )
    return (
        f"<p>A row is what was expected, and a column the answer.{which}</p><div "
        f'class="wide"><table class="matrix">{"".join(lines)}</table></div>'
    )


def _wrong(data: dict[str, Any]) -> str:
    header, *rows = tables.wrong(data)
    groups: dict[str, tables.Table] = {}
    for row, case in zip(rows[:_MOST_WRONG], data["wrong"], strict=False):
        groups.setdefault(case["expected_class"] or "All", []).append([row[0].rpartition(", ")[2], *row[1:]])
    note = f"<p>The first {_MOST_WRONG:,} of {len(rows):,}.</p>" * (len(rows) > _MOST_WRONG)
    return note + "".join(
        (
            f"<details{' open' * (number == 0)}><summary>{escape(label)} "
            f"({len(group)})</summary>{_table([header, *group])}</details>"
        )
        for number, (label, group) in enumerate(sorted(groups.items(), key=lambda pair: -len(pair[1])))
    )
