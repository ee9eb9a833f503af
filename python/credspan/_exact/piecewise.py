"""Densities made of straight lines: grids and histograms."""

from functools import cached_property
from typing import Any

import numpy as np

from credspan._exact.base import Distribution, Index
from credspan._types.coercion import Floats


class PiecewiseLinear(Distribution):
    """Joins the points (`x`, `density`) and normalises them. A repeated `x` makes a step."""

    def __init__(self, x: Floats, density: Floats) -> None:
        (positive,) = density.nonzero()
        kept = slice(max(positive[0] - 1, 0), positive[-1] + 2)
        self.x = x[kept]
        self.support = self.x[0], self.x[-1]
        self._widths = np.diff(self.x)
        # Heights stay at most 1, so that their squares cannot overflow in `ppf`.
        self._heights = density[kept] / density.max()
        areas = self._widths * (self._heights[:-1] + self._heights[1:]) / 2
        self._areas = np.concatenate([[0.0], np.cumsum(areas)])
        empty = np.concatenate([[True], areas == 0, [True]])
        self.jumps = np.unique(self.x[empty[:-1] != empty[1:]])

    @property
    def density(self) -> Floats:
        """The normalised density at `x`."""
        normalised: Floats = self._heights / self._areas[-1]
        return normalised

    def logpdf(self, x: Any) -> Floats:
        heights = np.interp(x, self.x, self._heights, left=0, right=0)
        return np.asarray(np.log(heights / self._areas[-1]))

    def cdf(self, x: Any) -> Floats:
        x = np.clip(x, *self.support)
        cell = np.minimum(np.searchsorted(self.x, x, "right"), self.x.size - 1) - 1
        mean_height = (self._heights[cell] + np.interp(x, self.x, self._heights)) / 2
        return np.asarray((self._areas[cell] + (x - self.x[cell]) * mean_height) / self._areas[-1])

    def sf(self, x: Any) -> Floats:
        return self._mirror.cdf(np.negative(x))

    def ppf(self, q: Any) -> Floats:
        area = q * self._areas[-1]
        cell = np.clip(np.searchsorted(self._areas, area) - 1, 0, self.x.size - 2)
        left, right, width = self._heights[cell], self._heights[cell + 1], self._widths[cell]
        rest = area - self._areas[cell]
        # The squared height is linear in the area, and the rest is a trapezoid up to that height.
        height = np.sqrt(np.maximum(left * left + 2 * (right - left) * (rest / width), 0))
        return np.asarray(np.fmin(self.x[cell] + 2 * rest / (left + height), self.x[cell + 1]))

    def isf(self, q: Any) -> Floats:
        return -self._mirror.ppf(q)

    def landmarks(self, cells: int = 64) -> Floats:
        return self.x

    def crossings(self, cells: Index, log_level: float) -> Floats:
        """Where the log density passes `log_level`, in cells whose ends lie either side of it."""
        left, right = self._heights[cells], self._heights[cells + 1]
        share = (np.exp(log_level) * self._areas[-1] - left) / (right - left)
        found: Floats = self.x[cells] + np.clip(share, 0, 1) * self._widths[cells]
        return found

    @cached_property
    def _mirror(self) -> "PiecewiseLinear":
        return PiecewiseLinear(-self.x[::-1], self._heights[::-1])
