import io

import matplotlib
import numpy as np
import pytest
import xarray as xr
from matplotlib import pyplot
from matplotlib.text import Text
from scipy import stats

import credspan as cs
from support import run_example, run_python

matplotlib.use("agg")


@pytest.fixture
def rng():
    yield np.random.default_rng(0)
    pyplot.close("all")


def two_peaks(rng, count=2000):
    return rng.normal(np.where(rng.random(count) < 0.4, 0, 9))


def spans(collections):
    return [np.sort(each.get_paths()[0].vertices[:, 0])[[0, -1]] for each in collections]


def texts(drawn):
    drawn.figure.savefig(io.BytesIO(), format="svg")
    return [text.get_text() for text in drawn.figure.findobj(Text)]


@pytest.mark.parametrize("kind", ["draws", "weighted", "distribution", "grid"])
def test_density_shades_the_region_and_marks_the_tails(rng, kind):
    x = np.linspace(-5, 14, 400)
    posterior = {
        "draws": two_peaks(rng),
        "weighted": cs.Draws(two_peaks(rng), weights=rng.exponential(size=2000)),
        "distribution": stats.beta(4, 8),
        "grid": cs.Grid(x, stats.norm.pdf(x) + stats.norm.pdf(x, 9)),
    }[kind]
    ax = cs.plot.density(posterior, 0.9)
    np.testing.assert_array_equal(spans(ax.collections), cs.hpd_region(posterior, 0.9).pieces)
    np.testing.assert_array_equal(ax.lines[-1].get_xdata(), cs.eti(posterior, 0.9))
    x, heights = ax.lines[0].get_data()
    assert np.diff(x) @ (heights[1:] + heights[:-1]) / 2 == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize("exact", [True, False])
def test_counts_are_bars(rng, exact):
    ax = cs.plot.density(stats.binom(10, 0.3) if exact else rng.binomial(10, 0.3, 20000), 0.9)
    shaded = [bar for bar in ax.patches if bar.get_facecolor()[:3] != (1, 1, 1)]
    assert [bar.get_center()[0] for bar in shaded] == pytest.approx([1, 2, 3, 4, 5])
    assert sum(bar.get_height() for bar in shaded) == pytest.approx(0.9244, abs=0.01)


def test_a_piece_across_the_wrap_is_drawn_in_two(rng):
    angles = rng.normal(0, 10, 2000) % 360
    ((lower, upper),) = cs.hpd_region(angles, period=360).pieces
    ax = cs.plot.density(angles, period=360)
    np.testing.assert_array_equal(spans(ax.collections), [[lower, 360], [0, upper]])


@pytest.mark.parametrize("kind", ["region", "hpd", "eti"])
def test_forest_draws_every_piece_of_every_level(rng, kind):
    draws = {"a": two_peaks(rng), "b": rng.normal(size=2000)}
    ax = cs.plot.forest(draws, [0.5, 0.9], kind=kind)
    statistic = {"region": cs.hpd_region, "hpd": cs.hpd, "eti": cs.eti}[kind]
    for lines, prob in zip(ax.collections, [0.9, 0.5], strict=True):
        found = [statistic(column, prob) for column in draws.values()]
        expected = [
            [[lower, row], [upper, row]]
            for row, each in enumerate(found)
            for lower, upper in (each if kind == "region" else [each])
        ]
        np.testing.assert_array_equal(lines.get_segments(), expected)


def test_joint_draws_the_polygons(rng):
    draws = np.c_[two_peaks(rng), rng.normal(size=2000)]
    (patch,) = cs.plot.joint(draws, 0.9).patches
    expected = np.concatenate(cs.joint_region(draws, 0.9).polygons)
    np.testing.assert_array_equal(patch.get_path().vertices, expected)
    (patch,) = cs.plot.joint(draws, 0.9, kind="ellipse").patches
    np.testing.assert_array_equal(patch.get_path().vertices, cs.ellipsoid(draws, 0.9).outline())


