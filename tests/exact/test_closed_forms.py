"""Conjugate posteriors and confidence intervals."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import credspan as cs
from credspan import confidence, conjugate

Y = np.random.default_rng(0).normal(3, 2, 9)


def on_grid(x, log_density):
    return cs.eti(cs.Grid(x, log_density=log_density))


def test_posteriors_match_bayes_rule_on_a_grid():
    theta = np.linspace(0, 1, 4001)
    log_density = stats.binom.logpmf(3, 10, theta) + stats.beta.logpdf(theta, 2, 5)
    assert_allclose(cs.eti(conjugate.binomial(3, 10, (2, 5))), on_grid(theta, log_density), 1e-5)

    mu, variance = np.linspace(-12, 18, 1001), np.geomspace(0.1, 2000, 1001)
    squares = ((Y[:, None] - mu) ** 2).sum(axis=0)
    joint = np.exp(-squares[:, None] / 2 / variance) / variance ** (Y.size / 2 + 1)
    assert_allclose(cs.eti(conjugate.normal_mean(Y)), cs.eti(cs.Grid(mu, joint @ variance)), 1e-3)
    assert_allclose(
        cs.eti(conjugate.normal_variance(Y)), cs.eti(cs.Grid(variance, joint.sum(axis=0))), 1e-3
    )
    assert_allclose(
        cs.eti(conjugate.normal_variance(Y, mean=mu[500])),
        cs.eti(cs.Grid(variance, joint[500])),
        1e-3,
    )


def test_scaled_inv_chi2():
    assert conjugate.scaled_inv_chi2(7, 3).ppf(0.2) == pytest.approx(21 / stats.chi2.isf(0.2, 7))
    with pytest.raises(TypeError, match="scale"):
        conjugate.scaled_inv_chi2(7)


def test_columns_are_separate_samples():
    both = np.c_[Y, 1e9 + 2 * Y]
    assert_allclose(
        conjugate.normal_mean(both).std(), np.r_[1, 2] * conjugate.normal_mean(Y).std(), 1e-6
    )
    known = conjugate.normal_variance(both, mean=[1, 1e9 + 2]).mean()
    assert_allclose(known, np.r_[1, 4] * conjugate.normal_variance(Y, mean=1).mean(), 1e-6)
    assert confidence.t(both, [0.5, 0.9, 0.99]).lower.shape == (3, 2)


def test_small_integer_types_do_not_overflow():
    assert conjugate.binomial(np.uint8(255), np.uint8(255)).args == (256, 1)
    assert confidence.wilson(np.int8(100), np.int8(120)) == confidence.wilson(100, 120)


@pytest.mark.parametrize("prob", [0.5, 0.95])
def test_confidence_intervals_match_scipy(prob):
    expected = [stats.binomtest(k, 12).proportion_ci(prob, "wilson") for k in range(13)]
    assert_allclose(confidence.wilson(range(13), 12, prob), np.transpose(expected), atol=1e-14)
    assert_allclose(confidence.t(Y, prob), stats.ttest_1samp(Y, 0).confidence_interval(prob))
    assert_allclose(confidence.wald(1, 10, prob), stats.norm.interval(prob, 0.1, 0.009**0.5))


def test_confidence_intervals_at_the_extremes():
    assert confidence.wilson(0, 7).lower == 0 and confidence.wilson(7, 7).upper == 1
    assert confidence.wilson(3, 7, 1) == (0, 1)
    assert confidence.wald(0, 7, 1) == (0, 0)
    assert confidence.wald(3, 7, 1) == confidence.t(Y, 1) == (-np.inf, np.inf)
    assert confidence.t([0.1] * 7) == (0.1, 0.1)


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (conjugate.binomial, (10, 3), "between 0 and trials, not 10 of 3"),
        (conjugate.binomial, (0.3, 10), "not proportions"),
        (conjugate.binomial, (0, 10, (0, 0)), "improper"),
        (conjugate.binomial, (3, 10, (-1, 1)), "negative"),
        (conjugate.binomial, (3, 10, stats.beta(1, 1)), r"\(a, b\)"),
        (conjugate.normal_mean, ([1],), "at least 2"),
        (conjugate.normal_mean, ([0.1] * 7,), "no spread"),
        (conjugate.normal_mean, ([1, np.nan, 2],), "NaN"),
        (conjugate.normal_variance, ([2, 2], 2), "no spread"),
        (conjugate.normal_variance, (np.ma.masked_equal([1, 2, 3], 3),), "masked"),
        (conjugate.scaled_inv_chi2, (3, 0), "positive"),
        (confidence.wald, (0, 0), "at least 1"),
        (confidence.wilson, (3, 10, 95), "0.95"),
        (confidence.t, (["a", "b"],), "numbers"),
    ],
)
def test_bad_input(function, arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        function(*arguments)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_the_t_interval_in_extreme_units(unit):
    assert_allclose(np.asarray(confidence.t(Y * unit)) / unit, confidence.t(Y))
