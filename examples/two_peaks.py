"""A posterior with two peaks, where any single interval includes implausible values.

A detector measures the square of a signed amplitude: four readings with noise of sd 1.5. They
cannot tell the sign, and the prior, N(1, 3²), leans only slightly to the positive one.
"""

import numpy as np
from scipy import stats

import credspan as cs

readings = np.array([3.1, 5.2, 4.4, 2.9])
prior = stats.norm(1, 3)


def log_likelihood(amplitude: np.ndarray) -> np.ndarray:
    return stats.norm.logpdf(readings, amplitude[:, None] ** 2, 1.5).sum(axis=1)


# Draws from the prior, weighted by the likelihood, are draws from the posterior.
amplitude = prior.rvs(100_000, random_state=np.random.default_rng(1))
draws = cs.Draws(amplitude, log_weights=log_likelihood(amplitude))

shortest = cs.hpd(draws)
region = cs.hpd_region(draws)
print(f"Shortest 95% interval: {shortest.lower:.2f} to {shortest.upper:.2f}")
print(f"  width {shortest.width:.2f}, includes zero: {0 in shortest}")
print("95% HPD region:")
for (lower, upper), mass, peak in zip(region, region.masses, region.modes, strict=True):
    print(f"  {lower:5.2f} to {upper:5.2f} holds {mass:.0%}, with its peak at {peak:5.2f}")
print(f"  length {region.length:.2f}, includes zero: {0 in region}")

# With one parameter, the density on a grid checks the draws.
x = np.linspace(-5, 5, 2001)
exact = cs.hpd_region(cs.Grid(x, log_density=prior.logpdf(x) + log_likelihood(x)))
print("From the density:", ", ".join(f"{lower:.2f} to {upper:.2f}" for lower, upper in exact))
