"""How near `hpd_region` and its peers come to the exact regions of known posteriors.

The error is the true probability of the values that are in one of the estimated and exact regions
but not the other. None of these posteriors was used to choose the estimator's constants.
"""

import argparse
import warnings
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np
from arviz_stats.base import array_stats
from scipy import signal, special, stats

import credspan as cs

Estimator = Callable[[np.ndarray, float], np.ndarray]

# Each posterior is a mixture: (weight, distribution) for each part.
POSTERIORS: dict[str, list[tuple[float, Any]]] = {
    "logistic": [(1, stats.logistic())],
    "Gumbel": [(1, stats.gumbel_r())],
    "beta(2, 2)": [(1, stats.beta(2, 2))],
    "chi-squared(1)": [(1, stats.chi2(1))],
    "half-Cauchy": [(1, stats.halfcauchy())],
    "F(5, 3)": [(1, stats.f(5, 3))],
    "Student t(1.5)": [(1, stats.t(1.5))],
    "U shape, beta(0.3, 0.6)": [(1, stats.beta(0.3, 0.6))],
    "narrow core, wide skirt": [(0.4, stats.norm(0, 0.02)), (0.6, stats.laplace(0.5, 1))],
    "shallow valley": [(0.45, stats.logistic(0, 0.5)), (0.55, stats.norm(4.5, 1))],
    "bound and bump": [(0.5, stats.expon(0, 0.3)), (0.5, stats.gamma(20, 0, 0.2))],
    "minor peak": [(0.92, stats.gumbel_r()), (0.08, stats.norm(-5, 0.3))],
    "far, unequal peaks": [(0.3, stats.norm(0, 0.01)), (0.7, stats.t(5, 500, 10))],
    "four peaks": [(w, stats.norm(8 * w, 0.5 + w / 5)) for w in (1, 2, 3, 4)],
}

# Draws, and their lag-one autocorrelation.
SETTINGS = {"1,000": (1000, 0), "4,000": (4000, 0), "40,000": (40_000, 0)}
SETTINGS |= {"4,000, AR(0.9)": (4000, 0.9)}


class Posterior:
    """A mixture, tabulated at quantiles of every part."""

    def __init__(self, parts: list[tuple[float, Any]]) -> None:
        levels = special.ndtr(np.linspace(-6, 6, 40_001))
        self.x = np.unique([part.ppf(levels) for _, part in parts])
        self.cdf = sum(weight * part.cdf(self.x) for weight, part in parts)
        self.cdf /= sum(weight for weight, _ in parts)

    def sample(self, rng: np.random.Generator, draws: int, rho: float) -> np.ndarray:
        noise = rng.normal(size=draws)
        noise[1:] *= np.sqrt(1 - rho**2)
        return np.interp(special.ndtr(signal.lfilter([1], [1, -rho], noise)), self.cdf, self.x)

    def region(self, prob: float) -> np.ndarray:
        """The densest cells of the table that hold `prob`."""
        masses = np.diff(self.cdf)
        order = np.argsort(-masses / np.diff(self.x))
        kept = np.zeros(masses.size, bool)
        kept[order[: np.searchsorted(np.cumsum(masses[order]), prob) + 1]] = True
        pieces = _runs(kept, self.x)
        # In the tiniest cells, rounding decides the density.
        return pieces[np.diff(np.interp(pieces, self.x, self.cdf)).ravel() > 1e-4]

    def error(self, pieces: np.ndarray, exact: np.ndarray) -> float:
        found, true = (np.interp(ends, self.x, self.cdf) for ends in (pieces, exact))
        shared = np.minimum(found[:, 1:], true[:, 1]) - np.maximum(found[:, :1], true[:, 0])
        return float(np.diff(found).sum() + np.diff(true).sum() - 2 * shared.clip(0).sum())


def _runs(kept: np.ndarray, edges: np.ndarray) -> np.ndarray:
    return edges[np.flatnonzero(np.diff(kept, prepend=False, append=False))].reshape(-1, 2)


def _arviz(method: str) -> Estimator:
    def estimate(draws: np.ndarray, prob: float) -> np.ndarray:
        with warnings.catch_warnings(action="ignore"):
            pieces = np.reshape(array_stats.hdi(draws, prob, method=method), (-1, 2))
        return pieces[~np.isnan(pieces).any(axis=1)]

    return estimate


ESTIMATORS: dict[str, Estimator] = {
    "credspan": lambda draws, prob: cs.hpd_region(draws, prob).pieces,
    "ArviZ `multimodal_sample`": _arviz("multimodal_sample"),
    "ArviZ `multimodal`": _arviz("multimodal"),
}


def score(name: str, prob: float, runs: int, seed: int) -> np.ndarray:
    """By setting and estimator: the mean error, and the share of right piece counts."""
    posterior = Posterior(POSTERIORS[name])
    exact = posterior.region(prob)
    rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
    scores = np.zeros((len(SETTINGS), len(ESTIMATORS), 2))
    for row, setting in zip(scores, SETTINGS.values(), strict=True):
        for _ in range(runs):
            draws = posterior.sample(rng, *setting)
            found = [estimate(draws, prob) for estimate in ESTIMATORS.values()]
            row += [(posterior.error(each, exact), len(each) == len(exact)) for each in found]
    return scores / runs


def _print_table(heading: str, names: list[str], scores: np.ndarray) -> None:
    print(f"| {heading} | {' | '.join(ESTIMATORS)} |\n|---|{'--:|' * len(ESTIMATORS)}")
    for name, row in zip(names, scores, strict=True):
        cells = (f"{1000 * error:.1f} / {right:.0%}" for error, right in row)
        print(f"| {name} | {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prob", type=float, default=0.9)
    parser.add_argument("--runs", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    scores = np.array([score(name, **vars(parser.parse_args())) for name in POSTERIORS])
    overall = np.stack([stats.gmean(scores[..., 0]), scores[..., 1].mean(axis=0)], axis=-1)
    print("Error × 1000 (geometric mean over the posteriors) / runs with the right piece count\n")
    _print_table("Draws", list(SETTINGS), overall)
    print()
    _print_table("Posterior, 4,000 draws", list(POSTERIORS), scores[:, 1])


if __name__ == "__main__":
    main()
