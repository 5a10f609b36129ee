"""Rewrite the static classifier's table from data/instructions/train.jsonl. Run it after changing a sign."""

from pathlib import Path

import adjudge
from adjudge.optimize.dataset import all_rows
from adjudge.optimize.learned.instructions import lessons_from

ROOT = Path(__file__).parent.parent
HEADER = '''"""The static classifier: weights for the strongest signs, over kinds of words alone.

benchmarks/fit_static_weights.py writes this file. Compiling starts from these weights.
"""

_TABLES = {
'''
FOOTER = """}
STATIC_WEIGHTS = {
    name: {entry.partition(" ")[2]: float(entry.partition(" ")[0]) for entry in entries.split(" ¦ ")}
    for name, entries in _TABLES.items()
}
"""

program = adjudge.Instructions(shipped=False)
rows = [row.data for row in all_rows(program, ROOT / "data/instructions/train.jsonl")]
lessons = lessons_from(program, rows, keep=lambda sign: sign[0] != "=")
text = HEADER
for name, table in lessons.fit(range(len(rows)), {}, sparsity=2.2).items():
    lines = [""]
    for entry in (f"{weight:.1f} {sign} ¦ " for sign, weight in table.items() if abs(weight) >= 0.15):
        if len(repr(lines[-1] + entry)) > 100:
            lines.append("")
        lines[-1] += entry
    lines[-1] = lines[-1].removesuffix(" ¦ ")
    if lines[0]:
        text += f"    {name!r}: (\n" + "".join(f"        {line!r}\n" for line in lines) + "    ),\n"
(ROOT / "modules/instructions/static.py").write_text(text + FOOTER)
