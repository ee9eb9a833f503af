"""Mixtures. Peaks are sought around each component, so that a light one is not missed."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from credspan._exact.base import Distribution, just_inside
from credspan._exact.roots import Point, roots
from credspan._types.coercion import Floats


class Mixture(Distribution):
    """A weighted sum of single continuous distributions."""

    def __init__(self, components: Sequence[Distribution], weights: Floats) -> None:
        total = weights.sum()
        self._terms = [(c, w / total) for c, w in zip(components, weights, strict=True) if w > 0]
        bounds = np.array([component.support for component, _ in self._terms])
        self.support = bounds.min(), bounds.max()
        self.jumps = np.unique(bounds[np.isfinite(bounds)])

    def logpdf(self, x: Any) -> Floats:
        total: Any = -np.inf
        for component, weight in self._terms:
            total = np.logaddexp(total, component.logpdf(x) + np.log(weight))
        return np.asarray(total)

    def cdf(self, x: Any) -> Floats:
        return np.asarray(sum(weight * component.cdf(x) for component, weight in self._terms))

    def sf(self, x: Any) -> Floats:
        return np.asarray(sum(weight * component.sf(x) for component, weight in self._terms))

    def ppf(self, q: Any) -> Floats:
        return self._invert(q, upper_tail=False)

    def isf(self, q: Any) -> Floats:
        return self._invert(q, upper_tail=True)

    def landmarks(self, cells: int = 64) -> Floats:
        return self._landmarks

    @cached_property
    def _landmarks(self) -> Floats:
        cells = max(4, 128 // len(self._terms))
        points = [component.landmarks(cells) for component, _ in self._terms]
        beside = just_inside(self.jumps, self.jumps)
        marks = np.unique(np.concatenate([*points, *beside, self.jumps]))
        return marks[(marks >= self.support[0]) & (marks <= self.support[1])]

    @cached_property
    def _tails(self) -> tuple[Floats, Floats]:
        return self.cdf(self._landmarks), self.sf(self._landmarks)

    def _invert(self, given: Any, upper_tail: bool) -> Floats:
        q = np.ravel(given)
        sign, tail = (-1, self.sf) if upper_tail else (1, self.cdf)

        def excess(x: Floats, index: Any = slice(None)) -> Floats:
            values: Floats = sign * (tail(x) - q[index]) / q[index]
            return values

        # The answer lies among the components' own quantiles, and between two landmarks.
        own = [(component.isf if upper_tail else component.ppf)(q) for component, _ in self._terms]
        marks = np.concatenate([[-np.inf], self._landmarks, [np.inf]])
        cell = np.searchsorted(sign * self._tails[upper_tail], sign * q)
        lower = np.maximum(marks[cell], np.min(own, axis=0))
        upper = np.minimum(marks[cell + 1], np.max(own, axis=0))
        found = roots(excess, Point(lower, excess(lower)), Point(upper, excess(upper)))
        return found.reshape(np.shape(given))
