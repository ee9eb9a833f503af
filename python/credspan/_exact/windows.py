"""The shortest interval of a continuous distribution.

A window leaves out α = 1 − prob, split between the tails in the odds exp(t) : 1. Sliding it up
shortens it while the density is lower at its lower end than at its upper end, so the shortest is
where the log of that ratio of densities turns from negative to non-negative. In terms of t the
log ratio is close to linear, and neither tail's mass is lost to rounding.
"""

import numpy as np

from credspan._exact.base import FLAT, Distribution, Index, slack
from credspan._exact.mass_check import check_pieces
from credspan._exact.peaks import Profile
from credspan._exact.roots import Point, roots
from credspan._types.coercion import Floats

# Steps in t taken in search of a bracket. After the last, a tail holds under 1e-43 of α.
_STRIDES = (4, 12, 24, 60)
# Added to each log ratio, so that rounding does not slide a window along a flat stretch.
_BIAS = 1e-15


def of_single_peak(distribution: Distribution, prob: float) -> tuple[Floats, Floats]:
    """The ends for a flat batch of distributions with one peak each."""
    alpha = 1 - prob
    if distribution.family.symmetric:
        lower = distribution.ppf(np.full(distribution.size, alpha / 2))
        upper = -lower
    else:
        t = np.zeros(distribution.size)
        t = _descend(distribution, alpha, Point(t, _log_ratio(distribution, alpha, t)))
        lower, upper = _on_bounds(distribution, *_window(distribution, alpha, t))
    check_pieces(distribution, lower[None], upper[None], prob)
    return lower, upper


def of_any(distribution: Distribution, profile: Profile, prob: float) -> tuple[float, float]:
    """The ends for one distribution: the best of every window that no small slide improves."""
    alpha = 1 - prob
    t = _scan(distribution, profile, alpha)
    log_ratio = _log_ratio(distribution, alpha, t)
    (turn,) = ((log_ratio[:-1] < 0) & (log_ratio[1:] >= 0)).nonzero()
    # A bracket around a jump is already tight, and bisecting it would take most of the time.
    start = turn + (np.diff(t)[turn] < 1e-10)
    brackets = Point(t[start], log_ratio[start]), Point(t[turn + 1], log_ratio[turn + 1])
    turns = roots(lambda t, _: _log_ratio(distribution, alpha, t), *brackets, tolerance=1e-13)
    outer = np.array([0, -1])[[log_ratio[0] >= 0, log_ratio[-1] < 0]]
    beyond = _descend(distribution, alpha, Point(t[outer], log_ratio[outer]))
    level = t[np.abs(log_ratio) < 10 * FLAT]
    sliding = _window(distribution, alpha, np.concatenate([turns, beyond, level]))
    lower, upper = np.concatenate([sliding, *_anchored(distribution, prob)], axis=1)
    lower, upper = _on_bounds(distribution, lower, upper)
    width = upper - lower
    if np.isnan(width).all():
        return np.nan, np.nan
    rounding = FLAT * width + 2 * np.spacing(np.maximum(np.abs(lower), np.abs(upper)))
    best = np.argmin(np.where(width - rounding <= np.nanmin(width), lower, np.inf))
    ends = snapped(np.array([lower[best], upper[best]]), distribution.jumps, FLAT * width[best])
    check_pieces(distribution, ends[:1], ends[1:], prob)
    return ends[0], ends[1]


def snapped(x: Floats, jumps: Floats, tolerance: float = 1e-299) -> Floats:
    """`x`, with each value within a few ulp and `tolerance` of one of `jumps` moved onto it."""
    if not jumps.size:
        return x
    nearest = jumps[np.searchsorted((jumps[:-1] + jumps[1:]) / 2, x)]
    return np.where(np.abs(nearest - x) <= tolerance + 1e-15 * np.abs(x), nearest, x)


def _window(distribution: Distribution, alpha: float, t: Floats) -> tuple[Floats, Floats]:
    odds = np.exp(t)
    above = alpha / (1 + odds)
    return distribution.ppf(above * odds), distribution.isf(above)


def _log_ratio(distribution: Distribution, alpha: float, t: Floats) -> Floats:
    return distribution.log_ratio(*_window(distribution, alpha, t)) + _BIAS


def _descend(distribution: Distribution, alpha: float, start: Point) -> Floats:
    """Slide each window for as long as that shortens it, and return its t."""

    def log_ratio(t: Floats, index: Index) -> Floats:
        return _log_ratio(distribution.take(index), alpha, t)

    near = Point(start.x.copy(), start.value.copy())
    far = Point(start.x.copy(), start.value.copy())
    down = start.value >= 0
    moving = np.arange(down.size)
    # For a bell shape the log ratio's slope is about 1/1.2, so this puts the root mid-bracket.
    guess = np.clip(2.4 * np.abs(start.value), 1e-3, 4)
    for stride in (guess, *_STRIDES):
        if not moving.size:
            break
        near.x[moving], near.value[moving] = far.x[moving], far.value[moving]
        far.x[moving] += np.where(down[moving], -stride, stride)
        far.value[moving] = values = log_ratio(far.x[moving], moving)
        moving = moving[np.where(down[moving], values >= 0, values < 0)]
    near.x[moving] = far.x[moving]  # these have reached a bound
    return roots(log_ratio, near, far, tolerance=1e-10 * (1 - alpha))


def _on_bounds(distribution: Distribution, lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
    """Put an end on a bound of the support if only rounding has kept it off."""

    def settle(end: Floats, bound: Floats) -> Floats:
        gap = np.abs(end - bound)
        near = gap <= FLAT * (upper - lower)
        if near.any():  # in a very wide window, the density can still fall to zero within that gap
            near &= distribution.log_ratio(bound, end) > -1e-6
        return np.where(near | (gap <= 1e-15 * np.abs(end)), bound, end)

    return settle(lower, distribution.support[0]), settle(upper, distribution.support[1])


def _scan(distribution: Distribution, profile: Profile, alpha: float) -> Floats:
    """Values of t between which the density at each end of the window is monotone."""
    found = [np.linspace(-8, 8, 33)]
    for sign, tail in ((1, distribution.cdf), (-1, distribution.sf)):
        at_jumps = tail(distribution.jumps)
        masses = np.concatenate([tail(profile.landmarks), at_jumps - 1e-13, at_jumps + 1e-13])
        # Further out, the quantiles that SciPy finds by integration can fail to converge.
        masses = masses[np.minimum(masses, alpha - masses) > 1e-5 * alpha]
        found.append(sign * np.log(masses / (alpha - masses)))
    return np.unique(np.concatenate(found))


def _anchored(distribution: Distribution, prob: float) -> list[Floats]:
    """The windows that start at a jump, and those that end at one, each as (lowers, uppers)."""
    jumps, alpha = distribution.jumps, 1 - prob
    below, above = distribution.cdf(jumps), distribution.sf(jumps)
    starts, ends = below <= alpha + slack(prob), above < alpha
    spare = np.maximum(alpha - below[starts], 1e-300)
    # If a window reaches `prob` just where the density drops to zero, rounding must not extend it
    # across the empty stretch.
    filled = np.append(jumps, np.inf)[np.searchsorted(-above, -spare - slack(prob))]
    return [
        np.array([jumps[starts], np.minimum(distribution.isf(spare), filled)]),
        np.array([distribution.ppf(alpha - above[ends]), jumps[ends]]),
    ]
