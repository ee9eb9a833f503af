"""A hierarchical model: the effect of coaching on test scores in eight schools (Rubin, 1981).

The prior of each school's effect depends on other parameters. So `theta` is given a flat prior,
and the term that ties it to `mu` and `tau` goes in the log-likelihood.
"""

import numpy as np
from scipy import stats

import credspan as cs

ESTIMATES = np.array([28, 8, -3, 7, -1, 1, 18, 12])
STANDARD_ERRORS = np.array([15, 10, 16, 11, 9, 11, 10, 18])


def log_likelihood(mu, tau, theta):
    """`mu` and `tau` have shape (walker,), and `theta` has shape (walker, school)."""
    population = stats.norm.logpdf(theta, mu[:, None], tau[:, None])
    data = stats.norm.logpdf(ESTIMATES, theta, STANDARD_ERRORS)
    return (population + data).sum(axis=1)


priors = {"mu": stats.norm(0, 5), "tau": stats.halfcauchy(scale=5), "theta": cs.flat(shape=8)}
posterior = cs.Model(priors, log_likelihood, vectorized=True).sample(seed=1, rtol=0.04)
print(cs.summary(posterior))

a_beats_c = cs.probability(posterior["theta"][0] > posterior["theta"][2])
print(f"\nPr(coaching does more in the first school than in the third) = {a_beats_c.value:.2f}")
