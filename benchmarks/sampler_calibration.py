"""Is `Model.sample` right, and as precise as it claims?

The first table compares interval ends with exact ones. The second is simulation-based calibration:
if data are drawn from the prior, the true value's rank among the posterior draws is uniform.
"""

import argparse
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special, stats
from tests.known_posteriors import KNOWN, end_errors

import credspan as cs
from benchmarks.rank_uniformity import DRAWS, print_header, print_rows

Simulated = tuple[Any, dict[str, float]]


def accuracy(runs: int, words: list[str]) -> None:
    """The true error of 95% HPD ends, over the default tolerance."""
    print("| Posterior | Runs that finished | RMS error | Largest error | Median bulk ESS |")
    print("|---|--:|--:|--:|--:|")
    for name, make in KNOWN.items():
        if not all(word in name for word in words):
            continue
        known = make()
        posteriors = [known.model.sample(seed=seed, progress=False) for seed in range(runs)]
        errors = np.array([end_errors(known, posterior) for posterior in posteriors]) / 0.02
        finished = sum(not posterior.notes for posterior in posteriors)
        ess = np.median([cs.summary(posterior)["ess_bulk"].min() for posterior in posteriors])
        rms, largest = np.sqrt(np.mean(errors**2)), np.abs(errors).max()
        print(
            f"| {name} | {finished}/{runs} | {rms:.2f} | {largest:.1f} | {ess:,.0f} |", flush=True
        )


def _normal(rng: np.random.Generator) -> Simulated:
    priors = {"mu": stats.norm(0, 10), "sigma": stats.halfnorm(scale=5)}
    truth = _draw(priors, rng)
    y = rng.normal(truth["mu"], truth["sigma"], (5, 1))

    def log_likelihood(mu: Any, sigma: Any) -> Any:
        return -0.5 * (((y - mu) / sigma) ** 2).sum(axis=0) - len(y) * np.log(sigma)

    return cs.Model(priors, log_likelihood, vectorized=True), truth


def _logistic(rng: np.random.Generator) -> Simulated:
    priors = {"intercept": stats.norm(0, 2), "slope": stats.t(4, 0, 2)}
    truth, x = _draw(priors, rng), rng.normal(1, 1, 15)
    y = rng.random(x.size) < special.expit(truth["intercept"] + truth["slope"] * x)
    return cs.logistic_regression(x, y, ["slope"], priors=priors), truth


def _sign_ambiguity(rng: np.random.Generator) -> Simulated:
    priors = {"root": stats.norm(0.5, 2)}
    truth = _draw(priors, rng)
    y = rng.normal(truth["root"] ** 2, 0.2)
    return cs.Model(priors, lambda root: -0.5 * ((y - root**2) / 0.2) ** 2, vectorized=True), truth


def _draw(priors: dict[str, Any], rng: np.random.Generator) -> dict[str, float]:
    return {name: prior.rvs(random_state=rng) for name, prior in priors.items()}


SIMULATIONS: dict[str, Callable[[np.random.Generator], Simulated]] = {
    "Normal, 5 observations": _normal,
    "Logistic, 15 observations": _logistic,
    "Sign ambiguity": _sign_ambiguity,
}


def calibration(runs: int) -> None:
    """A χ² test of uniform ranks, and the share of 90% intervals that hold the truth."""
    print_header()
    rng = np.random.default_rng(2027)
    for name, simulate in SIMULATIONS.items():
        ranks: dict[str, list[int]] = {}
        for _ in range(runs):
            model, truth = simulate(rng)
            posterior = model.sample(seed=rng, draws=DRAWS, progress=False)
            for parameter, value in truth.items():
                ranks.setdefault(parameter, []).append((posterior[parameter].values < value).sum())
        print_rows(name, ranks)


def main() -> None:
    """Print both tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the posteriors whose names hold all these")
    parser.add_argument("--runs", type=int, default=4, help="runs on each known posterior")
    parser.add_argument("--simulations", type=int, default=150, help="data sets for each model")
    arguments = parser.parse_args()
    if arguments.runs:
        accuracy(arguments.runs, arguments.words)
        print()
    if arguments.simulations:
        calibration(arguments.simulations)


if __name__ == "__main__":
    main()
