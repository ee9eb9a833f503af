"""Regions and modes of draws whose right answer is known."""

import numpy as np
import pytest
from scipy import special, stats

import credspan as cs
from chains import autoregressive

Z = stats.norm.ppf(0.95)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def region_of(draws, prob=0.9, excess=0.01, **options):
    region = cs.hpd_region(draws, prob, **options)
    assert region.mass == np.mean(region.contains(draws))
    assert prob <= region.mass <= prob + excess
    return region


def assert_pieces(region, expected, tolerance):
    assert len(region) == len(expected), region
    np.testing.assert_allclose(region.pieces, expected, rtol=0, atol=tolerance)


def piece_counts(runs, prob, **options):
    return np.array([len(region) for region in cs.hpd_region(runs, prob, axis=1, **options)])


def metropolis(rng, log_density, starts, step, length):
    chains, now = [], np.array(starts, float)
    for _ in range(length):
        proposal = now + rng.normal(0, step, now.size)
        accepted = np.log(rng.random(now.size)) < log_density(proposal) - log_density(now)
        now = np.where(accepted, proposal, now)
        chains.append(now)
    return np.transpose(chains)


class TestPeaks:
    def test_far_peaks(self, rng):
        region = region_of(rng.normal([0, 1000], 1, (5000, 2)).ravel())
        assert_pieces(region, [[-Z, Z], [1000 - Z, 1000 + Z]], 0.2)
        np.testing.assert_allclose(region.modes, [0, 1000], atol=0.2)
        assert region.level == pytest.approx(stats.norm.pdf(Z) / 2, rel=0.1)

    def test_peaks_of_vastly_different_widths(self, rng):
        region = region_of(rng.normal([0, 1e6], [1e-9, 1], (500, 2)).ravel())
        assert len(region) == 2
        assert region.length == pytest.approx(2 * stats.norm.ppf(0.9), rel=0.1)

    def test_an_empty_stretch_is_left_out_even_at_level_one(self, rng):
        assert len(region_of(rng.normal([0, 1000], 1, (500, 2)).ravel(), 1)) == 2
        shelves = (rng.random((2000, 2)) + np.array([0, 1.05])).ravel()
        assert_pieces(region_of(shelves, 1), [[0, 1], [1.05, 2.05]], 0.01)

    def test_peaks_drawn_one_after_another(self, rng):
        draws = np.r_[rng.normal(0, 1, 3000), rng.normal(5, 1, 700), rng.normal(10, 0.5, 300)]
        np.testing.assert_allclose(region_of(draws).modes, [0, 5, 10], atol=0.3)

    def test_many_peaks(self, rng):
        draws = rng.normal(10 * rng.integers(50, size=20_000))
        np.testing.assert_allclose(region_of(draws).modes, 10 * np.arange(50), atol=0.8)

    def test_a_shallow_valley(self, rng):
        draws = rng.normal([-2.1, 2.1], 1, (20_000, 2)).ravel()
        assert_pieces(region_of(draws), [[-3.722, -0.418], [0.418, 3.722]], 0.1)

    def test_a_valley_above_the_level_splits_nothing(self, rng):
        draws = rng.normal([-1.5, 1.5], 1, (5000, 2)).ravel()
        assert (len(region_of(draws, 0.9)), len(region_of(draws, 0.5))) == (1, 2)

    def test_two_peaks_show_in_fifty_draws(self, rng):
        runs = rng.normal(rng.choice([-4, 4], (200, 50)))
        assert np.mean(piece_counts(runs, 0.9) == 2) > 0.9

    def test_a_skewed_peak(self, rng):
        ((lower, upper),) = region_of(rng.lognormal(0, 3, 10_000))
        assert 0 <= lower <= 0.001
        assert upper == pytest.approx(46.7, abs=7)
        assert len(region_of(rng.lognormal(0, 1, 10_000))) == 1

    def test_an_outlier_moves_nothing(self, rng):
        assert_pieces(region_of(np.r_[rng.normal(size=4000), 1e12]), [[-Z, Z]], 0.15)

    def test_the_mode_is_the_highest_peak_not_the_heaviest(self, rng):
        draws = rng.permutation(np.r_[rng.normal(0, 2, 3200), rng.normal(10, 0.1, 800)])
        assert cs.mode(draws) == pytest.approx(10, abs=0.03)
        assert cs.mode(rng.gamma(3, size=40_000)) == pytest.approx(2, abs=0.15)

    def test_very_few_draws(self):
        assert cs.hpd_region([0, 1, 2, 3, 100], 0.8).pieces.tolist() == [[0, 3]]
        assert cs.hpd_region([1, 2], 0.95).pieces.tolist() == [[1, 2]]


