"""SciPy's two styles of distribution behind the one interface."""

import copy
from abc import abstractmethod
from typing import Any, Self

import numpy as np

from credspan._exact.base import Distribution, Index
from credspan._exact.families import Family, family_of, inherits, scipy_name
from credspan._types.coercion import Floats


class _Wrapper(Distribution):
    """Keeps SciPy's formulas to the support, which is where they hold."""

    @abstractmethod
    def _call(self, method: str, x: Any) -> Floats:
        """Apply the method that a frozen distribution calls `method`."""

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
        # Points outside are stood in for by a modest one: SciPy may integrate or sum up to it.
        inside = np.where(below | above, self.inward(0.0), x)
        return np.where(below, before, np.where(above, after, self._call(method, inside)))

    def _part(self, values: Any, index: Index | int) -> Any:
        return np.asarray(np.broadcast_to(values, self.shape).flat[index])


class Classic(_Wrapper):
    """An `rv_continuous` or `rv_discrete` at location 0 and scale 1, with valid parameters.

    It calls the hooks that SciPy documents for subclasses (`_logpdf`, `_ppf` and so on), as the
    public methods do after checks that take ten times as long.
    """

    def __init__(self, generator: Any, parameters: tuple[Floats, ...]) -> None:
        self.generator, self.parameters = generator, parameters
        self.discrete = inherits(generator, "rv_discrete")
        self.shape = parameters[0].shape if parameters else ()
        lower, upper = generator._get_support(*parameters)
        if scipy_name(generator) == "vonmises_gen":  # its density repeats along the line
            lower, upper = -np.pi, np.pi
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
        return type(self)(self.generator, tuple(self._part(p, index) for p in self.parameters))

    def _call(self, method: str, x: Any) -> Floats:
        x = np.asarray(x, dtype=np.float64)
        parameters = self.parameters
        # Hooks are written for flat arrays of one length, or else parameters of length 1.
        if self.shape and self.shape != x.shape:
            shape = np.broadcast(x, parameters[0]).shape
            x, parameters = np.full(shape, x), tuple(np.full(shape, p) for p in parameters)
        if not x.size:
            return np.empty(x.shape)
        found = getattr(self.generator, "_" + method)(x.ravel(), *[p.ravel() for p in parameters])
        result = np.asarray(found, dtype=np.float64)
        return result.reshape(x.shape) if result.size == x.size else np.full(x.shape, result)


class NewStyle(_Wrapper):
    """A random variable of the kind that SciPy added in 1.15."""

    _METHODS = (("sf", "ccdf"), ("ppf", "icdf"), ("isf", "iccdf"))

    def __init__(self, variable: Any) -> None:
        self.variable = variable
        self.discrete = inherits(variable, "DiscreteDistribution")
        lower, upper = np.broadcast_arrays(*variable.support())
        self.support = lower.astype(np.float64), upper.astype(np.float64)
        self.shape = lower.shape
        if self.discrete:
            self.interior = self.support

    def take(self, index: Index | int) -> Self:
        if not self.shape:
            return self
        part = copy.copy(self.variable)
        given = part._original_parameters
        part._update_parameters(**{name: self._part(given[name], index) for name in given})
        return type(self)(part)

    def _call(self, method: str, x: Any) -> Floats:
        name = dict(self._METHODS).get(method, method)
        return np.asarray(getattr(self.variable, name)(x), dtype=np.float64)
