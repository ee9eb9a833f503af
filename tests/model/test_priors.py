"""Each kind of prior: its Jacobian, its normalising constant and its draws."""

import math

import numpy as np
import pytest
from scipy import integrate, stats

import credspan as cs
from credspan._sampler import OnFailure
from models import log_densities, target_of

COV = np.array([[2, 0.6], [0.6, 1]])
PARENTS = {"m": stats.norm(1, 0.5), "s": stats.uniform(0.5, 1)}
PRIORS = {
    "location and scale": lambda m, s: stats.t(5, m * np.ones(2), s),
    "lognormal": lambda m, s: stats.lognorm(s, 2, np.exp(m)),
    "lower bound": lambda m, s: stats.expon(m, s),
    "upper bound": lambda m, s: stats.weibull_max(2, m, s),
    "two bounds": lambda m, s: stats.uniform(m, s),
    "bounds as shapes": lambda m, s: stats.truncnorm(-m / s, [np.inf, 9], m, s),
    "bound on either side": lambda m: stats.genextreme((m - 1) / 4),
    "flat": lambda m, s: cs.flat(m, m + s),
    "correlated": lambda m, s: stats.multivariate_normal([m, 0], s * COV),
    "fixed t": stats.multivariate_t([1, 0], COV, 5),
    "mixture": lambda m: stats.Mixture([stats.Normal(mu=m), stats.Normal()], weights=[0.3, 0.7]),
    "simplex": stats.dirichlet([0.8, 2, 3]),
    "dependent simplex": lambda s: stats.dirichlet(s * np.array([2, 3, 4])),
    "ordered": cs.ordered(stats.norm(np.zeros(3))),
    "ordered, unlike": cs.ordered(stats.norm([1, 0, 0.5], [1, 2, 1])),
    "ordered, bounded": cs.ordered(stats.uniform([0, -1], [3, 3])),
    "ordered, flat": cs.ordered(cs.flat(0, 2, 3)),
    "ordered, dependent": lambda m, s: cs.ordered(stats.norm(m * np.arange(2), s)),
    "angle": cs.angle(360),
    "von Mises in degrees": stats.vonmises(2, 170, 180 / np.pi),
    "dependent von Mises": lambda m, s: stats.vonmises(s, 3 * m),
}


@pytest.fixture(autouse=True)
def quiet_numpy():
    with np.errstate(all="ignore"):
        yield


def forms(name):
    """The model's target as it starts, and as it is once the data have fixed `x`."""
    target = target_of(cs.Model(PARENTS | {"x": PRIORS[name]}))
    if name not in ("location and scale", "lognormal", "lower bound", "correlated"):
        return [target]
    values = target.values(target.draw(300, np.random.default_rng(0)))
    found = [target]
    for spread in (1e-3, 0.4):
        x = 6 + spread * np.random.default_rng(0).normal(size=values["x"].shape)
        found.append(target.reparameterised(target.positions(values | {"x": x})))
    assert found[1] is not None
    return [each for each in found if each]


@pytest.mark.parametrize("name", PRIORS)
def test_the_transform_inverts_and_has_the_stated_jacobian(name):
    for target in forms(name):
        positions = target.draw(4, np.random.default_rng(1))
        np.testing.assert_allclose(target.positions(target.values(positions)), positions, atol=1e-9)
        size = positions.shape[1]
        for position, stated in zip(positions, target.log_jacobian(positions), strict=True):
            steps = 1e-6 * np.vstack([np.eye(size), -np.eye(size)])
            values = np.column_stack(list(target.values(position + steps).values()))[:, :size]
            slopes = (values[:size] - values[size:]) / 2e-6
            assert np.linalg.slogdet(slopes)[1] == pytest.approx(stated, abs=1e-5)


