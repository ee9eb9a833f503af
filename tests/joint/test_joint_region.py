import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib.path import Path
from scipy import signal, stats

import credspan as cs
from support import run_python


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def ring(z):
    return (3 + 0.3 * z[:, :1]) * z[:, 1:] / np.hypot(*z[:, 1:].T)[:, None]


def student(z):
    return z[:, :2] / np.abs(z[:, 2:])


# What makes draws of three normal scores, its log density, its bounds, and its boundary's rings.
SHAPES = {
    "ridge": (
        lambda z: np.c_[z[:, 0], z[:, 0] + 1e-6 * z[:, 1]],
        lambda x, y: -(x**2) - 1e12 * (y - x) ** 2,
        None,
        1,
    ),
    "banana": (
        lambda z: np.c_[z[:, 0] ** 2 + z[:, 1] / 2, z[:, 0]],
        lambda x, y: -(y**2) - 4 * (x - y**2) ** 2,
        None,
        1,
    ),
    "funnel": (
        lambda z: np.c_[z[:, 0] * np.exp(1.5 * z[:, 1]), 3 * z[:, 1]],
        lambda x, y: -(y**2) / 9 - x**2 * np.exp(-y) - y,
        None,
        1,
    ),
    "ring": (
        ring,
        lambda x, y: -((np.hypot(x, y) - 3) ** 2) / 0.18 - np.log(np.hypot(x, y)),
        None,
        2,
    ),
    "far modes": (
        lambda z: z[:, :2] + 1000 * (z[:, 2:] > 0),
        lambda x, y: -np.minimum(x**2 + y**2, (x - 1000) ** 2 + (y - 1000) ** 2),
        None,
        2,
    ),
    "corner": (lambda z: np.abs(z[:, :2]), lambda x, y: -(x**2) - y**2, (0, None), 1),
    "Cauchy": (student, lambda x, y: -(x**2) - y**2, None, 1),
}


@pytest.mark.parametrize("name", SHAPES)
def test_region_is_close_to_the_exact_one(rng, name):
    make, log_density, bounds, rings = SHAPES[name]
    draws, fresh = make(rng.normal(size=(4000, 3))), make(rng.normal(size=(20000, 3)))
    region = cs.joint_region(draws, 0.9, bounds=bounds)
    inside, heights = region.contains(fresh), log_density(*fresh.T)
    assert inside.mean() == pytest.approx(0.9, abs=0.015)
    assert np.mean(inside != (heights >= np.quantile(heights, 0.1))) < 0.03
    assert 0.9 <= region.mass == region.contains(draws).mean()
    assert len(region.polygons) == rings
    crossings = sum(Path(polygon).contains_points(fresh[:2000]) for polygon in region.polygons)
    assert np.mean(crossings % 2 != inside[:2000]) < 0.005


def test_one_sigma_in_two_dimensions(rng):
    region = cs.joint_region(rng.normal(size=(10000, 2)), 0.68)
    assert region.contains(rng.normal(size=(50000, 2))).mean() == pytest.approx(0.68, abs=0.02)
    assert region.area == pytest.approx(7.16, rel=0.05)
    assert region.level == pytest.approx(0.32 / (2 * np.pi), rel=0.05)


def test_a_hole_is_taken_off_the_area(rng):
    region = cs.joint_region(ring(rng.normal(size=(10000, 3))), 0.9)
    assert region.area == pytest.approx(2 * np.pi * 3 * 2 * 1.645 * 0.3, rel=0.05)


def test_region_reaches_its_bounds_and_no_further(rng):
    draws = np.c_[rng.exponential(size=4000), rng.beta(3, 1, 4000)]
    region = cs.joint_region(draws, bounds=[(0, None), (0, 1)])
    (polygon,) = region.polygons
    assert (polygon[:, 0].min(), polygon[:, 1].max()) == (0, 1)
    assert region.contains([[0, 1], [-1e-9, 1], [0, 1 + 1e-9]]).tolist() == [True, False, False]


@pytest.mark.parametrize(("count", "rho", "repeats"), [(300, 0, 1), (4000, 0.9, 1), (800, 0, 5)])
def test_draws_do_not_vouch_for_themselves(rng, count, rho, repeats):
    fresh, shares = ring(rng.normal(size=(10000, 3))), []
    for _ in range(20):
        z = signal.lfilter([np.sqrt(1 - rho**2)], [1, -rho], rng.normal(size=(count, 3)), axis=0)
        draws = np.repeat(ring(z), repeats, axis=0)
        shares.append(cs.joint_region(draws, 0.9).contains(fresh).mean())
    assert np.mean(shares) == pytest.approx(0.9, abs=0.015)


def test_weights_of_a_nested_run(rng):
    draws = rng.uniform(-30, 30, (200_000, 2))
    log_weights = -(draws**2).sum(axis=1) / 2
    order = np.argsort(log_weights)
    region = cs.joint_region(draws[order], 0.9, log_weights=log_weights[order])
    assert region.area == pytest.approx(-2 * np.pi * np.log(0.1), rel=0.1)
    assert len(region.polygons) == 1


