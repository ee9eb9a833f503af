"""Where to look for peaks that have not been found yet."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.spatial.distance import cdist

from credspan._sampler.newton import Peak
from credspan._sampler.unconstrained import Unconstrained
from credspan._types.coercion import Floats

# Scouts set out from this many of the heaviest peaks, and this many show how peaks differ.
_BASES, _COMPARED = 4, 24
# This many peaks show how their width varies.
_ENOUGH_WIDTHS = 8
# The range of factors by which a peak's Gaussian is widened.
_WIDENING = (0.6, 2.8)
# The range of the distance to a neighbouring peak, in standard deviations.
_NEIGHBOURS = (3.0, 300.0)
# The shares of five kinds of scout, for one peak, for two or three, and for more:
# widened Gaussians, the prior, redrawn coordinates, neighbours, and crosses between peaks.
_SHARES = ((0.8, 0.2, 0, 0, 0), (0.5, 0.15, 0.25, 0.05, 0.05), (0.12, 0.08, 0.55, 0.15, 0.1))
# This further share of scouts goes to the prior's tails, with its spread widened by this factor.
_TAIL_SHARE, _TAIL_WIDENING = 0.04, 4.0


def draw_scouts(
    target: Unconstrained, peaks: Sequence[Peak], count: int, rng: np.random.Generator
) -> Floats:
    """About `count` points that may lie on other peaks than these, which come heaviest first.

    One peak gives no hint of others, so scouts go around it and over the prior. Several peaks
    usually differ in a few coordinates, such as a period and a phase. Scouts then vary those, and
    keep the rest near the values that fit the data.
    """
    shares = _SHARES[int(np.searchsorted([2, 4], len(peaks), side="right"))]
    widened, prior, redrawn, neighbours, crosses = (int(count * share) for share in shares)
    kinds = [_around(peaks, _log_uniform(_WIDENING, widened, rng), rng), target.draw(prior, rng)]
    kinds.append(_in_prior_tails(target, peaks, int(count * _TAIL_SHARE), rng))
    if redrawn:
        places = np.array([peak.point for peak in peaks[:_COMPARED]])
        widths = np.array([np.linalg.norm(peak.axes, axis=0) for peak in peaks[:_COMPARED]])
        ratios = np.abs(places[1:] - places[0]).mean(axis=0) / np.median(widths, axis=0)
        chances = np.where(ratios == ratios.max(), 1, np.clip((ratios - 1) / 2, 0, 1))
        near = _around(peaks, np.full((redrawn + neighbours, 1), 0.7), rng)
        reach = _log_uniform(_NEIGHBOURS, neighbours, rng) * widths[0]
        # A neighbour keeps close in the coordinate that tells peaks apart best, and only in that.
        varied = target.draw(len(near), rng)
        best = int(ratios.argmax())
        if len(peaks) >= _ENOUGH_WIDTHS:
            half = slice(redrawn // 2)
            varied[half, best] = _by_width(peaks, best, varied[half, best], rng)
        varied[redrawn:, best] = rng.normal(near[redrawn:, best], reach[:, best])
        kinds.append(np.where(rng.random(near.shape) < chances, varied, near))
        kinds.append(_crosses(np.array([peak.point for peak in peaks]), crosses, rng))
    return np.vstack(kinds)


def _in_prior_tails(
    target: Unconstrained, peaks: Sequence[Peak], count: int, rng: np.random.Generator
) -> Floats:
    """Points near the peaks, each with one coordinate drawn from a widened prior.

    Data that conflict with the prior can make a second peak where no prior draw would fall.
    """
    points = _around(peaks, np.full((count, 1), 0.7), rng)
    prior, moved = np.nan_to_num(target.draw(200, rng)), rng.integers(target.size, size=count)
    low, middle, high = np.quantile(prior, [0.16, 0.5, 0.84], axis=0)[:, moved]
    spread = _TAIL_WIDENING * (high - low) / 2
    points[np.arange(count), moved] = middle + spread * rng.standard_normal(count)
    return points


def _by_width(
    peaks: Sequence[Peak], coordinate: int, prior: Floats, rng: np.random.Generator
) -> Floats:
    """As many values as there are `prior` draws, placed more densely where peaks are narrower.

    Short periods have narrow peaks and many of them, which prior draws would seldom hit.
    """
    known = sorted((p.point[coordinate], np.linalg.norm(p.axes[:, coordinate])) for p in peaks)
    places, widths = np.transpose(known)
    widths = np.median(sliding_window_view(np.pad(widths, 2, "edge"), 5), axis=1)
    edges = np.quantile(prior[np.isfinite(prior)], np.linspace(0.001, 0.999, 101))
    room = np.diff(edges) / np.interp((edges[1:] + edges[:-1]) / 2, places, widths)
    # The cap keeps the long cells in the prior's tails from taking most of the values.
    shares = np.r_[0, np.minimum(room, np.quantile(room, 0.97)).cumsum()]
    return np.asarray(np.interp(shares[-1] * rng.random(len(prior)), shares, edges))


def _crosses(places: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Peaks with some coordinates of other peaks, as on a grid; or with two of their own swapped,
    as in a mixture whose labels can switch. Heavier peaks are used more."""
    size, rows = places.shape[1], np.arange(count // 2)
    parents = (len(places) * rng.random((3, len(rows))) ** 2).astype(int)
    first, second, swapped = places[parents]
    pairs = rng.integers(size, size=(2, len(rows)))
    swapped[rows, pairs] = swapped[rows, pairs[::-1]]
    crossed = np.where(rng.random(first.shape) < 0.5, first, second)
    return np.unique(np.vstack([crossed, swapped]), axis=0)


def promising(points: Floats, log_densities: Floats) -> np.ndarray:
    """Indices of starts, mixing the highest draws with those farthest from any higher one.

    The second kind tend to lie in basins of their own.
    """
    by_height = np.argsort(-log_densities, kind="stable")[:500]
    ranks = points[by_height].argsort(axis=0).argsort(axis=0)
    distances = cdist(ranks, ranks, "sqeuclidean")
    distances[~np.tri(len(ranks), k=-1, dtype=bool)] = np.inf
    isolation = np.argsort(-distances.min(axis=1), kind="stable").argsort()
    turns = np.minimum(isolation, 3 * np.arange(len(ranks)))
    return np.asarray(by_height[np.argsort(turns, kind="stable")])


def _around(peaks: Sequence[Peak], factors: Floats, rng: np.random.Generator) -> Floats:
    """A draw for each factor from a heavy peak's Gaussian, widened by that factor."""
    bases = peaks[:_BASES]
    masses = np.array([peak.log_mass for peak in bases])
    shares = np.exp(masses - masses.max()) + 0.15
    ends = np.rint(np.cumsum(shares / shares.sum()) * len(factors)).astype(int)
    noise = np.split(factors * rng.standard_normal((len(factors), len(bases[0].point))), ends[:-1])
    points = np.vstack([peak.point + z @ peak.axes for peak, z in zip(bases, noise, strict=True)])
    return points[rng.permutation(len(points))] if len(bases) > 1 else points


def _log_uniform(ends: tuple[float, float], count: int, rng: np.random.Generator) -> Floats:
    values: Floats = np.exp(rng.uniform(np.log(ends[0]), np.log(ends[1]), (count, 1)))
    return values
