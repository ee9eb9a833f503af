"""Runs the solvers on the standard form of a posterior, and shapes their answers for the user."""

import math
from collections.abc import Mapping
from types import ModuleType
from typing import Any

import numpy as np

from credspan.exact import continuous, discrete
from credspan.exact.distribution import adapt
from credspan.inputs.block import Floats
from credspan.interval import Interval
from credspan.levels import Levels
from credspan.region import Region

_ADVICE = {
    "bounds": "its support is part of it; use scipy.stats.truncate, or a narrower grid",
    "method": "its quantiles are exact",
    "period": "results lie on the line on which its density is defined",
}


class Problem:
    """An exact posterior, ready to be asked for intervals."""

    def __init__(self, posterior: Any, options: Mapping[str, Any]) -> None:
        for name, value in options.items():
            if value is not None and not (name == "nan_policy" and value == "propagate"):
                advice = _ADVICE.get(name, "it has no draws")
                raise TypeError(f"{name}= does not apply to a distribution or grid: {advice}")
        self._whole = adapt(posterior)
        self._standard = self._whole.standard
        self._solver: ModuleType = discrete if self._standard.discrete else continuous

    def quantile(self, levels: Levels) -> Any:
        """The quantiles at `levels`."""
        q = np.array(levels.values)
        return self._placed(self._quantiles(q, 1 - q), levels.shape)

    def eti(self, levels: Levels) -> Interval:
        """The equal-tail intervals at `levels`."""
        tail = (1 - np.array(levels.values)) / 2
        below, above = np.concatenate([tail, 1 - tail]), np.concatenate([1 - tail, tail])
        ends = self._quantiles(below, above).reshape(2, tail.size, self._standard.size)
        return Interval(*(self._placed(end, levels.shape) for end in ends))

    def hpd(self, levels: Levels) -> Interval:
        """The shortest intervals at `levels`."""
        ends = np.empty((2, len(levels.values), self._standard.size))
        ends[0], ends[1] = (np.ravel(bound) for bound in self._standard.support)
        if partial := [level for level, prob in enumerate(levels.values) if prob < 1]:
            self._run(
                "shortest", ends, (slice(None), partial), tuple(levels.values[i] for i in partial)
            )
        return Interval(*(self._placed(end, levels.shape) for end in ends))

    def hpd_region(self, levels: Levels) -> Any:
        """The highest-density regions at `levels`."""
        standard = np.empty((len(levels.values), self._standard.size), dtype=object)
        self._run("regions", standard, ..., levels.values)
        probs = np.reshape(levels.values, levels.shape + (1,) * len(self._whole.shape))
        parts = self._aligned(standard, levels.shape), self._whole.loc, self._whole.scale, probs
        return np.frompyfunc(_placed_region, 4, 1)(*parts)

    def mode(self) -> Any:
        """The highest peak."""
        found = np.empty(self._standard.size)
        self._run("modes", found, ...)
        return self._placed(found, ())

    def _quantiles(self, below: Floats, above: Floats) -> Floats:
        lower, upper = (np.ravel(bound) for bound in self._standard.support)
        found = np.where(below[:, None] == 0, lower, upper)
        if (inner := (below > 0) & (above > 0)).any():
            self._run("quantiles", found, inner, below[inner], above[inner])
        return found

    def _run(self, task: str, out: np.ndarray, where: Any, *arguments: Any) -> None:
        if self._standard.size:
            with np.errstate(all="ignore"):
                out[where] = getattr(self._solver, task)(self._standard, *arguments)

    def _aligned(self, flat: np.ndarray, leading: tuple[int, ...]) -> np.ndarray:
        """Shape results for the standard form so that they broadcast against loc and scale."""
        padding = (1,) * (len(self._whole.shape) - len(self._standard.shape))
        return flat.reshape(leading + padding + self._standard.shape)

    def _placed(self, flat: Floats, leading: tuple[int, ...]) -> Any:
        _require_numbers(flat)
        placed = self._whole.place(self._aligned(flat, leading))
        return placed if placed.ndim else float(placed)


def _placed_region(region: Region, loc: float, scale: float, prob: float) -> Region:
    _require_numbers(np.append(region.pieces, region.masses) if len(region) else np.nan)
    masses = region.masses.copy()
    # The pieces hold `prob` but for rounding, which is not to show as a shortfall.
    while (short := prob - math.fsum(masses)) > 0:
        masses[masses.argmax()] += max(short, np.spacing(masses.max()))
    pieces, modes = loc + scale * region.pieces, loc + scale * region.modes
    return Region(pieces, masses, modes, region.level / scale)


def _require_numbers(values: Any) -> None:
    if np.isnan(values).any():
        raise ValueError(
            "SciPy gives NaN for this distribution's quantiles or density; check that its "
            "parameters are finite and not extreme"
        )
