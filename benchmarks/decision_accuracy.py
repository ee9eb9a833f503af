"""The errors of `compare_groups` on exact posteriors, against closed forms."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import stats

import credspan as cs

Pair = tuple[Any, Any, Any]
"""A baseline, a group, and the distribution of their difference or lift."""


def _normals(rng: np.random.Generator) -> Pair:
    sd = 10 ** rng.uniform(-3, 3)
    gap = rng.normal(0, np.hypot(1, sd))
    return stats.norm(), stats.norm(gap, sd), stats.norm(gap, np.hypot(1, sd))


def _cauchys(rng: np.random.Generator) -> Pair:
    gap, scale = rng.normal(0, 3), 10 ** rng.uniform(-1, 1)
    return stats.cauchy(), stats.cauchy(gap, scale), stats.cauchy(gap, 1 + scale)


def _gammas(rng: np.random.Generator, low: float, high: float) -> Pair:
    a, b = np.exp(rng.uniform(np.log(low), np.log(high), 2))
    ratio = np.exp(rng.normal(0, np.sqrt(1 / a + 1 / b)))
    lift = stats.betaprime(b, a, -1, ratio * a / b)
    return stats.gamma(a, scale=1 / a), stats.gamma(b, scale=ratio / b), lift


KINDS = {
    "Difference of normals, sds up to 1,000 to 1": (_normals, False),
    "Difference of Cauchys": (_cauchys, False),
    "Lift of gammas, shapes 3 to 10⁶": (lambda rng: _gammas(rng, 3, 1e6), True),
    "Lift of gammas, shapes 0.5 to 3": (lambda rng: _gammas(rng, 0.5, 3), True),
}


def _errors(make: Any, relative: bool, rng: np.random.Generator) -> Iterator[list[float]]:
    for prob in [0.5, 0.9, 0.95, 0.99] * 5:
        baseline, group, truth = make(rng)
        rope, (lower, upper) = tuple(truth.ppf([0.3, 0.9])), cs.hpd(truth, prob)
        row = cs.compare_groups({"A": baseline, "B": group}, "A", prob, rope, relative=relative)[
            "B"
        ]
        ends = max(abs(row["lower"] - lower), abs(row["upper"] - upper)) / (upper - lower)
        chances = [abs(row[column] - truth.sf(0)) for column in ("p_best", "p_better")]
        yield [*chances, abs(row["p_rope"] - 0.6), ends]


def main() -> None:
    print("| Contrast | `p_best` | `p_better` | `p_rope` | Ends |\n|---|--:|--:|--:|--:|")
    for name, (make, relative) in KINDS.items():
        worst = np.max(list(_errors(make, relative, np.random.default_rng(1))), axis=0)
        print(f"| {name} |", " | ".join(f"{error:.0e}" for error in worst), "|", flush=True)


if __name__ == "__main__":
    main()
