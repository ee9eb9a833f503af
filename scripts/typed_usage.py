"""A user's script, which `make lint` checks with mypy. Each ignored error must really occur."""

from typing import assert_type

import numpy as np
from scipy import stats

import credspan as cs

draws = np.linspace(0.0, 1.0, 1000).ravel()
chains = np.zeros((4, 1000, 2))

lower, upper = cs.hpd(draws, 0.9, bounds=(0, None))
assert_type(lower, float)
assert_type(cs.eti([1.0, 2.0, 3.0], method="order").width, float)
assert_type(cs.quantile(draws, 0.5, weights=draws), float)
assert_type(cs.hpd_region(draws), cs.Region)
assert_type(cs.mean(draws).value, float)
assert_type(cs.mcse(draws, "eti").upper, float)
assert_type(cs.ess(draws) / cs.rhat(draws), float)

post = cs.Posterior(chains, ["mu", "angle"], chain_axis=0, period={"angle": 360})
assert_type(post["mu"], cs.Draws)
assert_type(cs.summary(post, bounds=[(0, None), None]).to_markdown(), str)
assert_type(cs.ellipsoid(post, 0.68), cs.Ellipsoid)
assert_type(cs.joint_region(post).area, float)
interval: cs.Interval = cs.hpd(post, [0.5, 0.9])
print(interval.lower["mu"], cs.probability(post["mu"] > 0))
print(
    cs.hpd(stats.beta(4, 8)), cs.eti(cs.conjugate.binomial(3, 10)), cs.mode(cs.Grid(draws, draws))
)


def mistakes() -> None:
    cs.hpd(draws, hdi_prob=0.9)  # type: ignore[call-overload]
    cs.hpd(draws, nan_policy="skip")  # type: ignore[call-overload]
    cs.hpd(None)  # type: ignore[call-overload]
    cs.summary(draws, chain_axes=0)  # type: ignore[arg-type]
    cs.quantile(draws, 0.5).lower()  # type: ignore[attr-defined]
