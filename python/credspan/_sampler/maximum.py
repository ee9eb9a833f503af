"""The highest point of the posterior on the user's scale."""

import numpy as np
from scipy import optimize

from credspan._sampler import improper
from credspan._sampler.newton import Peak, newton
from credspan._sampler.search import find_peaks
from credspan._sampler.target import OnFailure, Target
from credspan._sampler.unconstrained import Unconstrained
from credspan._types.coercion import Floats

# Log densities this close are equal but for rounding.
_SLACK = 1e-9


def maximise(given: Target) -> dict[str, Floats]:
    """The values at which prior times likelihood is greatest."""
    with np.errstate(all="ignore"):
        values = given.values(_highest_position(given)[None])
    return {name: rows[0] for name, rows in values.items()}


def _highest_position(given: Target) -> Floats:
    # With the Jacobian, even a mode on a bound is a rounded peak, and so a good place to start.
    target = Unconstrained(given)
    peaks = find_peaks(target, np.random.default_rng(0))
    improper.check_peak(target, peaks[0])
    target = Unconstrained(given, of_values=True)
    points, axes = np.array([p.point for p in peaks]), np.array([p.axes for p in peaks])
    tops = newton(target, points, axes, spacing=1e-3, tolerance=1e-6)
    pairs = zip(peaks, tops, strict=True)
    best = np.array(
        [top.point if top.smooth else _polish(target, peak, top) for peak, top in pairs]
    )
    return _onto_bounds(target, best[target(best).argmax()])


def _polish(target: Unconstrained, peak: Peak, top: Peak) -> Floats:
    """Go on where Newton's method stopped: to a kink, a cliff's edge or a bound."""
    size = len(peak.point)
    point = max(peak.point, top.point, key=lambda each: float(target(each)))
    simplex = np.eye(size + 1, size, -1)
    for _ in range(3):  # A simplex that has collapsed too soon recovers when it is restarted.
        found = optimize.minimize(
            lambda z, start=point: -target(start + z @ peak.axes, OnFailure.ALLOW_NUMERICAL),
            np.zeros(size),
            method="Nelder-Mead",
            options={
                "initial_simplex": simplex,
                "xatol": 1e-8,
                "fatol": _SLACK,
                "adaptive": size > 2,
            },
        )
        point = point + found.x @ peak.axes
    return point


def _onto_bounds(target: Unconstrained, point: Floats) -> Floats:
    """The position at `point`, moved onto each bound toward which the density does not fall."""
    values = target.constrain(point)
    nearer = np.where(values - target.lower < target.upper - values, *(target.lower, target.upper))
    bounded = np.flatnonzero(np.isfinite(nearer))
    inside = np.nextafter(nearer, values)
    trials = np.where(np.eye(len(values), dtype=bool)[bounded], inside, values)
    heights = target.at_positions(np.vstack([values, trials]), OnFailure.ALLOW_NUMERICAL)
    onto = bounded[heights[1:] >= heights[0] - _SLACK]
    values[onto] = nearer[onto]
    return values
