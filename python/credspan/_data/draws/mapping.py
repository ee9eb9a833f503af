"""Applying any Python function to each draw."""

from collections.abc import Callable
from typing import Any

import numpy as np

from credspan._data.block import Block
from credspan._data.draws.elementwise import apply_ufunc
from credspan._data.draws.operands import derived, masked_draws, widened
from credspan._data.joined import in_memory


def map_draws(block: Block, function: Callable[[Any], Any], vectorized: bool) -> Block:
    """The block of `function(draw)`. It is never called on a draw with a masked value."""
    if isinstance(function, np.ufunc):
        return apply_ufunc(function, [block], {})[0]._replace(period=None, bounds=None)
    block = in_memory(block)
    rows = block.values.shape[:2]
    if block.values.dtype.kind != "b":  # events stay fit for ~ and for use as an index
        block = widened(block)
    draws = block.values.reshape(rows[0] * rows[1], *block.shape)
    masked = masked_draws([block], 2)
    if masked is not None:
        draws = draws[~masked.ravel()]
    draws.flags.writeable = False
    if vectorized:
        results = np.asarray(function(draws))
        if results.shape[:1] != draws.shape[:1]:
            raise ValueError(
                f"a vectorized function must keep the leading axis of {len(draws):,} draws, "
                f"but returned shape {results.shape}"
            )
    else:
        each = [function(draw) for draw in draws]
        try:
            results = np.array(each)
        except ValueError:
            raise ValueError("the function must return the same shape for every draw") from None
    if masked is None:
        return derived(block, results.reshape(*rows, *results.shape[1:]))
    values = np.zeros((*rows, *results.shape[1:]), results.dtype)
    values[~masked] = results
    return derived(block, values, masked_draws([block], values.ndim))
