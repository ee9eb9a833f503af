"""Sums, extremes, ranks and the like, along the parameter axes of each draw."""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial, reduce
from typing import Any

import numpy as np

from credspan._data.block import Block
from credspan._data.draws.operands import (
    axes_if_labelled,
    axis_number,
    derived,
    may_hold_nan,
    widened,
    with_own_mask,
)
from credspan._data.draws.rearrangements import reshape
from credspan._types.labels import Dimension

# NumPy reduces a short last axis draw by draw. Combining its slices is several times faster, and
# below this length NumPy adds in the same order.
_SHORT = 8
_COMBINE: dict[Any, np.ufunc] = {
    np.sum: np.add,
    np.prod: np.multiply,
    np.min: np.minimum,
    np.max: np.maximum,
}


def reduction(
    function: Any, a: Block, axis: Any = None, *, keepdims: bool = False, **keywords: Any
) -> Block:
    """`np.sum`, `np.std`, `np.any` or the like, over some or all of the parameter axes."""
    if unknown := keywords.keys() - {"dtype", "ddof", "correction"}:
        raise TypeError(f"{min(unknown)}= does not apply to Draws; use .map(f)")
    block = with_own_mask(a)
    if axis is None:
        numbers = list(range(len(block.shape)))
    else:
        numbers = [axis_number(block, each) for each in _as_tuple(axis)]
    values, over = block.values, tuple(number + 2 for number in numbers)
    with _quiet(block):
        if function in _COMBINE and not keywords and not keepdims and _is_short(values, over):
            result = reduce(_COMBINE[function], [values[..., at] for at in range(values.shape[-1])])
        else:
            result = function(values, axis=over, keepdims=keepdims, **keywords)
    if function in (np.any, np.all) and may_hold_nan(values):
        result = np.where(np.isnan(values).any(axis=over, keepdims=keepdims), np.nan, result)
    return _reduced(block, result, numbers, keepdims)


def position(function: Any, a: Block, axis: Any = None, *, keepdims: bool = False) -> Block:
    """`np.argmin` or `np.argmax`. It is NaN where an entry is NaN, as the extreme itself is."""
    if axis is None and len(a.shape) != 1:
        flat = position(function, reshape(a, -1), 0)
        return reshape(flat, (1,) * len(a.shape)) if keepdims else flat
    block = with_own_mask(a)
    number = axis_number(block, 0 if axis is None else axis)
    values, over = block.values, number + 2
    result = function(values, axis=over, keepdims=True)
    # NumPy points at a NaN if there is one, so along a long axis only those entries need a look.
    is_long = not block.is_lazy and values.shape[over] > 4 * _SHORT
    suspects = _taken_at(values, result, over) if is_long else values
    if may_hold_nan(suspects):
        result = np.where(np.isnan(suspects).any(axis=over, keepdims=True), np.nan, result)
    return _reduced(block, result if keepdims else result.squeeze(over), [number], keepdims)


def accumulation(function: Any, a: Block, axis: Any = None, dtype: Any = None) -> Block:
    """`np.cumsum` or `np.cumprod`."""
    block, over = _along(a, axis)
    mask = None if block.mask is None else np.cumsum(block.mask, axis=over) > 0
    with _quiet(block):
        values = function(block.values, axis=over, dtype=dtype)
    return derived(block, values, mask, axes_if_labelled(block))


def diff(a: Block, n: int = 1, axis: Any = -1) -> Block:
    """`np.diff`. A difference belongs to neither of its entries, so that axis loses its labels."""
    block, over = _along(widened(a), axis)
    with _quiet(block):
        values = np.diff(block.values, n, axis=over)
    mask, before = block.mask, (slice(None),) * over
    for _ in range(n * (mask is not None)):
        mask = mask[(*before, slice(1, None))] | mask[(*before, slice(-1))]
    return derived(block, values, mask, _unlabelled_along(block, over, values.shape[over]))


def sort(a: Block, axis: Any = -1, kind: Any = None, *, stable: Any = None) -> Block:
    """`np.sort`. The choice of algorithm cannot change sorted numbers, so it is ignored."""
    block, over = _along(a, axis)
    values = _whole_axis(np.sort, block, over, block.values.dtype)
    axes = _unlabelled_along(block, over, values.shape[over])
    return derived(block, values, _mask_along(block, over), axes)


