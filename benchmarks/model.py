"""`logistic_regression` beside emcee as its tutorial uses it, in bulk ESS per second.

It uses the wells data if they lie beside the project, and else made-up data of the same size.
"""

import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy import optimize, special

import credspan as cs

WELLS = Path(__file__).resolve().parents[2] / "shared" / "data" / "wells.csv"


@cache
def data() -> tuple[Any, Any]:
    """Distance in hundreds of metres and arsenic level, and whether the household switched."""
    if WELLS.exists():
        wells = np.genfromtxt(WELLS, delimiter=",", names=True)
        return np.column_stack([wells["dist"] / 100, wells["arsenic"]]), wells["switched"]
    rng = np.random.default_rng(0)
    X = rng.gamma([1.6, 2.2], [0.3, 0.75], (3020, 2))
    return X, rng.random(len(X)) < special.expit(X @ [-0.9, 0.46])


def plain_emcee(seed: int, steps: int) -> Any:
    """The default move, 32 walkers in a small ball at the mode, and one call for each walker."""
    import emcee

    X, y = data()
    design = np.column_stack([np.ones(len(X)), X])

    def log_probability(beta: Any) -> float:
        eta = design @ beta
        return float(y @ eta - np.logaddexp(0, eta).sum())

    mode = optimize.minimize(lambda beta: -log_probability(beta), np.zeros(3)).x
    sampler = emcee.EnsembleSampler(32, 3, log_probability)
    sampler.random_state = np.random.RandomState(seed).get_state()
    sampler.run_mcmc(np.random.default_rng(seed).normal(mode, 1e-4, (32, 3)), steps)
    return cs.Posterior(sampler.get_chain(discard=100), chain_axis=1)


def ours(seed: int, **goal: Any) -> Any:
    """Everything from the data to the draws."""
    return cs.logistic_regression(*data()).sample(seed=seed, progress=False, **goal)


def least_ess(posterior: Any) -> float:
    """The bulk ESS of the slowest coefficient."""
    return float(min(cs.ess(posterior).values()))


def main() -> None:
    """Print the measured bulk ESS per second of whole runs, search and burn-in included."""
    ours(0, draws=10)  # imports everything
    runs: dict[str, tuple[Callable[[int], Any], int]] = {
        "emcee, default move, unvectorised": (lambda seed: plain_emcee(seed, 2000), 1),
        "credspan, default precision": (ours, 15),
        "credspan, thinned to `draws=9000`": (lambda seed: ours(seed, draws=9000), 3),
    }
    print("| Sampler | Seconds: median (most) | Bulk ESS per second | Ratio |\n|---|--:|--:|--:|")
    rates = []
    for name, (run, count) in runs.items():
        seconds, effective = [], 0.0
        for seed in range(1, count + 1):
            start = time.perf_counter()
            posterior = run(seed)
            seconds.append(time.perf_counter() - start)
            effective += least_ess(posterior)
        times = f"{np.median(seconds):.2f} ({max(seconds):.2f})"
        rates.append(effective / sum(seconds))
        print(f"| {name} | {times} | {rates[-1]:,.0f} | {rates[-1] / rates[0]:.1f}× |", flush=True)


if __name__ == "__main__":
    main()
