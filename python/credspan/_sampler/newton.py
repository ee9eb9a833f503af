"""Newton's method without derivatives, from many starts at once.

Each run carries axes: the standard deviations of the Gaussian that fits the density around its
point. Differences are taken along the axes, which are refitted at each step. So the method is
unaffected by units, by correlation, and by a curvature that changes by many powers of ten on the
way, none of which SciPy's optimisers allow for. All runs share each call of the density.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from credspan._sampler.target import OnFailure
from credspan._sampler.unconstrained import Unconstrained
from credspan._types.coercion import Floats

_MAX_STEPS = 100
# A run that has found no more mass in this many steps is at an edge of the support or in a funnel.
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


def newton(
    target: Unconstrained,
    points: Floats,
    axes: Floats,
    spacing: float = 0.1,
    tolerance: float = 0.2,
) -> list[Peak]:
    """A peak for each start, to within `tolerance` standard deviations, given first `axes`.

    A density can rise without limit where there is next to no mass, as in the neck of a
    hierarchical model's funnel. A run that finds no maximum gives the place with the most mass.
    """
    log_densities = target(points, OnFailure.ALLOW_NUMERICAL)
    peaks = [Peak(*start, False) for start in zip(points, log_densities, axes, strict=True)]
    runs = np.arange(len(points))
    most_mass, last_gain = np.full(len(points), -np.inf), np.zeros(len(points))
    for step in range(_MAX_STEPS):
        slopes, curvature, at_edge, nearby = _differences(
            target, points, log_densities, axes, spacing
        )
        curvatures, directions = np.linalg.eigh(curvature)
        scales = np.clip(np.abs(curvatures) ** -0.5, 1 / _MAX_RESCALING, _MAX_RESCALING)
        change = directions.transpose(0, 2, 1) * scales[..., None]
        axes, moves = change @ axes, np.einsum("cij,cj->ci", change, slopes)
        fitted = ((curvatures > 0.1) & (curvatures < 10)).all(axis=1) & ~at_edge
        done = fitted & (np.linalg.norm(moves, axis=1) < tolerance)
        for i, run in enumerate(runs):
            peak = Peak(points[i], log_densities[i], axes[i], done[i])
            if peak.smooth or peak.log_mass > most_mass[run] + 0.1:
                peaks[run], most_mass[run], last_gain[run] = peak, peak.log_mass, step
        going = ~done & (step - last_gain[runs] < _PATIENCE)
        if not going.any():
            break
        runs, axes = runs[going], axes[going]
        stride = np.einsum("ci,cij->cj", moves[going], axes)
        trials = points[going, None] + _STRIDES[:, None] * stride[:, None]
        points, log_densities = _highest(
            np.concatenate([nearby[0][going, None], trials], axis=1),
            np.column_stack([nearby[1][going], target(trials, OnFailure.ALLOW_NUMERICAL)]),
        )
    return peaks


def _differences(
    target: Unconstrained, points: Floats, log_densities: Floats, axes: Floats, spacing: float
) -> tuple[Floats, Floats, NDArray[np.bool_], tuple[Floats, Floats]]:
    """The slopes and negated Hessian along `axes`, which runs met -inf, and the best point seen."""
    size = points.shape[1]
    unit, (first, second) = np.eye(size), np.triu_indices(size, 1)
    stencil = np.vstack([unit, -unit, unit[first] + unit[second]])
    # Far from a peak the log density is huge, and its rounding would swamp a small step.
    step = np.maximum(spacing, 1e-6 * np.sqrt(np.abs(log_densities)))[:, None]
    around = points[:, None] + step[..., None] * (stencil @ axes)
    found = target(around, OnFailure.ALLOW_NUMERICAL)
    up, down, both = np.split(found - log_densities[:, None], [size, 2 * size], axis=1)
    slopes, curvatures = (up - down) / (2 * step), -(up + down) / step**2
    mixed = (up[:, first] + up[:, second] - both) / step**2
    # An axis that reaches -inf is shortened, and not stepped along.
    clear = np.abs(curvatures) < 1e100
    curvature = np.where(clear, curvatures, _MAX_RESCALING)[..., None] * unit
    mixed[~(clear[:, first] & clear[:, second] & (np.abs(mixed) < 1e100))] = 0
    curvature[:, first, second] = curvature[:, second, first] = mixed
    nearby = _highest(
        np.concatenate([points[:, None], around], axis=1), np.column_stack([log_densities, found])
    )
    return np.where(clear, slopes, 0), curvature, ~clear.all(axis=1), nearby


def _highest(points: Floats, log_densities: Floats) -> tuple[Floats, Floats]:
    """The best of each run's candidates."""
    best = np.arange(len(points)), log_densities.argmax(axis=1)
    return points[best], log_densities[best]
