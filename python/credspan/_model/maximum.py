"""The highest point of the posterior on the user's scale."""

import numpy as np
from scipy import optimize

from credspan._model import runaway
from credspan._model.climb import Peak, climb
from credspan._model.likelihood import Excuse
from credspan._model.modes import find_peaks
from credspan._model.target import Target
from credspan._types.coercion import Floats

# Log densities this close are equal but for rounding.
_SLACK = 1e-9


def maximum(target: Target) -> Floats:
    """The values at which prior times likelihood is greatest."""
    # With the Jacobian, even a mode on a bound is a rounded peak, and so a good place to start.
    peaks = find_peaks(target, np.random.default_rng(0))
    runaway.check_peak(target.parameters, peaks[0])
    target = target._replace(jacobian=False)
    points, axes = np.array([p.point for p in peaks]), np.array([p.axes for p in peaks])
    tops = climb(target, points, axes, spacing=1e-3, tolerance=1e-6)
    pairs = zip(peaks, tops, strict=True)
    best = np.array(
        [top.point if top.smooth else _polish(target, peak, top) for peak, top in pairs]
    )
    return _onto_bounds(target, best[target(best).argmax()])


def _polish(target: Target, peak: Peak, top: Peak) -> Floats:
    """Finish a climb that Newton's method could not: to a kink, a cliff's edge or a bound."""
    size = len(peak.point)
    point = max(peak.point, top.point, key=lambda each: float(target(each)))
    simplex = np.eye(size + 1, size, -1)
    for _ in range(3):  # A simplex that has collapsed too soon recovers when it is restarted.
        found = optimize.minimize(
            lambda z, start=point: -target(start + z @ peak.axes, Excuse.NUMERICAL),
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


def _onto_bounds(target: Target, point: Floats) -> Floats:
    """The values at `point`, each on its nearer bound if the density does not fall toward it."""
    parameters = target.parameters
    values = parameters.constrain(point)
    nearer = np.where(
        values - parameters.lower < parameters.upper - values, *(parameters.lower, parameters.upper)
    )
    bounded = np.flatnonzero(np.isfinite(nearer))
    inside = np.nextafter(nearer, values)
    trials = np.where(np.eye(len(values), dtype=bool)[bounded], inside, values)
    heights = target.at_values(np.vstack([values, trials]), Excuse.NUMERICAL)
    onto = bounded[heights[1:] >= heights[0] - _SLACK]
    values[onto] = nearer[onto]
    return values
