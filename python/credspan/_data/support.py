"""`period` and `bounds`: what is known about where draws can lie."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from credspan._data.block import Block
from credspan._data.per_parameter import broadcast_numbers, per_parameter
from credspan._data.selection import Selection
from credspan._types.coercion import Floats
from credspan._types.options import Options

_LINE = (-np.inf, np.inf)


def with_support(blocks: Sequence[Block], options: Options) -> Sequence[Block]:
    """Attach `period` and `bounds`, given for every parameter or by name.

    They may name parameters that `variables` has left out.
    """
    chosen = Selection(options["variables"]) if "variables" in options else None
    for field, read in (("period", read_period), ("bounds", read_bounds)):
        if (given := options.get(field)) is not None:
            arrays = per_parameter(blocks, given, field, read, partial(filled, field=field), chosen)
            blocks = [_with(b, field, array) for b, array in zip(blocks, arrays, strict=True)]
    return blocks


def _with(block: Block, field: str, array: Floats | None) -> Block:
    if array is None:
        return block
    return (
        checked(block._replace(bounds=array)) if field == "bounds" else block._replace(period=array)
    )


def filled(block: Block, field: str) -> Floats:
    """The block's "period" or "bounds" as an array, even if it has none."""
    known: Floats | None = getattr(block, field)
    if known is not None:
        return known
    return np.zeros(block.shape) if field == "period" else np.full((*block.shape, 2), _LINE)


def read_period(period: Any, shape: tuple[int, ...]) -> Floats:
    """One period per parameter, with 0 where None was given."""
    periods = _numbers(period, -np.inf, shape, "period")
    if not ((periods > 0) & (periods < np.inf) | np.equal(period, np.array(None))).all():
        raise ValueError(f"period must be positive and finite, such as 360, not {period!r}")
    return np.where(periods > 0, periods, 0.0).copy(order="C")


def read_bounds(bounds: Any, shape: tuple[int, ...]) -> Floats:
    """One pair per parameter, from ``(lower, upper)`` or from a list of such pairs."""
    lower, upper = _sides(bounds)
    pairs = np.empty((*shape, 2))
    pairs[..., 0] = _numbers(lower, -np.inf, shape, "bounds")
    pairs[..., 1] = _numbers(upper, np.inf, shape, "bounds")
    if not (pairs[..., 0] < pairs[..., 1]).all():
        raise ValueError(f"bounds must be (lower, upper) with lower < upper, not {bounds!r}")
    return pairs


def _sides(bounds: Any) -> tuple[Any, Any]:
    if bounds is None:
        return None, None
    if isinstance(bounds, tuple) and len(bounds) == 2 and tuple not in map(type, bounds):
        return bounds
    if isinstance(bounds, list | tuple) and any(np.ndim(entry) for entry in bounds):
        bounds = [(None, None) if entry is None else entry for entry in bounds]
    _refuse_labels(bounds, "bounds")
    pairs = np.array(bounds, object)
    if pairs.shape[-1:] != (2,):
        raise ValueError(
            "bounds must be (lower, upper) with None for no bound, such as (0, None), "
            f"or a list or dict of such pairs, not {bounds!r}"
        )
    return pairs[..., 0], pairs[..., 1]


def _refuse_labels(given: Any, name: str) -> None:
    if hasattr(given, "loc") and given.ndim:  # pandas and xarray
        raise TypeError(
            f"the labels of {name} would be ignored; pass a dict by name, or to pair it with the "
            "parameters by position, its .to_numpy()"
        )


def _numbers(given: Any, missing: float, shape: tuple[int, ...], name: str) -> Floats:
    """`given` broadcast to `shape`, with `missing` for None."""
    _refuse_labels(given, name)
    return broadcast_numbers(given, shape, name, missing)


def checked(block: Block, name: str | None = None) -> Block:
    """Refuse a draw outside the block's bounds. A lazy block is checked when it is computed."""
    if block.bounds is None or block.is_lazy:
        return block
    bounds = block.bounds.copy()
    for side, (extreme, beyond) in enumerate(((np.fmin, np.less), (np.fmax, np.greater))):
        bound = bounds[..., side]
        if np.isinf(bound).all():
            continue
        axes = tuple(range(block.draw_ndim))
        if not beyond(extreme.reduce(block.values, axes).astype(np.float64), bound).any():
            continue
        reached = extreme.reduce(block.values, axes, float, where=_counted(block), initial=np.nan)
        outside = beyond(reached, bound)
        if block.values.dtype.kind == "f":  # a float32 draw on the bound may round past it
            with np.errstate(over="ignore"):
                outside &= reached != bound.astype(block.values.dtype)
        if outside.any():
            at = int(np.argmax(outside))
            raise ValueError(
                f"{name or block.row_name(at)} has a draw at {float(reached.flat[at])!r}, "
                f"outside its bounds {tuple(bounds.reshape(-1, 2)[at].tolist())}; "
                "bounds are the known support, so widen them or leave them out"
            )
        extreme(bound, reached, out=bound)
    return block._replace(bounds=bounds)


def _counted(block: Block) -> Any:
    """True for the values that are neither masked nor without weight."""
    counted = True if block.mask is None else ~block.mask
    if block.weights is None:
        return counted
    shape = block.values.shape[: block.draw_ndim] + (1,) * len(block.shape)
    return counted & (block.weights > 0).reshape(shape)
