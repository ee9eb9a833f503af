import numpy as np
import pandas as pd
import pytest
import xarray as xr

import credspan as cs

DAYS = pd.date_range("2024-01-01", periods=12, freq="W")


@pytest.fixture
def sales(rng):
    values = rng.normal([10, 50, 90], 1, (2000, 12, 3))
    coords = {"day": DAYS, "shop": ["a", "b", "c"]}
    return xr.DataArray(values, coords, ("sample", "day", "shop"), name="sales")


def medians(figure):
    return {ax.get_title(): round(ax.lines[0].get_ydata().mean()) for ax in figure.axes}


def test_ribbons_are_equal_tails_for_any_number_of_draws(rng):
    counts, weights = rng.poisson(30, (200, 150)), rng.exponential(size=200)
    ax = cs.plot.band(counts, [0.5, 0.9], kind="pointwise", weights=weights)
    for ribbon, prob in zip(ax.collections, [0.9, 0.5], strict=True):
        expected = {p for end in cs.eti(counts, prob, weights=weights) for p in enumerate(end)}
        assert set(map(tuple, ribbon.get_paths()[0].vertices)) == expected
    with pytest.raises(ValueError, match='kind="pointwise"'):
        cs.plot.band(counts)


@pytest.mark.parametrize("order", [("day", "shop"), ("shop", "day")])
def test_a_panel_for_each_group(sales, order):
    figure = cs.plot.band(sales.transpose("sample", *order), kind="pointwise")
    assert medians(figure) == {"a": 10, "b": 50, "c": 90}
    assert [len(ax.lines[0].get_xdata()) for ax in figure.axes] == [12] * 3


def test_columns_and_variables_are_not_joined_into_one_curve(sales):
    columns = {f"y[{t + 1},{g + 1}]": sales.values[:, t, g] for g in range(2) for t in range(12)}
    assert medians(cs.plot.band(pd.DataFrame(columns), kind="pointwise")) == {"1": 10, "2": 50}
    both = {"up": sales.values[..., 0], "down": sales.values[..., 1]}
    assert [ax.get_ylabel() for ax in cs.plot.band(both).axes] == ["up", "down"]
    with pytest.raises(ValueError, match="sigma is a single number"):
        cs.plot.band(both | {"sigma": sales.values[:, 0, 0]})


def test_observed_points_are_placed_by_label(sales):
    seen = sales.isel(sample=0, day=[5, 2], shop=[2, 0, 1])
    for given in seen, seen.T, seen.to_pandas():
        dots = cs.plot.band(sales, kind="pointwise", observed=given).axes[0].lines[-1]
        np.testing.assert_array_equal(dots.get_ydata(), seen.sel(shop="a"))
        np.testing.assert_array_equal(dots.get_xdata(), DAYS[[5, 2]])
    with pytest.raises(ValueError, match=r"shape of one draw, \(12, 3\)"):
        cs.plot.band(sales, kind="pointwise", observed=np.zeros((5, 3)))


@pytest.mark.parametrize("x", [DAYS, DAYS.to_period(), DAYS.date, DAYS.tz_localize("Asia/Tokyo")])
def test_date_ticks_do_not_collide(sales, x):
    ax = cs.plot.band(sales.values[..., 0], x=x, observed=np.full(12, 10.0))
    ax.figure.canvas.draw()
    boxes = [text.get_window_extent() for text in ax.get_xticklabels()]
    assert "Feb" in [text.get_text() for text in ax.get_xticklabels()]
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_too_many_panels_are_refused(rng):
    with pytest.raises(ValueError, match="limit of 48"):
        cs.plot.band(rng.normal(size=(100, 3, 60)), axis=0)


def test_a_frames_row_numbers_are_not_places(rng):
    frame = pd.DataFrame({"x": [2, 0, 1], "y": [7.0, 8.0, 9.0]}).sort_values("x")
    ax = cs.plot.band(rng.normal(size=(1000, 3)), x=frame.x, observed=frame.y)
    assert ax.lines[-1].get_xydata().tolist() == [[0, 8], [1, 9], [2, 7]]


@pytest.mark.parametrize("x", [None, DAYS])
def test_observed_angles_and_other_curves_share_the_ribbons_turn(rng, x):
    path = 354.0 + 4 * np.arange(12)
    fits = {name: rng.normal(path + by, 2, (500, 12)) % 360 for name, by in [("a", 0), ("b", 9)]}
    ax = cs.plot.band(fits, overlay=True, kind="pointwise", x=x, period=360, observed=path % 360)
    (dots,) = (line for line in ax.lines if line.get_marker() == "o")
    np.testing.assert_allclose(dots.get_ydata(), path)
    assert np.ptp(ax.get_ylim()) < 90


def test_dates_as_text_are_dates(sales):
    newest_first = pd.Series(np.arange(12.0), DAYS.strftime("%Y-%m-%d"))[::-1]
    as_text = sales.assign_coords(day=list(DAYS.strftime("%Y-%m-%d")))
    for curves in sales, as_text:
        ax = cs.plot.band(curves.sel(shop="a"), observed=newest_first)
        (dots,) = (line for line in ax.lines if line.get_marker() == "o")
        assert dict(zip(dots.get_ydata(), dots.get_xdata(), strict=True))[0] == DAYS[0]
    assert len(cs.plot.band(as_text.transpose("sample", "shop", "day")).axes) == 3


def test_observations_indexed_by_x_are_placed_there(rng):
    seen = pd.Series({2022: 2.0, 2020: 0.0, 2021: 1.0})
    ax = cs.plot.band(rng.normal(size=(1000, 3)), x=[2020, 2021, 2022], observed=seen)
    (dots,) = (line for line in ax.lines if line.get_marker() == "o")
    np.testing.assert_array_equal(dots.get_xdata() - 2020, dots.get_ydata())


@pytest.mark.parametrize("days", [2.9, 20, 88, 104 * 7, 1080])
def test_narrow_panels_have_several_date_ticks(sales, days):
    dates = DAYS[5] + pd.to_timedelta(np.linspace(0, days, 12), "D")
    ticks = cs.plot.band(sales, x=dates).axes[-1].get_xticks()
    assert 3 <= len(ticks) <= 8
