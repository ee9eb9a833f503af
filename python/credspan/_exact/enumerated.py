"""One discrete distribution, listed value by value."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from credspan._exact import scipy_internals
from credspan._exact.base import FLAT, Distribution, slack
from credspan._exact.families import is_listed, scipy_name
from credspan._exact.wrappers import Classic
from credspan._results.region import Region
from credspan._types.coercion import Floats

MOST_VALUES = 2**22
# Once a longer list adds no probability, stop looking for another peak if at most this is missing.
_LOST = 1e-9


class Table(NamedTuple):
    """Ascending values and their probabilities. Values too far out to matter may be missing."""

    values: Floats
    masses: Floats

    def quantiles(self, q: Floats) -> Floats:
        """The lowest values with at least `q` at or below them."""
        position = np.searchsorted(np.cumsum(self.masses), q)
        return self.values[np.minimum(position, self.masses.nonzero()[0][-1])]

    def shortest(self, prob: float) -> tuple[float, float]:
        """The narrowest interval that holds `prob`: the lowest, on a tie."""
        total = self.masses.cumsum()
        need = min(prob - slack(prob), total[-1])
        last = total.searchsorted(total - self.masses + need)
        last = last[last < total.size]
        widths = self.values[last] - self.values[: last.size]
        first = (widths <= widths.min() * (1 + FLAT)).argmax()
        return self.values[first], self.values[last[first]]

    def mode(self) -> float:
        """The most probable value: the lowest, on a tie."""
        return float(self.values[(self.masses >= self.masses.max() * (1 - FLAT)).argmax()])

    def level(self, prob: float) -> float:
        """The probability of the least probable value that is needed to hold `prob`."""
        ranked = np.sort(self.masses[self.masses > 0])[::-1]
        count = ranked.size if prob == 1 else np.cumsum(ranked).searchsorted(prob - slack(prob))
        return float(ranked[min(count, ranked.size - 1)])

    def region(self, prob: float) -> Region:
        """The fewest values that hold `prob`, merged into runs."""
        level = self.level(prob)
        chosen = self.masses > level * (1 + FLAT)
        (tied,) = (~chosen & (self.masses >= level * (1 - FLAT))).nonzero()
        # Taking the ties nearest the mode first keeps a single peak in one piece.
        tied = tied[np.argsort(np.abs(self.values[tied] - self.mode()), kind="stable")]
        missing = prob - slack(prob) - self.masses[chosen].sum()
        chosen[tied[: None if prob == 1 else max(1, math.ceil(missing / level))]] = True
        (kept,) = chosen.nonzero()
        # A piece ends where a whole number is skipped or, if values are fractional, a listed value.
        whole = (self.values % 1 == 0).all()
        (gaps,) = (np.diff(self.values[kept] if whole else kept) > 1).nonzero()
        runs = [Table(self.values[run], self.masses[run]) for run in np.split(kept, gaps + 1)]
        pieces = [run.values[[0, -1]] for run in runs]
        return Region(pieces, [r.masses.sum() for r in runs], [r.mode() for r in runs], level)


def between(distribution: Distribution, lower: float, upper: float) -> Table:
    """The whole numbers from `lower` to `upper`."""
    values = np.arange(lower, upper + 1)
    return Table(values, np.exp(distribution.logpdf(values)))


def up_to(distribution: Distribution, q: float) -> Table:
    """Enough values for the quantiles up to `q`."""
    return _grown(distribution, lambda table: bool(table.masses.sum() >= q))


def around_peaks(distribution: Distribution, prob: float) -> Table:
    """Enough values for the shortest interval and the region at `prob`, and for the mode."""
    single = distribution.family.single_peak(*distribution.parameters)

    def enough(table: Table) -> bool:
        if table.masses.sum() < prob:
            return False
        # A heavy tail cannot be listed to its end. If the last half of the list is all below the
        # level, the rest is too: for certain with one peak, and as far as can be told without.
        beyond = table.masses[table.masses.size // 2 :].max()
        return bool(beyond < table.level(prob) and (single or table.masses.size > MOST_VALUES / 4))

    return _grown(distribution, enough)


def listed(distribution: Distribution) -> Table | None:
    """The table of a distribution that was made from values and probabilities; else None."""
    if isinstance(distribution, Classic) and is_listed(distribution.generator):
        values, masses = distribution.generator.xk, distribution.generator.pk
        return Table(values.astype(np.float64), masses / masses.sum(dtype=np.float64))
    return None


def _grown(distribution: Distribution, enough: Callable[[Table], bool]) -> Table:
    """Widen a table until it holds all the mass, or starts at the lower bound and is `enough`."""
    if (table := listed(distribution)) is not None:
        return table
    first, last = map(float, distribution.support)
    centre = min(max(_mean(distribution), first), last)
    single = distribution.family.single_peak(*distribution.parameters)
    reach, seen = 64, 0.0
    while reach <= MOST_VALUES:
        lower, upper = max(first, centre - reach), min(last, centre + reach)
        table = between(distribution, lower, upper)
        seen, before = table.masses.sum(), seen
        if np.isnan(seen):
            raise ValueError("SciPy gives NaN for a probability of this distribution")
        exhausted = seen - before < 1e-15 and seen > (0.5 if single else 1 - _LOST)
        if exhausted or (lower, upper) == (first, last):
            return table._replace(masses=table.masses / seen)
        if lower == first and enough(table):
            return table
        reach *= 4
    raise ValueError(
        f"this distribution has to be summed value by value, and those within {MOST_VALUES:,} "
        f"of {centre:g}, which hold {seen:.6g}, are not enough; lower the level, or use a "
        "continuous approximation or draws"
    )


def _mean(distribution: Distribution) -> float:
    """The whole number below the mean, if SciPy has a formula for it and it is finite; else 0."""
    if not (isinstance(distribution, Classic) and scipy_name(distribution.generator)):
        return 0.0
    mean = scipy_internals.mean(distribution.generator, distribution.parameters)
    return float(math.floor(mean)) if math.isfinite(mean) else 0.0
