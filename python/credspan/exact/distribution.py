"""One interface to SciPy's frozen and new-style distributions."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from credspan.exact.families import style_of
from credspan.inputs.block import Floats


class Distribution(ABC):
    """A batch of distributions on the line. Each method broadcasts its argument against `shape`."""

    shape: tuple[int, ...]
    discrete: bool
    support: tuple[Floats, Floats]

    @abstractmethod
    def logpdf(self, x: Any) -> Floats:
        """The log of the density or, if discrete, of the probability."""

    @abstractmethod
    def cdf(self, x: Any) -> Floats:
        """The probability at or below `x`."""

    @abstractmethod
    def ppf(self, q: Any) -> Floats:
        """The inverse of `cdf`."""


class _Public(Distribution):
    def __init__(self, given: Any, new: bool) -> None:
        lower, upper = np.broadcast_arrays(*given.support())
        self.support = lower.astype(float), upper.astype(float)
        self.shape = lower.shape
        names = [base.__name__ for base in type(given).__mro__]
        self.discrete = "DiscreteDistribution" in names or "rv_discrete_frozen" in names
        self._logpdf = given.logpmf if self.discrete else given.logpdf
        self._cdf, self._ppf = given.cdf, given.icdf if new else given.ppf

    def logpdf(self, x: Any) -> Floats:
        return np.asarray(self._logpdf(x))

    def cdf(self, x: Any) -> Floats:
        return np.asarray(self._cdf(x))

    def ppf(self, q: Any) -> Floats:
        return np.asarray(self._ppf(q))


def adapt(given: Any) -> Distribution:
    """Wrap a SciPy distribution, or say why it cannot be used."""
    style = style_of(type(given))
    if style == "unfrozen" and not given.numargs:
        given, style = given(), "frozen"
    if style not in ("frozen", "new"):
        raise TypeError("expected a SciPy distribution of one variable, such as stats.beta(4, 8)")
    distribution = _Public(given, style == "new")
    if np.isnan(distribution.support).any():
        raise ValueError("the distribution's parameters are invalid")
    return distribution
