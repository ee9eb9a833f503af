"""The one plain form that every input is turned into."""

import math
from collections.abc import Callable, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from credspan.levels import Levels

Floats = NDArray[np.float64]


class Block(NamedTuple):
    """Draws of parameters that share their chains and weights. The core reads it by attribute."""

    values: Any
    """(chain, draw, *shape): a real array in any layout, or a lazy one. It is never written to."""
    draw_ndim: int = 2
    """How many leading axes hold draws. The last is time; all before it count as chains."""
    mask: Any = None
    """True where a value is left out, in the shape of `values`."""
    weights: Floats | None = None
    """One per draw, chain after chain: contiguous, finite, non-negative and not all zero."""
    lengths: tuple[int, ...] | None = None
    """For chains of unequal length, which lie end to end in `values` of shape (1, total, *shape)."""
    nan_policy: str = "propagate"
    period: Floats | None = None
    """Contiguous, of `shape`; 0 for a parameter on the line."""
    bounds: Floats | None = None
    """Contiguous, of (*shape, 2); infinite where there is no bound."""
    independent: bool | None = None
    ensemble: bool = False
    """Whether the chains are walkers that move by each other's positions."""
    name: str | None = None
    dims: tuple[str, ...] | None = None
    """The names of the parameter axes."""
    coords: tuple[Sequence[Any] | None, ...] | None = None
    """Labels along each parameter axis. With one axis and no `name`, they are column names."""

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the parameters."""
        return tuple(self.values.shape[self.draw_ndim :])

    @property
    def size(self) -> int:
        """The number of scalar parameters."""
        return math.prod(self.shape)

    @property
    def chain_lengths(self) -> tuple[int, ...]:
        """The number of draws in each chain."""
        *chains, length = self.values.shape[: self.draw_ndim]
        return self.lengths or (length,) * math.prod(chains)

    def row_names(self) -> list[str]:
        """A name for each scalar parameter, in C order: ``mu``, ``theta[0]``, ``Sigma[0,1]``."""
        name = "x" if self.name is None else self.name
        coords = self.coords or (None,) * len(self.shape)
        axes = [
            [str(label) for label in (range(n) if labels is None else labels)]
            for n, labels in zip(self.shape, coords, strict=True)
        ]
        if not axes:
            return [name]
        if self.name is None and len(axes) == 1 and coords[0] is not None:
            return axes[0]
        return [f"{name}[{','.join(index)}]" for index in product(*axes)]


Label = Callable[[Sequence[Any], Levels | None], Any]
"""Puts the input's labels on one array per block, each of shape (*levels.shape, *block.shape)."""


class Source(NamedTuple):
    """What an adapter makes of an input."""

    blocks: Sequence[Block]
    label: Label
    notes: tuple[str, ...] = ()
    """What was dropped or assumed on the way, in plain words."""
