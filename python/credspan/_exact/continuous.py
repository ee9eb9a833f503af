"""Continuous distributions: those with one peak are solved together, and the rest one by one.

A docstring that starts "(level, distribution):" names the axes of the array that is returned.
"""

import numpy as np

from credspan._exact import level_set, peaks, windows
from credspan._exact.base import Distribution
from credspan._exact.mass_check import check_quantiles
from credspan._results.region import Region
from credspan._types.coercion import Floats

# The mode of a single peak is sought inside its shortest interval of this mass.
_MODE_MASS = 0.1


def quantiles(distribution: Distribution, below: Floats, above: Floats) -> Floats:
    """(level, distribution): the points with mass `below` under them and `above` over them.

    The two sum to 1. The smaller is used, because it has lost no digits to rounding.
    """
    found = np.empty((below.size, distribution.size))
    low = below <= above
    high = ~low
    found[low] = distribution.ppf(below[low][:, None])
    found[high] = distribution.isf(above[high][:, None])
    check_quantiles(distribution, found, below)
    return found


def shortest(distribution: Distribution, probs: tuple[float, ...]) -> Floats:
    """(end, level, distribution): the shortest intervals, at levels below 1."""
    ends = np.empty((2, len(probs), distribution.size))
    single, others = _split(distribution)
    if single.size:
        part = distribution.take(single) if others else distribution
        at = single if others else slice(None)
        for level, prob in enumerate(probs):
            ends[0, level, at], ends[1, level, at] = windows.of_single_peak(part, prob)
    for i in others:
        one = distribution.take(i)
        profile = peaks.profile(one)
        for level, prob in enumerate(probs):
            ends[:, level, i] = windows.of_any(one, profile, prob)
    return ends


def regions(distribution: Distribution, probs: tuple[float, ...]) -> np.ndarray:
    """(level, distribution): the highest-density regions."""
    found = np.empty((len(probs), distribution.size), dtype=object)
    single, others = _split(distribution)
    if single.size:
        part = distribution.take(single)
        peak_positions = _single_modes(part)
        for level, prob in enumerate(probs):
            found[level, single] = _single_regions(part, peak_positions, prob)
    for i in others:
        one = distribution.take(i)
        profile = peaks.profile(one)
        found[:, i] = [level_set.region(one, profile, prob) for prob in probs]
    return found


def modes(distribution: Distribution) -> Floats:
    """The highest peak of each distribution."""
    if distribution.family.mode is not None:
        return _single_modes(distribution)
    found = np.empty(distribution.size)
    single, others = _split(distribution)
    if single.size:
        found[single] = _single_modes(distribution.take(single))
    for i in others:
        one = distribution.take(i)
        profile = peaks.profile(one)
        peak = profile.x[[peaks.highest(profile.log_density)]]
        found[i] = windows.snapped(peak, one.jumps)[0]
    return found


def _split(distribution: Distribution) -> tuple[np.ndarray, list[int]]:
    """The flat positions of the distributions with one peak, and of the others."""
    single = peaks.single_peaked(distribution)
    return single.nonzero()[0], (~single).nonzero()[0].tolist()


def _single_modes(distribution: Distribution) -> Floats:
    if (formula := distribution.family.mode) is not None:
        return np.full(distribution.shape, formula(*distribution.parameters), np.float64).ravel()
    lower, upper = windows.of_single_peak(distribution, _MODE_MASS)
    return peaks.refine_extrema(distribution, lower, (lower + upper) / 2, upper)


def _single_regions(
    distribution: Distribution, peak_positions: Floats, prob: float
) -> list[Region]:
    support = np.reshape(distribution.support, (2, -1))
    ends = support if prob == 1 else np.array(windows.of_single_peak(distribution, prob))
    heights = distribution.logpdf(ends)
    # The density at an end gives the region's level, unless that end is held back by a bound.
    free = np.where(ends == support, np.nan, heights)
    levels = np.exp(np.nan_to_num(np.fmin(*free), nan=-np.inf))
    inside = np.clip(peak_positions, *ends)
    return [
        Region([piece], [prob], [mode], level)
        for piece, mode, level in zip(ends.T, inside, levels, strict=True)
    ]
