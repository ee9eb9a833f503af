"""emcee's HDF5, ArviZ's netCDF and Zarr, NumPy's arrays and Parquet."""

import json
import shutil
import sys

import emcee
import h5py
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr

import credspan as cs

DRAWS = np.random.default_rng(0).normal(size=(4, 120, 3))


def run_emcee(path, steps, stop=None, name="mcmc", blobs_dtype=None):
    def log_prob(x):
        return (-x @ x / 2, x.sum(), x[0]) if blobs_dtype != () else -x @ x / 2

    backend = emcee.backends.HDFBackend(path, name)
    sampler = emcee.EnsembleSampler(
        4, 2, log_prob, backend=backend, blobs_dtype=blobs_dtype or None
    )
    for step, _ in enumerate(sampler.sample(DRAWS[:, 0, :2], iterations=steps), 1):
        if step == stop:
            break
    return backend


@pytest.mark.parametrize("stop", [1, 6])
def test_emcee_zero_padding_is_not_draws(tmp_path, stop):
    fields = [("total", float), ("first", float)]
    backend = run_emcee(tmp_path / "run.h5", 50, stop, blobs_dtype=fields)
    post = cs.read(tmp_path / "run.h5", burn_in=0)
    assert list(post) == ["x[0]", "x[1]", "total", "first"]
    assert np.array_equal(post["x"].values, backend.get_chain().swapaxes(0, 1))
    assert np.array_equal(post["first"].values, post["x[0]"].values)
    assert post.blocks[0].ensemble


def test_emcee_array_blobs_names_and_variables(tmp_path):
    run_emcee(tmp_path / "run.h5", 3)
    post = cs.read(tmp_path / "run.h5", names=["a", "b"], variables=["a", "blobs[1]"])
    assert np.array_equal(post["a"].values, post["blobs[1]"].values)
    assert len(post) == 2


def test_emcee_runs_are_chosen_by_group(tmp_path):
    path = tmp_path / "run.h5"
    run_emcee(path, 2, name="burnin", blobs_dtype=())
    assert cs.read(path).n_draws == 2
    run_emcee(path, 3, name="runs/production", blobs_dtype=())
    with pytest.raises(ValueError, match="burnin, runs/production"):
        cs.read(path)
    assert cs.read(path, group="runs/production").n_draws == 3
    emcee.backends.HDFBackend(path).reset(4, 2)
    with pytest.raises(ValueError, match="no stored steps"):
        cs.read(path)


def test_emcee_burn_in_is_chosen_from_the_chain(tmp_path):
    chain = np.random.default_rng(0).normal(size=(600, 8, 2))
    chain += 30 * np.exp(-np.arange(600) / 15)[:, None, None]
    with h5py.File(tmp_path / "run.h5", "w") as file:
        file["mcmc/chain"] = chain
        file["mcmc"].attrs.update(nwalkers=8, ndim=2, iteration=600)
    post = cs.read(tmp_path / "run.h5")
    assert 400 < post.n_draws < 555
    assert "chosen from the chain" in post.notes[0]


def inference_data(values=DRAWS):
    def group(shift):
        variables = {
            "mu": (("draw", "chain"), values[..., 0].T.astype(np.float32) + shift),
            "theta": (("chain", "school", "draw"), values.swapaxes(1, 2) + shift),
        }
        return xr.Dataset(variables, {"school": np.array(["A", "St. Paul's", "C"], object)})

    stats = xr.Dataset({"diverging": (("chain", "draw"), values[..., 0] == values.flat[0])})
    groups = {"prior": group(9), "warmup_posterior": group(5), "posterior": group(0)}
    return xr.DataTree.from_dict(groups | {"sample_stats": stats})


@pytest.fixture(params=["netcdf", "zarr 2", "zarr 3", "zip"])
def store(request, tmp_path):
    path = tmp_path / "fit"
    if request.param == "netcdf":
        inference_data().to_netcdf(path, engine="h5netcdf")
        return path
    inference_data().to_zarr(path, zarr_format=3 if "3" in request.param else 2, consolidated=False)
    return shutil.make_archive(path, "zip", tmp_path, "fit") if request.param == "zip" else path


@pytest.mark.filterwarnings("ignore:The codec `vlen-utf8`")  # from Zarr 3.1.0, on writing
def test_arviz_posterior_is_found_by_name(store):
    post = cs.read(store)
    assert sorted(post) == ["mu", "theta"]
    assert np.array_equal(post["theta"].values, DRAWS)
    assert np.array_equal(post["mu"].values, DRAWS[..., 0].astype(np.float32))
    assert post.notes[0].startswith("1 of 480 transitions diverged")
    prior = cs.read(store, group="prior", variables="theta[St*")
    assert list(prior) == ["theta[St. Paul's]"]
    assert np.array_equal(prior["theta[St. Paul's]"].values, DRAWS[..., 1] + 9)


def test_arviz_without_a_posterior(tmp_path):
    inference_data().drop_nodes("posterior").to_netcdf(tmp_path / "fit.nc", engine="h5netcdf")
    with pytest.raises(ValueError, match=r"fit\.nc: there is no 'posterior' group"):
        cs.read(tmp_path / "fit.nc")


