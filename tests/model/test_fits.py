"""Models written as nodes, sampled and held against exact answers."""

import numpy as np
import pytest
from scipy import special, stats

import credspan as cs
from credspan._model.pooling import data_share, should_centre
from models import EFFECTS, ERRORS, eight_schools, target_of


def assert_fits(draws, exact, log_evidence=None, fit=None):
    for level in (0.05, 0.5, 0.95):
        share = cs.probability(draws < cs.quantile(exact, level))
        assert share.value == pytest.approx(level, abs=4 * share.mcse)
    if fit is not None:
        assert fit.log_evidence.value == pytest.approx(log_evidence, abs=0.08)


def sample(model):
    return model.sample(seed=1, search=3000)


@pytest.mark.parametrize("precision", [1, 1e4])
def test_a_funnel_with_weak_and_with_strong_data(precision):
    fit = eight_schools(errors=ERRORS / precision).sample(seed=1)
    tau = np.geomspace(1e-4, 300, 500)
    covariances = (np.diag((ERRORS / precision) ** 2 + each**2) + 25 for each in tau)
    heights = [stats.multivariate_normal.logpdf(EFFECTS, cov=each) for each in covariances]
    density = np.exp(heights) * stats.halfcauchy.pdf(tau, scale=5)
    evidence = np.diff(tau) @ (density[1:] + density[:-1]) / 2
    assert not fit.notes
    assert_fits(fit["tau"], cs.Grid(tau, density), np.log(evidence), fit)


def test_centring_follows_each_elements_data():
    rng, errors = np.random.default_rng(0), np.array([0.01, 1, 100])
    mu, tau = rng.normal(size=(8000, 1)), rng.uniform(0.95, 1.05, (8000, 1))
    kappa = tau**2 / (tau**2 + errors**2)
    theta = rng.normal(3 * kappa + (1 - kappa) * mu, np.sqrt(kappa) * errors)
    np.testing.assert_allclose(data_share(theta, mu, 1.349 * tau), [1, 0.5, 0], atol=0.1)


def test_forms_do_not_switch_a_few_elements_at_a_time():
    kappa, none, every = np.full(50, 0.7), np.zeros(50, bool), np.ones(50, bool)
    kappa[:2] = 0.5, 0.87
    assert not should_centre(kappa, none).any()
    assert should_centre(kappa, every).all()
    kappa[10:20] = 0.5
    assert np.flatnonzero(should_centre(kappa, every)).tolist() == [1]


def test_one_well_measured_element_is_centred_alone():
    target, rng = target_of(eight_schools()), np.random.default_rng(0)
    values = target.values(positions := target.draw(4000, rng))
    assert target.reparameterised(positions) is None
    values["theta"][:, 3] = rng.normal(7, 1e-3, 4000)
    other = target.reparameterised(target.positions(values))
    is_value = np.isclose(other.positions(values)[:, 2:], values["theta"]).all(axis=0)
    assert np.flatnonzero(is_value).tolist() == [3]


def test_shares_and_a_fixed_value():
    counts = np.array([9, 4, 0])
    fit = sample(
        cs.Model(
            {"p": stats.dirichlet([1, 1, 0.5]), "total": 13},
            observed={"k": (counts, lambda p, total: stats.poisson(total * p))},
        )
    )
    evidence = stats.poisson.logpmf(13, 13)
    evidence += stats.dirichlet_multinomial.logpmf(counts, [1, 1, 0.5], 13)
    assert list(fit) == ["p"]
    assert_fits(fit["p"][2], stats.beta(0.5, 15), evidence, fit)


def test_ordered_elements_are_order_statistics():
    fit = sample(cs.Model({"u": cs.ordered(stats.uniform(np.zeros(4)))}))
    assert_fits(fit["u"][1], stats.beta(2, 3), 0.0, fit)


def test_a_support_that_depends_on_a_parameter():
    priors = {"top": stats.gamma(2), "x": lambda top: stats.uniform(0, top)}
    fit = sample(cs.Model(priors, lambda x: -x, vectorized=True))  # x is exponential a priori
    assert_fits(fit["x"], stats.expon(scale=0.5), np.log(0.5), fit)


def test_an_angle_wraps():
    hours = ([23.5, 0.3], lambda peak: stats.vonmises(5, peak, 12 / np.pi))
    fit = sample(cs.Model({"peak": cs.angle(24)}, observed={"hour": hours}))
    kappa = 10 * np.cos(0.4 * np.pi / 12)
    evidence = np.log(special.i0(kappa) / (24 * special.i0(5)) ** 2)
    assert fit["peak"].period == 24
    offset = (fit["peak"] - 23.9 + 12) % 24 - 12
    assert_fits(offset, stats.vonmises(kappa, 0, 12 / np.pi), evidence, fit)


def test_a_looped_function_gives_the_same_draws():
    def fit(function):
        model = cs.Model({"a": stats.norm()}, derived={"size": function, "up": lambda a: a > 0})
        return model.sample(seed=1, search=1000, draws=200)

    batched, looped = fit(lambda a: abs(a)), fit(lambda a: max(a, -a))
    for name in ("a", "size", "up"):
        np.testing.assert_array_equal(batched[name].values, looped[name].values)
