"""Did cold weather damage the space shuttle's O-rings? A Bayesian logistic regression.

The data are the 23 launches before Challenger (Dalal, Fowlkes and Hoadley, 1989).
To draw a figure too, give a file name: python examples/logistic_regression.py o-rings.png
"""

import sys

import numpy as np
from scipy.special import expit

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
    lower, upper = interval
    return f"{lower:.3f} to {upper:.3f}"


if __name__ == "__main__":
    damage = [True] * len(DAMAGED) + [False] * len(UNDAMAGED)
    posterior = fit(DAMAGED + UNDAMAGED, damage, ["temperature"])
    intercept, slope = posterior["intercept"], posterior["temperature"]

    # Transform the draws, never the ends of an HPD interval.
    odds_ratio = cs.hpd(np.exp(slope))
    print(f"\nEach degree warmer multiplies the odds of damage by {show(odds_ratio)} (95% HPD).\n")
    print(cs.summary(posterior))

    # Separate intervals make no joint statement; a region and a band do.
    pair = {"intercept": intercept, "temperature": slope}
    region = cs.joint_region(pair)
    print(f"\nThe 95% joint region of intercept and slope has area {region.area:.2f}.")

    degrees = np.arange(31, 82)
    curves = expit(intercept + slope * degrees)
    band = cs.band(curves)
    print("With 95% probability, the chance of damage is inside all of these ranges at once:")
    for degree, *ends in list(zip(degrees, *band, strict=True))[::10]:
        print(f"  {degree} °F  {show(ends)}")

    if len(sys.argv) == 2 and sys.argv[1].endswith((".png", ".pdf", ".svg")):
        import matplotlib.pyplot as plt

        figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
        cs.plot.joint(pair, ax=left)
        cs.plot.band(curves, x=degrees, ax=right)
        right.plot(DAMAGED + UNDAMAGED, damage, "k|")
        right.set(xlabel="temperature (°F)", ylabel="chance of damage")
        figure.savefig(sys.argv[1])
