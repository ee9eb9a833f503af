"""Did cold weather damage the space shuttle's O-rings? A Bayesian logistic regression.

The data are the 23 launches before Challenger (Dalal, Fowlkes and Hoadley, 1989).
"""

import numpy as np

import credspan as cs

DAMAGED = [53, 57, 58, 63, 70, 70, 75]  # launch temperatures in °F
UNDAMAGED = [66, 67, 67, 67, 68, 69, 70, 70, 72, 73, 75, 76, 76, 78, 79, 81]


def fit(X, y, names):
    """Draw from the posterior under flat priors, and print the intervals of each coefficient."""
    posterior = cs.logistic_regression(X, y, names, priors=cs.flat()).sample(seed=1, draws=9000)
    print(f"{'95% intervals':<14}{'equal-tail':>20}{'HPD':>20}")
    for name, draws in posterior.items():
        print(f"{name:<14}{show(cs.eti(draws, method='order')):>20}{show(cs.hpd(draws)):>20}")
    return posterior


def show(interval):
    return f"{interval.lower:.3f} to {interval.upper:.3f}"


if __name__ == "__main__":
    damage = [True] * len(DAMAGED) + [False] * len(UNDAMAGED)
    posterior = fit(DAMAGED + UNDAMAGED, damage, ["temperature"])
    intercept, slope = posterior["intercept"], posterior["temperature"]

    # Transform the draws, never the ends of an HPD interval.
    odds_ratio = cs.hpd(np.exp(slope))
    print(f"\nEach degree warmer multiplies the odds of damage by {show(odds_ratio)} (95% HPD).\n")
    print(cs.summary(posterior))
