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
    shaded = [bar for bar in ax.patches if bar.get_facecolor()[3]]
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


@pytest.mark.parametrize("shape", [2, 5, 30])
def test_the_curve_is_level_at_the_ends_of_the_shading(rng, shape):
    draws = rng.gamma(shape, size=8000)
    region = cs.hpd_region(draws, 0.8)
    x, heights = cs.plot.density(draws, 0.8).lines[0].get_data()
    assert np.interp(region.pieces[0], x, heights) == pytest.approx(region.level, rel=0.08)
    assert np.abs(heights - stats.gamma.pdf(x, shape)).max() < 0.1 * heights.max()


def test_the_curve_does_not_turn_up_in_the_tails(rng):
    for draws in rng.normal(size=(5, 1000)):
        heights = cs.plot.density(draws).lines[0].get_ydata()
        top = heights.argmax()
        assert (np.diff(heights[: top + 1]) >= 0).all() and (np.diff(heights[top:]) <= 0).all()


@pytest.mark.parametrize(("count", "text"), [(120, "3%"), (20, "0.5%"), (0, None)])
def test_every_point_mass_of_the_region_has_an_arrow(rng, count, text):
    draws = rng.permutation(np.r_[np.zeros(count), rng.normal(9, 1, 4000 - count)])
    ax = cs.plot.density(draws)
    assert (0 in cs.hpd_region(draws)) == bool(count) == (ax.get_xlim()[0] < 0)
    assert [each.get_text() for each in ax.texts] == [text] * bool(count)


def test_the_curve_is_zero_in_a_gap(rng):
    draws = rng.random(4000) + 2 * rng.integers(2, size=4000)
    x, heights = cs.plot.density(draws).lines[0].get_data()
    assert np.interp([0.5, 1.1, 1.9, 2.5], x, heights) == pytest.approx([0.5, 0, 0, 0.5], abs=0.05)


def test_a_log_axis_shades_the_region_of_the_logarithm(rng):
    draws = {"a": rng.lognormal(0, 2, 2000), "b": rng.normal(size=2000)}
    a, b = cs.plot.density(draws, log="a").axes
    assert (a.get_xscale(), b.get_xscale()) == ("log", "linear")
    np.testing.assert_allclose(
        spans(a.collections), np.exp(cs.hpd_region(np.log(draws["a"])).pieces)
    )
    (exact,) = spans(cs.plot.density(stats.lognorm(2), log=True).collections)
    assert np.log(exact) == pytest.approx([-3.92, 3.92], abs=0.01)
    with pytest.raises(ValueError, match="b cannot have a log axis"):
        cs.plot.density(draws, log=True)


def test_forest_sorts_marks_and_doubts(rng):
    draws = {name: rng.normal(mean, 1, 4000) for name, mean in {"a": 5, "b": 9, "c": 1}.items()}
    draws["a"] += np.linspace(-3, 3, 4000)
    ax = cs.plot.forest(draws, sort=True, ref=-7, rope=(20, 21), truths={"b": 8})
    assert [label.get_text() for label in ax.get_yticklabels()] == ["c", "a", "b"]
    assert [(text.get_text(), text.get_position()[1]) for text in ax.texts] == [("!", 1)]
    assert ax.get_xlim()[0] < -7 and ax.get_xlim()[1] > 21
    (crosses,) = (line.get_xydata() for line in ax.lines if line.get_marker() == "x")
    assert crosses[np.isfinite(crosses[:, 0])].tolist() == [[8, 2]]


def test_corner_titles_truths_and_log_axes(rng):
    draws = {"a": rng.normal(17.5, 0.02, 2000), "b": rng.normal(size=2000)}
    draws["c"] = rng.lognormal(3, 1, 2000)
    figure = cs.plot.corner(draws, titles=True, truths={"a": 17.7}, log="c", labels={"b": "$B$"})
    assert "$B$" in texts(figure)
    cell = cs.summary(draws).to_latex().split("a & $")[1].partition("$")[0]
    assert figure.axes[0].get_title() == f"a = ${cell}$"
    assert all(figure.axes[at].get_xlim()[1] > 17.7 for at in (0, 1, 3))
    # The middle of each region of the log row is drawn near the middle of its panel.
    for ax in figure.axes[3:5]:
        height = (ax.transData - ax.transAxes).transform([ax.get_xlim()[0], np.exp(3)])[1]
        assert ax.get_yscale() == "log" and 0.4 < height < 0.6


def test_corner_ticks_do_not_collide(rng):
    figure = cs.plot.corner(rng.normal([2455000, 0, 0, 5e-4], [0.2, 1.5, 900, 1e-4], (500, 4)))
    figure.canvas.draw()
    labels = [text for ax in figure.axes if ax.yaxis.get_visible() for text in ax.get_yticklabels()]
    boxes = [text.get_window_extent() for text in labels]
    assert len(boxes) >= 6 and all(box.count_overlaps(boxes) == 1 for box in boxes)
    assert all(
        figure.bbox.contains(*ax.yaxis.label.get_window_extent().min) for ax in figure.axes[1::5]
    )


def test_a_title_goes_above_the_legend(rng):
    ax = cs.plot.density(rng.normal(size=500), label="fit")
    title = ax.set_title("A title")
    ax.figure.canvas.draw()
    assert title.get_window_extent().y0 >= ax.get_legend().get_window_extent().y1 - 1


def test_every_kind_of_title_is_drawn_within_the_figure(rng):
    draws = {
        "count": rng.poisson(0.4, 1000),
        "nan": np.full(1000, np.nan),
        "inf": np.where(rng.random(1000) < 0.2, np.inf, rng.normal(size=1000)),
        r"$\oops^$": np.full(1000, 3e-9),
        "pieces": 1e-6 * two_peaks(rng, 1000),
    }
    figure = cs.plot.corner(draws, titles=True, bounds={"count": (0, None)})
    figure.canvas.draw()
    boxes = [ax.title.get_window_extent() for ax in figure.axes if ax.get_title()]
    assert len(boxes) == 5 and all(figure.bbox.contains(*box.max) for box in boxes)


def test_a_dict_of_exact_posteriors(rng):
    exact = {"share": stats.dirichlet([2, 3]), "rate": stats.gamma(3)}
    ax = cs.plot.forest(exact, 0.9, kind="eti", variables=["rate", "share[1]"])
    assert [label.get_text() for label in ax.get_yticklabels()] == ["rate", "share[1]"]
    drawn = {ends[0, 1]: ends[:, 0] for ends in ax.collections[0].get_segments()}
    np.testing.assert_allclose(
        [drawn[0], drawn[1]], [exact["rate"].interval(0.9), stats.beta(3, 2).interval(0.9)]
    )
