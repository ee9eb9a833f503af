import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import credspan as cs
from credspan import _adapters
from credspan._data.joined import matrix
from credspan._data.sample_stats import with_stats

X = np.random.default_rng(0).normal(size=(4, 120, 6))
FLAT = X.reshape(-1, 6)


def test_a_dict_gives_dicts():
    interval = cs.hpd({"mu": X[..., 0], 7: X}, [0.5, 0.9], chain_axis=0)
    assert interval["mu"] == cs.hpd(FLAT[:, 0], [0.5, 0.9])
    assert_array_equal(interval.lower[7], cs.hpd(FLAT, [0.5, 0.9]).lower)
    assert type(cs.hpd({"mu": [1, 2, 3]}).lower["mu"]) is float


def test_a_one_dimensional_entry_shows_where_the_draws_are():
    variables = {"mu": FLAT[:, 0], "Sigma": FLAT.reshape(-1, 2, 3)}
    assert cs.hpd(variables).lower["Sigma"].shape == (2, 3)
    with pytest.raises(ValueError, match=r"'mu': .* chain_axis=0"):
        cs.hpd({"mu": X[..., 0]})


def test_entries_may_differ_in_kind_and_length():
    variables = {"a": cs.Draws(X[..., 0], chain_axis=0), "b": pd.Series([1.0, 2.0]), "c": [3]}
    post = cs.Posterior(variables)
    assert (post.n_chains, post.n_draws, post["b"].n_draws) == (4, 120, 2)
    assert cs.hpd(variables).upper == cs.hpd(post).upper


def test_a_dict_may_hold_its_weights():
    variables = {"x": [1.0, 2.0, 3.0], "weight": [1, 1, 8], "lp__": [0, 0, 0]}
    with pytest.raises(ValueError, match="weights=False"):
        cs.hpd(variables)
    assert cs.quantile(variables, 0.5, weights="weight") == {"x": 3}
    assert cs.quantile(variables, 0.5, weights=False) == {"x": 2, "weight": 1}
    assert cs.quantile(cs.Posterior(variables, weights=False), 0.5, weights="weight") == {"x": 3}
    assert list(cs.hpd({"weights": FLAT}).lower) == ["weights"]  # a mixture's: not one per draw


