"""NumPy's operations on blocks, applied to each draw. An operand is a block or a constant."""

import math
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from credspan._data.block import Block
from credspan._data.joined import shared
from credspan._types.coercion import mask_of, real_array

_SHIFTS = (np.add, np.subtract)
_ANGLES = (np.degrees, np.radians, np.rad2deg, np.deg2rad)
_SCALINGS = (np.multiply, np.divide, np.negative, np.positive, *_ANGLES)
_TESTS_FOR_NAN = (np.isnan, np.isfinite, np.isinf)
# An event with unknown outcomes is held as 0, 1 and NaN, on which &, |, ^ and ~ must still work.
_LOGICAL: dict[Any, Any] = {
    np.bitwise_and: np.logical_and,
    np.bitwise_or: np.logical_or,
    np.bitwise_xor: np.logical_xor,
    np.invert: np.logical_not,
}


def derived(blocks: Sequence[Block], values: Any, mask: Any = None) -> Block:
    """A block of new values with the chains and weights of `blocks`, but no names or support."""
    if mask is not None:
        mask = np.broadcast_to(mask, values.shape)
    return shared(blocks)._replace(
        values=real_array(values),
        mask=mask,
        period=None,
        bounds=None,
        name=None,
        dims=None,
        coords=None,
    )


def apply_ufunc(ufunc: Any, operands: Sequence[Any], keywords: dict[str, Any]) -> list[Block]:
    """One block for each output of the ufunc."""
    if ufunc is np.matmul:
        return [_matmul(*operands)]
    if ufunc.signature is not None:
        raise TypeError(f"{ufunc.__name__} does not apply to Draws; use @ or .map(f)")
    blocks = _blocks(operands)
    if any(block.values.dtype.kind == "f" for block in blocks):
        ufunc = _LOGICAL.get(ufunc, ufunc)
    keeps_support = _is_affine(ufunc, operands)
    if ufunc not in _LOGICAL:
        operands = [widened(x, keeps_support) if isinstance(x, Block) else x for x in operands]
    arrays, mask = _aligned(operands)
    with np.errstate(all=None if mask is None else "ignore"):  # masked values may be anything
        outputs = ufunc(*arrays, **keywords)
    if ufunc.nout == 1 and outputs.dtype == bool and ufunc not in _TESTS_FOR_NAN:
        outputs = _unknown_where_nan(outputs, arrays)
    results = [_labelled(blocks, out, mask) for out in (outputs if ufunc.nout > 1 else [outputs])]
    return [_with_support(results[0], ufunc, operands)] if keeps_support else results


def widened(block: Block, keeps_support: bool = False) -> Block:
    """Values in a dtype in which small integers do not wrap, and events add up as counts.

    Floats widen only to round as their bounds do, so that they stay within them.
    """
    if block.values.dtype.kind == "f" and not (keeps_support and block.bounds is not None):
        return block
    wide = np.promote_types(block.values.dtype, np.int64)
    return block if block.values.dtype == wide else block._replace(values=block.values.astype(wide))


def _blocks(operands: Sequence[Any]) -> list[Block]:
    """The operands that are blocks, provided that they hold the same draws."""
    blocks = [operand for operand in operands if isinstance(operand, Block)]
    shared(blocks)
    return blocks


def _constant(operand: Any) -> Any:
    if isinstance(operand, list | tuple) and any(isinstance(entry, Block) for entry in operand):
        raise TypeError("join a list of Draws with np.stack first")
    if {"chain", "draw"} & set(getattr(operand, "dims", ())):
        raise TypeError("this DataArray holds draws; wrap it in Draws to combine it with Draws")
    if mask_of(operand) is not None:
        raise TypeError("a constant cannot have masked values; fill them, or wrap it in Draws")
    # Python's numbers stay as they are, so that they do not widen the result's dtype.
    return operand if isinstance(operand, int | float) else real_array(operand)


