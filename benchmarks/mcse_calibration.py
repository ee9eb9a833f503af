"""Reported Monte Carlo errors against the true ones, and `draws_needed` against its tolerance.

The true error of an end is its standard deviation over many runs.
"""

import argparse
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import emcee
import numpy as np
from scipy import signal, special, stats

import credspan as cs

Run = tuple[np.ndarray, dict[str, Any]]
"""Draws with the `TARGETS` along the last axis, and the options that describe them."""

TARGETS = {
    "normal": stats.norm(),
    "gamma(3)": stats.gamma(3),
    "t(3)": stats.t(3),
    "exponential": stats.expon(),
}
SEED = 5

_SCORES = np.linspace(-7, 7, 5601)
_QUANTILES = [target.ppf(special.ndtr(_SCORES)) for target in TARGETS.values()]


def outermost_ends(draws: np.ndarray, prob: Any = 0.95, **options: Any) -> np.ndarray:
    """The ends that ``kind="region"`` reports, along a leading axis."""
    regions = np.asarray(cs.hpd_region(draws, prob, **options))
    ends = [(region.pieces[0, 0], region.pieces[-1, 1]) for region in regions.flat]
    return np.transpose(ends).reshape(2, *regions.shape)


INTERVALS = {"region": outermost_ends, "hpd": cs.hpd, "eti": cs.eti}


def to_targets(normal: np.ndarray) -> np.ndarray:
    """Standard normal draws as draws of each target."""
    return np.stack([np.interp(normal, _SCORES, each) for each in _QUANTILES], axis=-1)


def independent(rng: np.random.Generator, draws: int = 4000) -> Run:
    return to_targets(rng.normal(size=draws)), {}


def autocorrelated(rng: np.random.Generator, draws: int = 16_000, rho: float = 0.9) -> Run:
    noise = rng.normal(size=(4, draws // 4))
    noise[:, 1:] *= np.sqrt(1 - rho**2)
    return to_targets(signal.lfilter([1], [1, -rho], noise)), {"chain_axis": 0}


def importance(rng: np.random.Generator) -> Run:
    """From a proposal that is shifted and too wide."""
    noise = rng.normal(size=4000)
    normal = 0.7 + 1.6 * noise
    return to_targets(normal), {"log_weights": (noise**2 - normal**2) / 2}


def nested(rng: np.random.Generator, live: int = 500) -> Run:
    """A normal likelihood in a ball of three dimensions. The prior volumes are random, and the
    weights use their expected values, as a real run's do."""
    count = 16 * live
    radius = 12 * np.exp(-np.cumsum(rng.exponential(1 / live, count)) / 3)
    normal = radius * rng.uniform(-1, 1, count)  # a sphere's height is uniform
    return to_targets(normal), {"log_weights": -(radius**2) / 2 - np.arange(count) / live}


def ensemble(rng: np.random.Generator, walkers: int = 32, steps: int = 2500) -> Run:
    """emcee's stretch move on all the targets at once, started from exact draws."""

    def log_density(points: np.ndarray) -> np.ndarray:
        a, b, c, d = points.T
        inside = 2 * np.log(np.abs(b)) - a * a / 2 - b - 2 * np.log1p(c * c / 3) - d
        return np.where((b > 0) & (d > 0), inside, -np.inf)

    sampler = emcee.EnsembleSampler(walkers, len(TARGETS), log_density, vectorize=True)
    sampler.random_state = np.random.RandomState(rng.integers(2**32)).get_state()
    sampler.run_mcmc(independent(rng, walkers)[0], steps)
    return sampler.get_chain(), {"chain_axis": 1}


SAMPLERS: dict[str, Callable[[np.random.Generator], Run]] = {
    "independent": independent,
    "autocorrelated": autocorrelated,
    "importance": importance,
    "nested": nested,
    "emcee": ensemble,
}


def calibration(runs: Iterable[Run], prob: float = 0.95) -> dict[str, np.ndarray]:
    """For each kind, the median reported error over the true one, as (end, target)."""
    found: dict[str, list[Any]] = {kind: [] for kind in INTERVALS}
    for draws, options in runs:
        for kind, interval in INTERVALS.items():
            ends = np.asarray(interval(draws, prob, **options))
            found[kind].append((ends, cs.mcse(draws, kind, prob, **options)))
    arrays = {kind: np.swapaxes(pairs, 0, 1) for kind, pairs in found.items()}
    ratios = {}
    for kind, (ends, errors) in arrays.items():
        true = ends.std(axis=0)
        # An end that is the lowest tabulated quantile in every run has no error to compare with.
        ratios[kind] = np.median(errors, axis=0) / np.where(true > 1e-12, true, np.nan)
    return ratios


def planning(
    sample: Callable[[int], Run], pilot: int, kind: str, shrink: float, runs: int
) -> list[float]:
    """For each target, the worse end's true error at the median of `draws_needed`, over the
    tolerance, which is that end's true error in the pilot over `shrink`."""

    def true_errors(size: int) -> np.ndarray:
        fresh = (sample(size) for _ in range(runs))
        ends = [np.asarray(INTERVALS[kind](draws, **options)) for draws, options in fresh]
        return np.std(ends, axis=0).max(axis=0)

    tolerance = true_errors(pilot) / shrink
    pilots = (sample(pilot) for _ in range(runs))
    needed = [cs.draws_needed(draws, tolerance, kind, **options) for draws, options in pilots]
    sizes = np.median(needed, axis=0).astype(int)
    return [true_errors(size)[i] / tolerance[i] for i, size in enumerate(sizes)]


def print_true_errors(rng: np.random.Generator, runs: int) -> None:
    header = f"| Draws | {' | '.join(INTERVALS)} |\n|--:|{'--:|' * len(INTERVALS)}"
    print(f"\nTrue error of an end for normal draws:\n\n{header}")
    for size in (400, 1000, 10_000, 100_000):
        samples = (rng.normal(size=size) for _ in range(runs))
        ends = [[tuple(interval(x)) for interval in INTERVALS.values()] for x in samples]
        cells = " | ".join(f"{error:.3f}" for error in np.std(ends, axis=0).mean(axis=1))
        print(f"| {size:,} | {cells} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--emcee-runs", type=int, default=200, help="each takes half a second")
    parser.add_argument("--prob", type=float, default=0.95, help="the level of the first table")
    arguments = parser.parse_args()
    rng = np.random.default_rng(SEED)
    header = f"| Draws | Kind | {' | '.join(TARGETS)} |\n|---|---|{'--:|' * len(TARGETS)}"
    print(f"Reported error over true error, for the lower and upper end:\n\n{header}")
    for name, sampler in SAMPLERS.items():
        if count := arguments.emcee_runs if name == "emcee" else arguments.runs:
            runs = map(sampler, np.random.default_rng(SEED).spawn(count))
            for kind, ratios in calibration(runs, arguments.prob).items():
                cells = " | ".join(f"{lower:.2f}, {upper:.2f}" for lower, upper in ratios.T)
                print(f"| {name} | {kind} | {cells.replace('nan', '–')} |", flush=True)
    print(f"\nTrue error over the tolerance, after asking for half the pilot's:\n\n{header}")
    for sampler, pilot in ((independent, 4000), (autocorrelated, 8000)):
        for kind in INTERVALS:
            ratios = planning(partial(sampler, rng), pilot, kind, 2, arguments.runs // 2)
            cells = " | ".join(f"{ratio:.2f}" for ratio in ratios)
            print(f"| {sampler.__name__} | {kind} | {cells} |", flush=True)
    print_true_errors(rng, arguments.runs)


if __name__ == "__main__":
    main()
