"""Newton's method without derivatives, from many starts at once.

Each climber carries axes, which are the standard deviations of the Gaussian that fits the density
around it. Differences are taken along them, and they are refitted at each step. That makes the
climb blind to units and to correlation, and to a curvature that changes by many powers of ten on
the way, none of which SciPy's optimisers allow for. All climbers share each call of the density.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from credspan._model.likelihood import Excuse
from credspan._model.target import Target
from credspan._types.coercion import Floats

_MAX_STEPS = 100
# A climber that has not found more mass in this many steps is on a wall or down a funnel.
_PATIENCE = 8
# The most that an axis grows or shrinks by in one step.
_MAX_RESCALING = 100.0
# Multiples of Newton's step that are tried; the full one alone when the peak is near.
_STRIDES = 4.0 ** np.arange(-4, 5)


class Peak(NamedTuple):
    """A high point and the Gaussian around it."""

    point: Floats
    log_density: float
    axes: Floats
    """One per row: `point + z @ axes` is a draw from the Gaussian if `z` is standard normal."""
    smooth: bool
    """Whether it is a true, rounded maximum, rather than the best place on the way to none."""

    @property
    def log_mass(self) -> float:
        """Laplace's estimate of the mass around the peak, up to a constant."""
        return self.log_density + float(np.linalg.slogdet(self.axes)[1])


def climb(
    target: Target, points: Floats, axes: Floats, spacing: float = 0.1, tolerance: float = 0.2
) -> list[Peak]:
    """A peak for each start, to within `tolerance` standard deviations, given first `axes`.

    A density can rise without limit where there is next to no mass, as in the neck of a
    hierarchical model's funnel. A climb that finds no top gives the place with the most mass.
    """
    heights = target(points, Excuse.NUMERICAL)
    peaks = [Peak(*start, False) for start in zip(points, heights, axes, strict=True)]
    climbers = np.arange(len(points))
    most_mass, last_gain = np.full(len(points), -np.inf), np.zeros(len(points))
    for step in range(_MAX_STEPS):
        slopes, curvature, walled, nearby = _differences(target, points, heights, axes, spacing)
        bends, directions = np.linalg.eigh(curvature)
        scales = np.clip(np.abs(bends) ** -0.5, 1 / _MAX_RESCALING, _MAX_RESCALING)
        change = directions.transpose(0, 2, 1) * scales[..., None]
        axes, newton = change @ axes, np.einsum("cij,cj->ci", change, slopes)
        fitted = ((bends > 0.1) & (bends < 10)).all(axis=1) & ~walled
        done = fitted & (np.linalg.norm(newton, axis=1) < tolerance)
        for i, climber in enumerate(climbers):
            peak = Peak(points[i], heights[i], axes[i], done[i])
            if peak.smooth or peak.log_mass > most_mass[climber] + 0.1:
                peaks[climber], most_mass[climber], last_gain[climber] = peak, peak.log_mass, step
        going = ~done & (step - last_gain[climbers] < _PATIENCE)
        if not going.any():
            break
        climbers, axes = climbers[going], axes[going]
        stride = np.einsum("ci,cij->cj", newton[going], axes)
        trials = points[going, None] + _STRIDES[:, None] * stride[:, None]
        points, heights = _highest(
            np.concatenate([nearby[0][going, None], trials], axis=1),
            np.column_stack([nearby[1][going], target(trials, Excuse.NUMERICAL)]),
        )
    return peaks


def _differences(
    target: Target, points: Floats, heights: Floats, axes: Floats, spacing: float
) -> tuple[Floats, Floats, NDArray[np.bool_], tuple[Floats, Floats]]:
    """The slopes and negated Hessian along `axes`, who met -inf, and the highest point seen."""
    size = points.shape[1]
    unit, (first, second) = np.eye(size), np.triu_indices(size, 1)
    stencil = np.vstack([unit, -unit, unit[first] + unit[second]])
    # Far from a peak the log density is huge, and its rounding would swamp a small step.
    step = np.maximum(spacing, 1e-6 * np.sqrt(np.abs(heights)))[:, None]
    around = points[:, None] + step[..., None] * (stencil @ axes)
    found = target(around, Excuse.NUMERICAL)
    up, down, both = np.split(found - heights[:, None], [size, 2 * size], axis=1)
    slopes, bends = (up - down) / (2 * step), -(up + down) / step**2
    twists = (up[:, first] + up[:, second] - both) / step**2
    # An axis that reaches a wall is shortened, and not stepped along.
    clear = np.abs(bends) < 1e100
    curvature = np.where(clear, bends, _MAX_RESCALING)[..., None] * unit
    twists[~(clear[:, first] & clear[:, second] & (np.abs(twists) < 1e100))] = 0
    curvature[:, first, second] = curvature[:, second, first] = twists
    nearby = _highest(
        np.concatenate([points[:, None], around], axis=1), np.column_stack([heights, found])
    )
    return np.where(clear, slopes, 0), curvature, ~clear.all(axis=1), nearby


def _highest(points: Floats, heights: Floats) -> tuple[Floats, Floats]:
    """The best of each climber's candidates."""
    best = np.arange(len(points)), heights.argmax(axis=1)
    return points[best], heights[best]
