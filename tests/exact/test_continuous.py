"""Continuous SciPy distributions: known answers, and the properties that define them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import credspan as cs

Normal, Uniform = stats.Normal, stats.Uniform
Gamma = stats.make_distribution(stats.gamma)


def close(found, expected, atol=1e-9):
    assert_allclose(np.asarray(found), expected, rtol=0, atol=atol)


def test_worked_examples():
    close(cs.eti(stats.beta(4, 8)), [0.109263, 0.609743], 1e-6)
    close(cs.hpd(stats.beta(4, 8)), [0.093372, 0.587953], 1e-6)
    close(cs.hpd(stats.beta(50, 50)), cs.eti(stats.beta(50, 50)), 1e-12)
    close(cs.eti(stats.gamma(3, scale=1 / 20), 0.9), [0.04088, 0.31479], 1e-5)
    close(cs.hpd(stats.gamma(3, scale=1 / 20), 0.9), [0.02207, 0.27396], 1e-5)


def test_a_u_shape_has_two_pieces():
    region = cs.hpd_region(stats.beta(0.5, 0.5), 0.9)
    inner = np.sin(0.45 * np.pi / 2) ** 2
    close(region.pieces, [[0, inner], [1 - inner, 1]])
    assert region.pieces[0, 0] == 0 and region.pieces[1, 1] == 1
    assert_array_equal(region.modes, [0, 1])
    assert region.level == pytest.approx(stats.beta.pdf(inner, 0.5, 0.5))
    assert cs.hpd(stats.beta(0.5, 0.5), 0.9) == (0, pytest.approx(0.975528, abs=1e-6))
    assert cs.hpd(stats.beta(0.5, 0.2), 0.9).upper == 1


def test_a_peak_on_a_bound_or_a_flat_top():
    lower, upper = cs.hpd(stats.beta([1, 11, 1], [11, 1, 1]))
    close([lower, upper], [[0, 0.05 ** (1 / 11), 0], [1 - 0.05 ** (1 / 11), 1, 0.95]])
    assert lower[0] == lower[2] == 0 and upper[1] == 1
    close(cs.hpd(stats.trapezoid(0.2, 0.9), 0.5), [0.2, 0.625])
    close(cs.hpd_region(stats.uniform(2, 4), 0.5).pieces, [[2, 4]])
    assert cs.hpd(stats.pareto(0.1, loc=0.3, scale=0.7)).lower == 1


@pytest.mark.parametrize(
    ("distribution", "expected"),
    [
        (stats.beta(4, 8), 0.3),
        (stats.beta(0.9, 0.1), 1),
        (stats.expon(2), 2),
        (stats.uniform(2, 3), 2),
        (stats.trapezoid(0.2, 0.9), 0.2),
        (stats.laplace_asymmetric(3, 1), 1),
        (stats.weibull_min(3), (2 / 3) ** (1 / 3)),
        (stats.betaprime(3, 4), 0.4),
        (stats.f(6, 10), 4 / 6 * 10 / 12),
        (stats.dgamma(0.5, 7), 7),
        (stats.dgamma(3), -2),
        (stats.exp(Normal()), np.exp(-1)),
        (stats.truncate(Normal(), 1, 2), 1),
    ],
)
def test_mode(distribution, expected):
    assert cs.mode(distribution) == pytest.approx(expected, abs=1e-10)


def test_two_peaks_either_side_of_a_zero():
    one_side = cs.hpd(stats.gamma(3), 0.9)
    region = cs.hpd_region(stats.dgamma(3), 0.9)
    close(region.pieces, [[-one_side.upper, -one_side.lower], one_side])
    close(region.masses, [0.45, 0.45])
    close(region.modes, [-2, 2])


def test_von_mises_stays_within_one_turn():
    assert cs.hpd(stats.vonmises(2, loc=3), 1.0) == (3 - np.pi, 3 + np.pi)
    close(cs.hpd_region(stats.vonmises(2, loc=3)).pieces, [stats.vonmises.interval(0.95, 2, 3)])


def test_a_narrow_distant_peak():
    lower, upper = cs.hpd(stats.gamma(3, loc=1e12, scale=1e-2))
    close([lower - 1e12, upper - 1e12], 1e-2 * np.asarray(cs.hpd(stats.gamma(3))), 2.5e-4)
    mixture = stats.Mixture([Normal(), Normal(mu=1e6, sigma=1e-5)], weights=[0.999, 0.001])
    region = cs.hpd_region(mixture, 0.5)
    assert len(region) == 2 and region.masses[1] == pytest.approx(0.001, rel=0.01)
    assert cs.mode(mixture) == 1e6


def test_a_mixture_with_a_gap_is_not_carried_across_it():
    mixture = stats.Mixture([Uniform(a=0, b=1), Uniform(a=2, b=5)], weights=[0.3, 0.7])
    assert cs.hpd(mixture, 0.3) == (0, 1)
    assert cs.hpd(mixture, 0.7) == (2, 5)
    assert cs.hpd_region(mixture, 0.3).pieces.tolist() == [[0, 1]]
    assert cs.hpd_region(mixture, 1.0).pieces.tolist() == [[0, 1], [2, 5]]
    close(cs.hpd_region(mixture, 0.65).pieces, [[0, 1], [2, 3.5]])


@pytest.mark.parametrize("seed", range(6))
def test_random_mixtures(seed):
    rng = np.random.default_rng(seed)
    centres, spreads = rng.normal(0, 4, 4), rng.lognormal(-0.5, 1, 4)
    kinds = [Normal(), Normal(), Uniform(a=0, b=2), Gamma(a=rng.uniform(0.7, 3))]
    components = [k * s + c for k, c, s in zip(kinds, centres, spreads, strict=True)]
    mixture = stats.Mixture(components, weights=rng.dirichlet([2] * 4))
    prob = rng.uniform(0.2, 0.99)
    x = np.sort(np.concatenate([c.icdf(np.linspace(1e-7, 1 - 1e-7, 3000)) for c in components]))
    below, density = mixture.cdf(x), mixture.pdf(x)

    region = cs.hpd_region(mixture, prob)
    inside = region.contains(x)
    close(region.masses, mixture.cdf(region.pieces[:, 1]) - mixture.cdf(region.pieces[:, 0]))
    assert prob <= region.mass < prob + 1e-10
    assert density[inside].min() >= region.level * (1 - 1e-9)
    assert density[~inside].max() <= region.level * (1 + 1e-9)

    lower, upper = cs.hpd(mixture, prob)
    close(mixture.cdf(upper) - mixture.cdf(lower), prob)
    last = np.searchsorted(below, below + prob)
    fits = last < x.size
    assert region.length - 1e-9 <= upper - lower <= np.min(x[last[fits]] - x[fits])


class TwoBumps(stats.rv_continuous):
    def _pdf(self, x):
        return 0.7 * stats.norm._pdf(x) + 0.3 * stats.norm._pdf((x - 5) / 0.1) / 0.1

    def _cdf(self, x):
        return 0.7 * stats.norm._cdf(x) + 0.3 * stats.norm._cdf((x - 5) / 0.1)


def test_a_users_own_distribution_is_searched_for_peaks():
    mixture = stats.Mixture([Normal(), Normal(mu=5, sigma=0.1)], weights=[0.7, 0.3])
    close(cs.hpd_region(TwoBumps(), 0.9).pieces, cs.hpd_region(mixture, 0.9).pieces)
    close(cs.hpd(TwoBumps()(loc=1), 0.25), np.add(cs.hpd(mixture, 0.25), 1))


class DensityOnly(stats.rv_continuous):
    def _pdf(self, x):
        return 3 * x * x


def test_a_density_is_enough():
    assert cs.hpd(DensityOnly(a=0, b=1), 0.5) == (pytest.approx(0.5 ** (1 / 3)), 1)


@pytest.mark.parametrize(
    ("new", "frozen"),
    [
        (Normal(), stats.norm()),
        (Normal(mu=np.float32([1, 2]), sigma=np.float32(3)), stats.norm([1, 2], 3)),
        (2 * Gamma(a=[1, 3]) + 1, stats.gamma([1, 3], 1, 2)),
        (Uniform(a=1, b=3), stats.uniform(1, 2)),
        (stats.exp(Normal(mu=0, sigma=[0.5, 2])), stats.lognorm([0.5, 2])),
        (stats.truncate(Normal(), [-1, 1], 3), stats.truncnorm([-1, 1], 3)),
        (-stats.make_distribution(stats.weibull_min)(c=2), stats.weibull_max(2)),
    ],
)
def test_both_styles_agree(new, frozen):
    for function in (cs.hpd, cs.eti, cs.quantile):
        close(function(new, [0.5, 0.9]), function(frozen, [0.5, 0.9]))
    close(cs.mode(new), cs.mode(frozen))


def test_arrays_of_parameters_and_levels_match_single_calls():
    a, b, loc = np.array([[0.5], [3]]), np.array([0.4, 1, 7]), np.array([[[0]], [[5]]])
    batch, probs = stats.beta(a, b, loc, 2), [0.5, 1, 0.9]
    ends = {f: np.asarray(f(batch, probs)) for f in (cs.hpd, cs.eti)}
    regions, modes = cs.hpd_region(batch, probs), cs.mode(batch)
    assert regions.shape == (3, 2, 2, 3)
    for level, i, j, k in np.ndindex(regions.shape):
        one, prob = stats.beta(a[j, 0], b[k], loc[i, 0, 0], 2), probs[level]
        for function, found in ends.items():
            close(found[:, level, i, j, k], function(one, prob))
        close(regions[level, i, j, k].pieces, cs.hpd_region(one, prob).pieces)
        assert modes[i, j, k] == cs.mode(one)


def test_a_large_batch():
    shape = np.random.default_rng(0).uniform(1.5, 9, (2, 20_000))
    batch = stats.weibull_min(shape)
    lower, upper = cs.hpd(batch, 0.9)
    close(batch.cdf(upper) - batch.cdf(lower), 0.9, 1e-12)
    close(batch.logpdf(upper), batch.logpdf(lower))


def test_only_equal_tails_pass_through_a_transformation():
    close(np.log(cs.eti(stats.lognorm(1))), cs.eti(stats.norm()))
    assert np.all(np.log(cs.hpd(stats.lognorm(1))) < np.subtract(cs.hpd(stats.norm()), 0.2))


def test_the_whole_support():
    assert cs.hpd(stats.gamma(2), 1) == cs.eti(stats.gamma(2), 1) == (0, np.inf)
    assert cs.hpd_region(stats.dgamma(2), 1).pieces.tolist() == [[-np.inf, np.inf]]
    assert_array_equal(cs.quantile(stats.uniform(1, 2), [1, 0.5, 0]), [3, 2, 1])


def test_a_density_whose_formula_overflows():
    # SciPy's mielke.pdf overflows beyond x = 25 here. Burr's is the same distribution.
    assert_allclose(cs.hpd(stats.mielke(221, 1.4)), cs.hpd(stats.burr(1.4, 221 / 1.4)), rtol=1e-9)
