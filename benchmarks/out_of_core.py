"""`summary` of a Zarr store several times larger than the memory of the Dask workers."""

import argparse
import resource
import sys
import tempfile
import time

import dask.array as da
import numpy as np
import zarr
from dask.distributed import Client, LocalCluster

import credspan as cs

CHAINS, DRAWS = 4, 2000
PARAMETERS_PER_CHUNK = 250
WORKERS, MEMORY_LIMIT = 2, 300 * 10**6
COLUMNS = ("mean", "sd", "median", "mode", "lower", "upper", "mcse_lower", "mcse_upper")
COLUMNS += ("pieces", "ess_bulk", "ess_tail", "rhat")


def slabs(store):
    for start in range(0, store.shape[2], PARAMETERS_PER_CHUNK):
        yield slice(start, start + PARAMETERS_PER_CHUNK)


def write_store(path, parameters):
    """Each chunk holds one chain, as a sampler writes them, so the draws must be rechunked."""
    shape, chunks = (CHAINS, DRAWS, parameters), (1, DRAWS, PARAMETERS_PER_CHUNK)
    store = zarr.create_array(path, shape=shape, chunks=chunks, dtype="f8", compressors=None)
    rng = np.random.default_rng(0)
    for slab in slabs(store):
        store[..., slab] = rng.standard_normal((CHAINS, DRAWS, PARAMETERS_PER_CHUNK))
    return store


def peak_memory():
    """This process's largest resident size, in bytes."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024


def summarise_on_cluster(path):
    cluster = LocalCluster(
        n_workers=WORKERS,
        threads_per_worker=1,
        memory_limit=MEMORY_LIMIT,
        host="127.0.0.1",
        dashboard_address=None,
    )
    with cluster, Client(cluster) as client:
        start = time.perf_counter()
        summary = cs.summary(da.from_zarr(path), chain_axis=0)
        return summary, time.perf_counter() - start, max(client.run(peak_memory).values())


def equals_in_memory(summary, store):
    """Whether each row has the same bits as in a summary of its slab, read into memory."""
    for slab in slabs(store):
        expected = cs.summary(store[..., slab], chain_axis=0)
        if not all(np.array_equal(summary[c][slab], expected[c], equal_nan=True) for c in COLUMNS):
            return False
    return True


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chunks", type=int, default=120, help="the store's size, in 16 MB slabs")
    with tempfile.TemporaryDirectory() as path:
        store = write_store(path, parser.parse_args().chunks * PARAMETERS_PER_CHUNK)
        summary, seconds, peak = summarise_on_cluster(path)
        equal = equals_in_memory(summary, store)
    print("| Store | Workers | Limit of each | Peak of each | Time | Equal to in-memory |")
    print("|--:|--:|--:|--:|--:|---|")
    sizes = f"{MEMORY_LIMIT / 1e6:,.0f} MB | {peak / 1e6:,.0f} MB"
    print(f"| {store.nbytes / 1e6:,.0f} MB | {WORKERS} | {sizes} | {seconds:.1f} s | {equal} |")
    return 0 if equal else 1


if __name__ == "__main__":
    sys.exit(main())
