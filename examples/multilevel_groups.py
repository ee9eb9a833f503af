"""Contrasts and ranks of the groups in a multilevel model, as a finished table.

Eight clinics report how many of their patients were readmitted. The numbers are made up. Partial
pooling pulls the small clinics toward the rest, and the ranks show how little a league table says.
"""

import numpy as np
from scipy import special, stats

import credspan as cs

CLINICS = ["Alder", "Birch", "Cedar", "Elm", "Hazel", "Maple", "Oak", "Rowan"]
PATIENTS = np.array([410, 95, 620, 48, 330, 780, 150, 265])
READMITTED = np.array([37, 16, 93, 2, 41, 70, 29, 31])

model = cs.Model(
    priors={
        "mu": stats.norm(-2, 1),
        "tau": stats.halfnorm(scale=0.5),
        "z": stats.norm(np.zeros(len(CLINICS)), 1),
    },
    derived={"rate": lambda mu, tau, z: special.expit(mu + tau * z)},
    observed={"readmitted": (READMITTED, lambda rate: stats.binom(PATIENTS, rate))},
)
fit = model.sample(seed=1, rtol=0.05)

# Each line works within a draw, so every result carries the joint uncertainty of the clinics.
rate = 100 * fit["rate"].with_labels(clinic=CLINICS)
results = fit | {
    "rate": rate,
    "excess": rate - rate.mean("clinic"),
    "rank": rate.rank("clinic"),
    "Oak - Maple": rate["Oak"] - rate["Maple"],
    "spread": rate.max() - rate.min(),
}

print("Percentage points above the average clinic, and the probability of being above it:")
contrasts = cs.summary(results, 0.9, variables=["excess", "Oak - Maple"], ref=0)
print(contrasts.to_markdown(columns=["median", "lower", "upper", "p_above"], digits=2))

print("\nThe chance that each clinic has the lowest rate:")
best = cs.compare_groups(rate, best="min")
print(best.to_markdown(columns=["p_best", "expected_loss"], digits=2))

print("\nRates in percent, and ranks, where 1 is the lowest rate:")
league = cs.summary(results[["rate", "rank", "spread"]], 0.9, kind="eti")
print(league.to_latex(columns=["median", "lower", "upper"], style="brackets", digits=1))
