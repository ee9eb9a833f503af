"""How much burn-in is chosen on real emcee runs, and whether what is left can be trusted."""

import emcee
import numpy as np
from scipy import stats

import credspan as cs

RUNS = 10


def normal(x):
    return -0.5 * (x * x).sum(axis=1)


def student(x):
    return -2 * np.log1p(x * x / 3).sum(axis=1)


def ball(centre, radius):
    return lambda rng, shape: centre + radius * rng.normal(size=shape)


# Target, start, walkers, parameters and steps.
CASES = {
    "In the posterior": (normal, ball(0, 1), 32, 3, 2000),
    "In the posterior, heavy tails": (
        student,
        lambda rng, shape: rng.standard_t(3, shape),
        32,
        3,
        2000,
    ),
    "In the posterior, 20 parameters": (normal, ball(0, 1), 64, 20, 2000),
    "Tight ball at the mode": (normal, ball(0, 1e-8), 32, 3, 2000),
    "Tight ball 1,000 sd away": (normal, ball(1000, 1e-4), 32, 3, 2000),
    "10,000 times too wide": (normal, ball(0, 1e4), 32, 5, 2000),
}


def run(target, start, walkers, parameters, steps, seed):
    sampler = emcee.EnsembleSampler(walkers, parameters, target, vectorize=True)
    sampler.random_state = np.random.RandomState(seed).get_state()
    sampler.run_mcmc(start(np.random.default_rng(seed), (walkers, parameters)), steps)
    return sampler


def main():
    print("| Start | Dropped: median | Largest | Error of 95% ends: all steps | After burn-in |")
    print("|---|--:|--:|--:|--:|")
    for name, case in CASES.items():
        true = (stats.t(3) if case[0] is student else stats.norm).ppf([[0.025], [0.975]])
        dropped, before, after = [], [], []
        for seed in range(RUNS):
            sampler = run(*case, seed)
            dropped.append(1 - cs.Posterior(sampler).n_draws / sampler.iteration)
            before.append(np.asarray(cs.eti(sampler, burn_in=0)) - true)
            after.append(np.asarray(cs.eti(sampler)) - true)
        errors = " | ".join(f"{np.sqrt(np.mean(np.square(e))):,.3f}" for e in (before, after))
        print(f"| {name} | {np.median(dropped):.0%} | {max(dropped):.0%} | {errors} |")


if __name__ == "__main__":
    main()
