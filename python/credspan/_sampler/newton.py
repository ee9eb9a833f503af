"""Newton's method without derivatives, from many starts at once.

Each run carries axes: the standard deviations of the Gaussian that fits the density around its
point. Differences are taken along the axes, which are refitted at each step. So the method is
unaffected by units, by correlation, and by a curvature that changes by many powers of ten on the
way, none of which SciPy's optimisers allow for. All runs share each call of the density.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from credspan._sampler.target import OnFailure
from credspan._sampler.unconstrained import OutOfCalls
from credspan._types.coercion import Floats

_MAX_STEPS = 100
# A run that has found no more mass in this many steps is at an edge of the support or in a funnel.
_PATIENCE = 8
# The most that an axis grows or shrinks by in one step.
_MAX_RESCALING = 100.0
# Multiples of Newton's step that are tried; the full one alone when the peak is near.
_STRIDES = 4.0 ** np.arange(-4, 5)
# A stencil has about size³ / 2 numbers, so it is built in pieces of at most this many.
_MAX_FLOATS = 2**20


LogDensity = Callable[[Floats, OnFailure], Floats]
"""The log density over any leading axes, with -inf after an allowed failure."""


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
    target: LogDensity,
    points: Floats,
    log_densities: Floats,
    axes: Floats,
    spacing: float = 0.1,
    tolerance: float = 0.2,
) -> list[Peak]:
    """A peak for each start, to within `tolerance` standard deviations, given first `axes`.

    A density can rise without limit where there is next to no mass, as in the neck of a
    hierarchical model's funnel. A run that finds no maximum, or runs out of calls, gives the place
    with the most mass.
    """
    peaks = [Peak(*start, False) for start in zip(points, log_densities, axes, strict=True)]
    runs = np.arange(len(points))
    most_mass, last_gain = np.full(len(points), -np.inf), np.zeros(len(points))
    with suppress(OutOfCalls):
        for step in range(_MAX_STEPS):
            local = _differences(target, points, log_densities, axes, spacing)
            curvatures, directions = np.linalg.eigh(local.curvature)
            scales = np.clip(np.abs(curvatures) ** -0.5, 1 / _MAX_RESCALING, _MAX_RESCALING)
            change = directions.transpose(0, 2, 1) * scales[..., None]
            axes, moves = change @ axes, np.einsum("cij,cj->ci", change, local.slopes)
            fitted = ((curvatures > 0.1) & (curvatures < 10)).all(axis=1) & ~local.at_edge
            done = fitted & (np.linalg.norm(moves, axis=1) < tolerance)
            masses = log_densities + np.linalg.slogdet(axes)[1]
            for i in np.flatnonzero(done | (masses > most_mass[runs] + 0.1)):
                peaks[runs[i]] = Peak(points[i], log_densities[i], axes[i], bool(done[i]))
                most_mass[runs[i]], last_gain[runs[i]] = masses[i], step
            going = ~done & (step - last_gain[runs] < _PATIENCE)
            if not going.any():
                break
            runs, axes = runs[going], axes[going]
            stride = np.einsum("ci,cij->cj", moves[going], axes)
            trials, found = _line_search(target, points[going], stride)
            points, log_densities = _highest(
                np.concatenate([local.best[going, None], trials], axis=1),
                np.column_stack([local.best_log_density[going], found]),
            )
    return peaks


def _line_search(target: LogDensity, points: Floats, strides: Floats) -> tuple[Floats, Floats]:
    """Points along each stride and their log densities; shorter ones where none is possible."""
    offsets = _STRIDES[:, None] * strides[:, None]
    found = target(points[:, None] + offsets, OnFailure.ALLOW_NUMERICAL)
    for _ in range(2):
        if (lost := (found == -np.inf).all(axis=1)).any():
            offsets[lost] *= _STRIDES[0] / _STRIDES[-1]
            found[lost] = target(points[lost, None] + offsets[lost], OnFailure.ALLOW_NUMERICAL)
    return points[:, None] + offsets, found


class _Local(NamedTuple):
    """What differences along its axes show around each run's point."""

    slopes: Floats
    curvature: Floats
    """The negated Hessian."""
    at_edge: NDArray[np.bool_]
    """Whether a difference met -inf."""
    best: Floats
    """The highest point seen."""
    best_log_density: Floats


def _differences(
    target: LogDensity, points: Floats, log_densities: Floats, axes: Floats, spacing: float
) -> _Local:
    count, size = points.shape
    first, second = np.triu_indices(size, 1)
    # Far from a peak the log density is huge, and its rounding would swamp a small step.
    step = np.maximum(spacing, 1e-6 * np.sqrt(np.abs(log_densities)))[:, None]
    # Each point of the stencil is the sum of two of these offsets, of which the last is zero.
    offsets = step[..., None] * np.concatenate([axes, -axes, axes[:, :1] * 0], axis=1)
    one, other = np.r_[: 2 * size, first, -1], np.r_[np.full(2 * size, -1), second, -1]
    pieces = np.array_split(np.arange(len(one) - 1), 1 + count * size * len(one) // _MAX_FLOATS)
    stencils = (points[:, None] + offsets[:, one[at]] + offsets[:, other[at]] for at in pieces)
    found = np.hstack([target(stencil, OnFailure.ALLOW_NUMERICAL) for stencil in stencils])
    up, down, both = np.split(found - log_densities[:, None], [size, 2 * size], axis=1)
    slopes, curvatures = (up - down) / (2 * step), -(up + down) / step**2
    mixed = (up[:, first] + up[:, second] - both) / step**2
    # An axis that reaches -inf is shortened, and not stepped along.
    clear = np.abs(curvatures) < 1e100
    curvature = np.where(clear, curvatures, _MAX_RESCALING)[..., None] * np.eye(size)
    mixed[~(clear[:, first] & clear[:, second] & (np.abs(mixed) < 1e100))] = 0
    curvature[:, first, second] = curvature[:, second, first] = mixed
    found, rows = np.column_stack([found, log_densities]), np.arange(count)
    at = found.argmax(axis=1)
    best = points + offsets[rows, one[at]] + offsets[rows, other[at]]
    return _Local(np.where(clear, slopes, 0), curvature, ~clear.all(axis=1), best, found[rows, at])


def _highest(points: Floats, log_densities: Floats) -> tuple[Floats, Floats]:
    """The best of each run's candidates."""
    best = np.arange(len(points)), log_densities.argmax(axis=1)
    return points[best], log_densities[best]