def test_band_is_drawn_against_its_coordinate(rng):
    times = [3.0, 1.0, 2.0]
    values = rng.normal(size=(2, 500, 3))
    curves = xr.DataArray(values, dims=("chain", "draw", "time"), coords={"time": times})
    ax = cs.plot.band(curves, 0.9)
    drawn = {tuple(vertex) for vertex in ax.collections[0].get_paths()[0].vertices}
    assert drawn == {
        pair for end in cs.band(curves, 0.9) for pair in zip(times, end.values, strict=True)
    }
    assert ax.get_xlabel() == "time"


def test_coverage_draws_each_rate(rng):
    result = cs.binomial_coverage(cs.confidence.wald, 10, [0.1, 0.3, 0.5])
    ax = cs.plot.coverage({"_Wald $x^$": result}, 0.95)
    np.testing.assert_array_equal(ax.lines[0].get_data(), [result.truths, result.rate])
    assert {"_Wald $x^$", "nominal 95%"} <= set(texts(ax))


@pytest.mark.parametrize("plot", ["density", "forest", "joint", "corner", "band"])
def test_names_stay_text(rng, plot):
    draws = {name: rng.normal(size=1000) for name in ("_hidden", r"$\oops^$")}
    assert set(draws) <= set(texts(getattr(cs.plot, plot)(draws)))


@pytest.mark.parametrize("plot", ["density", "forest", "corner"])
def test_one_awkward_parameter_does_not_stop_the_plot(rng, plot):
    x = rng.normal(size=500)
    draws = {"x": x, "fixed": x * 0, "nan": np.r_[np.nan, x[1:]], "inf": np.where(x > 1, np.inf, x)}
    assert "undefined" in texts(getattr(cs.plot, plot)(draws))


def test_given_axes_are_used_and_settings_left_alone(rng):
    before = dict(matplotlib.rcParams)
    draws = rng.normal(size=(1000, 2))
    _, axes = pyplot.subplots(4)
    assert cs.plot.density(draws[:, 0], ax=axes[0]) is axes[0]
    for plot, ax in zip((cs.plot.forest, cs.plot.joint, cs.plot.band), axes[1:], strict=True):
        assert plot(draws, ax=ax) is ax
    assert len(pyplot.get_fignums()) == 1 and dict(matplotlib.rcParams) == before


def test_bad_input_leaves_no_figure(rng):
    pyplot.close("all")
    draws = rng.normal(size=(200, 130))
    for plot, message in [("density", "limit of 120"), ("corner", "limit of 50"), ("joint", "two")]:
        with pytest.raises(ValueError, match=message):
            getattr(cs.plot, plot)(draws)
    with pytest.raises(ValueError, match="one value for each"):
        cs.plot.band(draws, x=[1, 2])
    with pytest.raises(TypeError, match="from draws"):
        cs.plot.joint(stats.norm([0, 1]))
    assert not pyplot.get_fignums()


def test_a_missing_extra_names_the_install_command():
    result = run_python("""
        import sys
        sys.modules["matplotlib"] = None
        import credspan as cs
        cs.plot.forest([1.0, 2.0, 3.0])
    """)
    assert "pip install" in result.stderr and "[plot]" in result.stderr


def test_the_readme_figure_makes_its_case(rng):
    found = run_example("readme_figure")
    assert found["shorter"] > 0.2 and found["smaller"] > 0.5 and found["pointwise"] < 0.75


def test_a_density_that_falls_to_its_edge_is_not_drawn_flat_there(rng):
    quantiles = (rng.permutation(4000) + 0.5) / 4000
    falling, peaked = (
        cs.plot.density(stats.gamma(shape).ppf(quantiles)).lines[0].get_ydata() for shape in (2, 1)
    )
    assert falling[0] < 0.3 * falling.max()
    assert peaked[0] == pytest.approx(1, abs=0.05)


def test_ticks_need_no_offset(rng):
    ax = cs.plot.joint(rng.normal([17.5, 1e9], [1e-4, 3e6], (500, 2)))
    ax.figure.canvas.draw()
    assert {"17.5", "1e9"} <= {t.get_text() for t in ax.get_xticklabels() + ax.get_yticklabels()}
