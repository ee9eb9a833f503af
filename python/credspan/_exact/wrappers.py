"""SciPy's two styles of distribution, each wrapped as a `Distribution`."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np

from credspan._exact import scipy_internals
from credspan._exact.base import Distribution, Index
from credspan._exact.families import Family, family_of, inherits, scipy_name
from credspan._types.coercion import Floats


class _Wrapper(Distribution):
    """Calls SciPy's formulas only within the support, because they need not hold outside it."""

    @abstractmethod
    def _call(self, method: str, x: Any) -> Floats:
        """Apply `method`, which is named as on a frozen distribution: "cdf", "ppf" and so on."""

    def logpdf(self, x: Any) -> Floats:
        inside = self.inward(x)
        if self.discrete:  # SciPy's logpmf can be a difference of huge terms where its pmf is not
            return np.where(x == np.floor(inside), np.log(self._call("pmf", inside)), -np.inf)
        lower, upper = self.support
        return np.where((x < lower) | (x > upper), -np.inf, self._call("logpdf", inside))

    def cdf(self, x: Any) -> Floats:
        return self._tail("cdf", x, 0.0, 1.0)

    def sf(self, x: Any) -> Floats:
        return self._tail("sf", x, 1.0, 0.0)

    def ppf(self, q: Any) -> Floats:
        return self._call("ppf", q)

    def isf(self, q: Any) -> Floats:
        return self._call("isf", q)

    def _tail(self, method: str, x: Any, before: float, after: float) -> Floats:
        lower, upper = self.support
        below, above = (x < lower) if self.discrete else (x <= lower), x >= upper
        if not np.count_nonzero(outside := below | above):
            return self._call(method, np.asarray(x, dtype=np.float64))
        # SciPy may integrate or sum up to a point, so replace those outside by one near zero.
        inside = np.where(outside, self.inward(0.0), x)
        return np.where(below, before, np.where(above, after, self._call(method, inside)))


class Classic(_Wrapper):
    """An `rv_continuous` or `rv_discrete` at location 0 and scale 1, with valid parameters."""

    def __init__(self, generator: Any, parameters: tuple[Floats, ...]) -> None:
        self.generator, self.parameters = generator, parameters
        self.discrete = inherits(generator, "rv_discrete")
        self.shape = parameters[0].shape if parameters else ()
        lower, upper = scipy_internals.support(generator, parameters)
        if generator.name == "vonmises" and scipy_name(generator):
            # SciPy repeats this density all along the line. Keep the turn around the peak.
            lower, upper, self.period = -np.pi, np.pi, 2 * np.pi
        zeros: Any = np.zeros(self.shape)[()]
        self.support = zeros + lower, zeros + upper
        if self.discrete:
            self.interior = self.support

    @property
    def family(self) -> Family:
        return family_of(self.generator)

    def take(self, index: Index | int) -> Self:
        if not self.shape:
            return self
        return type(self)(self.generator, tuple(np.asarray(p.flat[index]) for p in self.parameters))

    def _call(self, method: str, x: Any) -> Floats:
        x = np.asarray(x, dtype=np.float64)
        parameters = self.parameters
        if self.shape and self.shape != x.shape:
            shape = np.broadcast(x, parameters[0]).shape
            x, parameters = np.full(shape, x), tuple(np.full(shape, p) for p in parameters)
        if not x.size:
            return np.empty(x.shape)
        found = scipy_internals.evaluate(
            self.generator, method, x.ravel(), [p.ravel() for p in parameters]
        )
        result = np.asarray(found, dtype=np.float64)
        return result.reshape(x.shape) if result.size == x.size else np.full(x.shape, result)


class NewStyle(_Wrapper):
    """A random variable of the kind that SciPy added in 1.15."""

    _METHODS = (("sf", "ccdf"), ("ppf", "icdf"), ("isf", "iccdf"))

    def __init__(self, variable: Any, discrete: bool) -> None:
        self.variable, self.discrete = variable, discrete
        lower, upper = np.broadcast_arrays(*variable.support())
        self.support = lower.astype(np.float64), upper.astype(np.float64)
        self.shape = lower.shape
        if self.discrete:
            self.interior = self.support

    def take(self, index: Index | int) -> Self:
        if not self.shape:
            return self
        return type(self)(scipy_internals.select(self.variable, self.shape, index), self.discrete)

    def _call(self, method: str, x: Any) -> Floats:
        name = dict(self._METHODS).get(method, method)
        return np.asarray(getattr(self.variable, name)(x), dtype=np.float64)
