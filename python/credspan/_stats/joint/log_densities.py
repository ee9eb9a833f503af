"""The log densities whose level sets are joint regions: estimated from draws, or known."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from credspan import _core
from credspan._stats.joint.moments import moments
from credspan._stats.joint.sample import Sample
from credspan._types.coercion import Floats
from credspan._words import listing

_MIN_DRAWS = 10


class Estimated(NamedTuple):
    """A kernel estimate of the log density of two parameters."""

    patches: list[Any]

    @classmethod
    def fit(cls, sample: Sample, prob: float) -> tuple["Estimated", Floats, Floats]:
        """The estimate for levels up to `prob`, and two log densities at each draw.

        The first is from all the draws, and the second leaves out the draw's own batch.
        """
        names, size = sample.space.names, sample.size
        if len(names) != 2:
            raise ValueError(
                f"a kernel region is for two parameters, not {len(names)} ({listing(names, 4)}). "
                "Choose two, pass log_density, or use "
                + ("hpd_region" if len(names) == 1 else "ellipsoid")
            )
        if size < _MIN_DRAWS:
            raise ValueError(f"a kernel region needs {_MIN_DRAWS} effective draws, not {size:.3g}")
        # Far outliers may be left out of the lattice, if no level could need them.
        spare = min((1 - prob) / 2, 0.004) - 1 / size
        fitted = _core.joint.fit_plane(
            sample.values,
            sample.weights,
            sample.batches(),
            sample.space.bounds.tolist(),
            max(spare, 0),
        )
        if fitted is None:
            moments(sample)  # names the parameter at fault, if it can
            raise ValueError(
                f"nearly all the draws of {listing(names)} lie on one line or curve, so they have "
                "no joint density; use hpd_region for each"
            )
        patches, given, held_out = fitted
        return cls(patches), given, held_out

    def __call__(self, points: Floats) -> Floats:
        return _core.joint.log_density(self.patches, points)

    def rings(self, level: float) -> Iterator[Floats]:
        """The boundaries of a level set: anticlockwise round islands, clockwise round holes."""
        from contourpy import contour_generator

        for patch in self.patches:
            nodes = _core.joint.mesh(patch)
            size = math.isqrt(len(nodes) // 3)
            x, y, heights = nodes.reshape(size, size, 3).T
            contours = contour_generator(x, y, heights, fill_type="OuterOffset", quad_as_tri=True)
            for vertices, starts in zip(*contours.filled(level, np.inf), strict=True):
                yield from np.split(vertices, starts[1:-1])


class Known(NamedTuple):
    """A user's log density function."""

    function: Callable[[Floats], Any]
    vectorized: bool

    @classmethod
    def at_draws(cls, sample: Sample, function: Callable[[Floats], Any]) -> tuple["Known", Floats]:
        """The function, and its value at each draw."""
        if not callable(function):
            raise TypeError(f"log_density must be a function, not {type(function).__name__}")
        draws = sample.values
        density = cls(function, _is_vectorized(function, draws))
        heights = density(draws)
        if not (heights > -np.inf).all():
            draw = np.argmin(heights > -np.inf)
            raise ValueError(
                f"log_density is {heights[draw]} at the draw {draws[draw].tolist()}, "
                "so it is not the density that these draws come from"
            )
        return density, heights

    def __call__(self, points: Floats) -> Floats:
        points = points.copy()  # the function may write to its argument
        found = self.function(points) if self.vectorized else [*map(self.function, points)]
        heights = np.asarray(found, dtype=np.float64).ravel()
        if len(heights) != len(points):
            raise ValueError("log_density must return one number for each point")
        return heights


def _is_vectorized(function: Callable[[Floats], Any], draws: Floats) -> bool:
    """Whether `function` gives one value per row of a (point, parameter) array.

    The probe has more rows than columns, so that it cannot be mistaken for one point.
    """
    probe = draws[np.arange(draws.shape[1] + 2) % len(draws)]
    try:
        return np.size(function(probe)) == len(probe)
    except Exception:  # a function of one point may fail in any way; a real fault will recur
        return False