def test_a_structured_array_is_a_named_collection():
    records = np.rec.fromarrays([np.arange(480) // 120, FLAT[:, 0]], names="chain,mu")
    assert (list(cs.Posterior(records)), cs.Posterior(records).n_chains) == (["mu"], 4)


def test_names():
    assert list(cs.Posterior(FLAT[:, :2])) == ["x[0]", "x[1]"]
    assert list(cs.Posterior(FLAT, names="theta")) == ["theta"]
    assert list(cs.Posterior({"a": FLAT, "b": FLAT}, names=["c", "d"])) == ["c", "d"]
    post = cs.Posterior(X, list("abcdef"), 20, chain_axis=0, bounds={"b": (-9, 9)})
    assert_array_equal(post["b"].values, X[:, 20:, 1])
    assert (post["a"].bounds, post["b"].bounds, len(post.blocks)) == (None, (-9, 9), 1)
    with pytest.raises(ValueError, match="6, not 2"):
        cs.Posterior(FLAT, names=["a", "b"])
    with pytest.raises(ValueError, match="2 parameters are called 'a'"):
        cs.Posterior(FLAT[:, :2], names=["a", "a"])


def test_elements_are_found_by_the_names_they_print():
    post = cs.Posterior({"B": FLAT.reshape(-1, 2, 3)}, axis=0)
    assert_array_equal(post["B[1,0]"].values, [FLAT[:, 3]])
    assert_array_equal(post["B[1, 0]"].values, [FLAT[:, 3]])
    assert post["B"][1].block.row_names() == ["B[1,0]", "B[1,1]", "B[1,2]"]
    assert "B[1,2]" in post and "B[2,0]" not in post and post.get("C") is None
    with pytest.raises(KeyError, match="did you mean 'sigma'"):
        cs.Posterior({"sigma": [1]})["sigam"]


def test_columns_are_gathered_into_arrays():
    names = ["B[1,1]", "B[2,1]", "t[10]", "B[1,2]", "B[2,2]", "t[9]"]
    post = cs.Posterior(FLAT, names, period={"t": [5, 6]})
    assert list(post) == names
    assert_array_equal(post["B"].values[0], FLAT[:, [[0, 3], [1, 4]]])
    assert_array_equal(post["t"].values[0], FLAT[:, [5, 2]])
    assert post["t"].block.row_names() == ["t[9]", "t[10]"]
    assert_array_equal(post["t"].period, [5, 6])


def test_gathering_works_across_blocks_and_for_a_triangle():
    post = cs.Posterior({"L[1,1]": [1, 2], "L[2,1]": [3.0, 4.0], "L[2,2]": [5, 6]})
    assert_array_equal(post["L"].values, [[[1, 3, 5], [2, 4, 6]]])


@pytest.mark.parametrize("rows", [480, 400])
@pytest.mark.parametrize("weighted", [False, True])
def test_to_xarray_loses_nothing(rows, weighted):
    table = pd.DataFrame({".chain": np.arange(480) // 120, "a": FLAT[:, 0], "b": FLAT[:, 1]})[:rows]
    post = cs.Posterior(table, weights=np.arange(rows) % 4 if weighted else None)
    again = cs.Posterior(post.to_xarray())
    assert again.n_draws == post.n_draws == (120 if rows == 480 else (120, 120, 120, 40))
    assert cs.hpd(again) == cs.hpd(post)


def test_a_posterior_pickles_with_its_notes():
    post = cs.Posterior({"theta": X}, chain_axis=0, burn_in=0.25)
    copy = pickle.loads(pickle.dumps(post))
    assert repr(copy) == repr(post) and cs.hpd(copy) == cs.hpd(post)
    assert _adapters.adapt(copy["theta"] + 1, {}).notes == post.notes != ()


def test_the_matrix_has_the_rows_that_count():
    a = np.ma.masked_equal([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]], 2)
    b = np.array([[1, 1, 1], [np.nan, 1, 1]])[..., None] * [1, 2]
    options = {"chain_axis": 0, "weights": [1, 1, 0, 1, 2, 3], "nan_policy": "omit"}
    joined = matrix(_adapters.adapt({"a": a, "b": b}, options))
    assert_array_equal(joined.values, [[1, 1, 2], [5, 1, 2], [6, 1, 2]])
    assert_array_equal(joined.weights, [1, 2, 3])
    assert (joined.names, joined.lengths) == (["a", "b[0]", "b[1]"], (1, 2))
    assert np.shares_memory(matrix(_adapters.adapt(X, {"chain_axis": 0})).values, X)


def test_a_dict_with_a_chain_column_may_hold_vectors():
    table = {".chain": np.arange(480) % 4, "mu": FLAT[:, 0], "theta": FLAT[:, 1:]}
    post = cs.Posterior(table)
    assert list(post) == ["mu", "theta"]
    assert_array_equal(post["theta"].values[1], FLAT[1::4, 1:])
    assert list(cs.hpd({".draw": X[..., 0], "mu": X[..., 1]}, chain_axis=0).lower) == ["mu"]


def test_flat_log_weights_in_a_dict_of_chains_are_used():
    logs = 3 * FLAT[:, 0]
    found = cs.hpd({"mu": X[..., 0], ".log_weight": logs}, chain_axis=0)
    assert found["mu"] == cs.hpd(FLAT[:, 0], log_weights=logs)


def test_calling_an_entry_a_parameter_leaves_other_draws_their_weights():
    draws = cs.Draws(FLAT[:, 0], log_weights=3 * FLAT[:, 0])
    assert cs.hpd({"mu": draws, "weight": FLAT[:, 1]}, weights=False)["mu"] == cs.hpd(draws)


def test_periods_and_bounds_in_a_series_go_by_name():
    frame = pd.DataFrame(FLAT[:, :2], columns=["a", "b"])
    post = cs.Posterior(frame, period=pd.Series({"b": 24, "a": 360}))
    assert (post["a"].period, post["b"].period) == (360, 24)
    with pytest.raises(TypeError, match="labels of bounds"):
        cs.Posterior(frame, bounds=(pd.Series({"b": -9, "a": -8}), None))


def hierarchical(lengths=(30, 30, 30), weighted=True):
    rng, ends = np.random.default_rng(0), np.cumsum(lengths)[:-1]
    weights = np.split(rng.random(sum(lengths)), ends) if weighted else None
    shapes = {"mu": (), "theta": (3,), "tau": ()}
    chains = {k: np.split(rng.random((sum(lengths), *s)), ends) for k, s in shapes.items()}
    post = cs.Posterior(chains, chain_axis=0, weights=weights, bounds={"tau": (0, 1)}, burn_in=5)
    divergent = np.arange(sum(lengths) - 15) == 1
    return cs.Posterior.from_blocks(with_stats(post.blocks, divergent), post._notes, post.dropped)


def test_a_subset_is_in_the_order_asked_for():
    post = hierarchical()
    part = post[["tau", "theta[2]", "m*"]]
    assert list(part) == ["tau", "theta[2]", "mu"]
    assert (part.notes, part["tau"].bounds) == (post.notes, (0, 1))
    assert cs.hpd(part)["theta[2]"] == cs.hpd(post["theta"][2])
    with pytest.raises(KeyError, match="did you mean 'theta'"):
        post[["mu", "thetta"]]


@pytest.mark.parametrize("lengths", [(30, 30, 30), (20, 30, 40)])
def test_added_variables_share_the_chains_and_weights(lengths):
    post = hierarchical(lengths)
    gap = post["mu"] - post["tau"]
    more = post | {"gap": gap, "padded": gap.values, "flat": gap.block.values.ravel()}
    assert list(more) == [*post, "gap", "padded", "flat"] and "gap" not in post
    assert cs.hpd(more)["gap"] == cs.hpd(more)["padded"] == cs.hpd(more)["flat"] == cs.hpd(gap)
    assert more[["flat"]].notes == post.notes
    assert list({"gap": gap, "mu": gap} | post) == ["gap", "mu", "theta", "tau"]
    with pytest.raises(ValueError, match=r"'gap'.*different weights"):
        post | {"gap": hierarchical(lengths, weighted=False)["mu"]}
    with pytest.raises(ValueError, match="does not fit"):
        post | {"gap": np.ones(7)}


def test_an_added_name_replaces_what_it_means():
    post = hierarchical()
    doubled = post | {"mu": 2 * post["mu"], "theta[1]": post["tau"]}
    assert list(doubled) == ["mu", "theta[0]", "theta[1]", "theta[2]", "tau"]
    assert (doubled["theta"][1] == post["tau"]).values.all()
    assert [n for b in doubled.dropped for n in b.row_names()] == ["theta[0]", "theta[2]", "tau"]
    assert list(doubled | post[["theta"]]) == list(post)


@pytest.mark.parametrize("lengths", [(30, 30, 30), (20, 30, 30)])
def test_dropping_chains(lengths):
    post = hierarchical(lengths)
    kept = post.drop_chains([0])
    assert (kept["theta"].values == post["theta"].values[1:]).all()
    assert (kept["mu"].weights == post["mu"].weights[1:]).all()
    assert kept.dropped[0].chain_lengths == (5, 5)
    assert "Dropped chain 0" in kept.notes[-1]
    assert "diverged" in " ".join(post.drop_chains(1).notes)
    assert "diverged" not in " ".join(kept.notes)
    for chains, message in [([3], "0 to 2"), ([-1], "0 to 2"), (range(3), "no chains")]:
        with pytest.raises(ValueError, match=message):
            post.drop_chains(chains)


@pytest.mark.parametrize("lengths", [(30, 30, 30), (20, 30, 40)])
def test_a_data_frame_goes_back_to_the_same_posterior(lengths):
    post = hierarchical(lengths)
    frame = post.to_pandas()
    assert list(frame)[:6] == [".chain", ".draw", ".log_weight", "divergent__", "mu", "theta[0]"]
    back = cs.Posterior(frame)
    assert back.n_draws == post.n_draws
    assert (back["theta"].values == post["theta"].values).all()
    assert cs.mean(back["mu"]).value == pytest.approx(cs.mean(post["mu"]).value)


def test_a_tidy_frame_has_a_column_for_each_dimension():
    post = hierarchical(weighted=False)
    post = post | {"theta": post["theta"].with_labels(school=list("abc"))}
    frame = post.to_pandas(tidy=True)
    assert list(frame) == [".chain", ".draw", "divergent__", ".variable", "school", ".value"]
    assert (frame[frame.school == "b"][".value"] == post["theta"]["b"].values.ravel()).all()


def test_parts_of_a_dimension_go_to_xarray():
    theta = hierarchical()["theta"].with_labels(school=list("abc"))
    parts = {
        "all": theta,
        "two": theta[1:],
        "sum": theta.sum(keepdims=True),
        "gaps": theta[:, None] - theta,
    }
    dataset = cs.Posterior(parts).to_xarray()
    assert dataset["two"].two_dim_0.values.tolist() == ["b", "c"]
    assert (dataset["all"].dims[2], dataset["sum"].shape[2:]) == ("school", (1,))
