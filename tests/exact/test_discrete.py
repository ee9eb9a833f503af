"""Discrete distributions, against a search of every window."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import credspan as cs


def narrowest(values, masses, prob):
    total = np.r_[0, np.cumsum(masses)]
    for count in range(1, len(total)):
        if (holds := total[count:] - total[:-count] >= prob - 1e-13).any():
            return values[holds.argmax()], values[holds.argmax() + count - 1]
    raise AssertionError("the values do not hold prob")


def test_a_region_reaches_prob():
    region = cs.hpd_region(stats.binom(10, 0.3), 0.9)
    assert region.pieces.tolist() == [[1, 5]] and region.modes.tolist() == [3]
    assert region.mass == pytest.approx(0.924403, abs=1e-6)
    assert region.level == pytest.approx(stats.binom.pmf(5, 10, 0.3))


@pytest.mark.parametrize("prob", [0.05, 0.5, 0.9, 0.99])
@pytest.mark.parametrize(
    "distribution",
    [
        stats.poisson(3),
        stats.poisson(0),
        stats.poisson(400.5, loc=-7),
        stats.binom(9, 0.5),
        stats.binom(40, 0.99),
        stats.bernoulli(0.5),
        stats.nbinom(0.5, 0.05),
        stats.randint(-3, 37),
        stats.dlaplace(0.3),
        stats.skellam(20, 300),
        stats.betabinom(30, 0.5, 0.4),
        stats.hypergeom(60, 25, 20),
        stats.zipf(2.5),
        stats.poisson_binom([0.1, 0.6, 0.7, 0.8]),
    ],
    ids=lambda distribution: f"{distribution.dist.name}{distribution.args}",
)
def test_against_a_full_listing(distribution, prob):
    values = np.arange(-500, 800)
    masses = distribution.pmf(values)
    assert cs.hpd(distribution, prob) == narrowest(values, masses, prob)
    assert cs.mode(distribution) == values[np.isclose(masses, masses.max(), rtol=1e-12).argmax()]
    tails = np.array([1 - prob, 1 + prob]) / 2 - 1e-13
    assert_array_equal(cs.eti(distribution, prob), values[np.cumsum(masses).searchsorted(tails)])
    region = cs.hpd_region(distribution, prob)
    inside = region.contains(values)
    assert region.mass == pytest.approx(masses[inside].sum())
    assert region.mass - masses[inside].min() + 1e-13 < prob <= region.mass
    assert masses[inside].min() >= masses[~inside].max() * (1 - 1e-12)


@pytest.mark.parametrize("family", ["poisson", "binom", "nbinom", "randint", "geom"])
def test_searching_a_batch_matches_listing_each(family):
    rng = np.random.default_rng(0)
    n, p = rng.integers(1, 60, 40), rng.choice([0.02, 0.25, 0.5, 0.7, 0.97], 40)
    shapes = {"poisson": (n * p,), "randint": (-n, n), "geom": (p,)}.get(family, (n, p))
    make, probs = getattr(stats, family), [0.1, 0.5, 0.95, 0.9999]
    ends, regions = np.asarray(cs.hpd(make(*shapes), probs)), cs.hpd_region(make(*shapes), probs)
    for i, parameters in enumerate(zip(*shapes, strict=True)):
        one = make(*parameters)
        assert_array_equal(ends[..., i], cs.hpd(one, probs))
        for found, expected in zip(regions[:, i], cs.hpd_region(one, probs), strict=True):
            assert_array_equal(found.pieces, expected.pieces)
            assert_array_equal(found.modes, expected.modes)
            assert_allclose([found.mass, found.level], [expected.mass, expected.level])


@pytest.mark.parametrize("family", [stats.poisson, stats.binom, stats.nbinom])
def test_the_recursion_matches_scipys_probabilities(family):
    rng = np.random.default_rng(0)
    n, p = rng.integers(1, 40, 60), rng.choice([0.1, 0.25, 0.5, 0.77, 0.999, 1], 60)
    shapes = {stats.poisson: (n * (1 - p),), stats.binom: (n, p)}.get(family, (n / 4, p))
    probs, values = [1e-6, 0.25, 0.5, 0.75, 0.95, 1 - 1e-9], np.arange(1500)
    ends = np.asarray(cs.hpd(family(*shapes), probs))
    for i, parameters in enumerate(zip(*shapes, strict=True)):
        masses = family.pmf(values, *parameters)
        assert_array_equal(ends[..., i].T, [narrowest(values, masses, prob) for prob in probs])


def test_narrow_and_wide_distributions_in_one_batch():
    means = [3, 1e5, 1e8]
    lower, upper = cs.hpd(stats.poisson(means))
    inside = stats.poisson.cdf(upper, means) - stats.poisson.cdf(lower - 1, means)
    assert (inside >= 0.95).all()
    assert_array_equal(upper - lower, [r.length for r in cs.hpd_region(stats.poisson(means))])


def test_distributions_too_wide_to_list():
    assert cs.hpd(stats.geom(1e-9), 0.9) == (1, np.ceil(np.log(0.1) / np.log1p(-1e-9)))
    assert cs.hpd(stats.randint(0, 10**12), 0.25) == (0, 25 * 10**10 - 1)
    assert cs.mode(stats.hypergeom(10**8, 5 * 10**7, 10**7)) == 5 * 10**6
    wide = stats.binom(10**9, 0.3)
    assert cs.mode(wide) == 3 * 10**8
    assert_allclose(cs.hpd_region(wide).pieces[0], wide.interval(0.95), rtol=0, atol=2)


def test_a_tail_too_heavy_to_sum_is_refused():
    with pytest.raises(ValueError, match="summed value by value"):
        cs.eti(stats.zipf(1.1))


def test_listed_values():
    listed = stats.rv_discrete(values=([0, 1, 10, 11, 10**9], [0.3, 0.2, 0.3, 0.15, 0.05]))
    region = cs.hpd_region(listed, 0.9)
    assert region.pieces.tolist() == [[0, 1], [10, 11]] and region.modes.tolist() == [0, 10]
    assert cs.hpd(listed, 0.5) == (0, 1)
    assert cs.hpd(listed(loc=2), 0.6) == (2, 12)
    assert len(cs.hpd_region(listed, 1)) == 3
    assert_array_equal(cs.quantile(listed, [0, 0.5, 0.51, 1]), [0, 1, 10, 10**9])


def test_listed_fractions_merge_with_their_neighbours():
    theta = np.linspace(0, 1, 11)
    masses = theta**3 * (1 - theta) ** 7
    listed = stats.rv_discrete(values=(theta, masses / masses.sum()))
    assert_allclose(cs.hpd_region(listed, 0.9).pieces, [[0.1, 0.5]])
    assert_allclose(cs.hpd(listed, 0.9), [0.1, 0.5])


class TwoPoissons(stats.rv_discrete):
    def _pmf(self, k):
        return 0.96 * stats.poisson.pmf(k, 3) + 0.04 * (k == 5000)


def test_a_distant_value_is_found():
    assert cs.hpd_region(TwoPoissons(), 0.95).pieces.tolist() == [[0, 6], [5000, 5000]]


@pytest.mark.skipif(not hasattr(stats, "Binomial"), reason="needs SciPy 1.16")
def test_new_style():
    assert cs.hpd_region(stats.Binomial(n=10, p=0.3)) == cs.hpd_region(stats.binom(10, 0.3))
    assert cs.hpd(stats.make_distribution(stats.poisson)(mu=[3, 9])) == cs.hpd(
        stats.poisson([3, 9])
    )
