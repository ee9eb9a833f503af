"""What the sampler needs to know about a posterior: a log density on a box.

A *position* is a row of coordinates strictly inside the box. The sampler takes logs and logits of
bounded coordinates itself. *Values* are the parameters by name, as the user knows them. They may be
the coordinates themselves, or a one-to-one function of them, as for a simplex.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from credspan._data.block import Block
from credspan._types.coercion import Floats


class OnFailure(Enum):
    """Which failures of the likelihood give NaN rather than an error.

    The search visits extreme values that a sound function need not cope with.
    """

    RAISE = auto()
    """None of them."""
    ALLOW_OVERFLOW = auto()
    """Failures where a number left the range of floats, as in ``0 * log(expit(-800))``."""
    ALLOW_NUMERICAL = auto()
    """Any NaN, ValueError or ArithmeticError."""


class Coordinates(NamedTuple):
    """The box that positions lie in. Each field has one entry for each coordinate."""

    names: Sequence[str]
    """For messages: ``mu``, ``theta[0]``."""
    lower: Floats
    upper: Floats
    """Infinite where there is no bound."""
    periodic: NDArray[np.bool_]
    """Whether the two bounds are the same place, as for an angle."""
    improper: NDArray[np.bool_]
    """Whether the prior has infinite mass."""


class LogDensities(NamedTuple):
    """The two factors of the posterior density, each with one entry for each position."""

    prior: Floats
    """The log density of the position itself, normalised unless the prior is improper."""
    likelihood: Floats
    """With all its constants. It is -inf if not evaluated, and NaN after an allowed failure."""


class Target(ABC):
    """A prior and a likelihood, evaluated at many positions at once."""

    coordinates: Coordinates
    vectorized: bool
    """Whether a position costs far less in a batch than alone. If so, the search is wider."""
    single_peak = False
    """Whether the posterior is known to have only one peak, as a log-concave one does."""

    @abstractmethod
    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        """`count` positions drawn from the prior, or widely spread where it is improper."""

    @abstractmethod
    def evaluate(
        self, positions: Floats, on_failure: OnFailure, floor: Floats | float = -np.inf
    ) -> LogDensities:
        """The log prior at each row, and the log-likelihood where the prior exceeds `floor`."""

    @abstractmethod
    def values(self, positions: Floats) -> dict[str, Floats]:
        """The parameters at each row, as (row, *shape) by name. A row may lie on a bound."""

    @abstractmethod
    def positions(self, values: Mapping[str, Floats]) -> Floats:
        """The inverse of `values`. Values that the prior rules out give rows outside the box."""

    @abstractmethod
    def blocks(self, positions: Floats) -> list[Block]:
        """All that is reported for (chain, draw, coordinate) positions, with bounds and periods."""

    def log_jacobian(self, positions: Floats) -> Floats:
        """The log prior density of each position, less that of its values."""
        return np.zeros(len(positions))

    def reparameterised(self, positions: Floats) -> "Target | None":
        """The same posterior in coordinates that suit these posterior draws better, if any do."""
        return None


def describe(values: Mapping[str, Floats]) -> str:
    """One set of values as keyword arguments, with every digit, so that a call can be repeated."""
    return ", ".join(f"{name}={value.tolist()}" for name, value in values.items())
