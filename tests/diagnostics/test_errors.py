"""The errors of interval ends, and the draws needed to shrink them."""

import numpy as np
import pytest
from scipy import linalg

import credspan as cs
from chains import autoregressive


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def half_sample_errors(draws, prob, weights, period):
    """Balanced half-sampling, written the obvious way."""
    edges = np.arange(17) * len(draws) // 16
    batch = np.repeat(np.arange(16), np.diff(edges))

    def ends(kept):
        kept_weights = None if weights is None else weights[kept]
        return np.array(cs.hpd(draws[kept], prob, weights=kept_weights, period=period))

    gaps = [ends(row[batch] < 0) - ends(batch >= 0) for row in linalg.hadamard(16)[1:]]
    if period:
        gaps = (np.array(gaps) + period / 2) % period - period / 2
    return np.sqrt(np.mean(np.square(gaps), axis=0))


@pytest.mark.parametrize("period", [None, 5.0])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("prob", [0.3, 0.5, 0.68, 0.95, 1.0])
def test_shortest_ends_equal_plain_half_sampling(rng, prob, weighted, period):
    for size in (33, 100, 1237):
        draws = rng.gamma(2, size=size)
        weights = rng.lognormal(size=size) if weighted else None
        found = cs.mcse(draws, prob=prob, weights=weights, period=period, independent=False)
        assert found == pytest.approx(half_sample_errors(draws, prob, weights, period), abs=1e-12)


@pytest.mark.parametrize("kind", ["hpd", "eti"])
@pytest.mark.parametrize("rho", [0, 0.8])
@pytest.mark.parametrize("weighted", [False, True])
def test_reported_errors_match_the_spread_over_runs(rng, kind, rho, weighted):
    draws = np.exp(0.4 * autoregressive(rng, rho, (300, 4, 1500)))
    weights = rng.exponential(size=(4, 1500)) if weighted else None
    options = {"chain_axis": 1, "axis": 2, "weights": weights}
    true = np.std(getattr(cs, kind)(draws, **options), axis=1)
    ratios = np.median(cs.mcse(draws, kind, **options), axis=1) / true
    assert ratios == pytest.approx([1.05, 1.05], abs=0.3)


@pytest.mark.parametrize("kind", ["hpd", "eti"])
def test_sorted_draws_are_batched_at_random(rng, kind):
    draws = rng.normal(size=(4000, 100))
    sorted_, shuffled = (np.median(cs.mcse(x, kind)) for x in (np.sort(draws, axis=0), draws))
    assert sorted_ == pytest.approx(shuffled, rel=0.15)


def test_a_list_of_levels_adds_a_leading_axis(rng):
    draws = rng.normal(size=(2000, 3))
    assert np.array_equal(cs.mcse(draws, prob=[0.5, 0.9]).upper[1], cs.mcse(draws, prob=0.9).upper)
    needed = cs.draws_needed(draws, 0.01, prob=[0.5, 0.9])
    assert np.array_equal(needed[1], cs.draws_needed(draws, 0.01, prob=0.9))


@pytest.mark.parametrize(
    ("kind", "target", "growth"),
    [("eti", "normal", 4), ("hpd", "normal", 6), ("hpd", "exponential", 4)],
)
def test_draws_needed_follows_the_rate_of_convergence(rng, kind, target, growth):
    draws = getattr(rng, target)(size=(4000, 50))
    worse = np.max(cs.mcse(draws, kind), axis=0)
    assert cs.draws_needed(draws, worse, kind) == pytest.approx(4000)
    assert np.median(cs.draws_needed(draws, worse / 2, kind)) / 4000 == pytest.approx(growth, 0.2)


@pytest.mark.parametrize("prob", [0.5, 0.68, 0.95])
def test_a_flat_posterior_never_settles(rng, prob):
    flat = rng.random((4000, 50))
    assert np.isinf(cs.draws_needed(flat, 0.001, prob=prob)).mean() > 0.95
    assert np.isinf(cs.draws_needed(flat, 0.001, prob=prob, period=1)).mean() > 0.9
    assert np.isfinite(cs.draws_needed(flat, 0.001, "eti", prob)).all()
    for peaked in (rng.normal(size=(4000, 50)), rng.beta(2, 2, (4000, 50)), -np.log(flat)):
        assert np.isfinite(cs.draws_needed(peaked, 0.001, prob=prob)).all()


def test_slow_chains_slide_less_of_their_error(rng):
    """Autocorrelation inflates a quantile's error, which falls faster than that from sliding."""

    def growth(rho):
        draws = autoregressive(rng, rho, (100, 8000)).T
        return np.median(cs.draws_needed(draws, np.max(cs.mcse(draws), axis=0) / 4)) / 8000

    assert 16 < growth(0.9) < 0.9 * growth(0) < 64


@pytest.mark.parametrize("prob", [0.68, 0.95, 0.99])
def test_a_plateau_is_told_from_a_gentle_peak_in_500_draws(rng, prob):
    def share_flat(draws):
        return np.isinf(cs.draws_needed(draws, 0.001, prob=prob)).mean()

    assert share_flat(rng.random((500, 200))) > 0.9
    assert share_flat(rng.beta(2, 2, (500, 200))) < 0.03
    assert share_flat(rng.poisson(20, (500, 200))) < 0.01


def test_a_loose_tolerance_still_asks_for_draws_in_the_tails(rng):
    assert cs.draws_needed(rng.normal(size=4000), 100) == 200
    assert cs.draws_needed(rng.random(4000) < 0.3, 0.1) == 4000


def test_tolerance_by_name(rng):
    draws = {"a": rng.normal(size=1000), "b": rng.normal(size=1000)}
    needed = cs.draws_needed(draws, {"a": 0.1, "b": 0.01})
    assert needed == {"a": cs.draws_needed(draws["a"], 0.1), "b": cs.draws_needed(draws["b"], 0.01)}
    with pytest.raises(ValueError, match="'b'"):
        cs.draws_needed(draws, {"a": 0.1})


@pytest.mark.parametrize("tolerance", [0, -1, np.nan, [0.1, 0.1], "0.1"])
def test_bad_tolerance(rng, tolerance):
    with pytest.raises((ValueError, TypeError), match="tolerance"):
        cs.draws_needed(rng.normal(size=100), tolerance)


def test_dask_stays_lazy(rng):
    da = pytest.importorskip("dask.array")
    draws = rng.normal(size=(1000, 4))
    lazy = cs.draws_needed(da.from_array(draws, (1000, 2)), 0.05)
    assert np.array_equal(lazy.compute(), cs.draws_needed(draws, 0.05))
