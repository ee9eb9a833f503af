"""Each kind of input beside its peer, and what its adapter adds to a plain array's time."""

import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import credspan as cs
from benchmarks.harness import Case, main, measure
from credspan import _adapters
from credspan._data.compute import compute, field, periods

CHAINS, DRAWS = 4, 1000
SIZES = (5, 1000)


def chains(rng: np.random.Generator, parameters: int) -> np.ndarray:
    return rng.standard_gamma(3.0, (CHAINS, DRAWS, parameters))


def columns(x: np.ndarray) -> dict[str, np.ndarray]:
    by_parameter = x.reshape(CHAINS * DRAWS, -1).T
    return {f"theta[{at}]": column.copy() for at, column in enumerate(by_parameter)}


def with_chains(x: np.ndarray) -> dict[str, np.ndarray]:
    chain, iteration = np.divmod(np.arange(CHAINS * DRAWS), DRAWS)
    return {".chain": chain, ".iteration": iteration} | columns(x)


def data_array(x: np.ndarray) -> Any:
    import xarray as xr

    dims = ("chain", "draw", "school")
    return xr.DataArray(x, {dim: np.arange(n) for dim, n in zip(dims, x.shape, strict=True)}, dims)


def dataset(x: np.ndarray) -> Any:
    """Five variables that share the parameters."""
    import xarray as xr

    parts = np.split(x, 5, axis=2)
    return xr.Dataset({f"v{at}": data_array(part.copy()) for at, part in enumerate(parts)})


def emcee_backend(x: np.ndarray) -> Any:
    from emcee.backends import Backend

    backend = Backend()
    backend.reset(32, x.shape[2])
    backend.chain = x.reshape(-1, 32, x.shape[2])
    backend.iteration = len(backend.chain)
    return backend


def converters() -> dict[str, Callable[[np.ndarray], Any]]:
    import pandas as pd
    import polars as pl
    import xarray as xr

    return {
        "Draws": lambda x: cs.Draws(x, chain_axis=0),
        "Posterior": lambda x: cs.Posterior(x, chain_axis=0),
        "dict": columns,
        "pandas": lambda x: pd.DataFrame(columns(x)),
        "pandas with chain columns": lambda x: pd.DataFrame(with_chains(x)),
        "pandas with separate columns": lambda x: pd.DataFrame(columns(x), copy=False),
        "polars": lambda x: pl.DataFrame(columns(x)),
        "DataArray": data_array,
        "Dataset": dataset,
        "DataTree": lambda x: xr.DataTree.from_dict({"posterior": dataset(x)}),
        "emcee": emcee_backend,
    }


def cases() -> Iterator[Case]:
    import arviz as az
    import dask.array as da
    from numpyro.diagnostics import hpdi

    tails = [0.025, 0.975]
    by_arviz = (cs.hpd, {"ArviZ": lambda data: az.hdi(data, prob=0.95)})
    by_frame = {"DataFrame.quantile": lambda frame: frame.quantile(tails)}
    by_polars = {"DataFrame.quantile": lambda frame: [frame.quantile(q, "linear") for q in tails]}
    calls = {
        "Draws": (cs.hpd, {"NumPyro": lambda d: hpdi(d.values.reshape(CHAINS * DRAWS, -1), 0.95)}),
        "dict": (cs.hpd, {"NumPyro": lambda d: {name: hpdi(x, 0.95) for name, x in d.items()}}),
        "pandas": (cs.eti, by_frame),
        "polars": (cs.eti, by_polars),
        "DataArray": by_arviz,
        "Dataset": by_arviz,
        "DataTree": by_arviz,
        "emcee": (cs.hpd, {"emcee's burn-in recipe + NumPyro": lambda b: hpdi(settled(b), 0.95)}),
    }
    convert = converters()
    for size in SIZES:
        for name, (ours, peers) in calls.items():
            yield Case(
                f"{ours.__name__}, {name}, 4,000 × {size:,}",
                lambda rng, size=size, name=name: convert[name](chains(rng, size)),
                ours,
                peers,
                rounds=3,
            )
    yield Case(
        "eti, Dask, 4,000 × 1,000 in 4 chunks",
        lambda rng: da.from_array(chains(rng, 1000).reshape(-1, 1000), (-1, 250)),
        lambda x: cs.eti(x).width.compute(),
        {"dask.array.quantile": lambda x: da.quantile(x, tails, axis=0).compute()},
        rounds=3,
    )


def settled(backend: Any) -> np.ndarray:
    """The draws after twice the autocorrelation time, as emcee's tutorial takes them."""
    return backend.get_chain(discard=int(2 * backend.get_autocorr_time(tol=0).max()), flat=True)


def adapter_alone(data: Any) -> Any:
    """All that `hpd` does but the native call."""
    source = _adapters.adapt(data, {})
    results = compute(source.blocks, lambda _: np.zeros(2 * max(SIZES)), 2)
    return [field(source, results, end) for end in (0, 1)], periods(source)


def print_overheads() -> None:
    """Each adapter's time on 4,000 × 1,000 draws, beside that of `hpd` on a plain array."""
    print("| Input | Its adapter | hpd on an array | Added |\n|---|--:|--:|--:|")
    for name, convert in converters().items():

        def make(rng: np.random.Generator, convert: Any = convert) -> tuple[Any, np.ndarray]:
            x = chains(rng, max(SIZES))
            return convert(x), x.reshape(CHAINS * DRAWS, -1)

        plain = {"array": lambda pair: cs.hpd(pair[1])}
        _, ours, base, *_ = measure(
            Case(name, make, lambda p: adapter_alone(p[0]), plain, rounds=3)
        )
        print(f"| {name} | {ours * 1e3:.2f} ms | {base * 1e3:.2f} ms | {ours / base:.0%} |")


if __name__ == "__main__":
    print_overheads() if sys.argv[1:] == ["overhead"] else main(cases())
