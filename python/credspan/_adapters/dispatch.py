"""Choosing the adapter for an input, without importing any library that the user has not."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from credspan._adapters import arrays, dimensions, ensemble, frames, named
from credspan._data.block import Adapted, Source
from credspan._data.names import check_distinct
from credspan._types.coercion import is_instance
from credspan._types.options import Options


def to_source(posterior: Any, options: Options) -> Source:
    """Blocks with their axes, weights and labels; the other options are still to be applied."""
    group = options.get("group")
    if type(posterior) is np.ndarray and posterior.dtype.names is None and group is None:
        return arrays.adapt(posterior, options)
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
    if is_instance(posterior, "pandas", "DataFrame", "Series"):
        return frames.adapt_pandas(posterior, options)
    if is_instance(posterior, "polars", "DataFrame", "LazyFrame", "Series"):
        return frames.adapt_polars(posterior, options)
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
    return arrays.adapt(posterior, options)
