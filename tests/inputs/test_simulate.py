"""`simulate` against closed forms."""

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import credspan as cs

MU = cs.Draws(np.random.default_rng(1).normal(3, 1, (4, 2500)), chain_axis=0)


def follows(draws, distribution):
    return stats.kstest(draws.values.ravel(), distribution.cdf).pvalue > 0.001


@pytest.mark.parametrize(
    "predict",
    [
        lambda: cs.simulate(stats.norm, MU, 2, seed=1),
        lambda: cs.simulate(stats.norm, scale=2, loc=MU, seed=1),
        lambda: cs.simulate(stats.norm(MU, 2), seed=1),
        lambda: cs.simulate(stats.Normal, mu=MU, sigma=2, seed=1),
        lambda: MU + cs.simulate(stats.norm(0, 2), draws=MU, seed=1),
        lambda: cs.simulate(
            stats.norm, cs.Draws(da.from_array(MU.values), chain_axis=0), 2, seed=1
        ),
    ],
)
def test_a_normal_prediction_has_both_variances(predict):
    prediction = predict()
    assert (prediction.shape, prediction.chain_lengths) == ((), MU.chain_lengths)
    assert follows(prediction, stats.norm(3, np.sqrt(5)))


def test_each_entry_has_noise_of_its_own():
    for many in (cs.simulate(stats.norm, MU, 2, size=8), cs.simulate(stats.norm, MU, [2] * 8)):
        assert many.mean().values.var() == pytest.approx(1 + 4 / 8, rel=0.1)


def test_a_beta_binomial():
    p = cs.simulate(stats.beta(4, 8), draws=20_000, seed=1)
    counts = cs.simulate(stats.binom, 10.0, p, seed=1)
    assert (p.bounds, counts.bounds) == ((0, 1), (0, 10))
    shares = np.bincount(counts.values.ravel(), minlength=11) / 20_000
    assert_allclose(shares, stats.betabinom(10, 4, 8).pmf(range(11)), atol=0.01)


@pytest.mark.parametrize(
    ("given", "same"),
    [
        (cs.Grid([1, 2, 5], [0, 9, 0]), stats.triang(0.25, 1, 4)),
        (2 * stats.Normal() + 1, stats.norm(1, 2)),
        (stats.rv_histogram(([1], [2, 3])), stats.uniform(2, 1)),
    ],
)
def test_any_exact_posterior(given, same):
    assert follows(cs.simulate(given, draws=4000, seed=1), same)


def test_one_seed_repeats_a_call_and_does_not_tie_different_calls():
    a, again, b = (cs.simulate(stats.norm(m, 1), draws=4000, seed=1).values for m in (0, 0, 0.1))
    assert_array_equal(a, again)
    assert abs(np.corrcoef(a, b)[0, 1]) < 0.06
    arms = cs.simulate({"a": stats.beta(4, 8), "b": stats.beta(4, 8)}, draws=4000, seed=1)
    assert cs.probability(arms["a"] > arms["b"]).value == pytest.approx(0.5, abs=0.03)


def test_chains_weights_masks_and_nan_are_kept():
    chains = [np.ma.array([1.0, -1.0, np.nan], mask=[0, 1, 0]), [-1.0, 1.0]]
    scale = cs.Draws(chains, chain_axis=0, weights=[[1, 2, 3], [0, 5]])
    result = cs.simulate(stats.expon, scale=scale, seed=1)
    assert result.chain_lengths == (3, 2) and result.bounds == (0, np.inf)
    assert_array_equal(result.weights, scale.weights)
    assert result.block.mask.tolist() == [[False, True, False, False, False]]
    assert np.isnan(result.block.values).tolist() == [[False, True, True, True, False]]


def test_labels_are_matched_and_kept():
    means = (0 * MU + [0, 50]).with_labels(site=["a", "b"])
    result = cs.simulate(stats.norm, means, pd.Series({"b": 10, "a": 1}), size=(3, 2), seed=1)
    assert result.labels["site"] == ["a", "b"]
    assert_allclose(result.values.std(axis=(0, 1, 2)), [1, 10], rtol=0.03)


def test_multivariate_distributions():
    shares = cs.simulate(stats.dirichlet([2, 3, 5]), draws=400, seed=1)
    counts = cs.simulate(stats.multinomial, 20, shares, seed=1)
    assert (counts.sum().values == 20).all()
    assert_allclose(cs.mean(counts).value, [4, 6, 10], atol=0.5)
    centre = (0 * shares[:2]).with_labels(site=["a", "b"])
    covariance = pd.DataFrame([[100, 0], [0, 1]], ["b", "a"], ["b", "a"])
    points = cs.simulate(stats.multivariate_normal, centre, covariance, seed=1)
    assert points["b"].values.std() == pytest.approx(10, rel=0.15)


def test_angles_have_a_period_and_moving_supports_no_bounds():
    assert cs.simulate(stats.vonmises, 4, MU, seed=1).period == 2 * np.pi
    assert cs.simulate(stats.expon, MU, seed=1).bounds is None


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cs.simulate(stats.norm, 0, MU), "invalid"),
        (lambda: cs.simulate(stats.norm, np.nan, abs(MU)), "invalid"),
        (lambda: cs.simulate(stats.norm(0, 1)), "draws=4000"),
        (lambda: cs.simulate(stats.norm(0, 1), 4000), "draws="),
        (lambda: cs.simulate(stats.norm, MU, draws=10), "leave out draws"),
        (lambda: cs.simulate(stats.norm, MU, np.ones(10_000)), "as long as the draws"),
        (lambda: cs.simulate(stats.norm, MU, cs.Draws([1.0, 2.0])), "different chains"),
        (lambda: cs.simulate(stats.norm, MU, [1, 2], size=3), "must end in"),
        (lambda: cs.simulate(np.random.normal, draws=5), "SciPy"),
    ],
)
def test_mistakes_are_explained(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
