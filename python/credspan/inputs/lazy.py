"""Running a kernel on a Dask array, one chunk of parameters at a time."""

import math
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from credspan import _core
from credspan.inputs.arrays import mask_of
from credspan.inputs.block import Block
from credspan.inputs.support import checked

_SMALL_CHUNK_BYTES = 2**23


def apply(block: Block, kernel: Callable[..., Any], width: int, dtype: Any) -> Any:
    """A Dask array of shape (*block.shape, width) that runs `kernel` when it is computed."""
    da = sys.modules["dask.array"]
    values = _whole_draws(block)
    chunks = values.chunks[block.draw_ndim :]
    arguments = {"values": da.moveaxis(values, range(block.draw_ndim), range(-block.draw_ndim, 0))}
    core_dims = [",".join(f"draw{axis}" for axis in range(block.draw_ndim))]
    # These go in as arrays, so that the graph holds one copy of each rather than one per task.
    for name, array, layout, dims in (
        ("period", block.period, chunks, ""),
        ("bounds", block.bounds, (*chunks, -1), "side"),
        ("weights", block.weights, -1, "row"),
    ):
        if array is not None:
            arguments[name] = da.from_array(array, layout)
            core_dims.append(dims)
    settings = block._replace(values=None, period=None, bounds=None, weights=None, coords=None)
    return da.apply_gufunc(
        partial(_run, kernel, width, settings, tuple(arguments)),
        ",".join(f"({dims})" for dims in core_dims) + "->(result)",
        *arguments.values(),
        output_sizes={"result": width},
        meta=np.empty((0,), dtype),
    )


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
    draw_ndim = settings.draw_ndim
    values = np.moveaxis(fields.pop("values"), range(-draw_ndim, 0), range(draw_ndim))
    block = settings._replace(
        values=np.asarray(values),
        mask=mask_of(values),
        **{name: np.require(array, requirements=["C", "A"]) for name, array in fields.items()},
    )
    # Dask already runs one task per core.
    was_serial = _core.set_serial(True)
    try:
        return kernel([checked(block, block.name or "the array")]).reshape(*block.shape, width)
    finally:
        _core.set_serial(was_serial)
