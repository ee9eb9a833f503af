"""How often do 95% intervals contain a fixed truth? That depends on the data and on the prior."""

import numpy as np
from scipy import stats

import credspan as cs

# For a proportion, the coverage is a finite sum, so it is exact.
procedures = {
    "Equal-tail": lambda k, n: cs.eti(cs.conjugate.binomial(k, n)),
    "HPD": lambda k, n: cs.hpd(cs.conjugate.binomial(k, n)),
    "Wald": cs.confidence.wald,
}
truths = [0.001, 0.3, 0.5]
ten_trials = {name: cs.binomial_coverage(f, 10, truths) for name, f in procedures.items()}
print("Ten trials and a uniform prior, at true proportions of 0.001, 0.3 and 0.5")
for name, result in ten_trials.items():
    print(f"  {name:10}", *(f"{rate:.3f}" for rate in result.rate))


# For anything else, simulate. Here the data are N(μ, 1), and the true μ is 2.
def audit(n, prior_sd):
    """The coverage of HPD intervals from `n` observations and the prior N(0, prior_sd²)."""

    def procedure(y):
        precision = 1 / prior_sd**2 + n
        return cs.hpd(stats.Normal(mu=np.sum(y) / precision, sigma=precision**-0.5))

    return cs.coverage(procedure, lambda mu, rng: rng.normal(mu, 1, n), [2], reps=1000, seed=1)


sizes = [1, 10, 100, 1000]
mild = [audit(n, prior_sd=0.8) for n in sizes]
confident = [audit(n, prior_sd=0.1) for n in sizes]

print("\nObservations   prior N(0, 0.8)    prior N(0, 0.1)")
for n, *results in zip(sizes, mild, confident, strict=True):
    print(f"{n:12}", *(f"  {r.rate[0]:.3f} +/- {r.mcse[0]:.3f} " for r in results))
print("The data soon outweigh a prior that is mildly wrong, but not one that is confidently wrong.")
