"""What all operations on `Draws` share. An operand is a `Block` or a constant.

An operation works on the whole array at once, with its axes shifted past the two draw axes. A value
of the result is masked if any value that it was computed from is masked.
"""

import operator
import sys
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from credspan._data.block import Block
from credspan._data.draw_order import in_one_order
from credspan._data.joined import shared
from credspan._results.estimate import Estimate
from credspan._types.coercion import is_instance, mask_of, real_array
from credspan._types.labels import Dimension, Move, axes_of, dimensions, pair, unlabelled

DRAW_AXES = (slice(None), slice(None))
"""The start of an index that keeps every chain and draw."""

# A constant is often as long as a very short chain by chance.
_TELLING_LENGTH = 50

Axes = Sequence[Dimension] | None
"""The parameter axes of a result; None if none has a name or labels."""


def axes(block: Block) -> list[Dimension]:
    """The parameter axes of a block."""
    return dimensions(block.shape, block.dims, block.coords)


def axes_if_labelled(block: Block) -> list[Dimension] | None:
    """`axes`, or None if no axis has a name or labels."""
    return axes(block) if block.coords or block.dims else None


def axis_number(block: Block, axis: Any, ndim: int | None = None) -> int:
    """A parameter axis, given by number or by name, as a number from 0 up to `ndim`."""
    if isinstance(axis, str):
        if axis in (block.dims or ()):
            return (block.dims or ()).index(axis)
        if axis in ("chain", "draw", "sample"):
            raise ValueError(
                f"Draws behave like one draw, which has no dimension {axis!r}. To summarise over "
                "the draws, use functions such as credspan.mean and credspan.quantile"
            )
        known = f"the dimensions are {block.dims}" if block.dims else "name them with .with_labels"
        raise ValueError(f"there is no dimension {axis!r}; {known}")
    ndim = len(block.shape) if ndim is None else ndim
    if not -ndim <= (number := operator.index(axis)) < ndim:
        raise np.exceptions.AxisError(
            f"axis={axis} is out of range for Draws of shape {block.shape}: it counts the "
            "parameter axes, and not those of chains and draws"
        )
    return number % ndim


def label_fields(parameter_axes: Axes) -> dict[str, Any]:
    """The `name`, `dims` and `coords` of a new quantity that has these axes."""
    if not parameter_axes:
        return {"name": None, "dims": None, "coords": None}
    names = [axis.name for axis in parameter_axes]
    dims = None
    if any(names):
        # An axis that is there twice, as in a[:, None] - a, can no longer be told by its name.
        dims = tuple([n if n and names.count(n) == 1 else f"dim_{i}" for i, n in enumerate(names)])
    coords = [axis.labels for axis in parameter_axes]
    for labels in coords:
        if labels is not None:
            return {"name": "x", "dims": dims, "coords": tuple(coords)}
    return {"name": None, "dims": dims, "coords": None}


def derived(like: Block, values: Any, mask: Any = None, parameter_axes: Axes = None) -> Block:
    """A block of new values with the chains and weights of `like`, but no name or support."""
    if type(values) is not np.ndarray or values.dtype != np.float64:
        values = real_array(values)
    if mask is not None:
        mask = np.broadcast_to(mask, values.shape)
        if not isinstance(values, np.ndarray):  # a lazy block has its mask in its chunks
            values, mask = sys.modules["dask.array"].ma.masked_array(values, mask), None
    fields = label_fields(parameter_axes)
    return like._replace(values=values, mask=mask, period=None, bounds=None, **fields)


def with_own_mask(block: Block) -> Block:
    """The block with a lazy array's mask taken out of its values. `derived` puts it back."""
    if not block.is_lazy or not is_instance(block.values._meta, "numpy.ma", "MaskedArray"):
        return block
    lazy = sys.modules["dask.array"].ma
    return block._replace(values=lazy.getdata(block.values), mask=lazy.getmaskarray(block.values))


