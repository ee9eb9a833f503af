"""Any posterior as a flat list of scalar parameters, with what a plot needs to know of each."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from credspan import _adapters, _exact
from credspan._data.block import Adapted, Block, Source
from credspan._data.compute import materialize
from credspan._data.names import rename
from credspan._data.support import filled
from credspan._results.interval import Interval
from credspan._stats.interval_ends import quantile
from credspan._types.coercion import Floats
from credspan._types.levels import Levels
from credspan._types.options import Options

# Evenly spaced quantiles stand for a parameter, whatever its weights, mask, period or kind.
KNOTS = (np.arange(1000) + 0.5) / 1000


class Marginals:
    """Runs the public statistics on a posterior, and gives one result per scalar parameter."""

    def __init__(self, posterior: Any, options: Options, names: Any = None) -> None:
        self.is_exact = _exact.recognises(posterior)
        if self.is_exact:
            self.posterior, self._options = posterior, options
            shape = np.shape(quantile(posterior, 0.5, **options))
            blocks: Sequence[Block] = [Block(np.empty((1, 1, *shape)))]
            self.blocks = blocks if names is None else rename(blocks, names)
        else:
            self.source = _adapters.adapt(posterior, options, names)
            self.blocks = self.source.blocks
            self.posterior, self._options = _Flat(self.blocks), {}
        self.names = [name for block in self.blocks for name in block.row_names()]
        if not self.names:
            raise ValueError("there are no parameters to plot")
        self.periods = np.concatenate([filled(block, "period").ravel() for block in self.blocks])

    def __call__(self, statistic: Callable[..., Any], *levels: Any) -> Any:
        """An array whose last axis is the parameters'; an interval's ends are along its first."""
        result = np.asarray(statistic(self.posterior, *levels, **self._options))
        leading = result.ndim - (len(self.blocks[0].shape) if self.is_exact else 1)
        return result.reshape(*result.shape[:leading], -1)

    @cached_property
    def knots(self) -> Floats:
        """(parameter, knot) quantiles."""
        knots: Floats = self(quantile, KNOTS).T
        return knots

    def origin(self, index: int) -> float:
        """Where the turn starts in which an angle is reported."""
        return -float(self.periods[index]) / 2 if self.knots[index].min() < 0 else 0.0

    def segments(
        self, index: int, pieces: Iterable[Interval | Floats]
    ) -> list[tuple[float, float]]:
        """The stretches of the axis that pieces cover: two for one that crosses the wrap."""
        found: list[tuple[float, float]] = []
        for lower, upper in pieces:
            if lower <= upper:
                found.append((lower, upper))
            elif lower > upper:  # neither holds for NaN
                start = self.origin(index)
                found += [(lower, start + self.periods[index]), (start, upper)]
        return found

    def view(self, index: int, segments: Sequence[tuple[float, float]]) -> tuple[float, float]:
        """The part of the axis to show: the segments, and the tails as far as they are not long."""
        knots = self.knots[index][np.isfinite(self.knots[index])]
        if not len(knots):
            return -1.0, 1.0
        ends = [end for segment in segments for end in segment if math.isfinite(end)]
        if len(ends) < 2 * len(segments) or not ends:
            ends += [knots.min(), knots.max()]
        low, high = min(ends), max(ends)
        reach = 0.4 * ((high - low) or np.ptp(knots))
        low, high = (
            min(low, max(knots.min(), low - reach)),
            max(high, min(knots.max(), high + reach)),
        )
        margin = 0.04 * (high - low) or 0.1 * abs(low) or 1.0
        return float(low - margin), float(high + margin)


class _Flat(Adapted):
    """Blocks whose results come back as one array, in memory."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self._blocks = blocks

    def _source(self, options: Options) -> Source:
        return Source(self._blocks, _side_by_side)


def _side_by_side(arrays: Sequence[Any], levels: Levels | None) -> Any:
    leading = levels.shape if levels else ()
    return np.concatenate([a.reshape(*leading, -1) for a in materialize(arrays)], axis=-1)
