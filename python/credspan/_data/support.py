"""`period` and `bounds`: what is known about where draws can lie."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from credspan._data.block import Block
from credspan._data.names import Index
from credspan._types.coercion import Floats, is_instance
from credspan._types.options import Options

Reader = Callable[[Any, tuple[int, ...]], Floats]

_LINE = (-np.inf, np.inf)


def with_support(blocks: Sequence[Block], options: Options) -> Sequence[Block]:
    """Attach `period` and `bounds`, given for every parameter or by name."""
    if (period := options.get("period")) is not None:
        periods = _spread(blocks, "period", period, read_period)
        blocks = [b._replace(period=new) for b, new in zip(blocks, periods, strict=True)]
    if (bounds := options.get("bounds")) is not None:
        pairs = _spread(blocks, "bounds", bounds, read_bounds)
        blocks = [
            block if new is block.bounds else checked(block._replace(bounds=new))
            for block, new in zip(blocks, pairs, strict=True)
        ]
    return blocks


def filled(block: Block, field: str) -> Floats:
    """The block's "period" or "bounds" as an array, even if it has none."""
    known: Floats | None = getattr(block, field)
    if known is not None:
        return known
    return np.zeros(block.shape) if field == "period" else np.full((*block.shape, 2), _LINE)


def _spread(blocks: Sequence[Block], field: str, given: Any, read: Reader) -> list[Any]:
    """The new value of `field` for each block; the same object where it does not change."""
    if is_instance(given, "pandas", "Series"):
        given = given.to_dict()
    if not isinstance(given, Mapping):
        if len(blocks) == 1 or not all(block.is_table for block in blocks):
            return [read(given, block.shape) for block in blocks]
        ends = np.cumsum([block.size for block in blocks])
        return np.split(read(given, (ends[-1],)), ends[:-1])
    index = Index(blocks)
    arrays = [getattr(block, field) for block in blocks]
    # Whole variables first, so that an entry for one element overrides its variable's.
    for key, value in sorted(given.items(), key=lambda item: "[" in str(item[0])):
        name = str(key)
        if name in index.variables:
            at = index.variables[name]
            arrays[at] = read(value, blocks[at].shape)
            continue
        if place := index.row(name):
            entries = [(place, read(value, ()))]
        elif name in index.stems:
            axes, places = index.gather(name)
            whole = read(value, tuple(map(len, axes)))
            entries = list(zip(places, whole.reshape(-1, *whole.shape[len(axes) :]), strict=True))
        else:
            raise ValueError(f"{field} names {key!r}, which is not a parameter; {index.hint(name)}")
        for (at, column), entry in entries:
            if arrays[at] is getattr(blocks[at], field):
                arrays[at] = filled(blocks[at], field).copy()
            arrays[at][np.unravel_index(column, blocks[at].shape)] = entry
    return arrays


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
    array = np.asarray(given)
    if array.dtype.kind == "O":
        array = np.array(np.where(np.equal(array, np.array(None)), missing, array).tolist())
    if array.dtype.kind not in "fiu":
        raise TypeError(f"{name} must be given as numbers, not {given!r}")
    try:
        return np.broadcast_to(array.astype(np.float64), shape)
    except ValueError:
        raise ValueError(
            f"{name} has shape {array.shape}, which does not fit parameters of shape {shape}"
        ) from None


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
