"""Every kind of result comes back from a pickle able to do what it did before."""

import pickle

import numpy as np
import pytest
from scipy import stats

import credspan as cs

RNG = np.random.default_rng(0)
XY = RNG.normal(size=(2000, 2))
PEAKS = RNG.normal([0, 10], size=(1000, 2)).ravel()
WEIGHTS = RNG.random(2000)


def log_density(points):
    return -0.5 * np.square(points).sum(axis=-1)


def log_likelihood(mu):
    return -0.5 * (mu - 1) ** 2


def model():
    return cs.Model({"mu": stats.norm(0, 10)}, log_likelihood)


def members(region):
    return region.contains(np.linspace(-3, 13, 50))


def points(region):
    return region.contains(XY * 1.5)


def ends(posterior):
    return cs.hpd(posterior).lower


# How to make each result, and a use of it that needs all of its state.
RESULTS = {
    "Interval": (lambda: cs.hpd(XY), np.asarray),
    "Interval of angles": (lambda: cs.hpd(XY[:, 0] % 7, period=7), members),
    "Interval by name": (lambda: cs.eti({"a": PEAKS}), lambda interval: members(interval["a"])),
    "band": (lambda: cs.band(XY, 0.9), np.asarray),
    "Region": (lambda: cs.hpd_region(PEAKS), members),
    "Region of a distribution": (lambda: cs.hpd_region(stats.gamma(3)), members),
    "Grid": (lambda: cs.Grid([0, 1, 3], [0, 1, 0]), ends),
    "Draws": (lambda: cs.Draws(PEAKS, weights=WEIGHTS, period=11), ends),
    "Posterior": (lambda: cs.Posterior(XY, names=["a", "b"], weights=WEIGHTS), ends),
    "Estimate": (lambda: cs.mean(PEAKS), tuple),
    "mcse": (lambda: cs.mcse(XY), lambda errors: errors.upper),
    "Summary": (lambda: cs.summary({"a": PEAKS, "b": XY[:, 0]}), str),
    "Ellipsoid": (lambda: cs.ellipsoid(XY, 0.9), points),
    "JointRegion": (lambda: cs.joint_region(XY, 0.9), lambda r: (points(r), r.area, r.polygons)),
    "JointRegion of a function": (lambda: cs.joint_region(XY, 0.9, log_density), points),
    "Coverage": (lambda: cs.binomial_coverage(cs.confidence.wilson, 10, [0.2]), lambda c: c.rate),
    "conjugate posterior": (lambda: cs.conjugate.normal_variance(PEAKS), ends),
    "Model": (model, lambda model: model.map()),
    "logistic regression": (lambda: cs.logistic_regression(XY, WEIGHTS < 0.5), lambda m: m.map()),
    "sampled Posterior": (lambda: model().sample(seed=1, draws=2000), ends),
}


@pytest.mark.parametrize("name", RESULTS)
def test_result_survives_pickling(name):
    make, use = RESULTS[name]
    result = make()
    copy = pickle.loads(pickle.dumps(result))
    assert type(copy) is type(result)
    np.testing.assert_equal(use(copy), use(result))
