"""Discrete distributions.

Most are solved by listing each value and its probability (see `enumerated`). A family with one peak
and a formula for its quantiles is searched by bisection instead, if the batch is large or the
distribution too wide to list. For the shortest intervals of the binomial, negative binomial and
Poisson, the Rust core does the listing.
"""

from collections.abc import Callable, Iterator

import numpy as np

from credspan import _core
from credspan._exact import enumerated, scipy_internals
from credspan._exact.base import FLAT, Distribution, slack
from credspan._exact.mass_check import check_quantiles
from credspan._exact.wrappers import Classic
from credspan._results.region import Region
from credspan._types.coercion import Floats

# Listing this many values takes about as long as one search.
_WIDE = 20_000
# Searching this many distributions together takes about as long as listing them one by one.
_MANY = 16


def quantiles(distribution: Distribution, below: Floats, above: Floats) -> Floats:
    """(level, distribution): the lowest values with at least `below` at or below them."""
    q = np.array([mass - slack(mass) for mass in below.tolist()])
    if _searchable(distribution):
        found = distribution.ppf(q[:, None])
        check_quantiles(distribution, found, below)
        return found
    columns = [enumerated.up_to(one, q.max()).quantiles(q) for one in _each(distribution)]
    return np.transpose(columns)


def shortest(distribution: Distribution, probs: tuple[float, ...]) -> Floats:
    """(end, level, distribution): the shortest intervals, at levels below 1."""
    if (recursion := distribution.family.recursion) is None:
        return _shortest_of_any(distribution, probs)
    scales, offsets, sign = recursion(*distribution.parameters)
    terms = scales.ravel(), offsets.ravel(), sign
    found = np.array([_core.counts.shortest(*terms, prob - slack(prob)) for prob in probs])
    ends = found.reshape(len(probs), -1, 2).transpose(2, 0, 1)
    (wide,) = np.isnan(ends[0, 0]).nonzero()
    if wide.size:
        ends[..., wide] = _shortest_of_any(distribution.take(wide), probs)
    return ends


def _shortest_of_any(distribution: Distribution, probs: tuple[float, ...]) -> Floats:
    tables = _tables(distribution, max(probs))
    if isinstance(tables, _Search):
        return np.stack([tables.shortest(prob) for prob in probs], axis=1)
    return np.array([[one.shortest(prob) for prob in probs] for one in tables]).T


def regions(distribution: Distribution, probs: tuple[float, ...]) -> np.ndarray:
    """(level, distribution): the most probable values."""
    found = np.empty((len(probs), distribution.size), dtype=object)
    whole = np.array(probs) == 1
    if whole.any():
        with_modes = zip(_each(distribution), modes(distribution), strict=True)
        found[whole] = [_everything(one, mode) for one, mode in with_modes]
    if partial := [prob for prob in probs if prob < 1]:
        tables = _tables(distribution, max(partial))
        if isinstance(tables, _Search):
            found[~whole] = [tables.regions(prob) for prob in partial]
        else:
            found[~whole] = np.transpose([[one.region(prob) for prob in partial] for one in tables])
    return found


def modes(distribution: Distribution) -> Floats:
    """The most probable value of each distribution."""
    tables = _tables(distribution, 0.01)
    if isinstance(tables, _Search):
        return tables.modes()
    return np.array([one.mode() for one in tables])


