"""Which of several independent continuous posteriors is highest, by numerical integration.

With F_i for the distribution function of group i,

    Pr(i is highest) = ∫ ∏_{j≠i} F_j dF_i,        E[max − X_i] = ∫ (F_i − ∏_j F_j) dx.

Both use the trapezoid rule on one grid that resolves every F_i. No density is needed, so a density
that jumps or is infinite does no harm. Richardson extrapolation from every second and every fourth
point improves each result and estimates its error.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from credspan._exact.base import Distribution
from credspan._types.coercion import Floats

# The grid spans the quantiles at these normal scores, which leave 1e-12 in each tail.
_SCORES = np.arange(-14, 15) / 2
# Cells are halved until no normal score Φ⁻¹(F_i) changes by more than this across one, and then
# twice more. Changes beyond the second number, where 1e-9 of the mass lies, are ignored.
_STEP, _LAST_SCORE = 0.3, 6.0
_MOST_HALVINGS = 64


class Figure(NamedTuple):
    """A numerical result, and an estimate of its absolute error."""

    value: Floats
    error: Floats


class Group:
    """One posterior, mirrored if `sign` is −1, so that the highest is always the best."""

    def __init__(self, distribution: Distribution, sign: int = 1) -> None:
        self.distribution, self.sign = distribution, sign
        tail = ndtr(_SCORES[_SCORES <= 0])
        points = np.concatenate([distribution.ppf(tail), distribution.isf(tail[:-1])])
        self.quantiles = np.sort(sign * points[np.isfinite(points)])
        if self.quantiles.size < _SCORES.size // 2:
            raise ValueError("SciPy gives NaN for its quantiles; check that it is not extreme")
        middle = self.quantiles.size // 2
        self.spread = self.quantiles[middle + 2] - self.quantiles[middle - 2]
        """The width of the central 68%."""

    def cdf(self, x: Floats) -> Floats:
        """The distribution function at ascending points, computed only where it is not 0 or 1."""
        start = x.searchsorted(self.quantiles[0])
        stop = x.searchsorted(self.quantiles[-1], "right")
        values = np.zeros(x.size)
        values[stop:] = 1
        if start < stop:
            tail = self.distribution.cdf if self.sign > 0 else self.distribution.sf
            values[start:stop] = tail(self.sign * x[start:stop])
        return values


def chances_and_losses(groups: Sequence[Group], means: Floats) -> tuple[Figure, Figure]:
    """For each group, the probability that it is highest, and its expected loss.

    `means` are those of the groups as mirrored. Only the loss of the group with the highest mean is
    integrated; the others exceed it by the difference in means.
    """
    top = int(np.argmax(np.nan_to_num(means)))
    x, cdfs = _grid(groups, groups[top].quantiles[0])
    others = _products_of_others(cdfs)
    chances = _integral(others, cdfs)
    # Within a cell that is too narrow to halve, nothing says which of two groups is higher.
    steps = np.sort(np.diff(cdfs)[:, np.diff(x) <= 2 * np.spacing(np.abs(x[1:]))], axis=0)
    unresolved = np.sum(steps[-1] * steps[-2])
    loss, error = _integral(cdfs[top] * (1 - others[top]), x)
    # What a heavy tail adds beyond the grid.
    error = error + 10 * ndtr(_SCORES[0]) * (x[-1] - x[0])
    losses = np.maximum(loss, 0) + (means[top] - means)
    if not np.isfinite(means).all():
        losses = np.full(len(groups), np.inf if np.isinf(means).any() else np.nan)
    return (
        Figure(np.clip(chances.value, 0, 1), chances.error + unresolved),
        Figure(losses, np.full(len(groups), error)),
    )


def mean_reciprocal(group: Group) -> Figure:
    """E[1/X] for a positive posterior: infinite if the density does not vanish at 0."""
    start = group.quantiles[group.quantiles > 0][0]
    x, (cdf,) = _grid([group], start)
    value, error = _integral(1 / x, cdf)
    # For a density like x^(a−1), what lies below the grid adds a / (a − 1) times this.
    below = cdf[0] / x[0] if group.distribution.support[0] >= 0 else cdf[0] * value
    if below > 0.01 * value:
        return Figure(np.array(np.inf), np.array(0.0))
    return Figure(value + below, error + 3 * below)


def _grid(groups: Sequence[Group], start: float) -> tuple[Floats, Floats]:
    """4n + 1 ascending points from `start`, and the (group, point) distribution functions."""

    def evaluate(x: Floats) -> Floats:
        return np.array([group.cdf(x) for group in groups])

    points = np.unique(np.concatenate([group.quantiles for group in groups]))
    points = points[points > start]
    # Groups that overlap can share points. Any that then have too few get more by halving.
    x = np.unique([start, *points[:: len(groups)], *points[-1:]])
    cdfs = evaluate(x)
    for _ in range(_MOST_HALVINGS):
        scores = np.clip(ndtri(cdfs), -_LAST_SCORE, _LAST_SCORE)
        middles = _middles(x)
        wide = (np.diff(scores).max(axis=0) > _STEP) & (middles > x[:-1]) & (middles < x[1:])
        if not wide.any():
            break
        x, cdfs = _with_points(x, cdfs, wide.nonzero()[0], middles[wide], evaluate)
    for _ in range(2):
        x, cdfs = _with_points(x, cdfs, np.arange(x.size - 1), _middles(x), evaluate)
    if np.isnan(cdfs).any():
        raise ValueError("SciPy gives NaN for a group's distribution function")
    return x, cdfs


def _middles(x: Floats) -> Floats:
    """A point in each cell. Near 0 it is the geometric mean, to resolve an infinite density."""
    left, right = x[:-1], x[1:]
    ratio = left / right
    geometric = np.sign(left) * np.sqrt(np.abs(left)) * np.sqrt(np.abs(right))
    far_apart = (ratio > 0) & (np.abs(np.log(ratio)) > 2)
    return np.where(far_apart, geometric, left / 2 + right / 2)


def _with_points(
    x: Floats, cdfs: Floats, cells: np.ndarray, new: Floats, evaluate: Callable[[Floats], Floats]
) -> tuple[Floats, Floats]:
    return np.insert(x, cells + 1, new), np.insert(cdfs, cells + 1, evaluate(new), axis=1)


def _products_of_others(cdfs: Floats) -> Floats:
    """For each row, the product of all the other rows."""
    products = np.ones_like(cdfs)
    products[1:] = np.cumprod(cdfs[:-1], axis=0)
    products[:-1] *= np.cumprod(cdfs[:0:-1], axis=0)[::-1]
    return products


def _integral(values: Floats, measure: Floats) -> Figure:
    """∫ values d(measure), along the last axis."""

    def trapezoid(step: int) -> Floats:
        heights, widths = values[..., ::step], np.diff(measure[..., ::step])
        return np.asarray(np.sum((heights[..., 1:] + heights[..., :-1]) * widths, axis=-1) / 2)

    fine, medium, coarse = trapezoid(1), trapezoid(2), trapezoid(4)
    best, second = fine + (fine - medium) / 3, medium + (medium - coarse) / 3
    return Figure(best, np.abs(best - second))
