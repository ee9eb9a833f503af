"""From a prior check to a fit, a predictive band and a choice between two models.

Does a colony grow exponentially, or level off? The counts are simulated from a curve that does.
To draw a figure too, give a file name: python examples/growth_curve.py growth.png
"""

import sys

import numpy as np
from scipy import stats

import credspan as cs

DAYS = np.arange(15)
COUNTS = np.random.default_rng(1).poisson(120 / (1 + 29 * np.exp(-0.4 * DAYS)))


def growth_model(curve, **more_priors):
    return cs.Model(
        priors={"start": stats.lognorm(1, scale=5), "rate": stats.halfnorm(0, 0.3)} | more_priors,
        derived={"expected": curve},
        observed={"counts": (COUNTS, lambda expected: stats.poisson(expected))},
    )


def exponential(start, rate):
    return start * np.exp(rate * DAYS)


def logistic(start, rate, ceiling):
    return ceiling / (1 + (ceiling / start - 1) * np.exp(-rate * DAYS))


models = {
    "exponential": growth_model(exponential),
    "logistic": growth_model(logistic, ceiling=stats.lognorm(1, scale=200)),
}

print("Before any data, the count on the last day is 90% likely to be in:")
for name, model in models.items():
    print(f"  {name:<12}{cs.eti(model.sample_prior(4000, seed=1)['counts'][-1], 0.9):,.0f}")

fits = {name: model.sample(seed=1) for name, model in models.items()}
print(f"\n{cs.summary(fits['logistic'][['start', 'rate', 'ceiling']])}\n")

print("Counts inside the pointwise 90% predictive band, and the log evidence:")
replicas = {name: models[name].predict(fit, seed=1)["counts"] for name, fit in fits.items()}
for name, fit in fits.items():
    inside = cs.eti(replicas[name], 0.9).contains(COUNTS).sum()
    value, error = fit.log_evidence
    print(f"  {name:<12}{inside} of {len(COUNTS)}  {value:.3f} ± {error:.3f}")

log_bayes_factor = fits["logistic"].log_evidence.value - fits["exponential"].log_evidence.value
print(f"\nThe data favour levelling off by a Bayes factor of {np.exp(log_bayes_factor):.2g}.")

if len(sys.argv) == 2 and sys.argv[1].endswith((".png", ".pdf", ".svg")):
    ax = cs.plot.band(replicas["logistic"], [0.5, 0.9], x=DAYS, kind="pointwise", observed=COUNTS)
    ax.set(xlabel="day", ylabel="count")
    ax.figure.savefig(sys.argv[1])
