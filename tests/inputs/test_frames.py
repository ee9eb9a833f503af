import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import credspan as cs

X = np.random.default_rng(0).normal(size=(3, 50, 2))
FLAT = X.reshape(-1, 2)
CHAIN, TIME = np.divmod(np.arange(150), 50)
COLUMNS = {"a": FLAT[:, 0], "b": FLAT[:, 1]}
ORDERS = {
    "grouped": np.arange(150),
    "interleaved": np.argsort(TIME, kind="stable"),
    "shuffled": np.random.default_rng(1).permutation(150),
}

tables = pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, dict])


def test_pandas_labels_come_back():
    frame = pd.DataFrame(COLUMNS).rename_axis(columns="parameter")
    pd.testing.assert_series_equal(cs.quantile(frame, 0.5), frame.median())
    several = cs.quantile(frame, [0.1, 0.9])
    pd.testing.assert_frame_equal(several, frame.quantile([0.1, 0.9]).rename_axis("q"))
    assert cs.hpd(frame)["b"] == cs.hpd(frame["b"]) == cs.hpd(FLAT[:, 1])
    assert np.shares_memory(cs.Posterior(frame)["a"].values, frame["a"].to_numpy())


def test_polars_results_are_dicts():
    frame = pl.DataFrame(COLUMNS)
    assert cs.hpd(frame).lower == cs.hpd(frame.lazy()).lower == cs.hpd(COLUMNS).lower
    assert cs.hpd(frame["b"]) == cs.hpd(FLAT[:, 1])
    assert_array_equal(cs.hpd(frame, [0.5, 0.9]).upper["a"], cs.hpd(FLAT[:, 0], [0.5, 0.9]).upper)


@tables
@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize(
    ("chain", "time"), [(".chain", ".iteration"), ("chain__", "iter__"), ("Chain", "draw")]
)
def test_rows_fall_into_chains_with_their_weights(table, order, chain, time):
    columns = {"a": FLAT[:, 0], chain: CHAIN + 1, "lp__": -FLAT[:, 0], "b": FLAT[:, 1], time: TIME}
    columns[".log_weight"] = FLAT[:, 1] - 1000
    post = cs.Posterior(table({name: column[ORDERS[order]] for name, column in columns.items()}))
    assert list(post) == ["a", "b"]
    assert_array_equal(post["b"].values, X[..., 1])
    assert post["a"].weights == pytest.approx(np.exp(X[..., 1] - X[..., 1].max()))


@tables
def test_chains_of_unequal_length_lose_no_draws(table):
    columns = {"chain": np.array(list("xyz"))[CHAIN], "a": FLAT[:, 0]}
    ragged = table({name: column[ORDERS["interleaved"]][:-2] for name, column in columns.items()})
    post = cs.Posterior(ragged)
    assert (post.n_chains, post.n_draws) == (3, (50, 49, 49))
    assert_array_equal(post["a"].values.compressed(), np.delete(FLAT[:, 0], [99, 149]))


def test_chains_are_found_in_the_index_or_where_the_count_restarts():
    index = pd.MultiIndex.from_arrays([CHAIN, TIME], names=["chain", "draw"])
    frame = pd.DataFrame(COLUMNS, index).iloc[ORDERS["shuffled"]]
    assert_array_equal(cs.Draws(frame).values, X)
    assert_array_equal(cs.Draws(frame["a"]).values, X[..., 0])
    assert_array_equal(cs.Draws(pd.DataFrame(COLUMNS | {".iteration": TIME})).values, X)


def test_runs_laid_end_to_end_under_one_chain_are_refused():
    with pytest.raises(ValueError, match="no other column tells them apart"):
        cs.Draws(pd.DataFrame(COLUMNS | {".chain": 1, ".iteration": TIME}))


def test_another_level_of_the_index_labels_entries():
    index = pd.MultiIndex.from_product(
        [range(3), range(50), ["u", "v"]], names=["chain", "draw", "k"]
    )
    found = cs.quantile(pd.Series(X.ravel(), index, name="t"), 0.5)
    assert found.to_dict() == {"t[u]": np.median(X[..., 0]), "t[v]": np.median(X[..., 1])}


@tables
@pytest.mark.parametrize("draw", [FLAT[:, 0], FLAT[:, 0] > 0, (FLAT[:, 0] > 1).astype(int)])
def test_a_parameter_may_be_called_draw(table, draw):
    post = cs.Posterior(table({"win": FLAT[:, 1], "draw": draw}))
    assert_array_equal(post["draw"].values, [draw])


def test_bookkeeping_is_left_out_of_the_labels():
    frame = pd.DataFrame({"Unnamed: 0": TIME, "a": FLAT[:, 0], "energy__": 1.0, "n": CHAIN})
    assert list(cs.hpd(frame).lower.index) == ["a", "n"]
    with pytest.raises(ValueError, match="only bookkeeping"):
        cs.hpd(frame[["energy__"]])


