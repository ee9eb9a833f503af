"""Independent elements, given that they ascend."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.special import ndtr

from credspan._model.conditional import Conditional
from credspan._model.univariate import Elementwise, Univariate
from credspan._types.coercion import Floats

# The integral is taken between quantiles of every element, at normal scores up to this size.
_REACH = 7.5
# The number of those scores. The error of the integral falls as its square.
_SCORES = 256
# The most elements that are likely to share a cell.
_LONGEST_RUN = 8
# The most cells to hold at once, over all rows and elements.
_CELLS = 1 << 21


class Ordered(Conditional):
    """The density of `parts`, divided by the probability that they ascend. `ordered` makes one."""

    def __init__(self, parts: Elementwise) -> None:
        self.parts, self.parameters, self.shape = parts, parts.parameters, parts.shape
        self.family = f"ordered {parts.family}"

    @property
    def kind(self) -> tuple[object, ...]:
        return Ordered, self.parts.kind

    @property
    def improper(self) -> Any:
        return np.any(self.parts.improper)

    @cached_property
    def alike(self) -> bool:
        """Whether the elements have one distribution, so that all orders are equally likely."""
        arrays = (*self.parameters, *map(np.atleast_1d, self.parts.standard_support()))
        return not any(((a < a[..., :1]) | (a > a[..., :1])).any() for a in arrays)

    def with_parameters(self, parameters: Sequence[Any]) -> Self:
        return type(self)(self.parts.with_parameters(parameters))

    def first_row(self) -> Self:
        return type(self)(self.parts.first_row())

    def joined(self, rows: Sequence[Self]) -> Self:
        return type(self)(self.parts.joined([row.parts for row in rows]))

    def support(self) -> tuple[Any, Any]:
        lower, upper = (end + np.zeros(self.shape) for end in self.parts.support())
        return np.maximum.accumulate(lower, 1), np.minimum.accumulate(upper[:, ::-1], 1)[:, ::-1]

    def log_terms(self, values: Floats) -> Floats:
        ascending = (values[:, 1:] >= values[:, :-1]).all(axis=1)
        return np.where(ascending, self.parts.log_density(values) - self.log_chance, -np.inf)  # type: ignore[no-any-return]

    @cached_property
    def log_chance(self) -> Any:
        """The log probability that independent draws of the parts ascend."""
        if self.improper:
            return 0.0
        if self.alike:
            return -math.lgamma(self.shape[0] + 1)
        return np.concatenate([_integrate(parts)[2] for parts in self._shares()])

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        if self.alike or self.improper:
            return np.sort(self.parts.draw(count, rng), axis=1)  # type: ignore[no-any-return]
        shares = self._shares()
        counts = [count] if _rows(self.parts) == 1 else map(_rows, shares)
        return np.concatenate([_draw(*pair, rng) for pair in zip(shares, counts, strict=True)])

    def _shares(self) -> list[Any]:
        """The parts, a few rows at a time."""
        step = max(1, _CELLS // (_SCORES * self.shape[0] ** 2))
        return [
            self.parts.with_parameters(
                [p if len(p) == 1 else p[start : start + step] for p in self.parameters]
            )
            for start in range(0, _rows(self.parts), step)
        ]

    def __repr__(self) -> str:
        return f"<{self.family} of {self.shape[0]} elements>"


def _rows(parts: Elementwise) -> int:
    return max(map(len, parts.parameters))


def _integrate(parts: Univariate) -> tuple[Floats, Floats, Floats]:
    """The edges of a grid, a table over its cells, and the log probability of ascending.

    At (row, cell, j) the table is proportional to the probability that element j is in that cell or
    below it, and that the elements up to j ascend.
    """
    loc, scale, *shapes = (p[:, None] for p in parts.parameters)
    rows, size, generator = _rows(parts), parts.shape[0], parts.generator
    tails = ndtr(np.linspace(-_REACH, 0, _SCORES // 2))[:, None]
    z = np.concatenate(
        [generator.ppf(tails[None], *shapes), generator.isf(tails[None], *shapes)], 1
    )
    edges = np.sort((loc + scale * z + np.zeros(size)).reshape(rows, -1), axis=1)
    z = (edges[..., None] - loc) / scale
    below, above = generator.cdf(z, *shapes), generator.sf(z, *shapes)
    # Each tail's own function keeps the digits of a small mass.
    masses = np.where(below[:, 1:] < 0.5, np.diff(below, axis=1), -np.diff(above, axis=1))
    table, log_chance = np.empty_like(masses), np.zeros(rows)
    # runs[m] is the probability that the elements so far ascend, and the last m + 1 of them share
    # a cell. Within a cell all of their orders are taken to be equally likely.
    runs: list[Floats] = []
    in_lower_cells: Any = 1.0
    for j in range(size):
        longer = (run / (m + 2) for m, run in enumerate(runs[: _LONGEST_RUN - 1]))
        runs = [masses[..., j] * each for each in (in_lower_cells, *longer)]
        cumulative = np.cumsum(np.sum(runs, axis=0), axis=1)
        total = cumulative[:, -1:]
        log_chance += np.log(total[:, 0])
        table[..., j], runs = cumulative / total, [run / total for run in runs]
        in_lower_cells = np.pad(table[:, :-1, j], [(0, 0), (1, 0)])
    return edges, table, log_chance


def _draw(parts: Univariate, count: int, rng: np.random.Generator) -> Floats:
    """The last element first, and then each one below the one after it."""
    edges, table, _ = _integrate(parts)
    values = np.empty((count, parts.shape[0]))
    for row, draws in enumerate(values[None] if len(edges) == 1 else values[:, None]):
        ceiling: Any = np.inf
        for j in reversed(range(draws.shape[1])):
            cumulative = np.r_[0, table[row, :, j]]
            level = rng.random(len(draws)) * np.interp(ceiling, edges[row], cumulative)
            ceiling = draws[:, j] = np.minimum(np.interp(level, cumulative, edges[row]), ceiling)
    return values
