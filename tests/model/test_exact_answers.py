"""The sampler against posteriors that are known exactly."""

import numpy as np
import pytest
from scipy import stats

import credspan as cs
import known_posteriors as known

LEVELS = np.array([0.025, 0.25, 0.5, 0.75, 0.975])


def assert_matches(draws, exact, independent):
    """Each exact quantile has its share of the draws below it, within 4.5 standard errors."""
    values = draws.values.reshape(-1, *draws.values.shape[2:])
    for level, quantile in zip(LEVELS, cs.quantile(exact, LEVELS), strict=True):
        error = np.sqrt(level * (1 - level) / independent)
        np.testing.assert_allclose((values < quantile).mean(axis=0), level, atol=4.5 * error)


@pytest.mark.parametrize(
    "make",
    [
        known.binomial,
        lambda: known.binomial(0, 10, (0.5, 0.5)),
        lambda: known.binomial(10, 10),
        known.poisson,
        known.normal,
        lambda: known.normal(1e6, 1e-3, 50),
        lambda: known.normal(-3e-9, 1e-10, 20),
        known.line,
        lambda: known.gaussian(12),
        lambda: known.rates(5),
        known.cliff,
        known.ordered,
        known.heavy_tails,
        known.banana,
        known.funnel,
        known.two_peaks,
    ],
)
def test_draws_follow_the_posterior(make):
    model, marginals = make()
    posterior = model.sample(seed=1, draws=2000)
    assert not posterior.notes
    for name, exact in marginals.items():
        assert_matches(posterior[name], exact, 2000)


def test_conjugate_posteriors_agree():
    y = np.random.default_rng(1).normal(10, 2, 8)
    posterior = known.normal().model.sample(seed=2, draws=2000)
    assert_matches(posterior["mu"], cs.conjugate.normal_mean(y), 2000)
    assert_matches(posterior["variance"], cs.conjugate.normal_variance(y), 2000)

    def known_mean(variance):
        return stats.norm.logpdf(y[:, None], 9, np.sqrt(variance)).sum(axis=0) - np.log(variance)

    model = cs.Model({"variance": cs.flat(0)}, known_mean, vectorized=True)
    exact = cs.conjugate.normal_variance(y, mean=9)
    assert_matches(model.sample(seed=2, draws=2000)["variance"], exact, 2000)
    posterior = known.binomial(7, 9, (2, 5)).model.sample(seed=2, draws=2000)
    assert_matches(posterior["p"], cs.conjugate.binomial(7, 9, prior=(2, 5)), 2000)


@pytest.mark.parametrize(
    "prior",
    [
        stats.weibull_max(2, loc=3),
        stats.truncnorm(-1, 2, loc=5),
        stats.loguniform(1e-6, 1e3),
        stats.cauchy(),
        stats.Normal(mu=[0, 100], sigma=[1, 0.01]),
        stats.Uniform(a=-1, b=4),
        stats.gamma([[1, 2], [3, 4]]),
        stats.uniform([0, -5], [1, 1e6]),
    ],
)
def test_without_data_the_posterior_is_the_prior(prior):
    posterior = cs.Model({"x": prior}, lambda x: 0).sample(seed=1, draws=2000)
    assert_matches(posterior["x"], prior, 2000)


def test_a_correlated_prior():
    prior = stats.multivariate_normal([0, 5], [[1, 1.8], [1.8, 4]])
    draws = cs.Model({"x": prior}, lambda x: 0).sample(seed=1, draws=2000)["x"].values
    np.testing.assert_allclose(np.cov(draws.reshape(-1, 2).T), prior.cov, rtol=0.12)


def test_a_von_mises_prior_takes_one_turn():
    draws = cs.Model({"x": stats.vonmises(2, 1)}, lambda x: 0).sample(seed=1, draws=2000)["x"]
    assert np.abs(draws.values - 1).max() < np.pi
    assert draws.values.std() == pytest.approx(stats.vonmises(2).std(), rel=0.1)


@pytest.mark.parametrize("seed", range(3))
def test_a_sign_ambiguity_keeps_both_masses(seed):
    def log_likelihood(root, others):
        return -0.5 * ((root**2 - 9) / 0.1) ** 2 - 0.5 * ((others - root[:, None]) ** 2).sum(axis=1)

    priors = {"root": stats.norm(2, 3), "others": cs.flat(shape=3)}
    posterior = cs.Model(priors, log_likelihood, vectorized=True).sample(seed=seed)
    negative, positive = stats.norm.pdf([-3, 3], 2, 3)
    share = (posterior["root"].values < 0).mean()
    assert share == pytest.approx(negative / (negative + positive), abs=0.03)
    assert len(cs.hpd_region(posterior["root"]).pieces) == 2


def test_the_claimed_precision_is_real():
    case = known.binomial()
    errors = [known.end_errors(case, case.model.sample(seed=seed)) for seed in range(12)]
    assert np.sqrt(np.mean(np.square(errors))) < 0.02
