"""Angles and phases."""

import numpy as np
import pytest
from scipy import stats

import credspan as cs
from intervals import reference


@pytest.mark.parametrize("n", [1, 2, 30, 5000])
@pytest.mark.parametrize("centre", [0, 100, 180, 359])
def test_hpd_is_the_shortest_arc(n, centre):
    rng = np.random.default_rng(0)
    x, counts = rng.normal(centre, 40, n) % 360, rng.integers(1, 4, n)
    for prob in (0.1, 0.5, 0.95, 1):
        assert cs.hpd(x, prob, period=360) == reference.circular_hpd(x, prob, 360)
        repeated = reference.circular_hpd(np.repeat(x, counts), prob, 360)
        assert cs.hpd(x, prob, period=360, weights=counts) == repeated


@pytest.mark.parametrize("centre", [0.1, 3.1, 6.2])
def test_quantiles_cut_opposite_the_mean(centre):
    rng = np.random.default_rng(1)
    x, counts = rng.vonmises(centre, 1, 2000) % (2 * np.pi), rng.integers(1, 4, 2000)
    cut = stats.circmean(x) - np.pi
    expected = (np.quantile((x - cut) % (2 * np.pi), [0.05, 0.95]) + cut) % (2 * np.pi)
    np.testing.assert_allclose(cs.eti(x, 0.9, period=2 * np.pi), expected, atol=1e-12)
    repeated = cs.eti(np.repeat(x, counts), 0.9, period=2 * np.pi, method="inverted_cdf")
    assert cs.eti(x, 0.9, period=2 * np.pi, weights=counts) == repeated
    assert np.isin(repeated, x).all()


def test_interpolation_crosses_the_wrap():
    assert cs.quantile([23.0, 2.0], 0.5, period=24) == 0.5


def test_any_negative_draw_centres_the_turn_on_zero():
    assert cs.hpd([170.0, 190.0, 540.0], 1, period=360) == (170, 190)
    assert cs.hpd([170.0, -170.0, 540.0], 1, period=360) == (170, -170)
    assert cs.hpd([-180.0, 180.0], 1, period=360) == (-180, -180)


def test_width_and_contains_go_round():
    interval = cs.hpd([23.0, 0.5, 2.0, 12.0], 0.75, period=24)
    assert (interval.lower, interval.upper, interval.width) == (23, 2, 3)
    assert interval.contains([23, 2, 0, -0.5, 49, 12, 22.9]).tolist() == [True] * 5 + [False] * 2


@pytest.mark.parametrize("centre", [0, 3])
def test_contains_is_exact_at_the_ends(centre):
    for seed in range(50):
        x = np.random.default_rng(seed).vonmises(centre, 2, 50) % (2 * np.pi)
        interval = cs.hpd(x, 0.8, period=2 * np.pi)
        assert interval.contains(x).sum() == 40
        assert not interval.contains(np.nextafter(interval, [-np.inf, np.inf])).any()


def test_an_infinite_angle_is_refused():
    with pytest.raises(ValueError, match="infinite"):
        cs.hpd([1.0, np.inf], period=360)
