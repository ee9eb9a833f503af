"""Draws of different inputs pair by their labels, and never pool unnoticed."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats

import credspan as cs

RNG = np.random.default_rng(0)
SERIES = pd.Series(RNG.normal(size=200))
SHUFFLED = SERIES.sample(frac=1, random_state=1)
ARRAY = xr.DataArray(
    RNG.normal([0, 5, 10], 0.1, (3, 100, 3)),
    {"chain": range(3), "draw": range(100), "site": list("abc")},
    ("chain", "draw", "site"),
)
MOVED = ARRAY.isel(chain=[2, 0, 1], draw=slice(None, None, -1), site=[2, 1, 0])


@pytest.mark.parametrize("pair", [(SERIES, SHUFFLED), (SHUFFLED, SERIES), (ARRAY, MOVED)])
def test_the_same_draws_in_another_order_are_matched(pair):
    a, b = map(cs.Draws, pair)
    assert not (a - b).values.any()
    assert not (cs.simulate(stats.uniform, a, b - a + 1e-9, seed=1) - b).values.round(6).any()
    for post in cs.Posterior({"a": a, "b": b}), cs.Posterior({"a": a}) | {"b": b}:
        assert not (post["a"] - post["b"]).values.any()


def test_matched_draws_are_in_the_order_of_time_and_keep_their_weights():
    weights = np.exp(SERIES)
    total = cs.Draws(SHUFFLED, weights=weights) + cs.Draws(SERIES, weights=weights)
    np.testing.assert_array_equal(total.values[0], 2 * SERIES)
    np.testing.assert_allclose(total.weights[0] / total.weights.sum(), weights / weights.sum())


def test_frames_are_matched_in_a_comparison():
    a, b = (cs.Posterior(rows.to_frame("x"))["x"] for rows in (SERIES, SHUFFLED + 0.5))
    assert cs.compare_groups({"a": a, "b": b})["p_best"].tolist() == [0, 1]


def test_rows_with_other_labels_are_refused_but_separate_runs_are_not():
    late, early = cs.Draws(SERIES[1:]), cs.Draws(SERIES[:-1])
    with pytest.raises(ValueError, match="different index labels"):
        late - early
    np.testing.assert_array_equal((late.without_labels() - early).values[0], np.diff(SERIES))
    assert not (cs.Draws(SERIES, burn_in=1) - late).values.any()
    assert not (cs.Draws(ARRAY) - cs.Draws(ARRAY.assign_coords(chain=[3, 4, 5]))).values.any()


@pytest.mark.parametrize("given", [ARRAY, cs.Draws(ARRAY)])
def test_contains_matches_the_labels_of_draws(given):
    inside = cs.hpd(given, 0.9).contains(cs.Draws(MOVED))
    assert inside.labels == {"site": list("cba")}
    np.testing.assert_allclose(cs.probability(inside).value, 0.9, atol=0.01)


@pytest.mark.parametrize(
    "reduce", [np.max, np.sum, np.mean, np.std, np.median, np.argmax, np.nanmax]
)
def test_numpy_may_not_pool_a_list_of_draws(reduce):
    a = cs.Draws(SERIES)
    with pytest.raises(TypeError, match=r"np\.stack"):
        reduce([a, -a])
    np.testing.assert_array_equal(np.stack([a, -a]).max().values[0], abs(SERIES))


def test_a_series_is_added_to_a_posterior_by_its_index():
    post = cs.Posterior(SHUFFLED.to_frame("a")) | {"b": SERIES}
    assert not (post["a"] - post["b"]).values.any()
    interleaved = pd.DataFrame({".chain": np.arange(200) % 4, "a": SERIES})
    with pytest.raises(ValueError, match="which draw"):
        cs.Posterior(interleaved) | {"b": 2 * interleaved["a"]}
