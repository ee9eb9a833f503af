"""Labelled operands pair by label, and results keep their labels."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import credspan as cs
from support import run_example

X = np.random.default_rng(0).normal(size=(2, 20, 3, 3))
TOWNS, YEARS = ["Ayr", "Bude", "Cork"], [2020, 2021, 2022]
ARRAY = xr.DataArray(X, {"town": TOWNS, "year": YEARS}, ("chain", "draw", "town", "year"), "m")
M = cs.Draws(ARRAY)
A = M.sel(year=2020)
PRICES = {"Cork": 3.0, "Ayr": 1.0, "Bude": 2.0}


def names(draws):
    return draws.block.row_names()


@pytest.mark.parametrize(
    "prices",
    [PRICES, pd.Series(PRICES), xr.DataArray(list(PRICES.values()), {"town": list(PRICES)})],
)
def test_a_labelled_constant_takes_the_order_of_the_draws(prices):
    for result in (A * prices, np.multiply(prices, A), np.where(True, A * prices, prices)):
        assert_allclose(result.values, X[..., 0] * [1, 2, 3])
        assert result.labels == {"town": TOWNS}
    assert_allclose((A @ prices).values, X[..., 0] @ [1, 2, 3])


def test_a_series_may_come_first_but_a_data_array_may_not():
    assert_allclose((pd.Series(PRICES) - A).values, [1, 2, 3] - X[..., 0])
    with pytest.raises(TypeError, match="put the Draws first"):
        ARRAY.mean(["chain", "draw", "year"]) - A


def test_two_draws_pair_by_dimension_and_label():
    shuffled = cs.Draws(ARRAY.isel(town=[2, 0, 1], year=[1, 0, 2]).transpose(..., "year", "town"))
    assert not (M - shuffled).values.any()
    assert_allclose((M / M.sum("year")).values, X / X.sum(axis=3, keepdims=True))
    assert_array_equal(np.stack([M, shuffled]).values, np.stack([X, X], axis=2))
    assert_array_equal(np.concatenate([M, shuffled], "year").values, X[..., [0, 1, 2, 1, 0, 2]])


def test_a_design_matrix_pairs_by_its_columns():
    design = pd.DataFrame([[1, 0, 0], [0, 2, 0]], ["p", "q"], ["Cork", "Ayr", "Bude"])
    for result in (np.dot(design, A), A @ design.T):
        assert_allclose(result.values, X[..., [2, 0], 0] * [1, 2])
        assert names(result) == ["x[p]", "x[q]"]


def test_bounds_follow_the_labels():
    bounded = cs.Draws(abs(A), bounds=(0, 10)) * PRICES
    assert bounded.bounds[1].tolist() == [10, 20, 30]


@pytest.mark.parametrize(
    "other",
    [
        pd.Series({"Ayr": 1, "Bude": 2, "Deal": 3}),
        pd.Series({"Ayr": 1}),
        pd.Series(PRICES | {"Deal": 4}),
        pd.Series([1, 2, 3]),
        pd.Series([1, 2, 3], ["Ayr", "Ayr", "Bude"]),
        M["Ayr"],
    ],
)
def test_labels_that_do_not_match_are_an_error(other):
    for combine in (np.add, np.matmul):
        with pytest.raises(ValueError, match="labels do not match"):
            combine(A, other)


def test_pairing_by_position():
    assert_allclose((A + M["Ayr"].without_labels()).values, X[..., 0] + X[:, :, 0])
    assert_allclose((A - A[:1]).values, X[..., 0] - X[:, :, :1, 0])
    rows = [0, 0, 2, 1]
    assert_allclose((A[rows] + M["Ayr"][rows]).values, X[:, :, rows, 0] + X[:, :, 0, rows])


def test_all_contrasts():
    contrasts = A[:, None] - A
    assert_allclose(contrasts.values, X[..., :1] - X[:, :, None, :, 0])
    assert names(contrasts)[1] == "x[Ayr,Bude]"


def test_a_square_matrix_and_its_transpose_are_ambiguous():
    square = M.with_labels(start=TOWNS, end=TOWNS)
    with pytest.raises(ValueError, match="by name or by position"):
        square + square.T


@pytest.mark.parametrize(
    "posterior",
    [
        cs.Posterior({"t": X[..., 0]}, chain_axis=0),
        cs.Posterior(X[..., 0], ["t[1]", "t[2]", "t[3]"], chain_axis=0),
        cs.Posterior(
            xr.DataArray(X[..., 0], {"t_dim_0": [0, 1, 2]}, ("chain", "draw", "t_dim_0"), "t")
        ),
    ],
)
def test_a_samplers_numbering_pairs_by_position(posterior):
    t, x = posterior["t"], X[..., 0]
    assert_allclose((t[1:] - t[:-1]).values, np.diff(x))
    assert_allclose((t[::-1] - t).values, x[..., ::-1] - x)
    assert (t + A).labels == {"town": TOWNS}
    assert names(t[1:]) == names(t)[1:]


def test_numbers_in_another_order():
    stan = cs.Posterior(X[..., 0], ["t[1]", "t[2]", "t[3]"], chain_axis=0)["t"]
    assert_allclose((stan * pd.Series({3: 3, 1: 1, 2: 2})).values, X[..., 0] * [1, 2, 3])
    from_zero = cs.Posterior(X[..., 0], ["t[0]", "t[1]", "t[2]"], chain_axis=0)["t"]
    with pytest.raises(ValueError, match="numbered from 0"):
        from_zero * pd.Series([1, 2, 3], [2, 0, 1])


def test_labels_survive():
    assert np.exp(M).labels == M.rank("town").labels == M.cumsum(1).labels == M.labels
    assert M.mean("town").labels == {"year": YEARS}
    assert list(M.T.labels) == ["year", "town"]
    assert names(np.sort(A)) == ["x[0]", "x[1]", "x[2]"]
    assert names(np.concatenate([A[2:], A[:1]])) == ["x[Cork]", "x[Ayr]"]


def test_selecting_by_label():
    assert_array_equal(M["Bude", 1].values, M.sel(town="Bude", year=2021).values)
    assert names(M["Bude", 1]) == ["m[Bude,2021]"]
    assert names(A[["Cork", "Ayr"]]) == ["m[Cork,2020]", "m[Ayr,2020]"]
    assert names(A["Cork"]) == ["m[Cork,2020]"]
    part = M.sel(year=[2022, 2020], town=slice("Bude", "Cork"))
    assert_array_equal(part.values, X[:, :, 1:][..., [2, 0]])
    assert_array_equal(A[pd.Series(["Cork", "Cork", "Ayr"])].values, X[:, :, [2, 2, 0], 0])
    assert names(A[pd.Series(PRICES) > 2]) == ["m[Cork,2020]"]
    assert names(cs.Draws(pd.DataFrame(X[0, :, 0], columns=TOWNS))["Bude"]) == ["Bude"]
    with pytest.raises(KeyError, match="did you mean 'Cork'"):
        A["Corks"]
    with pytest.raises(ValueError, match="no dimension 'county'"):
        A.sel(county="Cork")


def test_dates_print_and_select_without_a_time():
    days = A.with_labels(day=pd.date_range("2024-01-30", periods=3))
    assert names(days["2024-01-31"]) == names(days)[1:2]
    assert names(days.sel(day=np.datetime64("2024-02-01"))) == names(days)[2:]
    assert "00:00" not in names(days)[0]
    hours = A.with_labels(hour=pd.date_range("2024-01-30", periods=3, freq="h"))
    assert names(hours[0]) == names(hours)[:1]


def test_the_rows_of_a_dict_of_series_pair_by_their_index():
    a = pd.Series(X.ravel())
    post = cs.Posterior({"shuffled": (2 * a).sort_values(), "a": a})
    assert_array_equal(post["shuffled"].values, 2 * X.reshape(1, -1))
    with pytest.raises(ValueError, match="'first' and 'last' do not match"):
        cs.Posterior({"first": a[:100], "last": a[-100:]})
    assert cs.hpd({"few": a[:100], "many": a[100:]})["few"] == cs.hpd(a[:100])


def test_a_value_for_each_parameter_is_matched_by_label():
    needed = cs.draws_needed(A, [0.01, 0.02, 0.03])
    series = pd.Series(PRICES) / 100
    for tolerance in (series, xr.DataArray(series), {"m[:,2020]": series}):
        assert_array_equal(cs.draws_needed(A, tolerance), needed)
    columns = cs.Posterior(X[..., 0], [f"t[{town}]" for town in TOWNS], chain_axis=0)
    assert list(cs.draws_needed(columns, {"t": series.to_dict()}).values()) == list(needed)
    with pytest.raises(ValueError, match="tolerance: the labels do not match"):
        cs.draws_needed(A, series[:2])


def test_the_multilevel_example_pools_and_ranks_its_groups(capsys):
    found = run_example("multilevel_groups")
    observed = 100 * found["READMITTED"] / found["PATIENTS"]
    pooled = cs.mean(found["rate"]).value
    assert observed.min() < pooled.min() < pooled.max() < observed.max()
    assert cs.mean(found["results"]["rank"]["Oak"]).value > 7
    assert "rank[Cedar] & 7.0" in capsys.readouterr().out