@pytest.mark.parametrize("name", PRIORS)
def test_the_density_is_normalised_and_is_that_of_the_draws(name):
    """Over draws from p, the mean of q / p is 1 for any narrower density q."""
    slow = name in ("correlated", "mixture", "dependent simplex")
    count = 300 if slow else 3000 if name == "ordered, dependent" else 20_000
    for target in forms(name)[: 2 if slow else 3]:
        positions = target.draw(count, np.random.default_rng(2))
        _, lower, upper, *_ = target.coordinates
        assert np.all((positions > lower) & (positions < upper))
        low, high = np.quantile(positions, [0.15, 0.85], axis=0)
        inside = ((positions > low) & (positions < high)).all(axis=1)
        prior = target.evaluate(positions, OnFailure.RAISE).prior
        ratios = inside * np.exp(-prior) / np.prod(high - low)
        error = ratios.std() / np.sqrt(count)
        assert error < (0.3 if slow else 0.05)
        assert ratios.mean() == pytest.approx(1, abs=4 * error)


def test_the_density_of_values_is_scipys():
    values, prior, _ = log_densities(cs.Model({"x": PRIORS["simplex"]}))
    np.testing.assert_allclose(prior, PRIORS["simplex"].logpdf(values["x"].T))
    for name in ("lognormal", "lower bound", "bounds as shapes", "correlated"):
        values, prior, _ = log_densities(cs.Model(PARENTS | {"x": PRIORS[name]}), 5)
        rows = zip(values["m"], values["s"], values["x"], strict=True)
        expected = [PARENTS["m"].logpdf(m) + PRIORS[name](m, s).logpdf(x).sum() for m, s, x in rows]
        np.testing.assert_allclose(prior, expected)


def test_unlike_ordered_elements_have_the_exact_constant():
    parts = stats.norm([3, 0, -3])
    values, prior, _ = log_densities(cs.Model({"x": cs.ordered(parts)}))
    chance, _ = integrate.quad(
        lambda x: stats.norm.cdf(x, 3) * stats.norm.pdf(x) * stats.norm.sf(x, -3), -9, 9
    )
    expected = parts.logpdf(values["x"]).sum(axis=1) - np.log(chance)
    np.testing.assert_allclose(prior, expected, atol=3e-3)
    nearly_alike = cs.ordered(stats.norm(1e-9 * np.arange(30)))
    assert nearly_alike.log_chance == pytest.approx(-math.lgamma(31), abs=1e-3)


def test_a_tiny_scale_or_share_loses_no_digits():
    target = target_of(cs.Model({"s": stats.expon(), "x": lambda s: stats.norm(1, s)}))
    prior = target.evaluate(np.array([[1e-30, 0], [1e-30, 2]]), OnFailure.RAISE).prior
    assert prior[0] - prior[1] == pytest.approx(2)
    target = target_of(cs.Model({"p": stats.dirichlet([0.01, 0.01])}))
    prior = target.evaluate(np.array([[100.0], [-100.0]]), OnFailure.RAISE).prior
    assert prior[0] == pytest.approx(prior[1])


def test_draws_carry_only_the_bounds_and_periods_that_are_fixed():
    names = ["lower bound", "bounds as shapes", "simplex", "angle", "dependent von Mises"]
    priors = {name: PRIORS[name] for name in names} | {"h": lambda s: stats.halfnorm(0, s)}
    draws = cs.Model(PARENTS | priors).sample_prior(50, seed=1)
    assert draws["lower bound"].bounds is None
    assert draws["h"].bounds == draws["bounds as shapes"][0].bounds == (0, np.inf)
    assert draws["simplex"][0].bounds == (0, 1)
    assert (draws["angle"].period, draws["dependent von Mises"].period) == (360, 2 * np.pi)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: cs.ordered(stats.norm()), "vector"),
        (lambda: cs.ordered(stats.poisson([1, 2])), "continuous"),
        (lambda: cs.ordered(stats.dirichlet([1, 2])), "independent"),
        (lambda: cs.Model({"x": cs.ordered(stats.norm([0, 0], -1))}), "'x'.*invalid"),
        (lambda: cs.Model({"x": cs.ordered(stats.uniform([5, 0]))}), "'x'.*ascend"),
        (lambda: cs.angle(0), "positive"),
        (lambda: cs.Model({"x": stats.wishart(3, np.eye(2))}), "'x'.*multivariate"),
    ],
)
def test_bad_priors(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make()
