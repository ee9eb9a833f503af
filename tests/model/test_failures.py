"""Models that cannot be sampled, and ones that only look as if they cannot."""

import math

import numpy as np
import pytest
from scipy import special, stats

import credspan as cs


@pytest.mark.parametrize(
    ("log_likelihood", "vectorized", "message"),
    [
        (lambda mu: np.nan, False, "returned NaN"),
        (lambda mu: np.log(mu + 1), False, "returned NaN"),
        (lambda mu: np.log(mu + 1), True, "returned NaN"),
        (lambda mu: np.inf, False, r"returned \+inf"),
        (lambda mu: -np.inf, False, "-inf at all"),
        (lambda mu: np.zeros(3), False, r"shape \(3,\)"),
        (lambda mu: None, False, "returned None"),
        (lambda mu: 1j, False, "returned 1j"),
        (lambda mu: mu.sum(), True, r"shape \(\)"),
        (lambda mu: mu[:, None], True, r", 1\)"),
        (lambda mu: math.sqrt(mu), False, "raised ValueError"),
        (lambda mu: 1 / 0, False, "raised ZeroDivisionError"),
        (lambda mu: {}["key"], True, "raised KeyError"),
        (lambda mu: mu if mu > 0 else -mu, True, "one walker at a time"),
        (lambda mu: -np.inf * 0 if np.exp(1000 * mu) == np.inf else 0, False, "returned NaN"),
    ],
)
def test_a_failing_likelihood_shows_where(log_likelihood, vectorized, message):
    model = cs.Model({"mu": stats.norm()}, log_likelihood, vectorized=vectorized)
    with pytest.raises(ValueError, match=message) as caught:
        model.sample(seed=1)
    caught.match(r"mu=-?\d\.\d+")


def test_overflow_far_from_the_posterior_is_no_error():
    x, y = np.array([-30.0, -10, 10, 30, 5]), np.array([0, 1, 0, 1, 1])

    def naive(slope):
        p = special.expit(slope * x)
        return np.sum(y * np.log(p) + (1 - y) * np.log(1 - p))

    priors = {"slope": stats.norm(0, 100)}
    naive_fit = cs.Model(priors, naive).sample(seed=1, draws=2000)
    stable = cs.logistic_regression(x, y, ["slope"], priors=priors, intercept=False)
    np.testing.assert_allclose(
        cs.eti(naive_fit["slope"], 0.5), cs.eti(stable.sample(seed=1)["slope"], 0.5), atol=0.015
    )


@pytest.mark.parametrize(
    ("prior", "log_likelihood", "message"),
    [
        (cs.flat(), lambda a, b: -(a**2), "^'b' ran off to infinity"),
        (cs.flat(0), lambda a, b: -(a**2), "^'b' ran off to infinity"),
        (cs.flat(), lambda a, b: -(a**2) - np.logaddexp(0, b), "^'b' ran off to infinity"),
        (cs.flat(), lambda a, b: -((a + b) ** 2), "^'a', 'b' ran off to infinity"),
        (cs.flat(shape=2), lambda a, b: -(a**2) - b[:, 0] ** 2, r"^'b\[1\]' ran off"),
        (stats.expon(), lambda a, b: -(a**2) - 3 * np.log(b), "bound of 'b' at 0"),
    ],
)
def test_an_improper_posterior_names_the_parameter(prior, log_likelihood, message):
    model = cs.Model({"a": cs.flat(), "b": prior}, log_likelihood, vectorized=True)
    with pytest.raises(ValueError, match=message):
        model.sample(seed=1)


def test_walkers_are_not_left_in_a_trap():
    def log_likelihood(x):
        return np.logaddexp(-0.5 * (x / 0.1) ** 2, -12 - 0.5 * ((x - 30) / 0.1) ** 2)

    posterior = cs.Model({"x": cs.flat(-5, 100)}, log_likelihood, vectorized=True).sample(seed=1)
    assert (posterior["x"].values > 1).mean() < 0.001


@pytest.mark.parametrize(
    ("priors", "message"),
    [
        ({"k": stats.poisson(3)}, "'k'.*discrete"),
        ({"k": stats.gamma}, "'k'"),
        ({"k": stats.norm(0, -1)}, "'k'"),
        ({"k": stats.dirichlet}, "'k'"),
        ({"k": (0, 1)}, "'k'.*credspan.flat"),
        ({"j": stats.norm()}, r"names of the priors \(j\)"),
        ([stats.norm()], "dict"),
        ({}, "at least one"),
    ],
)
def test_bad_priors(priors, message):
    with pytest.raises((TypeError, ValueError), match=message):
        cs.Model(priors, lambda k: 0)


@pytest.mark.parametrize("arguments", [(1, 1), (np.nan, 1), ([0, 0], 1, 3)])
def test_bad_flat_priors(arguments):
    with pytest.raises(ValueError, match=r"lower < upper|do not fit"):
        cs.flat(*arguments)
