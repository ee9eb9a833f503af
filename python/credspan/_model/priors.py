"""Priors: what the sampler needs to know about each, whatever the user gave."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from credspan._exact.distribution import adapt
from credspan._exact.families import multivariate_family
from credspan._types.coercion import Floats
from credspan._types.inputs import Distribution

# An improper prior has no draws, so the search for modes starts from magnitudes of about e^±this.
_LOG_SPREAD = 2.5


class Prior(ABC):
    """The prior of one parameter. `lower` and `upper` have the parameter's shape."""

    lower: Floats
    upper: Floats

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the parameter."""
        return self.lower.shape

    @abstractmethod
    def log_density(self, values: Floats) -> Floats:
        """One log density for each entry along the first axis."""

    @abstractmethod
    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        """`count` values spread over the prior, along a new first axis."""


class _Multivariate(Protocol):
    def logpdf(self, x: Any, /) -> Any: ...


PriorLike = Distribution | _Multivariate | Prior
"""What users may give as a prior."""


class Flat(Prior):
    """A constant density between two bounds. `flat` makes one."""

    def __init__(self, lower: Floats, upper: Floats) -> None:
        self.lower, self.upper = lower, upper

    def log_density(self, values: Floats) -> Floats:
        widths = self.upper - self.lower
        return np.full(len(values), -np.log(widths[np.isfinite(widths)]).sum())

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        share = rng.random((count, *self.shape))
        distance = rng.lognormal(0, _LOG_SPREAD, share.shape)
        below, above = np.isfinite(self.lower), np.isfinite(self.upper)
        between = self.lower * (1 - share) + self.upper * share
        return np.select(
            [below & above, below, above],
            [between, self.lower + distance, self.upper - distance],
            np.copysign(distance, share - 0.5),
        )

    def __repr__(self) -> str:
        shape = f", shape={self.shape}" if self.shape else ""
        return f"flat({self.lower.tolist()}, {self.upper.tolist()}{shape})"


def flat(
    lower: ArrayLike | None = None,
    upper: ArrayLike | None = None,
    shape: int | tuple[int, ...] | None = None,
) -> Flat:
    """A prior with the same density everywhere between `lower` and `upper`.

    Without both bounds it is improper, and the log-likelihood must confine the parameter.

    Parameters
    ----------
    lower, upper : float or array, optional
        The bounds. None or infinity means there is none.
    shape : int or tuple of int, optional
        The shape of the parameter. By default it is the shape of the bounds.

    Returns
    -------
    Flat
        A prior for `Model` or `logistic_regression`.

    See Also
    --------
    Model : Takes a prior for each parameter.

    Examples
    --------
    >>> flat(0)
    flat(0.0, inf)
    >>> flat(shape=8).shape
    (8,)
    """
    low = np.asarray(-np.inf if lower is None else lower, dtype=float)
    high = np.asarray(np.inf if upper is None else upper, dtype=float)
    try:
        full = np.broadcast_shapes(low.shape, high.shape, () if shape is None else shape)
    except ValueError:
        raise ValueError(
            f"bounds of shapes {low.shape} and {high.shape} do not fit shape={shape}"
        ) from None
    if not np.all(low < high):
        raise ValueError(f"a flat prior needs lower < upper, not {lower!r} and {upper!r}")
    return Flat(np.full(full, low), np.full(full, high))


class _Independent(Prior):
    """A SciPy distribution of one variable, or an array of them."""

    def __init__(self, given: Any) -> None:
        self._given, self._distribution = given, adapt(given)
        if self._distribution.discrete:
            raise TypeError(
                "it is discrete, and only continuous parameters can be sampled; sum over its "
                "values in the log-likelihood instead, with scipy.special.logsumexp"
            )
        self.lower, self.upper = self._distribution.support

    def log_density(self, values: Floats) -> Floats:
        terms = self._distribution.logpdf(values)
        return terms.reshape(len(values), -1).sum(axis=1) if self.shape else terms

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        # Inverting the distribution function would take seconds for some families.
        if hasattr(self._given, "rvs"):
            return np.asarray(self._given.rvs(size=(count, *self.shape), random_state=rng), float)
        return np.asarray(self._given.sample(count, rng=rng), float)


class _Correlated(Prior):
    """SciPy's multivariate normal or t."""

    def __init__(self, given: Any) -> None:
        self._given = given
        self.lower, self.upper = np.full(given.dim, -np.inf), np.full(given.dim, np.inf)

    def log_density(self, values: Floats) -> Floats:
        return np.reshape(self._given.logpdf(values), len(values))

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        return np.reshape(self._given.rvs(size=count, random_state=rng), (count, *self.shape))


def read_prior(name: str, given: Any) -> Prior:
    """The prior that `given` stands for, or an error that names the parameter."""
    if isinstance(given, Prior):
        return given
    if multivariate_family(given) in ("multivariate_normal", "multivariate_t"):
        return _Correlated(given)
    try:
        return _Independent(given)
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(
            f"cannot use the prior of {name!r}: {error}. A prior is a continuous SciPy "
            "distribution, such as stats.norm(0, 10), or credspan.flat(lower, upper, shape)"
        ) from None
