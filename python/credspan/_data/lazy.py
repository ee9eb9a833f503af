"""Running a kernel on a Dask array, one chunk of parameters at a time."""

import math
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from credspan import _core
from credspan._data.block import Block, SampleStats
from credspan._data.support import checked
from credspan._types.coercion import mask_of

_SMALL_CHUNK_BYTES = 2**23


def apply(block: Block, kernel: Callable[..., Any], width: int, dtype: Any) -> Any:
    """A Dask array of shape (*block.shape, width) that runs `kernel` when it is computed."""
    da = sys.modules["dask.array"]
    values = _whole_draws(block)
    chunks = values.chunks[block.draw_ndim :]
    arguments, core_dims = {"values": values}, [""]
    # These go in as arrays, so that the graph holds one copy of each rather than one per task.
    for name, array, layout, dims in (
        ("period", block.period, chunks, ""),
        ("bounds", block.bounds, (*chunks, -1), "side"),
        ("weights", block.weights, -1, "row"),
    ):
        if array is not None:
            arguments[name] = da.from_array(array, layout)
            core_dims.append(dims)
    settings = block._replace(
        values=None,
        period=None,
        bounds=None,
        weights=None,
        coords=None,
        stats=SampleStats(),
        draw_labels=None,
    )
    # Dask copies each chunk to move core dimensions last, which takes longer than the statistic.
    # So the draw axes go in as loop dimensions, along which `_run` broadcasts its answer.
    repeated = da.apply_gufunc(
        partial(_run, kernel, width, settings, tuple(arguments)),
        ",".join(f"({dims})" for dims in core_dims) + "->(result)",
        *arguments.values(),
        output_sizes={"result": width},
        meta=np.empty((0,), dtype),
    )
    return repeated[(0,) * block.draw_ndim]


def _whole_draws(block: Block) -> Any:
    """The values in chunks that each hold all the draws of some parameters."""
    values, draw_ndim = block.values, block.draw_ndim
    if set(values.numblocks[:draw_ndim]) == {1}:
        return values
    chunks = [-1] * draw_ndim + ["auto"] * (values.ndim - draw_ndim)
    # The user's chunks show how much a worker can hold.
    limit = max(math.prod(values.chunksize) * values.itemsize, _SMALL_CHUNK_BYTES)
    return values.rechunk(chunks, block_size_limit=limit)


def _run(
    kernel: Callable[..., Any],
    width: int,
    settings: Block,
    names: tuple[str, ...],
    *arrays: Any,
) -> Any:
    fields = dict(zip(names, arrays, strict=True))
    values = fields.pop("values")
    block = settings._replace(
        values=np.asarray(values),
        mask=mask_of(values),
        **{name: np.require(array, requirements=["C", "A"]) for name, array in fields.items()},
    )
    # Dask already runs one task per core.
    was_serial = _core.set_serial(True)
    try:
        rows = kernel([checked(block, block.name or "the array")])
    finally:
        _core.set_serial(was_serial)
    return np.broadcast_to(rows.reshape(*block.shape, width), (*values.shape, width))
