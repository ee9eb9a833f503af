import dask
import dask.array as da
import numpy as np
import pytest
import xarray as xr
from dask.distributed import Client, LocalCluster
from numpy.testing import assert_array_equal

import credspan as cs
from credspan import _adapters, _core
from credspan._data.compute import compute
from credspan._data.joined import matrix

X = np.random.default_rng(0).gamma(3, size=(4, 150, 3, 4))
W = np.random.default_rng(1).random((4, 150))


def refuse_to_compute(*args, **keywords):
    raise AssertionError("a lazy input was computed")


@pytest.mark.parametrize("chunks", [-1, (-1, -1, 2, 1), (1, 40, -1, 3)])
@pytest.mark.parametrize(
    "options",
    [
        {"chain_axis": 0},
        {"axis": 1},
        {"axis": (0, 1, 3)},
        {"axis": (0, 1, 2, 3)},
        {"chain_axis": 0, "weights": W, "burn_in": 10},
        {"chain_axis": 0, "period": [5, None, 7, 8], "bounds": (0, None)},
    ],
)
def test_intervals_stay_lazy_and_equal_those_in_memory(chunks, options):
    with dask.config.set(scheduler=refuse_to_compute):
        interval = cs.hpd(da.from_array(X, chunks), [0.5, 0.9], **options)
        lazy = (*interval, interval.width)
    expected = cs.hpd(X, [0.5, 0.9], **options)
    assert all(isinstance(part, da.Array) for part in lazy)
    assert_array_equal(dask.compute(*lazy), (*expected, expected.width))


def test_xarray_and_draws_stay_lazy():
    dims = ("chain", "draw", "i", "j")
    dataset = xr.Dataset({"a": (dims, X), "b": (dims[:2], W)})
    mixed = dataset.assign(a=dataset.a.chunk(draw=50, j=2))
    with dask.config.set(scheduler=refuse_to_compute):
        lower = cs.eti(mixed).lower
        post = cs.Posterior(mixed)
        upper = cs.hpd(np.log(post["a"][0] @ np.ones(4)) * (post["b"] > 0.5)).upper
    xr.testing.assert_identical(lower.compute(), cs.eti(dataset).lower)
    assert upper.compute() == cs.hpd((np.log(X[:, :, 0] @ np.ones(4)) * (W > 0.5)).ravel()).upper


def test_masks_unknown_sizes_and_automatic_burn_in():
    x = np.r_[np.full(30, 99.0), X.ravel()]
    lazy = da.from_array(x, 100)
    for draws in (da.ma.masked_equal(lazy, 99), lazy[lazy < 99]):
        assert cs.hpd(draws, 1.0).upper.compute() == X.max()
        assert matrix(_adapters.adapt(draws, {})).values.max() == X.max()
    assert cs.hpd(lazy, burn_in="auto").upper.compute() == cs.hpd(x, burn_in="auto").upper


def test_bounds_are_checked_chunk_by_chunk():
    interval = cs.hpd({"rate": da.from_array(X, 2)}, chain_axis=0, bounds=(1, None))
    with pytest.raises(ValueError, match="rate has a draw"):
        interval.lower["rate"].compute()


def is_serial(blocks):
    serial = _core.set_serial(True)
    _core.set_serial(serial)
    return np.full(blocks[0].size, serial)


def test_tasks_start_no_threads_of_their_own():
    blocks = _adapters.adapt(da.from_array(X, 2), {"chain_axis": 0}).blocks
    assert compute(blocks, is_serial, 1, bool)[0].compute(scheduler="sync").all()
    assert not is_serial(blocks).any()


def test_worker_processes_give_the_results_in_memory():
    lazy = da.from_array(X, (1, -1, 2, 2))
    options = {"chain_axis": 0, "weights": W}
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster):
        assert_array_equal(dask.compute(*cs.hpd(lazy, **options)), cs.hpd(X, **options))
        assert cs.summary(lazy, **options).to_json() == cs.summary(X, **options).to_json()
        assert_array_equal(cs.ess(lazy, **options).compute(), cs.ess(X, **options))
        assert cs.hpd_region(lazy, **options).compute()[2, 3] == cs.hpd_region(X, **options)[2, 3]


def test_map_keeps_a_lazy_mask():
    masked = da.ma.masked_greater(da.arange(200.0, chunks=50), 100)
    assert cs.hpd(cs.Draws(masked).map(float), 1) == (0, 100)