class _Search:
    """Bisection over a flat batch of single-peaked distributions on the whole numbers."""

    def __init__(self, distribution: Distribution, prob: float) -> None:
        self.distribution = distribution
        tail = min(1 - prob, 0.01) / 2
        lower, self.top = distribution.ppf(np.array([[tail], [min(1 - tail, 1 - 1e-16)]]))
        # With one peak, no answer strays further than this beyond the central 99%.
        margin = (self.top - lower) // 4 + 2
        self.first = np.maximum(lower - margin, distribution.support[0])
        self.last = np.minimum(self.top + margin, distribution.support[1])
        if not (np.abs([self.first, self.last]) < 2**53).all():
            raise ValueError(
                "this distribution's quantiles are NaN, or too large for a float to count up to"
            )

    def shortest(self, prob: float) -> Floats:
        """(end, distribution): of the narrowest intervals that hold `prob`, the lowest."""
        start, count = self._most_probable(prob)
        start = _first_true(lambda at: self._holds(at, count, prob), self.first, start)
        return np.array([start, start + count - 1])

    def regions(self, prob: float) -> list[Region]:
        """The run of most probable values that holds `prob`."""
        start, count = self._most_probable(prob)
        ends = np.array([start, start + count - 1])
        levels = np.exp(self.distribution.logpdf(ends).min(axis=0))
        rows = zip(
            ends.T, self._mass(start, count), np.clip(self.modes(), *ends), levels, strict=True
        )
        return [Region([piece], [mass], [mode], level) for piece, mass, mode, level in rows]

    def modes(self) -> Floats:
        """The most probable values."""
        if (formula := self.distribution.family.mode) is not None:
            return np.ravel(formula(*self.distribution.parameters))
        return self._best_start(np.ones_like(self.first))

    def _most_probable(self, prob: float) -> tuple[Floats, Floats]:
        """The start and length of the shortest run of most probable values that holds `prob`."""
        most = self.last - self.first + 1
        count = _first_true(
            lambda count: self._holds(self._best_start(count), count, prob),
            np.ones_like(most),
            most,
        )
        return self._best_start(count), count

    def _best_start(self, count: Floats) -> Floats:
        """Where the most probable run of `count` values starts."""

        def no_gain(start: Floats) -> np.ndarray:
            lost, gained = self.distribution.logpdf(np.array([start, start + count]))
            return np.asarray(
                lost - gained >= -FLAT * np.minimum(1, 1e3 / (self.last - self.first))
            )

        return _first_true(no_gain, self.first, np.minimum(self.top, self.last - count + 1))

    def _mass(self, start: Floats, count: Floats) -> Floats:
        return self.distribution.cdf(start + count - 1) - self.distribution.cdf(start - 1)

    def _holds(self, start: Floats, count: Floats, prob: float) -> np.ndarray:
        return np.asarray(self._mass(start, count) >= prob - slack(prob))


def _first_true(test: Callable[[Floats], np.ndarray], lower: Floats, upper: Floats) -> Floats:
    """By bisection, the lowest whole numbers from `lower` to `upper` that pass; else `upper`."""
    while (lower < upper).any():
        middle = lower + (upper - lower) // 2
        passed = test(middle) | (lower == upper)
        lower, upper = np.where(passed, lower, middle + 1), np.where(passed, middle, upper)
    return lower


def _tables(distribution: Distribution, prob: float) -> Iterator[enumerated.Table] | _Search:
    """For levels up to `prob`: a table of each distribution, or one search of them all."""
    if not _searchable(distribution):
        return (enumerated.around_peaks(one, prob) for one in _each(distribution))
    search = _Search(distribution, prob)
    if distribution.size >= _MANY or (search.last - search.first).max() > _WIDE:
        return search
    return map(enumerated.between, _each(distribution), search.first, search.last)


def _searchable(distribution: Distribution) -> bool:
    # Without a formula, SciPy sums its way to a quantile, and a heavy tail then exhausts memory.
    return (
        isinstance(distribution, Classic)
        and distribution.family.single_peak(*distribution.parameters)
        and scipy_internals.has_quantile_formula(distribution.generator)
    )


def _each(distribution: Distribution) -> Iterator[Distribution]:
    return map(distribution.take, range(distribution.size))


def _everything(distribution: Distribution, mode: float) -> Region:
    """The region that holds every possible value."""
    if (listed := enumerated.listed(distribution)) is not None:
        return listed.region(1.0)
    return Region([distribution.support], [1.0], [mode], 0.0)
