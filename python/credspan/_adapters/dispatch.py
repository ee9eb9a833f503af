"""Choosing the adapter for an input, without importing any library that the user has not."""

from collections.abc import Mapping, Sequence
from numbers import Number
from typing import Any

import numpy as np

from credspan._adapters import arrays, dimensions, ensemble, frames, named, nested, numpyro, stan
from credspan._data.block import Adapted, Source
from credspan._data.names import check_distinct
from credspan._types.coercion import is_instance
from credspan._types.options import Options

_ARRAY_PROTOCOLS = ("__array__", "__array_interface__", "__buffer__")
_SAMPLERS = (
    ("numpyro.infer", ("MCMC",), numpyro.adapt),
    ("cmdstanpy", stan.FITS, stan.adapt),
    ("dynesty.utils", ("Results",), nested.adapt_dynesty),
    ("nautilus", ("Sampler",), nested.adapt_nautilus),
)


def to_source(posterior: Any, options: Options) -> Source:
    """Blocks with their axes, weights and labels; the other options are still to be applied."""
    group = options.get("group")
    if group is None and type(posterior) is dict:
        return named.adapt(posterior, options, to_source)
    if group is None and is_instance(posterior, "polars", "DataFrame", "LazyFrame", "Series"):
        return frames.adapt_polars(posterior, options)
    if group is None and isinstance(posterior, Adapted):
        return posterior._source(options)
    if dimensions.has_groups(posterior):
        return dimensions.adapt_group(posterior, options)
    if group is not None:
        kind = type(posterior).__name__
        raise ValueError(f"group={group!r} needs a DataTree or InferenceData, not a {kind}")
    if is_instance(posterior, "xarray", "DataArray"):
        return dimensions.adapt_array(posterior, options)
    if is_instance(posterior, "xarray", "Dataset"):
        return dimensions.adapt_dataset(posterior, options)
    if is_instance(posterior, "dask.dataframe", "DataFrame", "Series"):
        posterior = posterior.compute()
    if is_instance(posterior, "anesthetic.weighted_pandas", "WeightedDataFrame", "WeightedSeries"):
        return nested.adapt_anesthetic(posterior, options)
    if is_instance(posterior, "pandas", "DataFrame", "Series"):
        return frames.adapt_pandas(posterior, options)
    if is_instance(posterior, "emcee", "EnsembleSampler") or is_instance(
        posterior, "emcee.backends", "Backend"
    ):
        return ensemble.adapt(posterior, options)
    if isinstance(posterior, np.ndarray) and (fields := posterior.dtype.names):
        posterior = {name: posterior[name] for name in fields}
    if is_instance(posterior, "pyarrow", "Table", "RecordBatch"):
        check_distinct(posterior.column_names)
        posterior = dict(
            zip(posterior.column_names, map(np.asarray, posterior.columns), strict=True)
        )
    if isinstance(posterior, Mapping):
        return named.adapt(posterior, options, to_source)
    if not isinstance(posterior, list | tuple):
        for module, classes, adapt in _SAMPLERS:
            if is_instance(posterior, module, *classes):
                return adapt(posterior, options)
        _refuse_unknown(posterior)
    return arrays.adapt(posterior, options)


def _refuse_unknown(posterior: Any) -> None:
    """Refuse an object that NumPy would only wrap, rather than read as an array."""
    kind = type(posterior)
    is_array = any(hasattr(kind, name) for name in _ARRAY_PROTOCOLS)
    if is_array or isinstance(posterior, Number | Sequence):
        return
    if hasattr(kind, "support") or kind.__name__ == "Grid":
        raise TypeError(
            "this needs draws, and an exact posterior cannot stand among them; credspan.simulate "
            "makes draws from one"
        )
    raise TypeError(
        f"cannot find draws in a {kind.__name__}. Pass an "
        "array or a list; a dict of arrays; a pandas, polars or Arrow table; an xarray or ArviZ "
        "object; Draws or a Posterior; emcee's sampler or backend; NumPyro's MCMC; a CmdStanPy "
        "fit; dynesty's Results; nautilus's Sampler; or anesthetic's samples. To load a file, "
        "use credspan.read"
    )