def widened(block: Block) -> Block:
    """Values in a dtype in which small integers do not wrap, and events add up as counts."""
    if block.values.dtype.kind == "f":
        return block
    wide = np.promote_types(block.values.dtype, np.int64)
    return block if block.values.dtype == wide else block._replace(values=block.values.astype(wide))


def rearranged(block: Block, change: Callable[[Any], Any]) -> Block:
    """The block with its parameters moved by `change`, and their bounds and periods with them.

    `change` takes an array whose first two axes, which it must keep, may have any length.
    """
    block = block.with_draws(change)
    if block.period is not None:
        block = block._replace(period=np.array(change(block.period[None, None])[0, 0], order="C"))
    if block.bounds is not None:
        sides = change(np.moveaxis(block.bounds, -1, 0)[None])[0]
        block = block._replace(bounds=np.array(np.moveaxis(sides, 0, -1), order="C"))
    return block


def constant(operand: Any) -> tuple[Any, list[Dimension] | None]:
    """An operand that is the same in every draw, as a number or an array, and its labelled axes."""
    # Python's numbers stay as they are, so that they do not widen the result's dtype.
    if isinstance(operand, int | float):
        return operand, None
    if type(operand) is np.ndarray:
        return real_array(operand), None
    if isinstance(operand, Estimate):
        return constant(operand.value)
    if holds_draws(operand):
        raise TypeError("join a list of Draws with np.stack first")
    if {"chain", "draw"} & set(getattr(operand, "dims", ())):
        raise TypeError("this DataArray holds draws; wrap it in Draws to combine it with Draws")
    if mask_of(operand) is not None:
        raise TypeError("a constant cannot have masked values; fill them, or wrap it in Draws")
    labelled = axes_of(operand)
    return real_array(operand if labelled is None else unlabelled(operand)), labelled


def unpacked(operands: Sequence[Any]) -> tuple[Block, list[Any], list[Any]]:
    """The block whose draws all the blocks share, each operand, and its labelled axes or None."""
    blocks = in_one_order([operand for operand in operands if isinstance(operand, Block)])
    plain, labelled, ordered = [], [], iter(blocks)
    for operand in operands:
        if isinstance(operand, Block):
            operand = next(ordered)
            operand, own = with_own_mask(operand), axes_if_labelled(operand)
        else:
            operand, own = constant(operand)
        plain.append(operand)
        labelled.append(own)
    return shared(blocks), plain, labelled


def shape_of(operand: Any) -> tuple[int, ...]:
    """The shape of one draw of an unpacked operand."""
    return getattr(operand, "shape", ())


def plain_axes(operand: Any) -> list[Dimension]:
    """Axes without names or labels for an unpacked operand."""
    return [Dimension(length) for length in shape_of(operand)]


def in_line(
    operands: Sequence[Any], own_axes: Sequence[Sequence[Dimension]], first: Sequence[int] = ()
) -> tuple[list[Any], list[Dimension]]:
    """Unpacked operands rearranged so that their labels agree, and the axes that they then share.

    `own_axes` are those of each operand that are to be paired, which start at its axis in `first`.
    The order of the labels is that of the draws, whichever side of an operator they are on.
    """
    order = sorted(range(len(operands)), key=lambda at: not isinstance(operands[at], Block))
    result, moves = pair([own_axes[at] for at in order])
    moved = list(operands)
    for at, move in zip(order, moves, strict=True):
        moved[at] = _moved(operands[at], move, first[at] if first else 0)
    return moved, result


def agree(operands: Sequence[Any]) -> bool:
    """Whether all but the scalars are blocks with the very same labels, so that none need move."""
    first = None
    for operand in filter(shape_of, operands):
        if not isinstance(operand, Block):
            return False
        first = first or operand
        if operand.shape != first.shape or operand.dims != first.dims:
            return False
        own, known = operand.coords or (), first.coords or ()
        if len(own) != len(known) or not all(map(operator.is_, own, known)):
            return False
    return True


def paired(operands: Sequence[Any]) -> tuple[Block, list[Any], Axes]:
    """The shared draws, operands whose labels agree, and the axes of an elementwise result."""
    like, plain, labelled = unpacked(operands)
    if not any(labelled):
        return like, plain, None
    if agree(plain):
        return like, plain, next(filter(None, labelled))
    own = [given or plain_axes(x) for x, given in zip(plain, labelled, strict=True)]
    return like, *in_line(plain, own)


