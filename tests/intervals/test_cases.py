"""Faults that users of other tools have met."""

import numpy as np
import pytest
from pytest import approx

import credspan as cs


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_one_nan_spoils_only_its_parameter():
    x = np.c_[np.r_[np.arange(99.0), np.nan], np.arange(100.0)]
    np.testing.assert_array_equal(cs.hpd(x, 0.9), [[np.nan, 0], [np.nan, 89]])
    np.testing.assert_array_equal(cs.hpd(x, 0.9, nan_policy="omit"), [[0, 0], [89, 89]])
    with pytest.raises(ValueError, match=r"NaN.*nan_policy"):
        cs.hpd(x, 0.9, nan_policy="raise")


def test_a_mask_is_honoured():
    assert cs.eti(np.ma.masked_greater(np.r_[np.arange(101.0), [1e9] * 50], 1e6), 0.9) == (5, 95)


def test_infinite_draws_do_not_turn_into_nan():
    x = np.r_[np.arange(90.0), [np.inf] * 11]
    assert cs.eti(x, 0.9) == (5, np.inf)
    assert cs.hpd(x, 0.8) == (0, 80)
    assert cs.hpd(x, 0.1) == (np.inf, np.inf)
    assert cs.hpd(x, 0.1).width == 0


def test_widths_do_not_overflow_small_integers():
    x = np.array([-100, -90, 60, 70, 100], np.int8)
    assert cs.hpd(x, 0.5) == (60, 100)
    assert cs.hpd(x, 1) == (-100, 100)
    assert cs.hpd(x, 1).width == 200


def test_floating_point_moves_no_rank():
    assert cs.hpd(np.arange(100.0) ** 2, 0.07) == (0, 36)


@pytest.mark.parametrize("name", ["hpd", "eti", "hpd_region", "summary"])
def test_the_input_is_left_alone(rng, name):
    x = rng.normal(size=999)
    before = x.copy()
    getattr(cs, name)(x)
    assert np.array_equal(x, before)
    x.flags.writeable = False
    getattr(cs, name)(x)


def test_an_ambiguous_layout_is_refused(rng):
    x = rng.normal(size=(4, 1000))
    for ambiguous in (x, np.zeros((1000, 10, 3))):
        with pytest.raises(ValueError, match=r"chain_axis=0.* axis=0"):
            cs.hpd(ambiguous)
    assert tuple(cs.hpd(x, chain_axis=0)) == approx((-1.96, 1.96), abs=0.15)


@pytest.mark.parametrize("scale", [1, 1e-300])
def test_weights_are_neither_ignored_nor_interpolated(scale):
    x, weights = [0.0, 1, 2, 3, 1e9], np.array([1, 1, 9, 9, 0]) * scale
    assert cs.hpd(x, 0.8, weights=weights) == (2, 3)
    assert cs.eti(x, 0.7, weights=weights) == (2, 3)
    assert cs.mean(x, weights=weights).value == approx(2.3)


def test_angles_are_not_cut_at_the_wrap(rng):
    interval = cs.hpd(rng.normal(0, 10, 20000) % 360, period=360)
    assert (*interval, interval.width) == approx((340.4, 19.6, 39.2), abs=1)
    assert 0 in interval
    assert 180 not in interval


def test_the_draws_are_transformed_not_the_ends(rng):
    lower, upper = cs.hpd(np.exp(cs.Draws(rng.normal(size=100000))))
    assert (lower, upper) == (approx(0.026, abs=0.02), approx(5.19, abs=0.15))
