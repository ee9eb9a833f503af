"""The outline of one parameter's density. It is for the eye: no interval is read off it."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from credspan._exact.distribution import adapt
from credspan._results.region import Region
from credspan._stats.diagnostics import ess
from credspan._stats.highest_density import hpd_region
from credspan._types.coercion import Floats
from credspan.plot._marginals import KNOTS, Marginals

_POINTS = 300
_MAX_BARS = 80

# One value with this share of otherwise continuous draws is drawn as a spike.
_SPIKE = 0.05

# Each kernel's width follows the shortest stretch around it that holds this share of the draws.
_WINDOW = 0.3


class Profile(NamedTuple):
    """A curve of densities, or bars of probabilities."""

    x: Floats
    heights: Floats
    step: float = 0
    """The spacing of bars; 0 for a curve."""
    spikes: tuple[tuple[float, float], ...] = ()
    """The place and probability of each point mass beside a curve."""


class Profiles:
    """Traces the parameters of one posterior."""

    def __init__(self, marginals: Marginals) -> None:
        self._marginals = marginals

    def trace(self, index: int, view: tuple[float, float], ends: list[float]) -> Profile:
        """The outline of a parameter within `view`, with a point at each of `ends`."""
        marginals = self._marginals
        knots = marginals.knots[index]
        knots = knots[np.isfinite(knots)]
        values, counts = np.unique(knots, return_counts=True)
        # The knots resolve narrow peaks that even spacing would miss.
        x = np.unique(np.r_[np.linspace(*view, _POINTS), knots[::10], ends])
        x = x[(x >= view[0]) & (x <= view[1])]
        if marginals.is_exact:
            return self._exact(index, x, values)
        shares = counts / len(KNOTS)
        # Interpolated quantiles put a stray knot between two drawn values.
        repeated = counts > 1
        if step := _spacing(values[repeated], shares[repeated]):
            return Profile(values[repeated], shares[repeated], step)
        is_spike = shares >= _SPIKE
        spikes = tuple(zip(values[is_spike].tolist(), shares[is_spike].tolist(), strict=True))
        rest = np.repeat(values[~is_spike], counts[~is_spike])
        if len(rest) < _SPIKE * len(KNOTS):
            return Profile(x[:0], x[:0], spikes=spikes)
        widths = _bandwidths(rest, self._regions[index], self._sizes[index])
        if period := marginals.periods[index]:
            start = marginals.origin(index)
            x = x[(x >= start) & (x <= start + period)]
            heights = sum(_kernels(x + turn, rest, widths)[0] for turn in (-period, 0, period))
        else:
            edges = min([rest[0], *ends]), max([rest[-1], *ends])
            x = np.unique(np.clip(x, *edges))
            heights = _between(edges, x, rest, widths)
        return Profile(x, np.asarray(heights) / len(KNOTS), spikes=spikes)

    def _exact(self, index: int, x: Floats, values: Floats) -> Profile:
        distribution = adapt(self._marginals.posterior)
        step = 0.0
        if distribution.discrete:
            x = values
            if len(values) <= _MAX_BARS:
                step = np.diff(values).min() if len(values) > 1 else 1.0
        heights = distribution.logpdf(x.reshape(-1, *(1,) * len(distribution.shape)))
        with np.errstate(over="ignore"):
            heights = np.exp(heights.reshape(len(x), -1)[:, index])
        return Profile(x, np.minimum(heights, 10 * heights[np.isfinite(heights)].max()), step)

    @cached_property
    def _regions(self) -> list[Region]:
        return list(self._marginals(hpd_region, 0.95))

    @cached_property
    def _sizes(self) -> Floats:
        # Beyond the upper limit, it is the knots that bound the detail.
        sizes: Floats = np.clip(np.nan_to_num(self._marginals(ess)), 30, 1e5)
        return sizes


def _normal(scores: Floats) -> Floats:
    heights: Floats = np.exp(-0.5 * np.clip(scores, -9, 9) ** 2) / np.sqrt(2 * np.pi)
    return heights


def _kernels(x: Floats, knots: Floats, widths: Floats) -> tuple[Floats, Floats]:
    """At each `x`, the sum of the knots' kernels, and their first moment about it."""
    scores = np.clip((knots - x[:, None]) / widths, -9, 9)
    kernels = _normal(scores) / widths
    return kernels.sum(axis=1), (scores * kernels).sum(axis=1)


def _between(edges: tuple[float, float], x: Floats, knots: Floats, widths: Floats) -> Floats:
    """The sum of kernels, with Jones and Foster's correction for a density that stops at `edges`.

    Reflection would flatten the curve there, whether it peaks on a bound or falls to zero.
    """
    from scipy.special import ndtr

    low, high = ((edge - x) / np.interp(x, knots, widths) for edge in edges)
    mass, mean = ndtr(high) - ndtr(low), _normal(low) - _normal(high)
    square = mass + low * _normal(low) - high * _normal(high)
    total, moment = _kernels(x, knots, widths)
    flat, linear = total / mass, (square * total - mean * moment) / (mass * square - mean**2)
    # An extreme draw always lies on its edge, so a steep rise there is not to be trusted.
    heights: Floats = flat * np.exp(np.minimum(linear / flat - 1, 0.15))
    return heights


def _spacing(values: Floats, shares: Floats) -> float:
    """The step between a few evenly spaced values that have nearly all the mass, or else 0."""
    if not 1 < len(values) <= _MAX_BARS or shares.sum() < 0.9:
        return 0
    steps = np.diff(values) / np.diff(values).min()
    is_even = np.allclose(steps, steps.round(), atol=0.01) and steps.sum() <= 2 * _MAX_BARS
    return float(np.diff(values).min()) if is_even else 0


def _bandwidths(knots: Floats, region: Region, size: float) -> Floats:
    """A kernel width for each ascending knot: wider in the tails, but never wide for its piece."""
    count = int(_WINDOW * len(knots))
    windows = np.pad(knots[count:] - knots[:-count], count, constant_values=np.inf)
    widths = np.lib.stride_tricks.sliding_window_view(windows, count + 1).min(axis=1)
    widths = 1.5 * widths * size**-0.2
    spans = np.array([piece.width for piece in region])
    if (real := np.isfinite(spans) & (spans > 0)).any():
        nearest = np.abs(knots[:, None] - region.modes[real]).argmin(axis=1)
        limits = 0.45 * spans[real] * (size * region.masses[real]) ** -0.2
        widths = np.minimum(widths, limits[nearest])
    bandwidths: Floats = np.maximum(widths, 1e-9 * np.ptp(knots))
    return bandwidths
