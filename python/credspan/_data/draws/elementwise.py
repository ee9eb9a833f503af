"""Arithmetic, comparisons and the other functions that treat each entry by itself."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from credspan._data.block import Block
from credspan._data.draws.operands import (
    axes_if_labelled,
    broadcastable,
    derived,
    may_hold_nan,
    paired,
    widened,
)

_SHIFTS = (np.add, np.subtract)
_ANGLES = (np.degrees, np.radians, np.rad2deg, np.deg2rad)
_AFFINE = frozenset({*_SHIFTS, np.multiply, np.divide, np.negative, np.positive, *_ANGLES})
_TESTS_FOR_NAN = (np.isnan, np.isfinite, np.isinf)
# An event with unknown outcomes is held as 0, 1 and NaN, on which &, |, ^ and ~ must still work.
_LOGICAL: dict[Any, Any] = {
    np.bitwise_and: np.logical_and,
    np.bitwise_or: np.logical_or,
    np.bitwise_xor: np.logical_xor,
    np.invert: np.logical_not,
}


def apply_ufunc(ufunc: Any, operands: Sequence[Any], keywords: dict[str, Any]) -> list[Block]:
    """One block for each output of an elementwise ufunc."""
    if not keywords and _is_plain(ufunc, operands):
        return [_apply_plain(ufunc, operands)]
    like, operands, axes = paired(operands)
    blocks = [operand for operand in operands if isinstance(operand, Block)]
    if ufunc in _LOGICAL and any(block.values.dtype.kind == "f" for block in blocks):
        ufunc = _LOGICAL[ufunc]
    keeps_support = _keeps_support(ufunc, operands, blocks)
    if keeps_support and like.bounds is not None:
        # The draws must round as their bounds do, or they might end up outside them.
        operands = [_as_bounds_round(x) if isinstance(x, Block) else x for x in operands]
    if ufunc not in _LOGICAL:
        operands = [widened(x) if isinstance(x, Block) else x for x in operands]
    arrays, mask = broadcastable(operands)
    if mask is None:
        outputs = ufunc(*arrays, **keywords)
    else:
        with np.errstate(all="ignore"):  # masked values may be anything
            outputs = ufunc(*arrays, **keywords)
    if ufunc.nout > 1:
        return [derived(like, output, mask, axes) for output in outputs]
    if outputs.dtype.kind == "b" and ufunc not in _TESTS_FOR_NAN:
        outputs = _unknown_where_nan(outputs, arrays)
    result = derived(like, outputs, mask, axes)
    return [_with_support(result, ufunc, operands) if keeps_support else result]


def _is_plain(ufunc: Any, operands: Sequence[Any]) -> bool:
    """Whether one block of unmasked floats in memory meets only numbers, as in ``x > 1``."""
    blocks = [x for x in operands if type(x) not in (int, float)]
    if len(blocks) != 1 or ufunc.nout > 1 or ufunc in _LOGICAL:
        return False
    (block,) = blocks
    return (
        block.mask is None
        and not block.is_lazy
        and block.values.dtype.kind == "f"
        and not _keeps_support(ufunc, operands, blocks)
    )


def _apply_plain(ufunc: Any, operands: Sequence[Any]) -> Block:
    """`apply_ufunc` with nothing to pair, which on short chains costs more than the arithmetic."""
    (block,) = (x for x in operands if isinstance(x, Block))
    arrays = [x.values if x is block else x for x in operands]
    values = ufunc(*arrays)
    if values.dtype.kind == "b" and ufunc not in _TESTS_FOR_NAN:
        values = _unknown_where_nan(values, arrays)
    return derived(block, values, None, axes_if_labelled(block))


def entry_by_entry(function: Callable[..., Any]) -> Callable[..., Block]:
    """A NumPy function of arrays that broadcast together, as a function of operands."""

    def apply(*operands: Any, **keywords: Any) -> Block:
        given = [*operands, *keywords.values()]
        like, present, axes = paired([operand for operand in given if operand is not None])
        arrays, mask = broadcastable(present)
        given = [None if operand is None else arrays.pop(0) for operand in given]
        named = dict(zip(keywords, given[len(operands) :], strict=True))
        return derived(like, function(*given[: len(operands)], **named), mask, axes)

    return apply


def where(condition: Any, x: Any, y: Any) -> Any:
    """`np.where`, with NaN where the condition is unknown."""
    return _unknown_where_nan(np.where(condition, x, y), [condition])


def _as_bounds_round(block: Block) -> Block:
    if block.values.dtype.kind != "f" or block.values.dtype == np.float64:
        return block
    return block._replace(values=block.values.astype(np.float64))


def _unknown_where_nan(values: Any, arrays: Sequence[Any]) -> Any:
    """NaN wherever an operand is: `NaN > 0` must not count as a draw in which an event failed."""
    if not (suspects := list(filter(may_hold_nan, arrays))):
        return values
    return np.where(reduce(np.logical_or, map(np.isnan, suspects)), np.nan, values)


def _keeps_support(ufunc: Any, operands: Sequence[Any], blocks: Sequence[Block]) -> bool:
    """Whether this shifts or scales, by a constant, one block that has bounds or a period."""
    return (
        len(blocks) == 1
        and (blocks[0].bounds is not None or blocks[0].period is not None)
        and ufunc in _AFFINE
        and (operands[0] is blocks[0] or ufunc is not np.divide)
    )


def _with_support(result: Block, ufunc: Any, operands: Sequence[Any]) -> Block:
    """Carry bounds and period through a shift or a scaling."""
    (block,) = (operand for operand in operands if isinstance(operand, Block))

    def image(points: Any) -> Any:
        with np.errstate(all="ignore"):
            moved = ufunc(*(points if x is block else x for x in operands))
        return np.broadcast_to(moved, result.shape)

    if block.bounds is not None:
        pairs = (
            np.sort(np.stack([image(block.bounds[..., side]) for side in (0, 1)], axis=-1)) + 0.0
        )
        pairs[~(pairs[..., 0] < pairs[..., 1])] = -np.inf, np.inf  # as after a scaling by zero
        result = result._replace(bounds=np.ascontiguousarray(pairs))
    if block.period is not None:
        period = block.period if ufunc in _SHIFTS else np.abs(image(block.period))
        period = np.where(np.isfinite(period), period, 0.0)
        result = result._replace(period=np.broadcast_to(period, result.shape).copy())
    return result
