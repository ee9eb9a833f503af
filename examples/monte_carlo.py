"""With draws, a probability is a fraction and a new parameter is one line of arithmetic."""

import numpy as np
from scipy import stats

import credspan as cs

posterior = stats.beta(7, 17)
rng = np.random.default_rng(1)

exact = posterior.sf(0.3)
print(f"Pr(theta > 0.3) is exactly {exact:.7f}")

# The error falls like 1/√N, so a hundred times the draws buys one more decimal.
estimates = {}
for n in (10_000, 1_000_000):
    theta = cs.Draws(posterior.rvs(n, random_state=rng))
    estimates[n] = estimate = cs.probability(theta > 0.3)
    print(f"  {n:>9,} draws give {estimate.value:.4f} +/- {estimate.mcse:.4f}")

log_odds = cs.hpd(np.log(theta / (1 - theta)))
print("95% HPD interval of the log-odds: {:.2f} to {:.2f}".format(*log_odds))
