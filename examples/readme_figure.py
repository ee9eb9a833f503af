"""Draw the README's figure: three posteriors that a pair of percentiles misdescribes.

Run it with the file to write, as in `python examples/readme_figure.py docs/images/regions.png`.
"""

import sys

import numpy as np
from matplotlib import pyplot as plt

import credspan as cs

rng = np.random.default_rng(1)
count = 8000

peaks = np.where(rng.random(count) < 0.35, rng.normal(-3, 0.6, count), rng.gamma(6, 0.4, count))
a = rng.normal(size=count)
banana = {"a": a, "b": a**2 + rng.normal(0, 0.5, count)}
time = np.linspace(0, 1, 100)
walks = rng.normal(0, 0.1, (count, len(time))).cumsum(axis=1) + 2.5 * np.sin(2 * np.pi * time)

figure, (left, middle, right) = plt.subplots(1, 3, figsize=(11.5, 3.3), layout="constrained")
cs.plot.density(peaks, names="θ", ax=left)
cs.plot.joint(banana, ax=middle)
cs.plot.band(walks, x=time, ax=right)
right.set_xlabel("time")

shorter = 1 - cs.hpd_region(peaks).length / cs.eti(peaks).width
box = np.prod([cs.eti(draws, 0.975).width for draws in banana.values()])
smaller = 1 - cs.joint_region(banana).area / box
pointwise = cs.eti(walks).contains(walks).all(axis=1).mean()
titles = {
    left: f"Both peaks: {shorter:.0%} shorter than equal tails",
    middle: f"A joint region: {smaller:.0%} smaller than a box",
    right: f"Whole curves: pointwise holds only {pointwise:.0%}",
}
for ax, title in titles.items():
    ax.set_title(title, loc="left", fontsize=10, fontweight="bold")
    print(title)

if sys.argv[-1].endswith(".png"):
    figure.savefig(sys.argv[-1], dpi=110)
