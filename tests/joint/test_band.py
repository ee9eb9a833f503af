import re

import numpy as np
import pytest
import xarray as xr
from scipy import signal

import credspan as cs
from credspan import _core


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def held(band, curves):
    return band.contains(curves).all(axis=-1).mean()


def test_band_is_simultaneous_and_no_wider(rng):
    curves = rng.normal(size=(4000, 50)).cumsum(axis=1)
    band = cs.band(curves, 0.9)
    assert 0.9 <= held(band, curves) <= 0.93
    assert held(band, rng.normal(size=(20000, 50)).cumsum(axis=1)) == pytest.approx(0.9, abs=0.02)
    assert held(cs.eti(curves, 0.9), curves) < 0.6


@pytest.mark.parametrize("levels", [None, 3])
def test_depths_match_ranking_each_curve_by_hand(rng, levels):
    curves = (
        rng.normal(size=(90, 4)) if levels is None else rng.integers(levels, size=(90, 4)) * 1.0
    )
    weights, batches = rng.uniform(0.5, 2, 90), rng.integers(5, size=90, dtype=np.uint8)

    def depth(value, others, weights):
        order = np.argsort(others)
        below = np.searchsorted(others[order], value, side="right")
        share = weights[order][:below].sum()
        if 0 < below < len(others):
            low, high = others[order][below - 1 : below + 1]
            first_above = weights[np.argsort(others, kind="stable")][below]
            share += first_above * (value - low) / (high - low)
        return share / weights.sum()

    expected = [
        min(
            depth(sign * curve[j], sign * curves[batches != own, j], weights[batches != own])
            for j in range(4)
            for sign in (1, -1)
        )
        for curve, own in zip(curves, batches, strict=True)
    ]
    ranking = _core.joint.Ranking(curves, weights, batches.tobytes(), 1.0)
    np.testing.assert_allclose(ranking.held_out, expected, atol=1e-12)


def test_rough_curves_fall_between_whole_ranks(rng):
    # The envelope holds 0.905 of these and the next rank 0.82.
    fresh = rng.normal(size=(5000, 200))
    shares = [held(cs.band(rng.normal(size=(4000, 200)), 0.86), fresh) for _ in range(4)]
    assert np.mean(shares) == pytest.approx(0.86, abs=0.015)


def test_repeats_and_autocorrelation_do_not_narrow_it(rng):
    def chain():
        steps = signal.lfilter([0.6], [1, -0.8], rng.normal(size=(1000, 30)), axis=0)
        return np.repeat(steps, 4, axis=0)

    fresh = rng.normal(size=(5000, 30))
    shares = [held(cs.band(chain(), 0.7), fresh) for _ in range(10)]
    assert np.mean(shares) == pytest.approx(0.7, abs=0.03)


def test_weights_and_sorted_rows(rng):
    x = np.linspace(-2, 2, 30)
    draws = rng.normal(0, 1.5, (20000, 2))
    draws = draws[np.argsort((draws**2).sum(axis=1))]
    log_weights = -(draws**2).sum(axis=1) * (1 - 1 / 1.5**2) / 2
    band = cs.band(draws @ [x**0, x], 0.9, log_weights=log_weights)
    assert held(band, rng.normal(size=(20000, 2)) @ [x**0, x]) == pytest.approx(0.9, abs=0.015)


def test_ends_stay_within_the_draws_through_ties_and_infinities(rng):
    chance = 1 / (1 + np.exp(-rng.normal(size=(2000, 1)) * np.linspace(0, 60, 20)))
    curves = np.c_[chance, rng.poisson(2, 2000), np.where(rng.random(2000) < 0.2, -np.inf, 1.0)]
    lower, upper = band = cs.band(curves, 0.9)
    assert (lower >= curves.min(axis=0)).all() and (upper <= curves.max(axis=0)).all()
    assert (lower[0], upper[0], lower[-1]) == (0.5, 0.5, -np.inf)
    assert held(band, curves) >= 0.9


def test_the_draws_asked_for_are_enough(rng):
    with pytest.raises(ValueError, match="needs about") as refusal:
        cs.band(rng.normal(size=(500, 100)))
    needed = int(re.search(r"about ([\d,]+) draws", str(refusal.value))[1].replace(",", ""))
    assert 3900 < needed < 8000
    band = cs.band(rng.normal(size=(needed, 100)))
    assert held(band, rng.normal(size=(5000, 100))) > 0.93
    with pytest.raises(ValueError, match="under 1"):
        cs.band(rng.normal(size=(500, 2)), 1)
    with pytest.raises(ValueError, match="needs about"):
        cs.band([1.0])


def test_nan_spoils_only_its_own_point(rng):
    curves = rng.normal(size=(1000, 4))
    spoiled = curves.copy()
    spoiled[0, 3] = np.nan
    ends = np.asarray(cs.band(spoiled))
    assert np.isnan(ends[:, 3]).all()
    np.testing.assert_array_equal(ends[:, :3], cs.band(curves[:, :3]))
    assert cs.band(spoiled, nan_policy="omit") == cs.band(curves[1:])


def test_labels_levels_and_layouts(rng):
    values = rng.normal(size=(4, 500, 6)).cumsum(axis=2)
    curves = xr.DataArray(values, dims=("chain", "draw", "time"), coords={"time": range(10, 16)})
    lower, _ = cs.band(curves, [0.5, 0.9])
    assert lower.shape == (2, 6) and lower["time"][0] == 10
    np.testing.assert_array_equal(lower[1], cs.band(values.T, 0.9, axis=1, chain_axis=2).lower)
    named = cs.band({"first": values[..., 0], "rest": values[..., 1:]}, 0.9, chain_axis=0)
    assert named["first"].lower == lower[1, 0]


def test_angles_go_round(rng):
    curves = rng.normal(0, 10, (2000, 5))
    band = cs.band(curves % 360, 0.9, period=360)
    np.testing.assert_allclose(band, np.asarray(cs.band(curves, 0.9)) % 360)
    assert band.contains(0).all()


def test_a_point_that_is_always_zero_has_no_negative_end(rng):
    assert not np.signbit(cs.band(np.c_[np.zeros(1000), rng.normal(size=1000)]).upper[0])
