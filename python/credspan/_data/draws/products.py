"""Matrix products within each draw."""

from typing import Any

import numpy as np

from credspan._data.block import Block
from credspan._data.draws.elementwise import apply_ufunc
from credspan._data.draws.operands import (
    DRAW_AXES,
    Axes,
    derived,
    in_line,
    masked_draws,
    plain_axes,
    shape_of,
    unpacked,
    widened,
)


def matmul(left: Any, right: Any) -> Block:
    """``left @ right``. The axes that are summed over pair by label."""
    like, (a, b), (a_axes, b_axes) = unpacked([left, right])
    a_shape, b_shape = shape_of(a), shape_of(b)
    axes: Axes = None
    if a_shape and b_shape and (a_axes or b_axes):
        a, b, axes = _by_label(a, b, a_axes or plain_axes(a), b_axes or plain_axes(b))
        a_shape, b_shape = shape_of(a), shape_of(b)
    if not a_shape or not b_shape or a_shape[-1] != b_shape[-min(2, len(b_shape))]:
        raise ValueError(f"@ multiplies along parameter axes, and {a_shape} @ {b_shape} do not fit")
    ndim = max(len(a_shape), len(b_shape), 2)

    def matrices(operand: Any, as_matrix: tuple[Any, ...]) -> Any:
        array = widened(operand).values if isinstance(operand, Block) else operand[None, None]
        array = array[as_matrix] if array.ndim == 3 else array
        return array[DRAW_AXES + (None,) * (ndim + 2 - array.ndim)]

    # A vector and a constant make one large product, not a small one per draw.
    if not isinstance(b, Block) and len(a_shape) == 1 and len(b_shape) < 3:
        values = widened(a).values @ b
    elif not isinstance(a, Block) and len(b_shape) == 1 and len(a_shape) < 3:
        values = widened(b).values @ a.T
    else:
        values = matrices(a, np.s_[..., None, :]) @ matrices(b, np.s_[..., None])
        values = values.squeeze((-2,) * (len(a_shape) == 1) + (-1,) * (len(b_shape) == 1))
    return derived(like, values, masked_draws([a, b], values.ndim), axes)


def dot(a: Any, b: Any) -> Block:
    """`np.dot`, in the cases where it is ``*`` or ``@``."""
    a_ndim, b_ndim = (len(shape_of(operand)) for operand in unpacked([a, b])[1])
    if not a_ndim or not b_ndim:
        return apply_ufunc(np.multiply, [a, b], {})[0]
    if a_ndim > 1 and b_ndim > 2:
        raise TypeError("np.dot of a stack of matrices does not apply to Draws; use @ or .map(f)")
    return matmul(a, b)


def _by_label(a: Any, b: Any, a_axes: Any, b_axes: Any) -> tuple[Any, Any, Axes]:
    """The operands with their labels in one order, and the axes of their product."""
    inner = max(len(b_axes) - 2, 0)
    if a_axes[-1].labels is not None and b_axes[inner].labels is not None:
        (a, b), _ = in_line([a, b], [a_axes[-1:], [b_axes[inner]]], [len(a_axes) - 1, inner])
    stacks = a_axes[:-2] or b_axes[:-2]
    if a_axes[:-2] and b_axes[:-2]:
        (a, b), stacks = in_line([a, b], [a_axes[:-2], b_axes[:-2]])
    return a, b, [*stacks, *a_axes[-2:-1], *b_axes[inner + 1 :]]
