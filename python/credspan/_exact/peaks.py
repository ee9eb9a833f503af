"""Finding where a continuous density rises and falls."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from credspan._exact.base import FLAT, Distribution, Index
from credspan._exact.piecewise import PiecewiseLinear
from credspan._types.coercion import Floats

# A density is quicker to compute than a quantile, so each gap between landmarks is cut into this
# many equal parts.
_PARTS = 8
# How far out to look beyond the last landmarks, in units of their spacing.
_REACH = 2.0 ** np.concatenate([np.arange(1, 16) / 2, np.geomspace(8, 512, 13)])
# A valley shallower than this, in log density, is taken for rounding error.
_SHALLOW = 1e-9
# Log densities this far below the median are ignored, because few formulas are accurate there.
_DEPTH = 40.0
# Distributions searched together, which bounds memory.
_BATCH = 256


class Profile(NamedTuple):
    """Points that span the support of one distribution, between which its density is monotone."""

    x: Floats
    log_density: Floats
    landmarks: Floats
    """The distribution's `landmarks`, and every peak and valley."""


def single_peaked(distribution: Distribution) -> NDArray[np.bool_]:
    """Which of a batch, flattened, have one peak and no known jumps."""
    single = np.full(distribution.shape, distribution.family.single_peak(*distribution.parameters))
    single = single.ravel()
    (unknown,) = (~single).nonzero()
    if distribution.jumps.size:
        return single
    for start in range(0, unknown.size, _BATCH):
        index = unknown[start : start + _BATCH]
        part = distribution.take(index)
        heights = part.logpdf(_search_grid(part, part.landmarks()))
        heights = np.fmax(heights, np.nanmedian(heights, axis=0) - _DEPTH)
        rim = np.minimum(np.fmax.accumulate(heights), np.fmax.accumulate(heights[::-1])[::-1])
        single[index] = ~(rim - heights > _SHALLOW).any(axis=0)
    return single


def profile(distribution: Distribution) -> Profile:
    """Evaluate one distribution's density on a grid that includes its peaks and valleys."""
    if isinstance(distribution, PiecewiseLinear):
        return Profile(distribution.x, np.log(distribution.density), distribution.x)
    landmarks = distribution.landmarks()
    x, heights = _sample(distribution, _search_grid(distribution, landmarks))
    slopes = np.sign(np.diff(heights))
    (cells,) = (np.abs(slopes) == 1).nonzero()
    (turn,) = np.diff(slopes[cells]).nonzero()
    before, after = cells[turn], cells[turn + 1]
    turns = refine_extrema(distribution, x[before], x[before + 1], x[after + 1], slopes[before])
    points = _sample(distribution, np.concatenate([x, turns]))
    return Profile(*points, np.union1d(landmarks, turns))


def refine_extrema(
    distribution: Distribution, lower: Floats, best: Floats, upper: Floats, sign: Floats | int = 1
) -> Floats:
    """The peak in each bracket, or where `sign` is −1 the valley, starting from `best`.

    It searches ever finer grids. That needs no smoothness, so it also finds a corner, an infinite
    density, a bound, or the left end of a flat top.
    """
    first, last = lower, upper
    shares = np.linspace(0, 1, _PARTS + 1)[:, None]
    each = np.arange(best.size)
    for _ in range(18):  # which shrinks a bracket by 8**18, beyond a float's precision
        left, right = (1 - shares) * lower + shares * best, (1 - shares) * best + shares * upper
        x = np.concatenate([left[:-1], right])
        heights = np.fmax(sign * distribution.logpdf(x), -np.inf)
        top = heights.argmax(axis=0)
        best = x[top, each]
        lower = np.where(x < best, x, lower).max(axis=0)
        upper = np.where(x > best, x, upper).min(axis=0)
        if not (np.ptp(heights, axis=0) > FLAT).any():
            break
    return _newton_step(distribution, best, first, last)


def highest(heights: Floats) -> Index:
    """The position of the largest log density: the first, on a tie."""
    return np.asarray(np.argmax(heights >= heights.max() - FLAT))


def _newton_step(distribution: Distribution, x: Floats, lower: Floats, upper: Floats) -> Floats:
    """Improve smooth peaks from the 1e-8 that comparing densities achieves to about 1e-11."""
    offsets = np.arange(-2, 3)[:, None]
    step = np.minimum(x - lower, upper - x) / 8
    left, middle, right = distribution.logpdf(x + step * offsets[1:4])
    # A step that lowers the log density by about 1e-6 balances rounding against truncation.
    step = np.nan_to_num(step * np.sqrt(2e-6 / np.abs(left - 2 * middle + right)), posinf=0)
    step = np.minimum(step, upper - lower)
    heights = distribution.logpdf(x + step * offsets)
    near, far = heights[3] - heights[1], heights[4] - heights[0]
    bend, far_bend = (heights[2 + k] - 2 * heights[2] + heights[2 - k] for k in (1, 2))
    shift = (far - 8 * near) / (12 * bend)
    smooth = (np.abs(far_bend / bend - 4) < 0.01) & (np.abs(shift) < 0.1)
    return np.where(smooth, x + shift * step, x)


def _search_grid(distribution: Distribution, landmarks: Floats) -> Floats:
    """Ascending points, along the first axis, from one end of the support to the other."""
    column = (-1,) + (1,) * len(distribution.shape)
    shares = (np.arange(_PARTS) / _PARTS).reshape(column)
    body = landmarks[:-1, None] + shares * np.diff(landmarks, axis=0)[:, None]
    reach = _REACH.reshape(column)

    def tail(edge: Floats, inner: Floats, bound: Floats) -> Floats:
        outward = edge + (edge - inner) * (reach - 1)
        # Towards a finite bound, also close in on it: a density can turn up very near one.
        inward = np.where(np.isfinite(bound), bound + (edge - bound) / reach, edge)
        return np.concatenate([outward, inward, np.where(np.isfinite(bound), bound, edge)[None]])

    lower, upper = distribution.support
    tails = tail(landmarks[0], landmarks[1], lower), tail(landmarks[-1], landmarks[-2], upper)
    points = np.concatenate([body.reshape(-1, *distribution.shape), landmarks[-1:], *tails])
    return np.sort(np.clip(points, lower, upper), axis=0)


def _sample(distribution: Distribution, points: Floats) -> tuple[Floats, Floats]:
    """The distinct `points` at which the log density can be computed, and its values."""
    x = np.unique(points[np.isfinite(points)])
    heights = distribution.logpdf(x)
    known = ~np.isnan(heights)
    return x[known], heights[known]
