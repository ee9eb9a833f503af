"""The Gini coefficient of log-normal incomes: equal tails pass through a function, HPD does not."""

import numpy as np
from scipy import special

import credspan as cs

incomes = [44, 25, 45, 52, 30, 63, 19, 50, 34, 67]


def gini(variance):
    """The Gini coefficient of incomes whose logarithm is normal with this variance."""
    return 2 * special.ndtr(np.sqrt(variance / 2)) - 1


# The mean log income is known to be 3.7, and the prior is p(σ²) ∝ 1/σ².
variance = cs.conjugate.normal_variance(np.log(incomes), mean=3.7)
draws = gini(variance.rvs(1_000_000, random_state=np.random.default_rng(1)))

eti, hpd = cs.eti(draws, 0.9), cs.hpd(draws, 0.9)
mapped_eti = gini(np.asarray(cs.eti(variance, 0.9)))
mapped_hpd = gini(np.asarray(cs.hpd(variance, 0.9)))

print("90% intervals   from draws of G   from the ends for the variance")
print("Equal-tail      {:.3f} to {:.3f}    {:.3f} to {:.3f}".format(*eti, *mapped_eti))
print("HPD             {:.3f} to {:.3f}    {:.3f} to {:.3f}".format(*hpd, *mapped_hpd))