def test_a_dataset_with_one_sample_dimension(tmp_path):
    xr.Dataset({"mu": ("sample", DRAWS[0, :, 0])}).to_netcdf(tmp_path / "a.nc", engine="h5netcdf")
    assert np.array_equal(cs.read(tmp_path / "a.nc")["mu"].values, DRAWS[:1, :, 0])


def test_whole_runs_are_pooled_only_when_named(tmp_path):
    inference_data().to_netcdf(tmp_path / "1.nc", engine="h5netcdf")
    inference_data(DRAWS[:1, :50]).to_netcdf(tmp_path / "2.nc", engine="h5netcdf")
    assert cs.read(tmp_path / "*.nc").n_draws == (120, 120, 120, 120, 50)
    with pytest.raises(ValueError, match="more than one run"):
        cs.read(tmp_path)


def test_a_zarr_store_is_never_unpickled(tmp_path):
    inference_data().to_zarr(tmp_path, zarr_format=2, consolidated=False)
    path = tmp_path / "posterior" / "mu" / ".zarray"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"compressor": {"id": "pickle"}}))
    with pytest.raises(ValueError, match=r"is pickled|'pickle'"):
        cs.read(tmp_path)


def test_npz_says_which_layout_it_assumed(tmp_path):
    path = tmp_path / "draws.npz"
    np.savez(path, mu=DRAWS[..., 0], theta=DRAWS, y=np.arange(8), seed=1, model="eight")
    post = cs.read(path)
    assert (list(post), post["theta"].values.shape) == (["mu", "theta"], (4, 120, 3))
    assert "Assumed the axes are (chain, draw, ...)" in post.notes[1]
    assert "seed, model" in post.notes[0]
    assert "Left out y" in post.notes[2]
    np.savez(path, mu=DRAWS[0, :, 0], theta=DRAWS[0])
    post = cs.read(path)
    assert post["theta"].values.shape == (1, 120, 3)
    assert "Assumed the axes are (draw, ...)" in post.notes[0]


def test_another_layout_can_be_given(tmp_path):
    np.savez(tmp_path / "a.npz", theta=DRAWS.swapaxes(0, 1))
    np.save(tmp_path / "a.npy", DRAWS.swapaxes(0, 1))
    for path, name in [(tmp_path / "a.npz", "theta"), (tmp_path / "a.npy", "x")]:
        with pytest.raises(ValueError, match="chain_axis=1"):
            cs.read(path)
        post = cs.read(path, chain_axis=1)
        assert post.notes == ()
        assert np.array_equal(post[name].values, DRAWS)


def test_npy_files_are_chains_and_records_are_tables(tmp_path):
    for chain, values in enumerate(DRAWS):
        np.save(tmp_path / f"chain{chain}.npy", values)
    assert np.array_equal(cs.read(tmp_path, names=["a", "b", "c"])["b"].values, DRAWS[..., 1])
    np.save(tmp_path / "records.npy", np.rec.fromarrays([[0, 1], [1, 3]], names="a,w"))
    assert cs.read(tmp_path / "records.npy", weights="w")["a"].weights.tolist() == [[1, 3]]


def test_object_arrays_are_never_unpickled(tmp_path):
    objects = np.array([1.0, None])
    np.save(tmp_path / "a.npy", objects)
    np.savez(tmp_path / "a.npz", mu=DRAWS, objects=objects)
    for name in ("a.npy", "a.npz"):
        with pytest.raises(ValueError, match=f"{name} .* unpickling"):
            cs.read(tmp_path / name)


def test_parquet_rows_are_grouped_by_their_chain(tmp_path):
    chain, draw = np.divmod(np.arange(480), 120)
    frame = pd.DataFrame({"chain": chain, "draw": draw, "mu": DRAWS[..., 0].ravel(), "by": "me"})
    shuffled = frame.sample(frac=1, random_state=0)
    shuffled.to_parquet(tmp_path / "0")
    shuffled.set_index(["chain", "draw"]).to_parquet(tmp_path / "1")
    lettered = frame.assign(chain=pd.Categorical.from_codes(chain, list("wxyz")))
    pl.from_pandas(lettered).sort("draw", "chain").write_parquet(tmp_path / "2")
    for name in "012":
        post = cs.read(tmp_path / name)
        assert list(post) == ["mu"]
        assert np.array_equal(post["mu"].values, DRAWS[..., 0])
    assert cs.read(tmp_path).n_chains == 12


@pytest.mark.parametrize("name", ["a.h5", "a.npy", "a.npz", "a.parquet"])
def test_a_damaged_file_is_named(tmp_path, name):
    run_emcee(tmp_path / "a.h5", 1)
    np.save(tmp_path / "a.npy", DRAWS)
    np.savez(tmp_path / "a.npz", a=DRAWS)
    pd.DataFrame({"a": DRAWS.ravel()}).to_parquet(tmp_path / "a.parquet")
    path = tmp_path / name
    path.write_bytes(path.read_bytes()[:1000])
    with pytest.raises(ValueError, match=f"{name} cannot be read as"):
        cs.read(path)


def test_a_missing_library_names_the_extra(tmp_path, monkeypatch):
    run_emcee(tmp_path / "a.h5", 1)
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(ModuleNotFoundError, match="'io' extra"):
        cs.read(tmp_path / "a.h5")
