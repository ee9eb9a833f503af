"""The difference or ratio of two independent continuous posteriors.

Each posterior is cut into cells of one width, whose masses come from its distribution function, and
the two are convolved by FFT. A ratio is a difference of logarithms. Every figure is computed again
with cells twice as wide, which gives a Richardson extrapolation and an estimate of its error, and
the cells are narrowed until that error is small.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import fft, optimize

from credspan._exact.base import Distribution
from credspan._exact.best import Figure
from credspan._results.region import Region
from credspan._types.coercion import Floats

# The cells across the wider posterior's interquartile range, at first.
_CELLS = 60
_MOST_CELLS = 2**18
# The errors to reach: in a probability, and in an end as a share of the interval's width.
_PROBABILITY_ERROR, _END_ERROR = 2.5e-5, 5e-5
# The mass that may be lumped into the outermost cell on each side.
_TAIL = 1e-9
# A density must pass the level of the shortest interval's ends by this factor to split the region.
_CLEARLY = 1.001


class Question(NamedTuple):
    """What is wanted of each contrast."""

    relative: bool
    prob: float
    kind: str
    thresholds: tuple[float, ...]
    """The values at which to give the contrast's distribution function."""


class Term:
    """One posterior, on the scale on which contrasts are differences."""

    def __init__(self, distribution: Distribution, question: Question) -> None:
        self._distribution, self._logarithmic = distribution, question.relative
        self.lost = float(distribution.cdf(0.0)) if question.relative else 0.0
        """The mass that has no logarithm."""
        outer = min(1e-3, (1 - question.prob) / 20)
        tails = np.maximum([min(_TAIL, outer), outer, 0.25], 2 * self.lost)
        points = np.append(distribution.ppf(np.append(tails, 0.5)), distribution.isf(tails)[::-1])
        if question.relative:
            points = np.log(np.maximum(points, 1e-300))
        if not np.isfinite(points[1:-1]).all():
            raise ValueError("SciPy gives NaN for its quantiles; check that it is not extreme")
        self.median = points[3]
        self._extent = np.nan_to_num(np.abs(points[[0, -1]] - self.median), nan=np.inf)
        self.reach = 3 * max(self.median - points[1], points[5] - self.median)
        """How far from the median to keep a heavy tail apart from the cell that lumps the rest."""
        self.spread = points[4] - points[2]
        self._last: tuple[tuple[float, int, int], Floats] | None = None

    def span(self, reach: float) -> float:
        """The length that the cells must cover."""
        return float(np.minimum(self._extent, reach).sum())

    def cells(self, width: float, reach: float) -> tuple[float, Floats]:
        """The first edge, and the distribution function at an odd number of edges from there."""
        below, above = (2 * math.ceil(min(e, reach) / width / 2) + 2 for e in self._extent)
        if self._last is None or self._last[0] != (width, below, above):  # a baseline is reused
            edges = self.median + width * np.arange(-below, above + 1)
            cdf = np.array(self._distribution.cdf(np.exp(edges) if self._logarithmic else edges))
            cdf[[0, -1]] = 0, 1
            self._last = (width, below, above), cdf
        return self.median - below * width, self._last[1]


def contrast(group: Term, baseline: Term, question: Question) -> tuple[Figure, Region | None, bool]:
    """The interval's ends and the distribution function at each threshold.

    With them come the region, if it has several pieces, and whether they were easy.
    They are easy if the first cells were narrow enough, as they are for smooth densities.
    """
    thresholds = np.array(question.thresholds)
    if question.relative:
        thresholds = np.log1p(np.maximum(thresholds, -1))
    # Lumping both tails at one distance misplaces only draws in which both terms are that far out.
    distances = np.abs(thresholds[np.isfinite(thresholds)] - (group.median - baseline.median))
    reach = max(group.reach, baseline.reach) + 2 * distances.max(initial=0)
    narrow, wide = sorted((group.spread, baseline.spread))
    finest = max(group.span(reach), baseline.span(reach)) / _MOST_CELLS
    # A term within one cell would lose its skew, which matters unless it is very narrow indeed.
    width = max(min(wide / _CELLS, max(narrow / 4, wide / 2000)), finest, 1e-300)
    width = 2 ** (math.floor(2 * math.log2(width)) / 2)
    is_easy = width > 2 * finest
    while True:
        (start, first), (offset, second) = group.cells(width, reach), baseline.cells(width, reach)
        lowest = start - (offset + width * (second.size - 1))
        (fine, region), (coarse, rough) = (
            _figures(*_convolve(first[::n], second[::n], lowest, n * width), thresholds, question)
            for n in (1, 2)
        )
        error = np.abs(fine - coarse) / 2
        if region is not None and rough is not None and len(region) == len(rough):
            error[:2] = np.abs(region.pieces - rough.pieces).max() / 2
        tolerance = np.full(error.size, _PROBABILITY_ERROR)
        tolerance[:2] = _END_ERROR * (fine[1] - fine[0])
        if (error <= tolerance).all() or width < 2 * finest:
            error[2:] += group.lost + baseline.lost
            value = fine + (fine - coarse) / 3
            if region is not None:
                value[:2] = fine[:2]
            return Figure(value, error), region, is_easy
        is_easy = False
        width /= 2 if (error <= 4 * tolerance).all() else 4


