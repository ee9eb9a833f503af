"""Telling from its walkers or its peaks that a posterior is improper, or nearly so."""

import numpy as np

from credspan._sampler.newton import Peak
from credspan._sampler.unconstrained import Unconstrained
from credspan._types.coercion import Floats

_HUGE = 1e100
# Walkers that end up this many times farther out than they began are not coming back.
_GROWTH = 1e12
# Rounding halts an escape along a diagonal, at a ridge about 1e16 times longer than it is wide.
_ELONGATION = 1e11
# The share of the draws that may lie next to a bound, where few floats are left.
_MAX_CROWDED = 0.005


def check_peak(target: Unconstrained, peak: Peak) -> None:
    """Refuse a heaviest peak that stretches without end."""
    spread = np.abs(peak.axes).max(axis=0)
    _refuse_escaped(target, ~(spread + np.abs(target.constrain(peak.point)) < _HUGE))
    if not peak.smooth and peak.log_density > _GROWTH:  # It rose until rounding hid its slope.
        _refuse_escaped(target, np.abs(target.constrain(peak.point)) > _GROWTH**0.5)
    _, lengths, directions = np.linalg.svd(peak.axes / spread)
    if lengths[0] > _ELONGATION * lengths[-1]:
        _refuse_escaped(target, np.abs(directions[0]) > 1e-3)


def check_walkers(target: Unconstrained, start: Floats, points: Floats) -> None:
    """Refuse walkers that have run from `start` to infinity, or into a bound."""
    values = target.constrain(points)
    reach = np.median(np.abs(values), axis=0)
    began = np.maximum(1, np.abs(target.constrain(start)).max(axis=0))
    _refuse_escaped(target, reach > np.minimum(_HUGE, _GROWTH * began))
    for bounds in (target.lower, target.upper):
        touching = np.abs(values - bounds) < np.maximum(1 / _HUGE, 100 * np.spacing(np.abs(bounds)))
        for i in np.flatnonzero(touching.mean(axis=0) > 0.5).tolist():
            raise ValueError(
                f"the walkers ran into the bound of {target.names[i]!r} at {bounds[i]:g}, "
                "closer than floats can follow, so the posterior is improper there or nearly so. "
                "Use a prior with less mass near the bound"
            )


def lost_at_bounds(target: Unconstrained, positions: Floats) -> str:
    """A note if draws crowd so close to a bound that more mass must lie where floats run out.

    Near such a bound the log of the gap is spread almost evenly. So the share of the draws in the
    last quarter of the range of that log is of the order of the share past its end.
    """
    for bounds in (target.lower, target.upper):
        for i in np.setdiff1d(np.flatnonzero(np.isfinite(bounds)), target.periodic).tolist():
            gaps = np.abs(positions[:, i] - bounds[i])
            near = np.spacing(abs(bounds[i])) ** 0.75 * gaps.max() ** 0.25
            if (gaps < near).mean() > _MAX_CROWDED:
                return (
                    f"Part of the mass of {target.names[i]} lies closer to its bound at "
                    f"{bounds[i]:g} than floats can follow, and the draws and the evidence lack "
                    "it. Use a prior with less mass near the bound."
                )
    return ""


def _refuse_escaped(target: Unconstrained, escaped: np.ndarray) -> None:
    if (escaped := escaped & target.improper).any():
        names = ", ".join(map(repr, np.array(target.names)[escaped].tolist()))
        raise ValueError(
            f"{names} ran off to infinity, so the posterior is improper: the log-likelihood does "
            "not confine what a flat prior leaves free. Use a proper prior, such as "
            "stats.norm(0, 10), or bound the flat one"
        )
