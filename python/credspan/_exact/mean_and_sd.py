"""The mean and standard deviation of an exact posterior."""

from typing import Any

import numpy as np

from credspan._exact import scipy_internals
from credspan._exact.distribution import Shifted, adapt
from credspan._exact.grid import Grid
from credspan._exact.wrappers import Classic
from credspan._types.coercion import Floats


def mean(posterior: Any) -> Floats:
    """The mean; circular for a von Mises distribution. It is infinite or NaN if there is none."""
    if isinstance(posterior, Grid):
        origin = posterior.x[posterior.density.argmax()]
        return np.asarray(origin + _moment(posterior, origin, 1))
    whole = adapt(posterior)
    with np.errstate(all="ignore"):
        found = whole.loc if whole.period is not None else _by_formula(whole)
        if np.isnan(found).any():
            found = posterior.mean()
    return np.full(whole.shape, found, np.float64)


def sd(posterior: Any) -> Floats:
    """The standard deviation; for a von Mises distribution, the circular one √(−2 log R)."""
    if isinstance(posterior, Grid):
        return np.asarray(np.sqrt(_moment(posterior, float(mean(posterior)), 2)))
    whole = adapt(posterior)
    with np.errstate(all="ignore"):
        if whole.period is not None:
            from scipy.special import i0e, i1e

            (kappa,) = whole.standard.parameters
            found = whole.scale * np.sqrt(-2 * np.log(i1e(kappa) / i0e(kappa)))
        else:
            found = posterior.std() if hasattr(posterior, "std") else posterior.standard_deviation()
    return np.full(whole.shape, found, np.float64)


def _by_formula(whole: Shifted) -> Floats:
    """The mean of one classic distribution, many times faster than its `mean` method; else NaN."""
    standard = whole.standard
    if not isinstance(standard, Classic) or standard.shape:
        return np.array(np.nan)
    return whole.place(scipy_internals.mean(standard.generator, standard.parameters))


def _moment(grid: Grid, origin: float, power: int) -> float:
    """E[(X − origin)^power] by Simpson's rule, which is exact for a cubic in each cell."""
    x, density = grid.x - origin, grid.density
    at_points = x**power * density
    at_middles = ((x[1:] + x[:-1]) / 2) ** power * (density[1:] + density[:-1]) / 2
    return float(np.sum(np.diff(x) * (at_points[1:] + 4 * at_middles + at_points[:-1])) / 6)
