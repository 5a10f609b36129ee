"""Draw docs/labels.svg and docs/speed.svg from the tables of docs/benchmarks.md."""

import re
from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).parent.parent / "docs"


def table(header: str) -> list[tuple[str, float, float]]:
    """Each row's name and first two figures."""
    lines = (DOCS / "benchmarks.md").read_text().partition(header)[2].partition("\n\n")[0].splitlines()[2:]
    rows = [line.strip("| ").split(" | ") for line in lines]
    return [(name, *(float(re.match(r"[\d.]+", cell)[0]) for cell in cells[:2])) for name, *cells in rows]


def mark(name: str, x: float, y: float, is_ours: bool, side: str = "left") -> None:
    plt.plot(x, y, "o", color="C0" if is_ours else "C7")
    offset = (7 if side == "left" else -7, -3)
    plt.annotate(name, (x, y), xytext=offset, textcoords="offset points", ha=side)


def save(name: str, **axes) -> None:
    plt.gca().set(ylabel="% right on BANKING77", **axes)
    plt.tight_layout()
    plt.savefig(DOCS / name, metadata={"Date": None, "Creator": None})
    plt.close()


plt.rcParams.update({"figure.figsize": (6.4, 3.2), "svg.fonttype": "none", "svg.hashsalt": "adjudge"})
plt.rcParams.update({"axes.spines.top": False, "axes.spines.right": False})

rows = table("| BANKING77 | Labels |")
curve = [row[1:] for row in rows if row[0] == "Suggested"]
plt.plot(*zip(*curve, strict=True), "o-")
mark("With unlabelled texts and suggested rows", *curve[1], True)
for name, labels, right in rows:
    if name != "Suggested":
        mark(name, labels, right, "SetFit" not in name, "right" if labels else "left")
save("labels.svg", xlabel="labels")

for name, right, milliseconds in table("| BANKING77 | Right | Median |"):
    mark(name, milliseconds, right, name == "adjudge")
save("speed.svg", xlabel="median call, in milliseconds", xscale="log", xlim=(0.01, 100))
