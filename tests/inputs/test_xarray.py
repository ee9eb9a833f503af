from itertools import permutations

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_array_equal

import credspan as cs

X = np.random.default_rng(0).normal(size=(3, 40, 2))
W = np.random.default_rng(1).random((3, 40))
THETA = xr.DataArray(
    X,
    {"chain": range(3), "draw": range(40), "school": ["a", "b"], "size": ("school", [10, 20])},
    ("chain", "draw", "school"),
    "theta",
)
DATASET = xr.Dataset({"mu": THETA.isel(school=0, drop=True), "theta": THETA})
WEIGHTS = xr.DataArray(W, {"chain": range(3), "draw": range(40)}, ("chain", "draw"))


@pytest.mark.parametrize("order", list(permutations(THETA.dims)))
def test_dimensions_are_found_by_name(order):
    array = THETA.transpose(*order)
    expected = THETA.isel(chain=0, draw=0, drop=True).copy(data=cs.hpd(X, chain_axis=0).lower)
    xr.testing.assert_identical(cs.hpd(array).lower, expected)
    assert_array_equal(cs.Draws(array).values, X)
    assert np.shares_memory(cs.Draws(array).values, X)
    in_own_order = WEIGHTS.transpose(*(dim for dim in order if dim != "school")).values
    for weights in (
        WEIGHTS,
        WEIGHTS.T,
        WEIGHTS[::-1],
        in_own_order,
        in_own_order.ravel(),
        cs.Draws(WEIGHTS),
    ):
        assert_array_equal(cs.Draws(array, weights=weights).weights, W)


def test_a_dataset_gives_datasets():
    interval = cs.eti(DATASET, [0.5, 0.9])
    expected = DATASET.quantile([0.25, 0.05], ("chain", "draw"))
    assert interval.lower["theta"].dims == ("prob", "school")
    assert interval.lower["prob"].values.tolist() == [0.5, 0.9]
    assert interval["theta"].lower.values == pytest.approx(expected["theta"].values)
    assert interval.width["mu"].values == pytest.approx(interval["theta"].width[:, 0].values)


def test_a_variable_may_be_called_prob():
    assert cs.hpd(DATASET.rename(mu="prob"), [0.5, 0.9]).lower["prob"].dims == ("prob_",)


def test_elements_are_named_by_their_coordinates():
    post = cs.Posterior(DATASET, period={"theta[b]": 7})
    assert_array_equal(post["theta[b]"].values, X[..., 1])
    assert_array_equal(post["theta"].period, [0, 7])
    assert np.exp(post["theta"]).block.row_names() == ["x[a]", "x[b]"]
    xr.testing.assert_equal(post.to_xarray(), DATASET.drop_vars("size"))


@pytest.mark.parametrize("stacking", [("chain", "draw"), ("draw", "chain")])
def test_a_stacked_dimension_keeps_its_chains(stacking):
    stacked = DATASET.assign(w=WEIGHTS).stack(sample=stacking)
    theta = cs.Posterior(stacked, weights="w")["theta"]
    assert_array_equal(theta.values, X)
    assert_array_equal(theta.weights, W)
    xr.testing.assert_identical(cs.hpd(stacked).lower, cs.hpd(DATASET.assign(w=WEIGHTS)).lower)


def test_other_dimensions_must_be_named():
    array = THETA.rename(chain="walker", draw="step")
    with pytest.raises(ValueError, match="axis= and chain_axis="):
        cs.hpd(array)
    assert_array_equal(cs.Draws(array, axis="step", chain_axis="walker").values, X)
    assert cs.hpd(THETA, axis="draw").lower.dims == ("chain", "school")
    with pytest.raises(ValueError, match="no dimension 'time'"):
        cs.hpd(array, axis="time")


def test_what_is_not_a_parameter_is_left_out():
    post = cs.Posterior(DATASET.assign(lp__=WEIGHTS, observed=("school", [1, 2])))
    assert list(post) == ["mu", "theta"]
    assert post.notes == ("Left out observed: no 'draw' dimension.",)


