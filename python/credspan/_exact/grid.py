"""A posterior density tabulated on a grid."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from credspan._types.coercion import real_numbers


class Grid:
    """A posterior density known at points `x`, up to a constant, and linear between them.

    `hpd`, `eti`, `quantile`, `hpd_region` and `mode` are exact for that density, which is zero
    beyond the grid.

    Parameters
    ----------
    x : array_like, shape (n,)
        Two or more different points, in any order and at any spacing.
    density : array_like, shape (n,)
        The density at each point: finite, non-negative and not all zero.
    log_density : array_like, shape (n,)
        Its logarithm instead, which may be far too low to exponentiate, or ``-inf``.

    See Also
    --------
    hpd, eti, hpd_region : Its exact intervals and regions.

    Examples
    --------
    >>> import credspan as cs
    >>> theta = np.linspace(0, 1, 1001)
    >>> lower, upper = cs.hpd(cs.Grid(theta, theta**3 * (1 - theta) ** 7))
    >>> round(lower, 4), round(upper, 4)
    (0.0934, 0.588)
    """

    __slots__ = ("_density", "_x")

    def __init__(
        self,
        x: ArrayLike,
        density: ArrayLike | None = None,
        *,
        log_density: ArrayLike | None = None,
    ) -> None:
        if (density is None) == (log_density is None):
            raise TypeError("Grid needs either density or log_density, and not both")
        points = _read(x, "x")
        if points.size < 2:
            raise ValueError("x must hold at least two points")
        if np.isinf(points).any():
            raise ValueError("x must be finite; end the grid where the density is negligible")
        heights = _heights(density, log_density)
        if heights.size != points.size:
            raise ValueError(f"there are {points.size} points in x but {heights.size} densities")
        order = np.argsort(points, kind="stable")
        self._x, heights = points[order], heights[order]
        widths = np.diff(self._x)
        if not widths.all():
            repeated = self._x[np.argmin(widths)]
            raise ValueError(
                f"x holds {repeated:g} more than once; give one density for each point"
            )
        self._density = heights / np.sum(widths * (heights[:-1] + heights[1:]) / 2)
        self._x.setflags(write=False)
        self._density.setflags(write=False)

    @property
    def x(self) -> NDArray[np.float64]:
        """The points, ascending."""
        return self._x

    @property
    def density(self) -> NDArray[np.float64]:
        """The density at `x`, normalised."""
        return self._density

    def __repr__(self) -> str:
        return f"<Grid of {self._x.size} points from {self._x[0]:g} to {self._x[-1]:g}>"


def _read(given: Any, name: str) -> NDArray[np.float64]:
    array = real_numbers(given, name)
    if array.ndim != 1:
        raise ValueError(
            f"{name} must be one-dimensional, not of shape {array.shape}; a Grid is for one "
            "parameter, so sum a joint density over the others"
        )
    if np.isnan(array).any():
        position = np.isnan(array).argmax()
        raise ValueError(f"{name}[{position}] is NaN or masked; correct that point or leave it out")
    return array.copy()


def _heights(density: Any, log_density: Any) -> NDArray[np.float64]:
    """The density, scaled to a largest value of 1."""
    logs = density is None
    values = _read(log_density, "log_density") if logs else _read(density, "density")
    nothing = -np.inf if logs else 0.0
    if (values < nothing).any():
        raise ValueError("density has negative values; if they are logarithms, use log_density=")
    peak = values.max(initial=nothing)
    if peak == np.inf:
        raise ValueError(
            f"the density at position {values.argmax()} is infinite, so no straight line reaches "
            "it; move that point inside the support, or use a SciPy distribution"
        )
    if peak == nothing:
        hint = "" if logs else "; if it underflowed, use log_density="
        raise ValueError(f"the density is zero everywhere on the grid{hint}")
    with np.errstate(under="ignore"):
        heights: NDArray[np.float64] = np.exp(values - peak) if logs else values / peak
    return heights
