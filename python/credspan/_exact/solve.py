"""Runs the solvers on the standard form of a posterior, and shapes their answers for the user.

`continuous` and `discrete` offer the same four functions, each of a flat batch of distributions.
"""

import math
from typing import Any

import numpy as np

from credspan._exact import continuous, discrete
from credspan._exact.distribution import adapt, marginals
from credspan._results.interval import Interval
from credspan._results.region import Region
from credspan._types.coercion import Floats
from credspan._types.levels import Levels

# Distributions solved together: enough to hide Python's costs, few enough to answer Ctrl-C.
_BATCH = 2**15


class Problem:
    """An exact posterior that has been checked, with a method for each public function."""

    def __init__(self, posterior: Any) -> None:
        self._whole = adapt(marginals(posterior))
        self._standard = self._whole.standard
        self._solver = discrete if self._standard.discrete else continuous

    def quantile(self, levels: Levels) -> Any:
        """The quantiles at `levels`."""
        q = np.array(levels.values)
        return _plain(self._placed(self._quantiles(q, 1 - q), levels.shape))

    def eti(self, levels: Levels) -> Interval:
        """The equal-tail intervals at `levels`."""
        tails = [(1 - prob) / 2 for prob in levels.values]
        rests = [1 - tail for tail in tails]
        ends = self._quantiles(np.array(tails + rests), np.array(rests + tails))
        return self._interval(ends, levels)

    def hpd(self, levels: Levels) -> Interval:
        """The shortest intervals at `levels`."""
        probs = tuple(prob for prob in levels.values if prob < 1)
        ends = self._solve("shortest", (2, len(probs)), probs)
        if len(probs) < len(levels.values):
            found, ends = ends, np.repeat(self._support()[:, None], len(levels.values), axis=1)
            ends[:, np.less(levels.values, 1)] = found
        return self._interval(ends, levels)

    def hpd_region(self, levels: Levels) -> Any:
        """The highest-density regions at `levels`."""
        found = self._solve("regions", (len(levels.values),), levels.values)
        probs = np.reshape(levels.values, levels.shape + (1,) * len(self._whole.shape))
        parts = self._aligned(found, levels.shape), self._whole.loc, self._whole.scale, probs
        with np.errstate(all="ignore"):  # else the ufunc warns of flags set by comparing NaN
            return np.frompyfunc(_placed_region, 4, 1)(*parts)

    def mode(self) -> Any:
        """The highest peak."""
        found = self._solve("modes", ())
        return _plain(self._placed(np.where(np.isinf(found), np.nan, found), ()))

    def _quantiles(self, below: Floats, above: Floats) -> Floats:
        inner = below * above > 0
        if np.count_nonzero(inner) == inner.size:
            return self._solve("quantiles", below.shape, below, above)
        found: Floats = self._support()[(below > 0).astype(int)]
        found[inner] = self._solve("quantiles", below[inner].shape, below[inner], above[inner])
        return found

    def _solve(self, task: str, leading: tuple[int, ...], *arguments: Any) -> np.ndarray:
        """Call the solver's function `task`. The result has `leading` axes, then the flat batch."""
        size = self._standard.size
        if not size or 0 in leading:
            return np.empty((*leading, size))
        solve = getattr(self._solver, task)
        with np.errstate(all="ignore"):
            if size <= _BATCH:
                return np.asarray(solve(self._standard.flat(), *arguments))
            batches = np.split(np.arange(size), range(_BATCH, size, _BATCH))
            parts = [solve(self._standard.take(batch), *arguments) for batch in batches]
        return np.concatenate(parts, axis=-1)

    def _support(self) -> Floats:
        return np.reshape(self._standard.support, (2, self._standard.size))

    def _aligned(self, flat: np.ndarray, leading: tuple[int, ...]) -> np.ndarray:
        """Shape results for the standard form so that they broadcast against loc and scale."""
        padding = (1,) * (len(self._whole.shape) - len(self._standard.shape))
        return flat.reshape(leading + padding + self._standard.shape)

    def _placed(self, flat: Floats, leading: tuple[int, ...]) -> Floats:
        _require_numbers(flat)
        return self._whole.place(self._aligned(flat, leading))

    def _interval(self, flat: Floats, levels: Levels) -> Interval:
        ends = self._placed(flat, (2, *levels.shape))
        lower, upper = ends if ends.ndim > 1 else ends.tolist()
        return Interval(lower, upper, None, levels.given)


def _plain(values: Any) -> Any:
    return values if values.ndim else float(values)


def _placed_region(region: Region, loc: float, scale: float, prob: float) -> Region:
    _require_numbers(np.append(region.pieces, region.masses) if len(region) else np.nan)
    masses = region.masses.copy()
    # Rounding can leave the masses summing to just under `prob`. Add the rest to the largest.
    while (short := prob - math.fsum(masses)) > 0:
        masses[masses.argmax()] += max(short, np.spacing(masses.max()))
    pieces, modes = loc + scale * region.pieces, loc + scale * region.modes
    return Region(pieces, masses, modes, region.level / scale)


def _require_numbers(values: Any) -> None:
    if np.count_nonzero(np.isnan(values)):
        raise ValueError(
            "SciPy gives NaN for this distribution's quantiles or density; check that its "
            "parameters are finite and not extreme"
        )