def _aligned(operands: Sequence[Any]) -> tuple[list[Any], Any]:
    """Arrays that broadcast along the parameter axes only, and the union of their masks."""
    operands = [x if isinstance(x, Block) else _constant(x) for x in operands]
    shapes = [x.shape if isinstance(x, Block) else np.shape(x) for x in operands]
    try:
        ndim = len(np.broadcast_shapes(*shapes))
    except ValueError:
        raise ValueError(
            f"shapes {' and '.join(map(str, shapes))} do not broadcast. Plain arrays pair with "
            "the parameter axes; wrap one that has a value per draw in Draws"
        ) from None
    arrays, masks = [], []
    for operand in operands:
        if isinstance(operand, Block):
            key = (slice(None), slice(None), *[None] * (ndim - len(operand.shape)))
            masks += [] if operand.mask is None else [operand.mask[key]]
            operand = operand.values[key]
        arrays.append(operand)
    return arrays, reduce(np.logical_or, masks) if masks else None


def _unknown_where_nan(values: Any, arrays: Sequence[Any]) -> Any:
    """NaN wherever an operand is: `NaN > 0` must not count as a draw in which an event failed."""
    floats = [array for array in arrays if np.result_type(array).kind == "f"]
    if isinstance(values, np.ndarray):  # a minimum finds NaN without a temporary array
        floats = [array for array in floats if np.isnan(np.min(array, initial=0))]
    if not floats:
        return values
    return np.where(reduce(np.logical_or, map(np.isnan, floats)), np.nan, values)


def _labelled(blocks: Sequence[Block], values: Any, mask: Any) -> Block:
    """An elementwise result keeps the axis labels on which its operands agree, but no name."""
    result = derived(blocks, values, mask)
    alike = [block for block in blocks if block.shape == result.shape and block.coords]
    if not alike or any(_labels(block) != _labels(alike[0]) for block in alike[1:]):
        return result
    return result._replace(name="x", dims=alike[0].dims, coords=alike[0].coords)


def _labels(block: Block) -> list[Any]:
    return [None if axis is None else list(axis) for axis in block.coords or ()]


def _is_affine(ufunc: Any, operands: Sequence[Any]) -> bool:
    """Whether this is a shift or a scaling of one block by a constant."""
    is_block = [isinstance(operand, Block) for operand in operands]
    return (
        ufunc in _SHIFTS + _SCALINGS
        and sum(is_block) == 1
        and (is_block[0] or ufunc is not np.divide)
    )


def _with_support(result: Block, ufunc: Any, operands: Sequence[Any]) -> Block:
    """Carry bounds and period through a shift or a scaling."""
    (block,) = _blocks(operands)

    def image(points: Any) -> Any:
        with np.errstate(all="ignore"):
            moved = ufunc(*(points if x is block else _constant(x) for x in operands))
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


def _matmul(left: Any, right: Any) -> Block:
    blocks = _blocks([left, right])
    a, b = (widened(x) if isinstance(x, Block) else np.asarray(_constant(x)) for x in (left, right))
    if not a.shape or not b.shape or a.shape[-1] != b.shape[-min(2, len(b.shape))]:
        raise ValueError(f"@ multiplies along parameter axes, and {a.shape} @ {b.shape} do not fit")
    ndim = max(len(a.shape), len(b.shape), 2)

    def matrices(operand: Any, as_matrix: tuple[Any, ...]) -> Any:
        array = operand.values if isinstance(operand, Block) else operand[None, None]
        array = array[as_matrix] if array.ndim == 3 else array
        return array[(slice(None), slice(None), *[None] * (ndim + 2 - array.ndim))]

    # A vector and a constant make one large product, not a small one per draw.
    if isinstance(a, Block) and not isinstance(b, Block) and len(a.shape) == 1 and b.ndim < 3:
        values = a.values @ b
    elif isinstance(b, Block) and not isinstance(a, Block) and len(b.shape) == 1 and a.ndim < 3:
        values = b.values @ a.T
    else:
        values = matrices(a, np.s_[..., None, :]) @ matrices(b, np.s_[..., None])
        values = values.squeeze((-2,) * (len(a.shape) == 1) + (-1,) * (len(b.shape) == 1))
    return derived(blocks, values, masked_draws(blocks, values.ndim))


