"""`variables=` chooses parameters by name, on every named input."""

from collections.abc import Mapping

import dask.array as da
import emcee
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr
from scipy import stats

import credspan as cs

X = np.random.default_rng(0).gamma(3, size=(200, 6))
NAMES = ["b_age", "b_sex", "z[0]", "z[1]", "z[2]", "sd_age"]
COLUMNS = dict(zip(NAMES, X.T, strict=True))
ARRAYS = {"b_age": X[:, 0], "b_sex": X[:, 1], "z": X[:, 2:5], "sd_age": X[:, 5]}
DATASET = xr.Dataset({k: (("draw", "i")[: v.ndim], v) for k, v in ARRAYS.items()})
INPUTS = {
    "columns": COLUMNS,
    "arrays": ARRAYS,
    "pandas": pd.DataFrame(COLUMNS | {".chain": np.arange(200) // 100}),
    "polars": pl.DataFrame(COLUMNS).lazy(),
    "dataset": DATASET,
    "tree": xr.DataTree.from_dict({"posterior": DATASET}),
    "posterior": cs.Posterior(ARRAYS),
    "draws": cs.Draws(COLUMNS),
}


def row_names(posterior):
    return [name for block in posterior.blocks for name in block.row_names()]


@pytest.mark.parametrize("kind", INPUTS)
@pytest.mark.parametrize(
    ("variables", "kept"),
    [
        ("z", [2, 3, 4]),
        (["sd_age", "b_*"], [0, 1, 5]),
        ("*_age", [0, 5]),
        ("*e*", [0, 1, 5]),
        (["z[2]", "z[0]", "b_se?"], [1, 2, 4]),
        ("~z", [0, 1, 5]),
        (["b_*", "z", "~z[1]", "~*age"], [1, 2, 4]),
        (["b_sex", "~z", "~z[1]"], [1]),
    ],
)
def test_a_name_means_the_same_on_every_input(kind, variables, kept):
    post = cs.Posterior(INPUTS[kind], variables=variables)
    assert row_names(post) == [NAMES[at] for at in kept]
    assert (cs.Draws(post).values.reshape(200, -1) == X[:, kept]).all()


@pytest.mark.parametrize("kind", INPUTS)
@pytest.mark.parametrize(
    ("variables", "message"),
    [
        (["z", "b_agee"], "did you mean 'b_age'"),
        ("~zz", "'zz'"),
        ("z[3]", r"'z\[3\]'"),
        (["z", "~z"], "leaves no parameters"),
        ([], "empty"),
    ],
)
def test_a_name_that_matches_nothing_is_an_error(kind, variables, message):
    with pytest.raises(ValueError, match=message):
        cs.hpd(INPUTS[kind], variables=variables)


def test_results_keep_the_labels_of_the_input():
    xr.testing.assert_identical(
        cs.hpd(DATASET, variables=["*e*", "z", "~b_sex"]).lower,
        cs.hpd(DATASET.drop_vars("b_sex")).lower,
    )
    assert cs.eti(ARRAYS, variables="z[1]").lower == {"z[1]": cs.eti(X[:, 3]).lower}


@pytest.mark.parametrize("kind", INPUTS)
def test_bounds_apply_to_what_is_chosen_and_may_name_the_rest(kind):
    bounds = {"z[1]": (0, 99), "b_age": (0, None), "sd_age": (-1, 0)}
    post = cs.Posterior(INPUTS[kind], variables=["z[1]", "b_sex"], bounds=bounds)
    assert (post["z[1]"].bounds, post["b_sex"].bounds) == ((0, 99), None)
    assert cs.Posterior(INPUTS[kind], variables="b_*", period=[None, 7])["b_sex"].period == 7
    with pytest.raises(ValueError, match="'b_agee'"):
        cs.hpd(INPUTS[kind], variables="z", bounds={"b_agee": (0, None)})


def test_names_are_given_before_they_are_chosen():
    assert list(cs.Posterior(ARRAYS, list("abcd"), variables=["a", "d"])) == ["a", "d"]


def test_what_is_not_chosen_is_not_read(tmp_path):
    class Store(Mapping):
        __iter__, __len__ = ARRAYS.__iter__, ARRAYS.__len__

        def __getitem__(self, name):
            return X[:, 0] if name == "b_age" else pytest.fail(f"{name} was read")

    assert list(cs.hpd(Store(), variables="b_age").lower) == ["b_age"]
    broken = da.zeros(200).map_blocks(lambda _: pytest.fail("computed"), meta=X[:0, 0])
    assert len(cs.summary(ARRAYS | {"w": broken, "site": ["a"] * 200}, variables="z")) == 3
    DATASET.to_netcdf(tmp_path / "fit.nc", engine="h5netcdf")
    with xr.open_dataset(tmp_path / "fit.nc", engine="h5netcdf") as stored:
        cs.hpd(stored, variables="*age*")
        assert not stored["z"].variable._in_memory


def test_choosing_does_not_change_the_burn_in_of_a_sampler():
    sampler = emcee.EnsembleSampler(
        8, 2, lambda p: -0.5 * (p["a"] ** 2 + p["b"] ** 2), parameter_names=["a", "b"]
    )
    sampler.random_state = np.random.RandomState(1).get_state()
    sampler.run_mcmc(np.random.default_rng(1).normal([0, 300], 1, (8, 2)), 300)
    assert cs.hpd(sampler, variables="a")["a"] == cs.hpd(sampler)["a"]


def test_a_dict_of_exact_posteriors():
    exact = {"a": stats.norm([0, 5], 1), "b": stats.beta(4, 8)}
    assert cs.quantile(exact, 0.5, variables=["a", "~a[0]"]) == {"a[1]": 5}


def test_a_column_that_is_no_parameter_may_be_left_out():
    table = pd.DataFrame(COLUMNS).assign(site="a", lp__=-1.0)
    lower = cs.hpd(table, variables=["~site", "~lp__", "~z"]).lower
    assert lower.index.tolist() == ["b_age", "b_sex", "sd_age"]


def test_a_tolerance_may_name_what_is_left_out():
    assert list(cs.draws_needed(ARRAYS, dict.fromkeys(ARRAYS, 0.1), variables="z")) == ["z"]