@tables
@pytest.mark.parametrize("name", ["weight", "Weights", "logwt", "log_weight"])
def test_a_column_that_could_be_the_weights_must_be_settled(table, name):
    frame = table({"a": [1.0, 2.0, 3.0], name: [1.0, 1.0, 8.0]})
    with pytest.raises(ValueError, match=f"weights='{name}'.*weights=False"):
        cs.hpd(frame)
    assert dict(cs.quantile(frame, 0.5, weights=name)) == {"a": 3}
    assert dict(cs.quantile(frame, 0.5, log_weights=name)) == {"a": 3}
    assert dict(cs.quantile(frame, 0.5, weights=False)) == {"a": 2, name: 1}
    with pytest.raises(ValueError, match="names no column"):
        cs.hpd(frame, weights="w")


@pytest.mark.parametrize("weights", [False, "weight", [1, 2]])
def test_reserved_weights_are_never_overridden_by_accident(weights):
    frame = pd.DataFrame({"weight": [1.0, 2.0], ".log_weight": [0.0, 9.0]})
    assert cs.quantile(frame, 0.5, log_weights=".log_weight")["weight"] == 2
    with pytest.raises(ValueError, match=r"\.log_weight"):
        cs.hpd(frame, weights=weights)


def test_weights_in_a_series_follow_its_index():
    draws, weights = pd.Series([1.0, 2.0, 3.0]), pd.Series([1, 1, 8])
    assert cs.quantile(draws[::-1], 0.5, weights=weights) == 3
    with pytest.raises(ValueError, match="by position"):
        cs.hpd(draws, weights=weights.set_axis([7, 8, 9]))


MIXED = {"gap": [1, None, 4], "n": [1, 2, 4], "x": [1.0, 2.0, 4.0], "on": [True, None, False]}


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame(MIXED),
        pd.DataFrame(MIXED).astype({"gap": "Int64", "n": "Int64", "x": "Float32", "on": "boolean"}),
        pl.DataFrame(MIXED).to_pandas(use_pyarrow_extension_array=True),
        pl.DataFrame(MIXED),
    ],
)
def test_missing_values_are_nan_and_integers_stay_integers(frame):
    found = cs.quantile(frame, 0.75)
    assert_array_equal([found[name] for name in MIXED], [np.nan, 4, 3, np.nan])
    assert cs.hpd(frame, 1.0, nan_policy="omit")["gap"] == (1, 4)


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame])
def test_bad_tables_name_the_cause(table):
    with pytest.raises(TypeError, match="column 'model'"):
        cs.hpd(table({"a": [1.0], "model": ["2.5"]}))
    with pytest.raises(ValueError, match="empty"):
        cs.hpd(table({"a": []}))
    with pytest.raises(ValueError, match="chain column has missing"):
        cs.hpd(table({"a": [1.0, 2.0], ".chain": [1, None]}))


def test_axes_of_a_frame():
    frame = pd.DataFrame(X[..., 0].T)
    assert cs.hpd(frame, chain_axis=1) == cs.hpd(FLAT[:, 0])
    assert cs.hpd(frame.T, axis=1) == cs.hpd(frame)
    with pytest.raises(ValueError, match="leave out chain_axis"):
        cs.hpd(frame.assign(chain=1), chain_axis=0)


def test_an_index_is_never_a_parameter():
    assert list(cs.Posterior(pd.DataFrame(COLUMNS, pd.Index(FLAT[:, 0], name="draw")))) == [
        "a",
        "b",
    ]


def test_support_spans_columns_of_different_dtypes():
    post = cs.Posterior(pd.DataFrame({"n": [1, 2], "x": [3.0, 4.0]}), bounds=[(0, 2), (3, None)])
    assert (post["n"].bounds, post["x"].bounds) == ((0, 2), (3, np.inf))


def test_arrow_and_dask_tables():
    frame = pd.DataFrame(COLUMNS | {".chain": CHAIN})
    arrow = pytest.importorskip("pyarrow").Table.from_pandas(frame)
    assert_array_equal(cs.Draws(arrow).values, X)
    assert_array_equal(cs.Draws(pytest.importorskip("dask.dataframe").from_pandas(frame)).values, X)


@pytest.mark.parametrize("make", [pd.DataFrame, dict])
def test_the_log_weight_column_counts_in_any_case(make):
    x = FLAT[:, 0]
    found = cs.hpd(make({"a": x, ".LOG_WEIGHT": 3 * x}))
    assert list(found.lower.keys()) == ["a"] and found["a"] == cs.hpd(x, log_weights=3 * x)


@pytest.mark.parametrize("name", ["walker", "chain_id"])
def test_other_names_for_the_chain(name):
    post = cs.Posterior(pd.DataFrame({name: np.arange(150) % 3, "a": FLAT[:, 0]}))
    assert (list(post), post.n_chains) == (["a"], 3)


@pytest.mark.parametrize("spread", [np.repeat, np.tile])
def test_several_rows_for_each_draw_are_refused(spread):
    draw = spread(np.arange(50), 3)
    with pytest.raises(ValueError, match="pivot"):
        cs.hpd(pd.DataFrame({".chain": draw // 25, ".draw": draw, "theta": FLAT[:, 0]}))
