"""`sample_prior` and `predict`."""

import numpy as np
import pytest
from scipy import stats

import credspan as cs
from models import ERRORS, eight_schools


def test_prior_draws_follow_each_node_given_its_parents():
    draws = eight_schools().sample_prior(4000, seed=1)
    assert list(draws) == ["mu", "tau", "theta", "gap", "y"]
    theta = draws["theta"]
    for z in (draws["mu"] / 5, (theta - draws["mu"]) / draws["tau"], (draws["y"] - theta) / ERRORS):
        assert stats.kstest(z.values.ravel(), stats.norm.cdf).pvalue > 1e-3
    np.testing.assert_array_equal(draws["gap"].values, (theta[0] - theta[2]).values)
    again = eight_schools().sample_prior(4000, seed=1)
    np.testing.assert_array_equal(again["y"].values, draws["y"].values)
    assert cs.band(draws["y"], 0.8).lower.shape == (8,)


def test_one_seed_gives_noise_that_is_independent_of_the_parameters():
    model = cs.Model({"mu": stats.norm()}, observed={"y": (0.0, lambda mu: stats.norm(mu))})
    prior = model.sample_prior(2000, seed=1)
    noise = model.predict(prior, seed=1)["y"] - prior["mu"]
    assert abs(cs.mean(noise * prior["mu"]).value) < 0.1


def counts():
    return cs.Model(
        {"rate": cs.flat(0)},
        derived={"mean": lambda rate: 2 * rate, "most": lambda k: np.max(k)},
        observed={"k": ([1, 0, 4], lambda mean: stats.poisson(mean))},
    )


def test_predictions_keep_the_chains_and_weights_and_pair_with_the_draws():
    rng = np.random.default_rng(0)
    chains = [rng.gamma(5, 20, length) for length in (900, 1100)]
    fit = cs.Posterior({"rate": cs.Draws(chains, chain_axis=0, weights=rng.random(2000))})
    new = counts().predict(fit, seed=1)
    assert list(new) == ["most", "k"]
    assert (new["k"].chain_lengths, new["k"].values.dtype.kind) == ((900, 1100), "i")
    np.testing.assert_array_equal(new["k"].weights, fit["rate"].weights)
    np.testing.assert_array_equal(new["most"].values, new["k"].max().values)
    excess = (new["k"] - 2 * fit["rate"]) ** 2 / (2 * fit["rate"])
    np.testing.assert_allclose(cs.mean(excess).value, 1, atol=0.15)


def test_predicted_angles_are_in_the_turn_of_the_data():
    hours = ([23.0, 1.0], lambda peak: stats.vonmises(30, peak, 12 / np.pi))
    model = cs.Model({"peak": cs.angle(24)}, observed={"hour": hours})
    new = model.predict({"peak": np.full(4000, 23.9)}, seed=1)["hour"][0]
    assert new.period == pytest.approx(24)
    np.testing.assert_allclose(cs.hpd(new), [22.53, 1.27], atol=0.12)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: counts().sample_prior(), "prior of 'rate' is improper"),
        (lambda: eight_schools().sample_prior(0), "at least 1"),
        (lambda: counts().predict({"other": np.ones(5)}), "no draws of 'rate'"),
        (lambda: counts().predict({"rate": np.ones((200, 2))}), r"'rate' have shape \(2,\)"),
        (lambda: counts().predict({"rate": [1, np.nan]}), "'rate' are NaN"),
        (lambda: counts().predict({"rate": [1, -1]}), "'k' has invalid parameters at mean=-2"),
        (lambda: counts().predict({"rate": [1, 1e30]}), "cannot draw from .*'k'"),
        (lambda: cs.Model({"a": stats.norm()}, lambda a: 0).predict({"a": [1]}), "observed="),
    ],
)
def test_what_cannot_be_simulated(call, message):
    with pytest.raises(ValueError, match=message):
        call()
