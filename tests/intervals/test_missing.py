"""NaN and masked draws."""

import numpy as np
import pytest

import credspan as cs


@pytest.mark.parametrize("n", [50, 5000, 400_000])
@pytest.mark.parametrize("prob", [0.4, 0.95])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("function", [cs.hpd, cs.eti])
def test_each_policy(n, prob, weighted, function):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(n, 5))
    weights = rng.integers(1, 4, n) if weighted else None
    x[n // 3, 1] = x[rng.random(n) < 0.3, 2] = x[1:, 3] = x[:, 4] = np.nan
    expected = np.full((2, 5), np.nan)
    for j, kept in enumerate(~np.isnan(x[:, :4].T)):
        expected[:, j] = function(x[kept, j], prob, weights=weights[kept] if weighted else None)

    for layout in (x, np.asfortranarray(x)):
        omitted = function(layout, prob, weights=weights, nan_policy="omit")
        np.testing.assert_array_equal(omitted, expected)
        propagated = np.asarray(function(layout, prob, weights=weights))
        np.testing.assert_array_equal(propagated, np.where(np.arange(5) == 0, expected, np.nan))
    masked = np.ma.array(np.nan_to_num(x, nan=1e9), mask=np.isnan(x))
    np.testing.assert_array_equal(function(masked, prob, weights=weights), expected)
    with pytest.raises(ValueError, match=r"NaN.*nan_policy"):
        function(x[:, 1], prob, weights=weights, nan_policy="raise")


def test_a_mask_does_not_hide_other_nans():
    x = np.ma.array([1.0, 2.0, np.nan, np.nan], mask=[0, 0, 1, 0])
    assert np.isnan(cs.hpd(x)).all()
    assert cs.hpd(x[:3], nan_policy="raise") == (1, 2)


@pytest.mark.parametrize("n", [10, 10_000])
def test_weightless_draws_have_no_effect(n):
    x = np.random.default_rng(1).normal(size=n)
    padded, weights = np.r_[x, np.nan, np.inf, -1e9], np.r_[np.ones(n), 0, 0, 0]
    for prob in (0.9, 1):
        assert cs.hpd(padded, prob, weights=weights, nan_policy="raise") == cs.hpd(x, prob)
    assert cs.quantile(padded, 0, weights=weights) == x.min()