def test_weights_in_a_dataset_must_be_settled():
    for data in (DATASET.assign(weight=WEIGHTS), THETA.assign_coords(weight=WEIGHTS)):
        with pytest.raises(ValueError, match="weights=False"):
            cs.hpd(data)
        assert_array_equal(cs.Posterior(data, weights="weight")["theta"].weights, W)


def with_groups(kind, **groups):
    if kind == "DataTree":
        return xr.DataTree.from_dict(groups)
    arviz = pytest.importorskip("arviz")
    if arviz.__version__.startswith("0."):
        return arviz.InferenceData(**groups)
    return arviz.from_dict(
        {name: dict(group.data_vars.variables) for name, group in groups.items()}
    )


@pytest.mark.filterwarnings(r"ignore:\s*ArviZ is undergoing:FutureWarning")
@pytest.mark.parametrize("kind", ["DataTree", "ArviZ"])
def test_groups(kind):
    posterior = DATASET.rename(mu="weight")
    data = with_groups(kind, warmup_posterior=posterior + 9, posterior=posterior, prior=DATASET * 5)
    assert cs.hpd(data)["weight"] == cs.hpd(X[..., 0].ravel())
    assert cs.hpd(data, group="prior")["mu"] == cs.hpd(data.prior)["mu"] == cs.hpd(5 * DATASET.mu)
    with pytest.raises(ValueError, match="log_weights='logwt'"):
        cs.hpd(with_groups(kind, posterior=DATASET.rename(mu="logwt")))
    with pytest.raises(ValueError, match=r"no 'posterior' group.*prior"):
        cs.hpd(with_groups(kind, prior=DATASET))


@pytest.mark.parametrize(("dim", "logs"), [("chain", 9 * W[:, :1]), ("draw", 9 * W[:1])])
def test_weights_along_one_draw_dimension_broadcast(dim, logs):
    plain = xr.DataArray(X, dims=("chain", "draw", "k"))
    labelled = xr.DataArray(logs.ravel(), dims=dim)
    expected = np.asarray(cs.hpd(X, 0.5, chain_axis=0, log_weights=np.broadcast_to(logs, W.shape)))
    assert_array_equal(cs.hpd(plain, 0.5, log_weights=labelled), expected)
    assert_array_equal(cs.hpd(plain.assign_coords({".log_weight": labelled}), 0.5), expected)
    assert_array_equal(
        cs.hpd(xr.Dataset({"x": plain, ".log_weight": labelled}), 0.5)["x"], expected
    )
    with pytest.raises(ValueError, match="could be a parameter"):
        cs.hpd(xr.Dataset({"x": plain, "log_weight": labelled}))


def test_log_weights_of_the_wrong_shape_are_not_dropped():
    with pytest.raises(ValueError, match="must have dimensions"):
        cs.hpd(xr.Dataset({"theta": THETA, ".log_weight": THETA}))


def test_labelled_periods_are_not_paired_by_position():
    with pytest.raises(TypeError, match="labels of period"):
        cs.hpd(THETA, period=abs(THETA).max(["chain", "draw"])[::-1])


def test_variables_whose_labels_disagree_keep_their_own():
    a = xr.DataArray(X, {"k": ["p", "q"]}, ("chain", "draw", "k"))
    dataset = cs.Posterior({"a": a, "b": a[..., ::-1]}).to_xarray()
    assert_array_equal(dataset["a"].sel(k="p"), X[..., 0])
    assert_array_equal(dataset["b"].sel(b_dim_0="p"), X[..., 0])


def test_a_frame_of_chains_by_draws_is_one_quantity():
    frame = xr.DataArray(X[..., 0], dims=("chain", "draw")).to_pandas()
    assert cs.rhat(frame) == cs.rhat(frame.T) == cs.rhat(X[..., 0], chain_axis=0)
