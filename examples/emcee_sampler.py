"""Hand an emcee sampler of your own to credspan, which finds the burn-in and the errors."""

import emcee
import numpy as np

import credspan as cs

rng = np.random.default_rng(1)
x = np.linspace(0, 10, 30)
y = 1 + 0.5 * x + rng.normal(size=x.size)


def log_probability(walkers):
    """A straight line with noise of sd 1, under flat priors."""
    intercept, slope = walkers.T[..., None]
    return -0.5 * ((y - intercept - slope * x) ** 2).sum(axis=1)


sampler = emcee.EnsembleSampler(32, 2, log_probability, vectorize=True)
sampler.random_state = np.random.RandomState(1).get_state()
sampler.run_mcmc(rng.normal(0, 0.01, (32, 2)), 3000)

summary = cs.summary(sampler, names=["intercept", "slope"])
print(summary)
