"""How often a threshold's true error exceeds its budget: ours, against one set by point estimate.

Confidence c is uniform, and an answer is wrong with probability SLOPE * (1 - c), so the true error
above a threshold t is exactly SLOPE * (1 - t) / 2.
"""

import numpy as np

from adjudge.optimize.learned.certify import certified_threshold, plan_thresholds

SLOPE, BUDGET = 0.06, 0.02


def draw(chance: np.random.Generator, rows: int) -> list[tuple[float, bool]]:
    confidence = chance.random(rows)
    return list(zip(confidence, chance.random(rows) >= SLOPE * (1 - confidence), strict=True))


def point_estimate(calibration: list[tuple[float, bool]]) -> float | None:
    confidence, right = np.array(sorted(calibration, reverse=True)).T
    within = np.cumsum(1 - right) / np.arange(1, len(right) + 1) <= BUDGET
    return float(confidence[within][-1]) if within.any() else None


def simulate(runs: int, rows: int = 2000, seed: int = 0) -> dict[str, dict[str, float]]:
    chance = np.random.default_rng(seed)
    thresholds: dict[str, list[float | None]] = {"certified": [], "point estimate": []}
    for _ in range(runs):
        planning, calibration = draw(chance, rows), draw(chance, rows)
        order = plan_thresholds(planning, 1, BUDGET)
        thresholds["certified"].append(certified_threshold(order, calibration, BUDGET))
        thresholds["point estimate"].append(point_estimate(calibration))
    return {
        method: {
            "broke the budget": sum(t is not None and SLOPE * (1 - t) / 2 > BUDGET for t in found) / runs,
            "mean share answered": sum(1 - t for t in found if t is not None) / runs,
        }
        for method, found in thresholds.items()
    }


if __name__ == "__main__":
    for method, figures in simulate(2000).items():
        print(method, {name: f"{figure:.1%}" for name, figure in figures.items()})
