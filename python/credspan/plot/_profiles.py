"""The core's fitted density, smoothed into a curve. It is the fit that `hpd_region` cuts."""

from itertools import pairwise
from typing import Any

import numpy as np

from credspan._types.coercion import Floats
from credspan.plot._marginals import Profile

# The curve is carried across a gap between draws if that adds less than this probability.
_BRIDGED = 0.01
# The shares of a stretch's mass, from its edge, between which the slope at the edge is measured.
_EDGE = (0.02, 0.07)


def of_fit(fit: Any, x: Floats, period: float, origin: float) -> Profile:
    """The outline over `x` of one of `_core.regions.curves`."""
    spikes = [(value, mass) for value, mass in fit["points"] if np.isfinite(value)]
    if fit["cells"]:
        values, masses = np.transpose(sorted(fit["cells"] + spikes))
        step = float(np.diff(values).min())
        return Profile(values, masses / step, step)
    stretches = [nodes for each in fit["stretches"] if len(nodes := _smoothed(np.array(each))) > 1]
    if not stretches:
        return Profile(x[:0], x[:0], spikes=spikes)
    _normalise(stretches, 1 - sum(mass for _, mass in fit["points"]))
    low, high = stretches[0][0, 0], stretches[-1][-1, 0]
    if period:
        shifts = [np.array([turn * period, 0]) for turn in (-1, 0, 1)]
        stretches = [nodes + shift for shift in shifts for nodes in stretches]
        low, high = origin, origin + period
    stretches = _bridged(stretches)
    # Points on both sides of an edge make the curve drop straight down there.
    edges = np.concatenate([nodes[[0, -1], 0] for nodes in stretches])
    wanted = np.r_[x, low, high, edges, np.nextafter(edges, np.inf), np.nextafter(edges, -np.inf)]
    x = np.unique(wanted[(wanted >= max(low, x[0])) & (wanted <= min(high, x[-1]))])
    return Profile(x, np.max([_heights(nodes, x) for nodes in stretches], axis=0), spikes=spikes)


def _smoothed(nodes: Floats) -> Floats:
    """(node, 2) values and log densities, without the jitter of the draws that place them."""
    nodes = nodes[np.isfinite(nodes).all(axis=1)]
    nodes = nodes[np.unique(nodes[:, 0], return_index=True)[1]]
    for _ in range(min(len(nodes) // 12, 3)):
        gaps = np.diff(nodes[:, 0])
        # Where the spacing changes abruptly, so does the density, and that is no jitter.
        is_even = (gaps[1:] < 3 * gaps[:-1]) & (gaps[:-1] < 3 * gaps[1:])
        nodes[1:-1] += np.where(is_even[:, None], np.diff(nodes, 2, axis=0) / 4, 0)
    if len(nodes) > 1:
        _straighten_edge(nodes)
        _straighten_edge(nodes[::-1])
    return nodes[np.unique(nodes[:, 0], return_index=True)[1]]


def _straighten_edge(nodes: Floats) -> None:
    """Remove, in place, a small hook at the first node.

    The fit can rise or fall without limit at an edge, to follow a pole or a tail. Where the density
    in fact stops at a finite height, noise then bends its last few nodes.
    """
    x, logs = nodes.T
    mass = np.r_[0, np.cumsum(np.abs(np.diff(x)) * np.exp(np.minimum(logs[1:], logs[:-1])))]
    near, far = np.searchsorted(mass, np.multiply(_EDGE, mass[-1]))
    if near < far:
        line = logs[near] + (x[:near] - x[near]) / (x[far] - x[near]) * (logs[far] - logs[near])
        if np.abs(line - logs[:near]).max(initial=0) < 0.6:
            logs[:near] = line


def _normalise(stretches: list[Floats], mass: float) -> None:
    """Scale the curve, in place, to hold `mass`. Regions depend only on its shape.

    Far outliers spoil the integral, so a curve that seems to be far off is left as it is.
    """
    with np.errstate(over="ignore"):
        held = sum(
            np.diff(x) @ np.exp((y[1:] + y[:-1]) / 2) for x, y in map(np.transpose, stretches)
        )
    if 0.8 * mass < held < 1.2 * mass:
        for nodes in stretches:
            nodes[:, 1] += np.log(mass / held)


def _bridged(stretches: list[Floats]) -> list[Floats]:
    """The stretches, joined wherever the gap between two is short or the density there is low."""
    joined = stretches[:1]
    for before, after in pairwise(stretches):
        gap = after[0, 0] - before[-1, 0]
        if gap > 0 and gap * np.exp(max(before[-1, 1], after[0, 1])) < _BRIDGED:
            joined[-1] = np.r_[joined[-1], after]
        else:
            joined.append(after)
    return joined


def _heights(nodes: Floats, x: Floats) -> Floats:
    """The density at `x`, interpolated in its log with no new peak; zero beyond the nodes."""
    from scipy.interpolate import PchipInterpolator

    # On a scale of 0 to 1, the cubic's coefficients stay in range whatever the units.
    start, length = nodes[0, 0], np.ptp(nodes[:, 0])
    places, first = np.unique((nodes[:, 0] - start) / length, return_index=True)
    inside = (x >= start) & (x <= nodes[-1, 0])
    heights = np.zeros(len(x))
    with np.errstate(all="ignore"):
        heights[inside] = np.exp(
            PchipInterpolator(places, nodes[first, 1])((x[inside] - start) / length)
        )
    return heights
