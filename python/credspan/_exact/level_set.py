"""The set on which the density of one continuous distribution is highest."""

import math
from bisect import bisect_left
from functools import cache

import numpy as np

from credspan._exact.base import FLAT, Distribution, slack
from credspan._exact.mass_check import check_pieces
from credspan._exact.peaks import Profile, highest
from credspan._exact.piecewise import PiecewiseLinear
from credspan._exact.roots import Point, roots
from credspan._exact.windows import snapped
from credspan._results.region import Region
from credspan._types.coercion import Floats

# With α = 1 − prob, the threshold's log is not sought further than this below log(α / spread).
_DEPTH = 60.0


def region(distribution: Distribution, profile: Profile, prob: float) -> Region:
    """The highest-density region that holds exactly `prob`."""
    if prob == 1:
        edges, log_level = _positive(distribution), -np.inf
    else:
        log_level, uncertainty = _threshold(distribution, profile, 1 - prob)
        inner, outer = (
            _above(distribution, profile, log_level + d) for d in (uncertainty, -uncertainty)
        )
        edges = _filled(distribution, inner, outer, prob)
        check_pieces(distribution, edges[::2], edges[1::2], prob)
    pieces = edges.reshape(-1, 2)
    masses = np.diff(distribution.cdf(pieces)).ravel()
    pieces, masses = pieces[masses != 0], masses[masses != 0]
    modes = [_peak(distribution, profile, *piece) for piece in pieces]
    return Region(pieces, masses, modes, np.exp(log_level))


def _above(distribution: Distribution, profile: Profile, log_level: float) -> Floats:
    """The ascending edges, two to a piece, of the set where the log density reaches a level."""
    x, heights, _ = profile
    inside = heights >= log_level
    (cells,) = (inside[:-1] != inside[1:]).nonzero()
    if isinstance(distribution, PiecewiseLinear):
        crossings = distribution.crossings(cells, log_level)
    else:
        left, right = (Point(x[i], heights[i] - log_level) for i in (cells, cells + 1))
        crossings = roots(lambda x, _: distribution.logpdf(x) - log_level, left, right)
        crossings = snapped(crossings, distribution.jumps)
    return np.concatenate([x[:1][inside[:1]], crossings, x[-1:][inside[-1:]]])


def _left_out(distribution: Distribution, edges: Floats) -> float:
    """The probability outside the pieces. Unlike 1 − inside, it stays accurate when it is small."""
    if not edges.size:
        return 1.0
    below = distribution.cdf(edges[:-1])
    return float(below[0] + np.sum(below[2::2] - below[1::2]) + distribution.sf(edges[-1]))


def _threshold(distribution: Distribution, profile: Profile, alpha: float) -> tuple[float, float]:
    """The highest log density whose level set leaves out at most `alpha`, and its uncertainty."""
    from scipy.optimize import brentq

    @cache
    def excess(log_level: float) -> float:
        return _left_out(distribution, _above(distribution, profile, log_level)) / alpha - 1

    deepest = np.log(alpha / np.ptp(profile.landmarks)) - _DEPTH
    levels = np.unique(np.clip(profile.log_density, deepest, 1e3))
    # The mass jumps at the level of a flat stretch, so those levels are tried before any between.
    enough = slack(alpha) / alpha
    step = bisect_left(levels, True, lo=1, key=lambda level: excess(level - FLAT) > enough)
    floor = float(levels[step - 1])
    if step == levels.size or excess(floor + FLAT) >= -enough:
        return floor, FLAT
    found = brentq(excess, floor + FLAT, levels[step] - FLAT, xtol=2e-16, maxiter=500)
    return found, 2e-16 + 1e-15 * abs(found)


def _filled(distribution: Distribution, inner: Floats, outer: Floats, prob: float) -> Floats:
    """The edges of a set that holds `prob`, contains `inner` and lies within `outer`.

    The two sets differ where the density is flat at the threshold, so any part of that will do.
    """
    stretches = np.setxor1d(_joined(inner), _joined(outer)).reshape(-1, 2)
    touching = np.isin(stretches, inner)
    # Widening a piece comes before starting another, and lower stretches before higher ones.
    order = np.argsort(~touching.any(axis=1), kind="stable")
    stretches, touching = stretches[order], touching[order]
    masses = np.diff(distribution.cdf(stretches)).ravel()
    missing = _left_out(distribution, inner) - (1 - prob) - np.append(0, np.cumsum(masses))
    whole = np.count_nonzero(missing[1:] > -slack(prob)) if missing[0] > 0 else 0
    added = stretches[:whole].ravel()
    if whole < len(stretches) and missing[whole] > slack(prob):
        lower, upper = stretches[whole].tolist()
        if touching[whole, 1] and not touching[whole, 0]:
            end = distribution.isf(distribution.sf(upper) + missing[whole])
            lower = min(max(float(end), lower), math.nextafter(upper, lower))
        else:
            end = distribution.ppf(distribution.cdf(lower) + missing[whole])
            upper = min(max(float(end), math.nextafter(lower, upper)), upper)
        added = np.append(added, [lower, upper])
    return _joined(np.concatenate([inner, added]))


def _joined(edges: Floats) -> Floats:
    """Sort the edges of disjoint pieces, merging pieces that touch and dropping empty ones."""
    points, counts = np.unique(edges, return_counts=True)
    return points[counts % 2 == 1]


def _positive(distribution: Distribution) -> Floats:
    """The edges of the set where the density is not zero."""
    points = np.union1d(distribution.jumps, distribution.support)
    stretches = np.column_stack([points[:-1], points[1:]])
    middles = stretches.mean(axis=1)
    empty = np.isfinite(middles) & (np.diff(distribution.cdf(stretches)).ravel() == 0)
    empty[empty] = distribution.logpdf(middles[empty]) == -np.inf
    return _joined(stretches[~empty])


def _peak(distribution: Distribution, profile: Profile, lower: float, upper: float) -> float:
    """The densest point of a piece."""
    # A step is two points at one x. Only the half of it that faces the piece belongs to it.
    start = np.searchsorted(profile.x, lower, "right") - 1
    stop = np.searchsorted(profile.x, upper, "left") + 1
    start += start < 0 or profile.x[start] < lower
    stop -= stop > profile.x.size or profile.x[stop - 1] > upper
    if start >= stop:
        return lower
    return float(profile.x[start + highest(profile.log_density[start:stop])])
