"""The keyword arguments that every function on draws takes."""

from collections.abc import Mapping
from typing import Any, Literal, TypedDict

import numpy as np

from credspan.inputs.block import Block, Floats


class Options(TypedDict, total=False):
    """Where the draws are and what is known about them."""

    axis: int | tuple[int, ...] | None
    chain_axis: int | None
    weights: Any
    log_weights: Any
    nan_policy: Literal["propagate", "omit", "raise"]
    period: Any
    bounds: Any
    independent: bool | None
    group: str | None
    burn_in: float | None


def check_names(options: Mapping[str, Any]) -> None:
    """Refuse a keyword that is not one of the options."""
    for name in options.keys() - Options.__optional_keys__:
        known = ", ".join(Options.__annotations__)
        raise TypeError(f"unexpected keyword argument {name!r}; those for draws are {known}")


def describe(block: Block, options: Options) -> Block:
    """Attach the options that mean the same for every kind of input."""
    if (nan_policy := options.get("nan_policy")) is not None:
        if nan_policy not in ("propagate", "omit", "raise"):
            raise ValueError(f'nan_policy must be "propagate", "omit" or "raise": {nan_policy!r}')
        block = block._replace(nan_policy=nan_policy)
    if (independent := options.get("independent")) is not None:
        block = block._replace(independent=bool(independent))
    if (period := options.get("period")) is not None:
        block = block._replace(period=_read_period(period, block.shape))
    if (bounds := options.get("bounds")) is not None:
        block = block._replace(bounds=_read_bounds(bounds, block.shape))
    return block


def _read_period(period: Any, shape: tuple[int, ...]) -> Floats:
    periods = np.array(np.broadcast_to(period, shape), dtype=np.float64, order="C")
    if not (np.isfinite(periods) & (periods > 0)).all():
        raise ValueError(f"period must be positive and finite, such as 360, not {period!r}")
    return periods


def _read_bounds(bounds: Any, shape: tuple[int, ...]) -> Floats:
    lower, upper = bounds
    pairs = np.empty((*shape, 2))
    pairs[..., 0] = -np.inf if lower is None else lower
    pairs[..., 1] = np.inf if upper is None else upper
    if not (pairs[..., 0] < pairs[..., 1]).all():
        raise ValueError(f"bounds must be (lower, upper) with lower < upper, not {bounds!r}")
    return pairs