def in_order_of(reference: Any, operand: Any, axis: Dimension, number: int) -> Any:
    """An unpacked operand with its `axis`, at position `number`, in the order of `reference`."""
    _, (_, move) = pair([[reference], [axis]])
    return _moved(operand, move, number)


def _moved(operand: Any, move: Move, first: int) -> Any:
    if move.is_idle:
        return operand
    if isinstance(operand, Block):
        return rearranged(operand, partial(move.apply, first=first + 2))
    return move.apply(operand, first)


def common_shape(operands: Sequence[Any]) -> tuple[int, ...]:
    """The shape that one draw of each of these paired operands broadcasts to."""
    shapes = [shape for shape in map(shape_of, operands) if shape]
    if len(set(shapes)) < 2:
        return shapes[0] if shapes else ()
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        raise ValueError(
            f"shapes {' and '.join(map(str, shapes))} do not broadcast. Plain arrays pair with "
            "the parameter axes; wrap one that has a value per draw in Draws"
        ) from None


def refuse_draw_lengths(operands: Sequence[Any]) -> None:
    """Refuse a constant that would add a parameter axis as long as the draws.

    It most likely holds a value for each draw, and broadcasting would pair every draw with all.
    """
    constants = [x for x in operands if not isinstance(x, (Block, int, float)) and x is not None]
    if not constants or not (blocks := [x for x in operands if isinstance(x, Block)]):
        return
    ndim, lengths = max(len(block.shape) for block in blocks), blocks[0].chain_lengths
    total, longest = sum(lengths), max(lengths)
    for shape in (shape_of(constant(x)[0]) for x in constants if not holds_draws(x)):
        added = shape[: max(len(shape) - ndim, 0)]
        is_per_chain = longest in added and (
            longest >= _TELLING_LENGTH or added[:2] == (len(lengths), longest)
        )
        if total > 1 and (total in added or is_per_chain):
            raise ValueError(
                f"an array of shape {shape} is as long as the draws, so it could mean two things. "
                "If it has a value for each draw, wrap it in Draws with the same chains and "
                "weights; for noise, use credspan.simulate. If it is the same in every draw, give "
                "the Draws an axis for it, as draws[None]"
            )


def holds_draws(operand: Any) -> bool:
    """Whether this is a list with a block in it."""
    return type(operand) in (list, tuple) and any(isinstance(entry, Block) for entry in operand)


def broadcastable(operands: Sequence[Any]) -> tuple[list[Any], Any]:
    """Paired operands as arrays that broadcast along the parameter axes, and their joint mask."""
    shapes = [shape_of(operand) for operand in operands]
    ndim = len(common_shape(operands))
    arrays, masks = [], []
    for operand, shape in zip(operands, shapes, strict=True):
        if isinstance(operand, Block):
            key = DRAW_AXES + (None,) * (ndim - len(shape))
            if operand.mask is not None:
                masks.append(operand.mask[key])
            operand = operand.values[key]
        arrays.append(operand)
    return arrays, reduce(np.logical_or, masks) if masks else None


def masked_draws(operands: Sequence[Any], ndim: int) -> Any:
    """True for the draws in which any value is masked, as an array with `ndim` axes; or None."""
    masks = [
        x.mask.any(axis=tuple(range(2, x.mask.ndim)))
        for x in operands
        if isinstance(x, Block) and x.mask is not None
    ]
    return reduce(np.logical_or, masks)[DRAW_AXES + (None,) * (ndim - 2)] if masks else None


def may_hold_nan(array: Any) -> bool:
    """False if the array surely has no NaN. A lazy array is not computed to find out."""
    if isinstance(array, int | float):
        return array != array
    if array.dtype.kind != "f":
        return False
    # A minimum finds NaN without a temporary array.
    return not isinstance(array, np.ndarray) or bool(np.isnan(array.min(initial=0)))