def _convolve(first: Floats, second: Floats, lowest: float, width: float) -> tuple[Floats, Floats]:
    """The edges of the cells of first − second, and its distribution function at them."""
    count = first.size + second.size - 3
    size = fft.next_fast_len(count, real=True)
    spectrum = fft.rfft(np.diff(first), size) * fft.rfft(np.diff(second)[::-1], size)
    cdf = np.zeros(count + 1)
    np.cumsum(np.maximum(fft.irfft(spectrum, size)[:count], 0), out=cdf[1:])
    if np.isnan(cdf[-1]):
        raise ValueError("SciPy gives NaN for a group's distribution function")
    return lowest + width * (np.arange(count + 1) + 0.5), cdf / cdf[-1]


def _figures(
    edges: Floats, cdf: Floats, thresholds: Floats, question: Question
) -> tuple[Floats, Region | None]:
    alpha = 1 - question.prob
    below = alpha / 2 if question.kind == "eti" else _best_tail(edges, cdf, question)
    ends = np.interp([below, below + question.prob], cdf, edges)
    region = _region(edges, cdf, ends, question) if question.kind == "region" else None
    if region is not None:
        ends = region.pieces.flat[[0, -1]]
    elif question.relative:
        ends = np.expm1(ends)
    return np.append(ends, np.interp(thresholds, edges, cdf)), region


def _region(edges: Floats, cdf: Floats, shortest: Floats, question: Question) -> Region | None:
    """The highest-density region, unless it is one piece, and so the `shortest` interval."""
    # The cells that lump the far tails together are not peaks.
    outer = (1 - question.prob) / 8
    first, last = cdf.searchsorted([outer, 1 - outer])
    edges, cdf = (each[max(first - 1, 0) : last + 1] for each in (edges, cdf))
    centres, density = (edges[1:] + edges[:-1]) / 2, np.diff(cdf) / (edges[1] - edges[0])
    if question.relative:
        density *= np.exp(-centres)
    low, high = sorted(np.interp(shortest, centres, density))
    start, stop = centres.searchsorted(shortest)
    has_valley = density[start:stop].min(initial=np.inf) * _CLEARLY < low
    beyond = max(density[:start].max(initial=0), density[stop:].max(initial=0))
    if not has_valley and beyond <= high * _CLEARLY:
        return None
    points, heights = np.r_[edges[0], centres, edges[-1]], np.r_[0, density, 0]

    def pieces_above(level: float) -> Floats:
        (at,) = np.diff(heights > level).nonzero()
        share = (level - heights[at]) / (heights[at + 1] - heights[at])
        return np.reshape(points[at] + share * (points[at + 1] - points[at]), (-1, 2))

    def masses(pieces: Floats) -> Floats:
        return np.diff(np.interp(pieces, edges, cdf)).ravel()

    level = optimize.brentq(
        lambda level: masses(pieces_above(level)).sum() - question.prob,
        0,
        density.max(),
        xtol=1e-12 * density.max(),
    )
    pieces = pieces_above(level)
    # On a flat stretch, rounding alone would cut the pieces.
    is_flat = (
        masses(pieces_above(level * (1 - 1e-6))).sum()
        > masses(pieces_above(level * (1 + 1e-6))).sum() + 1e-3
    )
    if len(pieces) < 2 or is_flat:
        return None
    spans = points.searchsorted(pieces)
    modes = np.array([points[a + heights[a : b + 1].argmax()] for a, b in spans])
    shown = np.expm1 if question.relative else np.asarray
    return Region(shown(pieces), masses(pieces), shown(modes), level)


def _best_tail(edges: Floats, cdf: Floats, question: Question) -> float:
    """The mass below the shortest interval.

    The width is too flat near its minimum to place it well, so this finds where the densities at
    the two ends are equal, and takes the narrowest such window.
    """
    prob = question.prob
    tails = np.concatenate([cdf[cdf < 1 - prob], cdf[cdf > prob] - prob])
    tails = np.unique(np.clip(tails, 1e-12, 1 - prob - 1e-12))
    centres, density = (edges[1:] + edges[:-1]) / 2, np.diff(cdf)
    lower, upper = np.interp([tails, tails + prob], cdf, edges)
    at_lower, at_upper = np.interp([lower, upper], centres, density)
    if question.relative:
        at_upper *= np.exp(lower - upper)
        lower, upper = np.exp(lower), np.exp(upper)
    excess = at_lower - at_upper
    (turns,) = ((excess[:-1] < 0) & (excess[1:] >= 0)).nonzero()
    share = excess[turns] / (excess[turns] - excess[turns + 1])
    positions = np.concatenate([turns + share, [0, tails.size - 1]])
    steps = np.arange(tails.size)
    best = positions[np.argmin(np.interp(positions, steps, upper - lower))]
    return float(np.interp(best, steps, tails))
