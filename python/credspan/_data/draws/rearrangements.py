"""Reshaping, transposing and joining the parameters of each draw. Bounds and periods are kept."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from credspan._data.block import Block
from credspan._data.draws.indexing import index
from credspan._data.draws.operands import (
    Axes,
    axes_if_labelled,
    axis_number,
    common_shape,
    derived,
    holds_draws,
    in_line,
    label_fields,
    paired,
    plain_axes,
    rearranged,
    shape_of,
    unpacked,
)
from credspan._data.support import filled
from credspan._types.labels import Dimension, Numbering


def reshape(a: Block, shape: Any = None, order: str = "C", *, newshape: Any = None) -> Block:
    """`np.reshape`. Before NumPy 2.1, `shape` was called `newshape`."""
    if order == "F":
        backward = np.atleast_1d(newshape if shape is None else shape)[::-1]
        return transpose(reshape(transpose(a), backward))
    if order != "C":
        raise ValueError(f"order must be 'C' or 'F' for Draws, not {order!r}")
    shape = np.empty(a.shape, bool).reshape(newshape if shape is None else shape).shape
    if a.is_lazy:  # Dask can merge axes or split them, but not both at once
        a = a.reshaped((a.size,))
    return a.reshaped(shape)._replace(name=None)


def transpose(a: Block, axes: Sequence[Any] | None = None) -> Block:
    """`np.transpose`. The axes may be given by name."""
    ndim = len(a.shape)
    order = list(range(ndim))[::-1] if axes is None else [axis_number(a, axis) for axis in axes]
    if sorted(order) != list(range(ndim)):
        raise ValueError(f"axes={axes!r} must name each axis of Draws of shape {a.shape} once")
    if order == list(range(ndim)):
        return a
    own = axes_if_labelled(a)
    moved = rearranged(a, lambda array: array.transpose(0, 1, *(at + 2 for at in order)))
    return moved._replace(**label_fields(own and [own[at] for at in order]))


def stack(arrays: Any, axis: int = 0) -> Block:
    """`np.stack`. Its entries broadcast together, and pair by label."""
    like, operands, axes = paired(_entries(arrays))
    shape = common_shape(operands)
    blocks = [_as_block(operand, like, shape) for operand in operands]
    number = axis_number(blocks[0], axis, len(shape) + 1)
    key = (*[slice(None)] * (number + 2), None)
    axes = axes and [*axes[:number], Dimension(len(blocks)), *axes[number:]]
    return _joined(like, [rearranged(b, lambda array: array[key]) for b in blocks], number, axes)


def concatenate(arrays: Any, axis: Any = 0) -> Block:
    """`np.concatenate`. The other axes pair by label."""
    like, operands, labelled = unpacked(_entries(arrays))
    if axis is None:
        flat = [reshape(_as_block(x, like, shape_of(x)), -1) for x in operands]
        return concatenate(flat)
    shapes = [shape_of(operand) for operand in operands]
    if len(set(map(len, shapes))) > 1 or not shapes[0]:
        raise ValueError(
            f"cannot concatenate shapes {' and '.join(map(str, shapes))}; a scalar becomes a "
            "vector as draws[None]"
        )
    number, axes = axis_number(like, axis), None
    if any(labelled):
        own = [given or plain_axes(x) for x, given in zip(operands, labelled, strict=True)]
        operands, axes = _in_line_beside(operands, own, number)
    blocks = [_as_block(operand, like, shape_of(operand)) for operand in operands]
    if len({block.shape[:number] + block.shape[number + 1 :] for block in blocks}) > 1:
        raise ValueError(f"shapes {' and '.join(map(str, shapes))} differ off axis {number}")
    return _joined(like, blocks, number, axes)


def _entries(arrays: Any) -> list[Any]:
    """The operands to join. A list that holds draws stands for their stack."""
    if isinstance(arrays, Block):
        return [index(arrays, at) for at in range(arrays.shape[0])]
    return [stack(x) if holds_draws(x) else x for x in arrays]


def _in_line_beside(
    operands: list[Any], own: list[list[Dimension]], number: int
) -> tuple[list[Any], Axes]:
    """Operands whose labels agree on all axes but the one to join along, and the result's axes."""
    first = next(axes for x, axes in zip(operands, own, strict=True) if isinstance(x, Block))
    name, joined, others = first[number].name, [], []
    for axes in own:
        names = [axis.name for axis in axes]
        by_name = name is not None and None not in names and {*names} == {a.name for a in first}
        at = names.index(name) if by_name else number
        joined.append(axes[at])
        others.append([*axes[:at], Dimension(1, name if by_name else None), *axes[at + 1 :]])
    operands, result = in_line(operands, others) if len(first) > 1 else (operands, [*first])
    result[number] = Dimension(sum(axis.length for axis in joined))
    if all(axis.labels is not None for axis in joined):
        labels = [label for axis in joined for label in axis.labels]
        if len(set(labels)) == len(labels):
            kept = Numbering(labels) if any(axis.is_numbered for axis in joined) else labels
            result[number] = Dimension(len(labels), name, kept)
    return operands, result


def _as_block(operand: Any, like: Block, shape: tuple[int, ...]) -> Block:
    """An operand broadcast to `shape`, with the draws of `like` if it is a constant."""
    if not isinstance(operand, Block):
        return derived(like, np.broadcast_to(operand, (*like.values.shape[:2], *shape)))
    if operand.shape == shape:
        return operand
    key = (slice(None), slice(None), *[None] * (len(shape) - len(operand.shape)))
    return rearranged(operand, lambda x: np.broadcast_to(x[key], (*x.shape[:2], *shape)))


def _joined(like: Block, blocks: Sequence[Block], number: int, axes: Axes) -> Block:
    values, mask = np.concatenate([block.values for block in blocks], axis=number + 2), None
    if any(block.mask is not None for block in blocks):
        masks = [
            np.broadcast_to(False, b.values.shape) if b.mask is None else b.mask for b in blocks
        ]
        mask = np.concatenate(masks, axis=number + 2)
    support: dict[str, Any] = {
        field: np.concatenate([filled(block, field) for block in blocks], axis=number).copy()
        for field in ("period", "bounds")
        if any(getattr(block, field) is not None for block in blocks)
    }
    return derived(like, values, mask, axes)._replace(**support)