class TestOnePeakIsNotSplit:
    @pytest.mark.parametrize("rho", [0, 0.9])
    @pytest.mark.parametrize(
        ("shape", "chance"),
        [(np.asarray, 0), (np.exp, 0), (np.abs, 0), (np.sinh, 0), (special.ndtr, 0.025)],
        ids=["normal", "lognormal", "half-normal", "heavy", "flat"],
    )
    def test_by_noise(self, rng, shape, chance, rho):
        runs = shape(autoregressive(rng, rho, (200, 4000)))
        assert np.mean(piece_counts(runs, 0.68) > 1) <= chance

    def test_by_metropolis_repeats(self, rng):
        draws = np.repeat(rng.normal(size=4000), rng.geometric(0.2, 4000))
        assert_pieces(region_of(draws), [[-Z, Z]], 0.2)
        chains = metropolis(rng, lambda x: -(x**2) / 2, rng.normal(size=100), 15, 4000)
        assert np.mean(piece_counts(chains, 0.68) > 1) <= 0.02

    def test_by_resampling(self, rng):
        runs = np.array([rng.choice(rng.normal(size=300), 4000) for _ in range(100)])
        assert np.mean(piece_counts(runs, 0.68) > 1) <= 0.02

    def test_by_slow_walkers_in_any_layout(self, rng):
        walkers = metropolis(rng, lambda x: -(x**2) / 2, rng.normal(size=32), 0.5, 500)
        assert_pieces(cs.hpd_region(walkers, 0.9, chain_axis=0), [[-Z, Z]], 0.25)
        assert_pieces(cs.hpd_region(walkers.T.ravel(), 0.9), [[-Z, Z]], 0.25)

    def test_by_heavy_weights_in_the_tails(self, rng):
        for _ in range(50):
            x = rng.normal(size=2000)
            assert len(cs.hpd_region(x, 0.9, log_weights=0.375 * x**2)) == 1


