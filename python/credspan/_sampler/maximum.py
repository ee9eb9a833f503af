"""The highest point of the posterior on the user's scale."""

import logging

import numpy as np
from scipy import optimize

from credspan._sampler.guesses import Start, read_starts
from credspan._sampler.newton import Peak, newton
from credspan._sampler.search import Search
from credspan._sampler.target import OnFailure, Target
from credspan._sampler.unconstrained import Unconstrained
from credspan._types.coercion import Floats

# Log densities this close are equal but for rounding.
_SLACK = 1e-9
# At most this many peaks are refined, and none whose log density is this far below the highest.
_TRIED, _BELOW = 12, 20.0


def maximise(
    given: Target,
    *,
    seed: int | np.random.Generator | None = None,
    start: Start | None = None,
    search: int | None = None,
) -> dict[str, Floats]:
    """The values at which prior times likelihood is greatest. `Model.map` has the arguments."""
    target, rng = Unconstrained(given), np.random.default_rng(0 if seed is None else seed)
    with np.errstate(all="ignore"):
        # With the Jacobian, even a mode on a bound is a rounded peak, and so a good place to start.
        found = Search(target, rng, search)
        found.run(read_starts(target, start, rng))
        if found.doubt:
            logging.getLogger("credspan").warning(found.doubt)
        # A peak can be the highest without being heavy, so all of them are candidates.
        points = np.array([peak.point for peak in found.peaks])
        heights = np.array([peak.log_density for peak in found.peaks]) - target.log_jacobian(points)
        chosen = [i for i in np.argsort(-heights)[:_TRIED] if heights[i] >= heights.max() - _BELOW]
        peaks = [found.peaks[i] for i in chosen]
        target.of_values = True
        axes = np.array([peak.axes for peak in peaks])
        tops = newton(target, points[chosen], heights[chosen], axes, spacing=1e-3, tolerance=1e-6)
        pairs = zip(peaks, tops, strict=True)
        best = np.array(
            [top.point if top.smooth else _polish(target, peak, top) for peak, top in pairs]
        )
        values = given.values(_onto_bounds(target, best[target(best).argmax()])[None])
    return {name: rows[0] for name, rows in values.items()}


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
    bounded = np.flatnonzero(np.isfinite(nearer) & ~target.target.coordinates.periodic)
    inside = np.nextafter(nearer, values)
    trials = np.where(np.eye(len(values), dtype=bool)[bounded], inside, values)
    trials = np.vstack([values, trials])
    log_prior, log_likelihood = target.target.evaluate(trials, OnFailure.ALLOW_NUMERICAL)
    heights = log_prior + log_likelihood - target.target.log_jacobian(trials)
    onto = bounded[heights[1:] >= heights[0] - _SLACK]
    values[onto] = nearer[onto]
    return values
