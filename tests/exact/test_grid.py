"""Grids and histograms."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import credspan as cs


def test_an_uneven_grid():
    x = np.geomspace(1e-3, 60, 2000)
    assert_allclose(cs.hpd(cs.Grid(x, 7 * x**2 * np.exp(-x))), [0.3035, 6.4012], atol=0.002)


@pytest.mark.parametrize(
    ("grid", "same"),
    [
        (cs.Grid([1, 2, 5], [0, 9, 0]), stats.triang(0.25, 1, 4)),
        (cs.Grid([5, 1, 2, -3, 9], [0, 0, 1e308, 0, 0]), stats.triang(0.25, 1, 4)),
        (cs.Grid([1, 2, 5], log_density=[-np.inf, -1e6, -np.inf]), stats.triang(0.25, 1, 4)),
        (cs.Grid([0, 2, 5, 9, 10], [0, 1, 1, 1, 0]), stats.trapezoid(0.2, 0.9, 0, 10)),
        (cs.Grid([3, 7], [1e-320, 1e-320]), stats.uniform(3, 4)),
        (stats.rv_histogram(([5] * 30, np.linspace(3, 7, 31))), stats.uniform(3, 4)),
    ],
)
def test_straight_lines_are_exact(grid, same):
    probs = [0.1, 0.5, 0.95, 1]
    for function in (cs.hpd, cs.eti, cs.quantile):
        assert_allclose(function(grid, probs), function(same, probs), rtol=0, atol=1e-9)
    for found, expected in zip(cs.hpd_region(grid, probs), cs.hpd_region(same, probs), strict=True):
        assert_allclose(found.pieces, expected.pieces, rtol=0, atol=1e-9)
        assert found.level == pytest.approx(expected.level)
    assert cs.mode(grid) == pytest.approx(cs.mode(same))


def test_a_gap():
    grid = cs.Grid(range(6), [0, 1, 0, 0, 1, 0])
    assert cs.hpd(grid, 0.5) == (0, 2)
    assert cs.quantile(grid, 0.5) == 2
    assert cs.hpd_region(grid, 1).pieces.tolist() == [[0, 2], [3, 5]]
    assert_allclose(cs.hpd_region(grid, 0.75).pieces, [[0.5, 1.5], [3.5, 4.5]])


def check_definitions(posterior, x, pdf, prob):
    """Compare with sums over `x`, which is fine enough to stand in for the line."""
    step, density = x[1] - x[0], pdf(x)
    density = density / density.sum() / step
    region = cs.hpd_region(posterior, prob)
    inside = region.contains(x)
    assert prob <= region.mass < prob + 1e-12
    assert density[inside].sum() * step == pytest.approx(prob, abs=2e-3)
    assert density[inside].min() >= density[~inside].max() * (1 - 1e-9)
    assert np.all(np.diff(region.pieces.ravel()) > 0)
    assert region.contains(region.modes).all()
    total = np.cumsum(density) * step
    last = np.searchsorted(total, total + prob)
    lower, upper = cs.hpd(posterior, prob)
    assert np.ptp(np.interp([lower, upper], x, total)) == pytest.approx(prob, abs=1e-3)
    assert upper - lower <= np.min(x[last[last < x.size]] - x[last < x.size]) + 0.02


@pytest.mark.parametrize("seed", range(30))
def test_ragged_grids_and_histograms_with_ties_and_gaps(seed):
    rng = np.random.default_rng(seed)
    knots = np.cumsum(rng.uniform(0.2, 1, rng.integers(3, 25)))
    heights = rng.integers(0, 4, knots.size) + (np.arange(knots.size) == 1)
    x, prob = np.linspace(knots[0], knots[-1], 50_001)[1:-1], rng.uniform(0.05, 0.99)
    check_definitions(cs.Grid(knots, heights), x, lambda x: np.interp(x, knots, heights), prob)
    histogram = stats.rv_histogram((heights[:-1], knots), density=True)
    check_definitions(histogram, x, histogram.pdf, prob)


def test_a_flat_shoulder_joins_the_peak():
    histogram = stats.rv_histogram(([1, 2, 1], [0, 1, 2, 3]))
    assert_allclose(cs.hpd_region(histogram, 0.6).pieces, [[0.6, 2]])
    assert_allclose(cs.hpd(histogram, 0.6), [0.6, 2])


def test_a_grid_keeps_its_own_normalised_copy():
    x, density = np.array([2.0, 0.0]), np.array([3.0, 1.0])
    grid = cs.Grid(x, density)
    x[:] = density[:] = 0
    restored = pickle.loads(pickle.dumps(grid))
    assert restored.x.tolist() == [0, 2] and restored.density.tolist() == [0.25, 0.75]


@pytest.mark.parametrize(
    ("x", "given", "message"),
    [
        ([0, 1], {}, "either density or log_density"),
        ([0, 1], {"density": [1, 1], "log_density": [0, 0]}, "not both"),
        ([0], {"density": [1]}, "at least two"),
        ([0, np.inf], {"density": [1, 1]}, "must be finite"),
        ([0, 1, 1], {"density": [1, 1, 1]}, "1 more than once"),
        ([0, 1], {"density": [1, 1, 1]}, "2 points in x but 3"),
        ([0, 1], {"density": [[1, 1], [1, 1]]}, "one-dimensional"),
        ([0, 1], {"density": [-3, -1]}, "log_density="),
        ([0, 1], {"density": [0, 0]}, "zero everywhere"),
        ([0, 1], {"density": [np.inf, 1]}, "infinite"),
        ([0, 1], {"log_density": [0, np.nan]}, r"log_density\[1\] is NaN"),
        ([0, 1], {"density": np.ma.masked_equal([1, 2], 2)}, "masked"),
        (["a", "b"], {"density": [1, 1]}, "real numbers"),
    ],
)
def test_bad_grids(x, given, message):
    with pytest.raises((TypeError, ValueError), match=message):
        cs.Grid(x, **given)