class TestChains:
    @pytest.mark.parametrize("chains", [4, 32])
    def test_chains_stuck_in_different_peaks(self, rng, chains):
        centres = 7 * rng.permutation(np.arange(chains) % 2)[:, None]
        draws = autoregressive(rng, 0.8, (chains, 8000 // chains)) + centres
        assert_pieces(cs.hpd_region(draws, 0.9, chain_axis=0), [[-Z, Z], [7 - Z, 7 + Z]], 0.3)

    def test_independent_draws_lose_their_order(self, rng):
        draws = autoregressive(rng, 0.99, 4000)
        assert cs.hpd_region(draws, independent=True) == cs.hpd_region(np.sort(draws))


class TestWeights:
    def test_importance_weights(self, rng):
        x = rng.uniform(-100, 100, 100_000)
        log_weights = np.logaddexp(-((x + 4) ** 2) / 2, -((x - 4) ** 2) / 2)
        region = cs.hpd_region(x, 0.9, log_weights=log_weights)
        assert_pieces(region, [[-4 - Z, -4 + Z], [4 - Z, 4 + Z]], 0.15)
        assert region.level == pytest.approx(stats.norm.pdf(Z) / 2, rel=0.1)

    @pytest.mark.parametrize("independent", [None, True])
    def test_nested_samples_in_likelihood_order(self, rng, independent):
        # Two normal peaks in three dimensions. A shell's radius is the cube root of its volume.
        log_volume = -np.cumsum(rng.exponential(size=12_000)) / 500
        radius = 100 * np.exp(log_volume / 3)
        x = radius * rng.uniform(-1, 1, radius.size) + rng.choice([-3, 3], radius.size)
        log_weights = log_volume - radius**2 / 2
        region = cs.hpd_region(x, 0.9, log_weights=log_weights, independent=independent)
        assert_pieces(region, [[-3 - Z, -3 + Z], [3 - Z, 3 + Z]], 0.25)

    def test_whole_weights_are_repeats(self, rng):
        x, counts = rng.normal(rng.choice([0, 5], 2000)), rng.geometric(0.3, 2000)
        weighted = cs.hpd_region(x, 0.9, weights=counts, independent=True)
        repeated = cs.hpd_region(np.repeat(x, counts), 0.9, independent=True)
        np.testing.assert_array_equal(weighted.pieces, repeated.pieces)

    def test_tiny_weights_on_huge_draws(self, rng):
        x = rng.uniform(-1, 1, 150) * 1e308
        region = cs.hpd_region(x, 1, weights=np.r_[1, np.full(149, 1e-90)])
        assert x[0] in region.modes
        assert region.level >= 0

    def test_weightless_draws_have_no_effect(self, rng):
        x, weights = rng.normal(size=1000), rng.random(1000)
        padded = cs.hpd_region(np.r_[x, [50] * 300], weights=np.r_[weights, [0] * 300])
        assert padded == cs.hpd_region(x, weights=weights)


class TestTies:
    def test_counts_of_any_dtype(self, rng):
        counts = rng.poisson(3, 10_000)
        region = region_of(counts.astype(float), excess=0.026)
        assert region.pieces.tolist() in ([[1, 6]], [[0, 5]])
        assert region.mass == pytest.approx(0.916, abs=0.01)
        assert region == cs.hpd_region(counts, 0.9)

    @pytest.mark.parametrize("rate", [0.1, 0.6, 1.4, 2.5, 4.5])
    def test_the_mode_of_counts(self, rng, rate):
        assert (cs.mode(rng.poisson(rate, (10_000, 20))) == int(rate)).all()

    def test_large_numbers_are_not_counts(self, rng):
        for draws in (
            rng.normal(2e30, 1e29, 4000),
            rng.poisson(1000, 4000),
            rng.normal(2e6, 1e5, 4000).round(-1),
        ):
            assert len(region_of(draws, 0.95)) == 1

    def test_rounded_draws(self, rng):
        assert_pieces(region_of(rng.normal(size=10_000).round(1), excess=0.025), [[-Z, Z]], 0.2)

    @pytest.mark.parametrize("n", [4000, 400_000])
    def test_functions_of_counts_are_not_combs(self, rng, n):
        for draws in (
            np.log1p(rng.poisson(2, n)),
            np.sqrt(rng.poisson(1.5, n)),
            rng.poisson(20, n) / rng.poisson(30, n),
            rng.poisson(3, (n, 10)) @ np.full(10, 0.1),
            rng.normal(size=n).round(1) - rng.normal(size=n).round(1),
            rng.normal(size=(n, 5)).round(2).sum(axis=1),
            rng.normal(size=n).astype(np.float16),
        ):
            assert len(cs.hpd_region(draws, 0.9)) == 1

    def test_counts_split_where_values_are_missing(self, rng):
        draws = rng.choice([0, 1, 3, 4], 4000)
        assert cs.hpd_region(draws).pieces.tolist() == [[0, 1], [3, 4]]

    @pytest.mark.parametrize(("share", "mode"), [(0.001, 0), (0.3, 0), (0.48, 0), (0.52, 1)])
    def test_booleans(self, rng, share, mode):
        draws = rng.permutation(np.arange(4000) < 4000 * share)
        assert cs.mode(draws) == mode
        assert cs.hpd_region(draws, 0.5).pieces.tolist() == [[mode, mode]]
        assert cs.hpd_region(draws, 0.9999).pieces.tolist() == [[0, 1]]

    def test_constant_draws(self):
        assert cs.hpd_region(np.full(50, 2.5)) == cs.Region([[2.5, 2.5]], [1], [2.5], np.inf)


class TestPointMasses:
    def test_apart_from_the_slab(self, rng):
        draws = np.r_[np.zeros(4000), rng.normal(5, 1, 6000)]
        region = region_of(draws)
        assert_pieces(region, [[0, 0], [3.62, 6.38]], 0.2)
        assert (*region.pieces[0], region.masses[0], cs.mode(draws)) == (0, 0, 0.4, 0)

    @pytest.mark.parametrize("digits", [2, 15])
    def test_on_the_flank_of_a_peak(self, rng, digits):
        draws = rng.permutation(np.r_[np.zeros(8000), rng.normal(1, 1, 2000)]).round(digits)
        region = region_of(draws)
        assert_pieces(region, [[0, 0], [0.326, 1.674]], 0.2)
        assert region.pieces[0].tolist() == [0, 0]

    @pytest.mark.parametrize("digits", [2, 15])
    def test_within_a_peak(self, rng, digits):
        draws = rng.normal(size=10_000).round(digits) * (rng.random(10_000) < 0.5)
        assert_pieces(region_of(draws), [[-1.28, 1.28]], 0.12)

    def test_at_the_edge_of_a_piece(self, rng):
        assert_pieces(region_of(np.maximum(rng.normal(size=4000), 0)), [[0, 1.28]], 0.1)

    def test_the_heaviest_is_taken_first(self, rng):
        draws = np.r_[np.zeros(300), np.ones(500), rng.random(200)]
        assert cs.hpd_region(draws, 0.5).pieces.tolist() == [[1, 1]]
        assert cs.hpd_region(draws, 0.8).pieces.tolist() == [[0, 0], [1, 1]]

    def test_stray_infinite_draws_come_last(self, rng):
        draws = np.r_[rng.normal(size=2000), np.inf, -np.inf]
        assert_pieces(region_of(draws), [[-Z, Z]], 0.2)
        everything = region_of(draws, 1)
        assert len(everything) == 3
        assert everything.length == np.ptp(draws[:-2])


class TestBounds:
    def test_peaks_on_both_bounds(self, rng):
        region = region_of(rng.beta(0.5, 0.5, 10_000), bounds=(0, 1))
        assert (len(region), region.pieces[0, 0], region.pieces[1, 1]) == (2, 0, 1)
        assert region.modes.tolist() == [0, 1]
        assert region.length == pytest.approx(0.844, abs=0.02)

    @pytest.mark.parametrize("rho", [0, 0.9])
    @pytest.mark.parametrize("sign", [1, -1])
    def test_a_level_top_at_a_bound(self, rng, sign, rho):
        runs = sign * np.abs(autoregressive(rng, rho, (100, 4000)))
        bounds = (0, None) if sign > 0 else (None, 0)
        assert np.mean(cs.mode(runs, axis=1, bounds=bounds) == 0) >= 0.9
        assert all(
            0 in region.pieces for region in cs.hpd_region(runs, 0.68, axis=1, bounds=bounds)
        )

    def test_a_bound_far_from_the_peak_changes_nothing(self, rng):
        for draws in (rng.gamma(3, size=4000), 1 + rng.exponential(size=4000)):
            assert cs.hpd_region(draws, bounds=(0, None)) == cs.hpd_region(draws)

    @pytest.mark.parametrize("function", [cs.hpd_region, cs.mode])
    @pytest.mark.parametrize("period", [None, 10])
    def test_a_draw_outside_is_an_error(self, function, period):
        with pytest.raises(ValueError, match=r"-0\.5, outside its bounds"):
            function([1, -0.5, 2], bounds=(0, None), period=period)


class TestCircles:
    def test_a_peak_on_the_wrap(self, rng):
        draws = rng.normal(0, 10, 20_000)
        assert_pieces(region_of(draws % 360, period=360), [[360 - 10 * Z, 10 * Z]], 1)
        assert_pieces(region_of(draws, period=360), [[-10 * Z, 10 * Z]], 1)

    def test_two_peaks(self, rng):
        region = region_of(rng.normal([0, 180], 10, (4000, 2)).ravel() % 360, period=360)
        assert_pieces(region, np.array([[180, 180], [360, 0]]) + 10 * np.array([-Z, Z]), 1.5)

    def test_a_faint_peak(self, rng):
        draws = rng.vonmises(3, 0.5, 20_000)
        assert_pieces(region_of(draws, 0.5, period=2 * np.pi), [[1.89, 4.11 - 2 * np.pi]], 0.15)
        assert np.cos(cs.mode(draws, period=2 * np.pi) - 3) > 0.95

    def test_whole_hours(self, rng):
        hours = rng.normal(23, 2, 4000).round() % 24
        assert cs.hpd_region(hours, 0.9, period=24).pieces.tolist() == [[20, 2]]
        assert cs.mode(hours, period=24) == 23


@pytest.mark.parametrize("side", [-1, 1])
@pytest.mark.parametrize("distance", [1e3, 1e8])
@pytest.mark.parametrize(("size", "strays"), [(400, 8), (4000, 8), (4000, 12), (40_000, 12)])
def test_a_few_remote_draws_take_neither_the_mode_nor_the_gap(rng, size, strays, distance, side):
    runs = rng.normal(size=(10, size))
    runs[:, :strays] += side * distance
    assert np.abs(cs.mode(runs, axis=1)).max() < 1
    for region in cs.hpd_region(runs, 0.9, axis=1):
        assert np.abs(region.pieces[np.argmax(region.masses)]).max() < 2.5
    assert (piece_counts(runs, 1) == 2).all()


def test_a_few_draws_between_remote_peaks_do_not_take_the_mode(rng):
    runs = rng.normal(np.repeat([0, 3e7, 1e8], [2000, 10, 2000]), size=(20, 4010))
    for region in cs.hpd_region(rng.permuted(runs, axis=1), 0.9, axis=1):
        assert_pieces(region, [[-Z, Z], [1e8 - Z, 1e8 + Z]], 0.3)


def test_a_long_tail_has_no_remote_cluster(rng):
    assert (piece_counts(rng.pareto(0.5, (500, 300)), 1) == 1).mean() > 0.99


@pytest.mark.parametrize("rates", [[3.5], [3.5, 20]])
def test_a_frequency_table_gives_the_region_of_its_draws(rng, rates):
    draws = rng.poisson(rng.choice(rates, 4000))
    values, counts = np.unique(draws, return_counts=True)
    expected = cs.hpd_region(draws, 0.9, independent=True).pieces
    for scale in (1, 1e-9):
        assert_pieces(cs.hpd_region(values, 0.9, weights=counts * scale), expected, 0)


@pytest.mark.parametrize("points", [41, 201, 5001])
def test_weights_on_a_grid_are_read_as_its_density(points):
    x = np.linspace(-10, 10, points)
    region = cs.hpd_region(x, 0.9, weights=stats.norm.pdf(abs(x), 4))
    assert_pieces(region, [[-4 - Z, -4 + Z], [4 - Z, 4 + Z]], 0.02 + 20 / points)
    assert region.modes == pytest.approx([-4, 4], abs=0.05)


def test_a_density_that_falls_to_nothing_does_not_reach_its_bound(rng):
    for region in cs.hpd_region(rng.lognormal(size=(4000, 20)), bounds=(0, None)):
        assert region.pieces[0, 0] > 0