def masked_draws(blocks: Sequence[Block], ndim: int) -> Any:
    """True for the draws in which any value is masked, as an array with `ndim` axes; or None."""
    masks = [
        b.mask.reshape(*b.mask.shape[:2], -1).any(axis=2) for b in blocks if b.mask is not None
    ]
    return reduce(np.logical_or, masks)[(..., *[None] * (ndim - 2))] if masks else None


def index(block: Block, key: Any) -> Block:
    """The parameters that `key` selects, with their bounds, period and printed names."""
    key = key if isinstance(key, tuple) else (key,)
    # With the draw axes last, NumPy's rules for fancy indices cannot move them.
    whole = (*key, *[...] * all(part is not ... for part in key), slice(None), slice(None))
    try:
        chosen = _positions(block.shape, key)
    except (IndexError, TypeError) as error:
        raise IndexError(
            f"an index selects among the parameters of Draws, which have shape {block.shape} "
            f"here, not among draws: {error}"
        ) from None
    result = block.with_draws(
        lambda array: np.moveaxis(np.moveaxis(array, (0, 1), (-2, -1))[whole], (-2, -1), (0, 1))
    )
    result = result._replace(
        period=None if block.period is None else np.array(block.period.reshape(-1)[chosen]),
        bounds=None if block.bounds is None else block.bounds.reshape(-1, 2)[chosen].copy(),
        name=None,
        dims=None,
        coords=None,
    )
    if chosen.ndim > 1 or (block.name is None and not block.is_table):
        return result
    names = [block.row_name(at) for at in chosen.flat]
    if chosen.ndim == 0:
        return result._replace(name=names[0])
    return result._replace(coords=(names,)) if len(set(names)) == len(names) else result


def _positions(shape: tuple[int, ...], key: tuple[Any, ...]) -> np.ndarray:
    """The C-order positions that `key` selects. One element costs the same in any shape."""
    if len(key) == len(shape) and all(type(part) is int for part in key):
        index = [range(length)[part] for length, part in zip(shape, key, strict=True)]
        return np.asarray(np.ravel_multi_index(index, shape) if shape else 0)
    return np.asarray(np.arange(math.prod(shape)).reshape(shape)[key])


def _elementwise(function: Callable[..., Any]) -> Callable[..., Block]:
    def apply(*operands: Any, **keywords: Any) -> Block:
        given = [*operands, *keywords.values()]
        present = [operand for operand in given if operand is not None]
        arrays, mask = _aligned(present)
        aligned = iter(arrays)
        given = [None if operand is None else next(aligned) for operand in given]
        named = dict(zip(keywords, given[len(operands) :], strict=True))
        return _labelled(_blocks(present), function(*given[: len(operands)], **named), mask)

    return apply


def _where(condition: Any, x: Any, y: Any) -> Any:
    return _unknown_where_nan(np.where(condition, x, y), [condition])


def _stack(operands: Sequence[Any], axis: int = 0) -> Block:
    blocks = _blocks(operands)
    arrays, mask = _aligned(operands)
    arrays = list(np.broadcast_arrays(*arrays))
    if not -(arrays[0].ndim - 1) <= axis < arrays[0].ndim - 1:
        raise ValueError(f"axis={axis} is out of range for draws of shape {arrays[0].shape[2:]}")
    axis = axis + 2 if axis >= 0 else axis
    mask = None if mask is None else np.expand_dims(mask, axis)
    return derived(blocks, np.stack(arrays, axis), mask)


FUNCTIONS: dict[Any, Callable[..., Block]] = {
    np.around: _elementwise(np.around),
    np.clip: _elementwise(np.clip),
    np.round: _elementwise(np.round),
    np.stack: _stack,
    np.where: _elementwise(_where),
}
"""The NumPy functions, other than ufuncs, that apply to each draw."""
