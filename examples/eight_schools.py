"""A hierarchical model: the effect of coaching on test scores in eight schools (Rubin, 1981).

The model is written in centred form. credspan chooses how to sample it.
"""

import numpy as np
from scipy import stats

import credspan as cs

ESTIMATES = np.array([28, 8, -3, 7, -1, 1, 18, 12])
STANDARD_ERRORS = np.array([15, 10, 16, 11, 9, 11, 10, 18])

model = cs.Model(
    priors={
        "mu": stats.norm(0, 5),
        "tau": stats.halfcauchy(scale=5),
        "theta": lambda mu, tau: stats.norm(mu * np.ones(8), tau),
    },
    derived={"gap": lambda theta: theta[0] - theta[2]},
    observed={"y": (ESTIMATES, lambda theta: stats.norm(theta, STANDARD_ERRORS))},
)
posterior = model.sample(seed=1)
print(model, cs.summary(posterior), sep="\n\n")

a_beats_c = cs.probability(posterior["gap"] > 0)
print(f"\nPr(coaching does more in the first school than in the third) = {a_beats_c:.2f}")
