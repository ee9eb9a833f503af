"""What the solvers need from a distribution."""

import math
from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from credspan._exact.families import UNKNOWN, Family
from credspan._types.coercion import Floats

Index = NDArray[np.intp]

# A probability this far below the level still reaches it. Otherwise rounding could deny that three
# of ten equally likely values hold 0.3.
_SLACK = 1e-13

# Log densities this close count as equal, in deciding whether a density is flat or two peaks tie.
FLAT = 1e-12


def slack(prob: float) -> float:
    """How far a computed probability may fall short of `prob` and still count as reaching it."""
    return min(_SLACK, 1e-3 * prob, 1e-3 * (1 - prob))


def just_inside(lower: Any, upper: Any) -> tuple[Floats, Floats]:
    """Points a rounding error inside two bounds, where a density takes its limiting value."""
    lower, upper = np.maximum(lower, -1e300), np.minimum(upper, 1e300)
    return lower + (np.abs(lower) * 4e-16 + 1e-300), upper - (np.abs(upper) * 4e-16 + 1e-300)


class Distribution(ABC):
    """A batch of distributions on the line. Each method broadcasts its argument against `shape`.

    Callers silence NumPy's floating-point warnings, and give `ppf` and `isf` values in (0, 1).
    """

    support: tuple[Floats, Floats]
    shape: tuple[int, ...] = ()
    discrete: bool = False
    period: Any = None
    """The length of one turn, if the support is a circle that has been cut open."""
    parameters: tuple[Floats, ...] = ()
    """The shape parameters that the functions of `family` take."""
    jumps: Floats = np.empty(0)
    """The ascending points at which the density is known to jump, or to leave zero."""

    @abstractmethod
    def logpdf(self, x: Any) -> Floats:
        """The log of the density, or of the probability if discrete. At a bound, its limit."""

    @abstractmethod
    def cdf(self, x: Any) -> Floats:
        """The probability at or below `x`."""

    @abstractmethod
    def sf(self, x: Any) -> Floats:
        """The probability above `x`."""

    @abstractmethod
    def ppf(self, q: Any) -> Floats:
        """The lowest point with probability `q` at or below it."""

    @abstractmethod
    def isf(self, q: Any) -> Floats:
        """A point with probability `q` above it."""

    @property
    def family(self) -> Family:
        """What is known in advance about the shape of the density."""
        return UNKNOWN

    @property
    def size(self) -> int:
        """The number of distributions in the batch."""
        return math.prod(self.shape)

    @cached_property
    def interior(self) -> tuple[Floats, Floats]:
        """The support, with each bound moved inwards by a rounding error."""
        return just_inside(*self.support)

    def flat(self) -> Self:
        """The batch reshaped to one axis. A single distribution stays as it is."""
        return self.take(np.arange(self.size)) if len(self.shape) > 1 else self

    def take(self, index: Index | int) -> Self:
        """The distributions at flat positions `index`. A single distribution returns itself."""
        return self

    def landmarks(self, cells: int = 64) -> Floats:
        """Quantiles, along the first axis, so close that no peak between two holds much mass."""
        central = np.arange(1, cells) / cells
        tail = np.array([1e-4, 1e-3, 4e-3])
        q = np.concatenate([tail, central, 1 - tail[::-1]])
        return self.ppf(q.reshape(-1, *(1,) * len(self.shape)))

    def log_ratio(self, x: Floats, y: Floats) -> Floats:
        """The log of the density at `x` over that at `y`."""
        if self.family.log_ratio is None:
            return self.logpdf(x) - self.logpdf(y)
        ratio: Floats = self.family.log_ratio(self.inward(x), self.inward(y), *self.parameters)
        return ratio

    def inward(self, x: Any) -> Floats:
        """`x`, moved into the interior of the support if it is not there."""
        inside: Floats = np.minimum(np.maximum(x, self.interior[0]), self.interior[1])
        return inside
