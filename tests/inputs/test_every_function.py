"""Every function on draws gives the same numbers through every kind of input."""

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr

import credspan as cs

X = np.random.default_rng(0).gamma(3, size=(4, 200))
W = np.random.default_rng(1).random((4, 200))
DIMS = ("chain", "draw")
COLUMNS = {"x": X.T.ravel(), ".chain": np.arange(800) % 4, ".log_weight": np.log(W).T.ravel()}
DATASET = xr.Dataset({"x": (DIMS, X), ".log_weight": (DIMS, np.log(W))})

INPUTS = {
    "dict": {"x": cs.Draws(X, chain_axis=0, weights=W)},
    "Posterior": cs.Posterior(X, "x", chain_axis=0, weights=W),
    "pandas": pd.DataFrame(COLUMNS),
    "polars": pl.DataFrame(COLUMNS),
    "Dataset": DATASET.transpose(),
    "DataTree": xr.DataTree.from_dict({"posterior": DATASET}),
    "Dask": {"x": cs.Draws(da.from_array(X, 70), chain_axis=0, weights=W)},
    "lazy Dataset": DATASET.chunk(chain=1),
}
FUNCTIONS = {
    "hpd": lambda draws, **options: cs.hpd(draws, **options).width,
    "eti": lambda draws, **options: cs.eti(draws, [0.5, 0.9], **options).lower,
    "mode": cs.mode,
    "ess": cs.ess,
    "rhat": cs.rhat,
    "mean": lambda draws, **options: cs.mean(draws, **options).mcse,
    "mcse": lambda draws, **options: cs.mcse(draws, **options).upper,
    "draws_needed": lambda draws, **options: cs.draws_needed(draws, 0.01, **options),
}


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize("kind", INPUTS)
def test_numbers(kind, function):
    expected = FUNCTIONS[function](X[:, 20:], chain_axis=0, weights=W[:, 20:])
    found = FUNCTIONS[function](INPUTS[kind], burn_in=20)["x"]
    assert np.asarray(found) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("kind", INPUTS)
def test_summary(kind):
    expected = cs.summary({"x": X}, chain_axis=0, weights=W, burn_in=20)
    assert str(cs.summary(INPUTS[kind], burn_in=20)) == str(expected)
    assert "Dropped the first 20 of 200 draws" in str(expected)


@pytest.mark.parametrize("kind", INPUTS)
def test_regions(kind):
    expected = cs.hpd_region(X, chain_axis=0, weights=W)
    one, several = (cs.hpd_region(INPUTS[kind], prob)["x"] for prob in (0.95, [0.5, 0.95]))
    if isinstance(one, da.Array):
        one, several = one.compute(), several.compute()
    assert one.pieces == pytest.approx(expected.pieces)
    assert several[1].pieces == pytest.approx(expected.pieces)
