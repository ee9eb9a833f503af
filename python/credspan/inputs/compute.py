"""Running a native statistic over blocks, and labelling what comes back."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from credspan.inputs.block import Block, Source
from credspan.levels import Levels

Kernel = Callable[[Sequence[Block]], np.ndarray]
"""Gives `width` values per scalar parameter of in-memory blocks, row after row. It must pickle."""


def compute(blocks: Sequence[Block], kernel: Kernel, width: int, dtype: Any = float) -> list[Any]:
    """One array of shape (*block.shape, width) per block; a lazy one for a lazy block."""
    flat = kernel(blocks).reshape(-1)
    results, start = [], 0
    for block in blocks:
        stop = start + block.size * width
        results.append(flat[start:stop].reshape(*block.shape, width))
        start = stop
    return results


def field(source: Source, results: Sequence[Any], first: int, levels: Levels | None = None) -> Any:
    """Value `first` of each parameter, with the input's labels; one value per level from there."""
    if levels is None or not levels.listed:
        return source.label([result[..., first] for result in results], None)
    picked = [result[..., first : first + len(levels.values)] for result in results]
    return source.label([a.transpose(a.ndim - 1, *range(a.ndim - 1)) for a in picked], levels)


def periods(source: Source) -> Any:
    """The period of each parameter as an `Interval` takes it, or None if none has one."""
    if all(block.period is None for block in source.blocks):
        return None
    arrays = [np.zeros(b.shape) if b.period is None else b.period for b in source.blocks]
    return source.label(arrays, None)
