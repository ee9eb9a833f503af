"""A posterior as a flat list of scalar parameters, with what a plot needs to know of each."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from credspan._data.block import Block
from credspan._data.names import rename
from credspan._data.selection import columns
from credspan._data.support import filled
from credspan._results.interval import Interval
from credspan._stats.interval_ends import quantile
from credspan._types.coercion import Floats
from credspan.plot import _style

Segment = tuple[float, float]

# Evenly spaced quantiles stand for a parameter, whatever its weights, mask, period or kind.
_KNOTS = (np.arange(1000) + 0.5) / 1000
_POINTS = 300


class Profile(NamedTuple):
    """The outline of a density: a curve, or bars at the values of a discrete parameter."""

    x: Floats
    heights: Floats
    step: float = 0
    """The spacing of bars; 0 for a curve."""
    spikes: Sequence[tuple[float, float]] = ()
    """The place and probability of each point mass beside a curve."""


class Contours(NamedTuple):
    """The joint regions of two parameters."""

    levels: list[list[Floats]]
    """The rings that bound each level, widest first; none if the pair has no joint density."""
    dots: Floats = np.empty((0, 2))
    """Some of the draws outside them."""


class Marginals(ABC):
    """Runs the public statistics on a posterior, and gives one result per scalar parameter."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self.blocks = blocks
        self.names = [name for block in blocks for name in block.row_names()]
        if not self.names:
            raise ValueError("there are no parameters to plot")
        self.periods = np.concatenate([filled(block, "period").ravel() for block in blocks])

    @abstractmethod
    def __call__(self, statistic: Callable[..., Any], *levels: Any) -> Any:
        """An array whose last axis is the parameters'; an interval's ends are along its first."""

    @abstractmethod
    def relabelled(self, blocks: Sequence[Block]) -> Self:
        """The same posterior, with the names and shapes of `blocks`."""

    @abstractmethod
    def only(self, keep: np.ndarray) -> Self:
        """The parameters for which `keep` is true."""

    @abstractmethod
    def logarithms(self, chosen: np.ndarray) -> Self:
        """The posterior with the `chosen` parameters replaced by their base-10 logarithms."""

    @abstractmethod
    def profile(self, index: int, x: Floats) -> Profile:
        """The outline of one parameter's density, over the ascending points `x`."""

    @abstractmethod
    def contours(self, pair: Sequence[int], probs: list[float], kind: str, dots: int) -> Contours:
        """The joint regions of a pair, and those of `dots` draws that lie outside them."""

    @abstractmethod
    def interval_texts(self, prob: float) -> list[str]:
        """Each parameter's interval as `summary` rounds it, in Matplotlib's mathematics."""

    @abstractmethod
    def doubtful(self, prob: float, kind: str) -> Sequence[bool]:
        """Whether `summary` marks each parameter's row."""

    def renamed(self, names: Any) -> Self:
        """The same posterior, with the names that a user gave."""
        return self.relabelled(rename(self.blocks, names))

    @cached_property
    def knots(self) -> Floats:
        """(parameter, knot) quantiles."""
        knots: Floats = self(quantile, _KNOTS).T
        return knots

    def is_defined(self, index: int) -> bool:
        """Whether a parameter has anything to draw. It has not if a NaN propagates."""
        return bool(np.isfinite(self.knots[index]).any())

    def origin(self, index: int) -> float:
        """Where the turn starts in which an angle is reported."""
        return -float(self.periods[index]) / 2 if self.knots[index].min() < 0 else 0.0

    def points(self, index: int, view: Segment, ends: Floats) -> Floats:
        """Where to evaluate a density within `view`. The knots resolve narrow peaks."""
        x = np.unique(np.r_[np.linspace(*view, _POINTS), self.knots[index][4::10], ends])
        inside: Floats = x[(x >= view[0]) & (x <= view[1])]
        return inside

    def segments(self, index: int, pieces: Iterable[Interval | Floats]) -> list[Segment]:
        """The stretches of the axis that pieces cover: two for one that crosses the wrap."""
        found: list[Segment] = []
        for lower, upper in pieces:
            if lower <= upper:
                found.append((lower, upper))
            elif lower > upper:  # neither holds for NaN
                start = self.origin(index)
                found += [(lower, start + self.periods[index]), (start, upper)]
        return found

    def view(self, index: int, segments: Sequence[Segment]) -> Segment:
        """The part of the axis to show: the segments, and the tails as far as they are not long."""
        knots = self.knots[index][np.isfinite(self.knots[index])]
        if not len(knots):
            return math.nan, math.nan
        ends = [end for segment in segments for end in segment if math.isfinite(end)]
        if len(ends) < 2 * len(segments) or not ends:
            ends += [knots.min(), knots.max()]
        low, high = min(ends), max(ends)
        reach = 0.4 * ((high - low) or np.ptp(knots))
        tails = max(knots.min(), low - reach), min(knots.max(), high + reach)
        return _style.padded([low, high, *tails])


def narrowed(blocks: Sequence[Block], keep: np.ndarray) -> list[Block]:
    """The blocks with only the scalar parameters for which `keep` is true."""
    kept = []
    for block, chosen in zip(blocks, split(blocks, keep), strict=True):
        if chosen.all():
            kept.append(block)
        elif chosen.any():
            kept.append(columns(block, np.flatnonzero(chosen)))
    return kept


def split(blocks: Sequence[Block], flat: np.ndarray) -> list[np.ndarray]:
    """A value for each scalar parameter, as an array in the shape of each block."""
    parts = np.split(flat, np.cumsum([block.size for block in blocks])[:-1])
    return [part.reshape(block.shape) for part, block in zip(parts, blocks, strict=True)]