def test_counts_and_outliers_leave_one_island(rng):
    counts = cs.joint_region(rng.poisson(8, (4000, 2)), 0.9)
    assert len(counts.polygons) == 1 and counts.mass >= 0.9
    draws = np.r_[rng.normal(size=(4000, 2)), [[1e12, -1e9]]]
    assert cs.joint_region(draws, 0.68).area == pytest.approx(7.16, rel=0.08)
    assert cs.joint_region(draws, 1).mass == 1


def test_units_do_not_matter(rng):
    draws = ring(rng.normal(size=(2000, 3)))
    moved = draws * [1e-150, 1e140] + [0, 1e143]
    plain, scaled = cs.joint_region(draws), cs.joint_region(moved)
    assert scaled.area == pytest.approx(plain.area * 1e-10, rel=1e-3)
    assert np.mean(scaled.contains(moved) != plain.contains(draws)) < 0.002


def test_angles_go_round(rng):
    draws = {"phase": rng.normal(0, 10, 4000) % 360, "size": rng.normal(size=4000)}
    region = cs.joint_region(draws, 0.68, period={"phase": 360})
    assert region.area == pytest.approx(71.6, rel=0.08)
    points = pd.DataFrame({"size": [0, 0, 0], "phase": [355, 5, 180]})
    assert region.contains(points).tolist() == [True, True, False]


@pytest.mark.parametrize(
    "log_density",
    [
        stats.multivariate_normal(np.zeros(5)).logpdf,
        lambda point: -np.sum(point**2) / 2,
        lambda point: -sum(float(x) ** 2 for x in point) / 2,
        lambda points: -(points[:, :5] ** 2).sum(axis=1) / 2,
    ],
)
def test_a_known_density_works_in_any_dimension(rng, log_density):
    region = cs.joint_region(rng.normal(size=(4000, 5)), 0.9, log_density)
    edge = np.sqrt(stats.chi2.ppf(0.9, 5)) * np.eye(5)[0]
    assert 0.97 * edge in region and 1.03 * edge not in region
    assert region.mass == pytest.approx(0.9, abs=0.001)
    with pytest.raises(ValueError, match="only a kernel region"):
        _ = region.area


def test_levels_nest_and_pickle(rng):
    draws = rng.normal(size=(1000, 2))
    narrow, wide = pickle.loads(pickle.dumps(cs.joint_region(draws, [0.5, 0.9])))
    assert (wide.contains(draws) >= narrow.contains(draws)).all()
    assert wide.area == cs.joint_region(draws, 0.9).area
    assert not wide.contains([[np.nan, 0], [np.inf, 0]]).any()
    assert wide.contains(np.empty((0, 2))).shape == (0,)


def test_threads_and_back_ends_give_the_same_bits():
    code = """
        import numpy as np, credspan as cs
        draws = np.random.default_rng(0).lognormal(size=(5000, 40))
        print(cs.joint_region(draws[:, :2]).level.hex(), np.sum(cs.band(draws)).hex())
    """
    one = run_python(code, CREDSPAN_THREADS="1", CREDSPAN_SIMD="scalar").stdout
    assert one.startswith("0x") and one == run_python(code, CREDSPAN_THREADS="3").stdout


def test_awkward_draws_give_a_region_or_a_reason(rng):
    columns = [
        lambda n: rng.normal(size=n),
        lambda n: rng.lognormal(0, 8, n),
        lambda n: rng.integers(2, size=n),
        lambda n: np.where(rng.random(n) < 0.9, 0, rng.normal(size=n)),
        lambda n: rng.normal(size=n) * 1e300,
        lambda n: rng.normal(size=n) + 1e6 * rng.integers(5, size=n),
    ]
    for _ in range(150):
        count, prob = rng.choice([12, 60, 1000]), rng.choice([0.01, 0.5, 0.95, 1])
        draws = np.column_stack([columns[i](count) for i in rng.integers(6, size=2)])
        try:
            region = cs.joint_region(draws, prob, weights=rng.lognormal(0, rng.integers(2), count))
        except ValueError as error:
            assert any(word in str(error) for word in ("constant", "line", "effective"))
        else:
            assert region.mass >= prob - 1e-9
            assert region.contains(draws).any()


def test_bad_input(rng):
    x = rng.normal(size=500)
    with pytest.raises(ValueError, match="two parameters, not 3"):
        cs.joint_region(rng.normal(size=(500, 3)))
    with pytest.raises(ValueError, match="a, b are linearly dependent"):
        cs.joint_region({"a": x, "b": 2 * x + 1})
    with pytest.raises(ValueError, match="outside its bounds"):
        cs.joint_region(rng.normal(size=(500, 2)), bounds=(0, None))
    with pytest.raises(ValueError, match="log_density is -inf"):
        cs.joint_region(x, log_density=stats.expon.logpdf)
    with pytest.raises(TypeError, match="must be a function"):
        cs.joint_region(x, log_density=x)