def rank(a: Block, axis: Any = None) -> Block:
    """The rank of each entry along an axis, or among all the entries of its draw."""
    block, over = _along(a, axis)
    ranks = derived(block, _whole_axis(_ranks, block, over, float), _mask_along(block, over))
    ranks = with_own_mask(reshape(ranks, a.shape))
    return derived(ranks, ranks.values, ranks.mask, axes_if_labelled(a))


def _ranks(values: np.ndarray, axis: int) -> np.ndarray:
    """Ranks from 1. Ties share their mean rank, and one NaN makes every rank beside it NaN."""
    rows = np.moveaxis(values, axis, -1)
    shape, length = rows.shape, rows.shape[-1]
    rows = rows.reshape(math.prod(shape[:-1]), length)
    order = rows.argsort()
    order += length * np.arange(len(rows))[:, None]
    ordered = rows.take(order)
    places: Any = np.arange(1.0, length + 1)
    if (tied := ordered[:, 1:] == ordered[:, :-1]).any():
        starts = np.ones(rows.shape, bool)
        starts[:, 1:] = ~tied
        first = np.flatnonzero(starts)
        counts = np.diff(first, append=rows.size)
        places = np.repeat(first % length + (counts + 1) / 2, counts).reshape(rows.shape)
    ranks = np.empty(rows.shape)
    ranks.reshape(-1)[order] = places
    ranks[np.isnan(ordered[:, -1:]).any(axis=1)] = np.nan  # NaN sorts last
    return np.moveaxis(ranks.reshape(shape), -1, axis)


def _taken_at(values: np.ndarray, positions: np.ndarray, axis: int) -> np.ndarray:
    """`np.take_along_axis`, which is slow to build its index for the usual layout."""
    if axis != values.ndim - 1 or not values.flags.c_contiguous:
        return np.take_along_axis(values, positions, axis)
    starts = np.arange(0, values.size, values.shape[-1]).reshape(positions.shape)
    return np.asarray(values.take(starts + positions))


def _as_tuple(axis: Any) -> tuple[Any, ...]:
    return tuple(axis) if isinstance(axis, tuple | list) else (axis,)


def _is_short(values: Any, over: tuple[int, ...]) -> bool:
    return (
        isinstance(values, np.ndarray)
        and values.dtype.kind == "f"
        and over == (values.ndim - 1,)
        and 1 < values.shape[-1] < _SHORT
    )


def _quiet(block: Block) -> AbstractContextManager[Any]:
    """Silences NumPy's warnings if some values are masked, since those may be anything."""
    return nullcontext() if block.mask is None else np.errstate(all="ignore")


def _reduced(block: Block, values: Any, numbers: list[int], keepdims: bool) -> Block:
    mask = block.mask
    if mask is not None:
        mask = mask.any(axis=tuple(number + 2 for number in numbers), keepdims=keepdims)
    if len(numbers) == len(block.shape) and not keepdims:
        return derived(block, values, mask)
    axes = [
        Dimension(1, axis.name) if at in numbers else axis
        for at, axis in enumerate(axes_if_labelled(block) or ())
        if keepdims or at not in numbers
    ]
    return derived(block, values, mask, axes)


def _along(block: Block, axis: Any) -> tuple[Block, int]:
    """The block, flattened if `axis` is None, and the axis of its `values` to work along."""
    if axis is None and len(block.shape) != 1:
        block = reshape(block, -1)
    return with_own_mask(block), axis_number(block, 0 if axis is None else axis) + 2


def _mask_along(block: Block, over: int) -> Any:
    return None if block.mask is None else block.mask.any(axis=over, keepdims=True)


def _unlabelled_along(block: Block, over: int, length: int) -> list[Dimension] | None:
    if axes := axes_if_labelled(block):
        axes[over - 2] = Dimension(length)
    return axes


def _whole_axis(function: Callable[..., Any], block: Block, over: int, dtype: Any) -> Any:
    """Apply a function that keeps the shape, and that needs all the entries of an axis at once."""
    values = block.values
    if not block.is_lazy:
        return function(values, axis=over)
    if values.numblocks[over] > 1:
        values = values.rechunk({1: "auto", over: -1})
    return values.map_blocks(partial(function, axis=over), meta=values._meta.astype(dtype))
