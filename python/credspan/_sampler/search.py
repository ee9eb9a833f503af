"""Finding the posterior's peaks, from many prior draws."""

import numpy as np
from scipy.spatial.distance import cdist

from credspan._sampler.newton import Peak, newton
from credspan._sampler.target import OnFailure, describe
from credspan._sampler.unconstrained import Unconstrained
from credspan._types.coercion import Floats

_PRIOR_DRAWS = 1000
# Prior draws go on, up to this many batches, until enough of them are possible.
_MAX_BATCHES = 100
_ENOUGH_POSSIBLE = 10
_MAX_ROUNDS = 8
# A peak whose estimated log mass is this far below the greatest is dropped.
_NEGLIGIBLE = 15.0
# Peaks within this many standard deviations of each other are one.
_SAME = 2.0


def find_peaks(target: Unconstrained, rng: np.random.Generator) -> list[Peak]:
    """The distinct peaks, heaviest first. Rounds of Newton's method go on while they find more."""
    points, heights = _possible_draws(target, rng)
    size = points.shape[1]
    starts = points[_promising(points, heights)]
    spread = np.subtract(*np.quantile(points, [0.75, 0.25], axis=0))
    axes = np.diag(np.where(spread > 0, spread, 1.0) / 10)
    # A step of Newton's method costs about size² / 2 calls.
    per_round = int(np.clip(2400 // size**2, 8, 24))
    peaks: list[Peak] = []
    for first in range(0, min(len(starts), _MAX_ROUNDS * per_round), per_round):
        batch = starts[first : first + per_round]
        known = max(1, sum(peak.smooth for peak in _weighty(peaks)))
        for peak in newton(target, batch, np.broadcast_to(axes, (len(batch), size, size))):
            peaks = _with(target, peaks, peak)
        if sum(peak.smooth for peak in _weighty(peaks)) <= known:
            break
    return _weighty(peaks)


def _possible_draws(target: Unconstrained, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Prior draws at which the posterior density is not zero, and its logarithm there."""
    points, heights = np.empty((0, target.size)), np.empty(0)
    for _ in range(_MAX_BATCHES):
        batch = target.draw(_PRIOR_DRAWS, rng)
        found = target(batch)
        possible = found > -np.inf
        points, heights = np.vstack([points, batch[possible]]), np.r_[heights, found[possible]]
        if len(points) >= _ENOUGH_POSSIBLE:
            break
    if not len(points):
        target(batch, OnFailure.RAISE)  # If failures were the cause, this reports one.
        raise ValueError(
            f"log_likelihood is -inf at all {_MAX_BATCHES * _PRIOR_DRAWS:,} prior draws tried, "
            f"such as {describe(target.values(batch[0]))}. Check it "
            "there, or give priors that lie mostly where the data are possible"
        )
    return points, heights


def _promising(points: Floats, heights: Floats) -> np.ndarray:
    """Indices of starts, mixing the highest draws with those farthest from any higher one.

    The second kind tend to lie in basins of their own.
    """
    by_height = np.argsort(-heights, kind="stable")
    ranks = points[by_height].argsort(axis=0).argsort(axis=0)
    distances = cdist(ranks, ranks, "sqeuclidean")
    distances[~np.tri(len(ranks), k=-1, dtype=bool)] = np.inf
    isolation = np.argsort(-distances.min(axis=1), kind="stable").argsort()
    turns = np.minimum(isolation, 3 * np.arange(len(ranks)))
    return np.asarray(by_height[np.argsort(turns, kind="stable")])


def _with(target: Unconstrained, peaks: list[Peak], new: Peak) -> list[Peak]:
    """`peaks` and `new`, or the heavier of `new` and a peak that it repeats."""
    for i, peak in enumerate(peaks):
        if _same(target, peak, new):
            return [*peaks[:i], max(peak, new, key=lambda each: each.log_mass), *peaks[i + 1 :]]
    return [*peaks, new]


def _same(target: Unconstrained, first: Peak, second: Peak) -> bool:
    gap = second.point - first.point
    if first.smooth and second.smooth:
        return all(np.linalg.norm(gap @ np.linalg.pinv(p.axes, 0)) < _SAME for p in (first, second))
    # The axes of a run that found no maximum say little, so look for a valley instead.
    between = target(
        first.point + np.linspace(0, 1, 7)[1:-1, None] * gap, OnFailure.ALLOW_NUMERICAL
    )
    return bool(between.min() > min(first.log_density, second.log_density) - 1)


def _weighty(peaks: list[Peak]) -> list[Peak]:
    ordered = sorted(peaks, key=lambda peak: -peak.log_mass)
    return [peak for peak in ordered if peak.log_mass >= ordered[0].log_mass - _NEGLIGIBLE]
