"""Checks of a solver's answers against the distribution's CDF.

The solvers find ends with SciPy's quantile functions, which can be far off without warning: deep in
a tail, or at extreme parameters. The CDF is a separate formula, and usually the sounder one.
"""

from typing import Any

import numpy as np

from credspan._exact.base import Distribution
from credspan._types.coercion import Floats

# A mass may be off by the first figure, and by no more than the second as a share of the mass or of
# its complement. The third is the rounding in a CDF close to 1, and is always allowed.
_ABSOLUTE, _RELATIVE, _ROUNDING = 1e-6, 1e-3, 1e-13
_ADVICE = (
    "Check that its parameters are finite. If they, or a truncation far into a tail, are too "
    "extreme for SciPy, use a family made for the case, such as stats.truncnorm, or tabulate the "
    "density as a credspan.Grid"
)


def check_quantiles(distribution: Distribution, points: Floats, below: Floats) -> None:
    """Refuse (level, distribution) `points` unless they have the masses `below` under them."""
    masses = below.tolist()
    if not distribution.discrete:
        tolerances = np.array([*map(_tolerance, masses)])
        if (np.abs(distribution.cdf(points).T - below) <= tolerances).all():
            return
    for point, mass in zip(points, masses, strict=True):
        before, after = (point - 1, point) if distribution.discrete else _either_side(point)
        _require(_cdf(distribution, before), _cdf(distribution, after), mass)


def check_pieces(distribution: Distribution, lower: Any, upper: Any, prob: float) -> None:
    """Refuse continuous (piece, distribution) ends unless the pieces of each hold `prob`."""

    def mass(lower: Any, upper: Any) -> Any:
        below = _cdf(distribution, np.array([lower, upper]))
        return (below[1] - below[0]).sum(axis=0)

    if _misses(mass(lower, upper), prob).any():
        (wide_lower, tight_lower), (tight_upper, wide_upper) = map(_either_side, (lower, upper))
        _require(mass(tight_lower, tight_upper), mass(wide_lower, wide_upper), prob)


def _cdf(distribution: Distribution, x: Any) -> Floats:
    """The CDF. Where that overflows to NaN, the survival function or the density stands in."""
    below = distribution.cdf(x)
    if not np.isnan(below).any():
        return below
    below = np.where(np.isnan(below), 1 - distribution.sf(x), below)
    points = np.broadcast_to(x, below.shape)
    for at in map(tuple, np.argwhere(np.isnan(below) & np.isfinite(points))):
        below[at] = 1 - _mass_above(distribution.take(int(at[-1])), points[at])
    return below


def _mass_above(one: Distribution, x: float) -> float:
    """By integrating the density. An end that cannot be checked even so is refused."""
    from scipy.integrate import quad

    mass = np.nan
    if not one.discrete:
        upper = np.asarray(one.support[1]).item()
        mass = quad(lambda y: np.exp(one.logpdf(np.array([y]))).item(), x, upper, full_output=1)[0]
    if np.isnan(mass):
        raise ValueError(
            "SciPy's CDF is NaN at an end that was found for this distribution, so the end cannot "
            f"be checked. {_ADVICE}"
        )
    return float(mass)


def _tolerance(mass: float) -> float:
    return min(_ABSOLUTE, _RELATIVE * min(mass, 1 - mass)) + _ROUNDING


def _misses(found: Any, wanted: float) -> Any:
    """Ends of NaN pass here, and are refused later."""
    return np.abs(found - wanted) > _tolerance(wanted)


def _either_side(x: Any) -> tuple[Floats, Floats]:
    """Points a rounding error below and above `x`. A sharp peak can hold much mass between them."""
    finite = np.clip(x, -1e300, 1e300)
    step = 1e-15 * np.abs(finite) + 1e-300
    return np.where(x < 0, x, finite) - step, np.where(x > 0, x, finite) + step


def _require(least: Any, most: Any, wanted: float) -> None:
    """Refuse unless `wanted` is between two masses."""
    nearest = np.ravel(np.minimum(np.maximum(wanted, least), most))
    if (wrong := _misses(nearest, wanted)).any():
        raise ValueError(
            f"SciPy's quantiles and CDF disagree for this distribution: ends that should mark off "
            f"a probability of {wanted:.10g} mark off {nearest[wrong][0]:.10g}. {_ADVICE}"
        )
