"""Everything that a table holds, at full precision. Each printed or exported form starts here."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from credspan._data.block import Block
from credspan._data.display_names import DisplayName, row_labels
from credspan._data.selection import Selection
from credspan._results.region import Region
from credspan._types.coercion import Floats
from credspan._types.levels import percent
from credspan._words import suggest

BY_LEVEL = ("lower", "upper", "mcse_lower", "mcse_upper", "pieces")
"""The columns that have a value for each credible level."""

_NEEDS = {"p_above": "ref=", "p_rope": "rope=", "difference": "baseline=", "p_better": "baseline="}


class Level(NamedTuple):
    """The numbers at one credible level."""

    prob: float
    fields: Mapping[str, Floats]
    """A value per row for each column, and for whatever decides its digits: see `cells.Row`."""
    regions: Mapping[int, Region]
    """By row, those that have several pieces or reach a bound."""
    piece_errors: Mapping[int, Floats]
    """By row, the (piece, end) Monte Carlo errors of `regions`."""


class Verdict(NamedTuple):
    """The notes of a table."""

    reports: Sequence[str]
    """What was dropped or assumed, though nothing is wrong."""
    problems: Sequence[str]
    """What is wrong with the `doubtful` rows."""
    doubtful: NDArray[np.bool_]


class Contents(NamedTuple):
    """A table before it is rounded."""

    subject: str
    """What a row is: "parameter" or "group"."""
    blocks: Sequence[Block]
    """The rows' names and labels. These blocks have no draws."""
    names: list[str]
    kind: str
    levels: Sequence[Level]
    listed: bool
    """Whether the levels were given as a list, which adds an axis to the `BY_LEVEL` columns."""
    columns: tuple[str, ...]
    printed: tuple[str, ...]
    """The columns that print by default."""
    brief: tuple[str, ...]
    """The columns that print by default when the interval is one cell, as in LaTeX."""
    heading: str
    legend: Mapping[str, str]
    """For some columns, a sentence that says what they mean."""
    titles: Mapping[str, str]
    """For some columns, a header that says more than the name, for a paper's table."""
    lengths: tuple[int, ...]
    """The draws in each chain. An exact posterior has none."""
    verdict: Verdict
    selection: Selection | None = None
    """What `variables` left out, which `labels` may still name."""

    @property
    def prob(self) -> Any:
        """The level, or the list of them."""
        return [level.prob for level in self.levels] if self.listed else self.levels[0].prob

    def column(self, name: str) -> Any:
        """One of `columns`, or ``"doubtful"``. It may be a view: do not write to it."""
        if name == "doubtful":
            return self.verdict.doubtful
        if self.listed and name in BY_LEVEL:
            return np.array([level.fields[name] for level in self.levels])
        return self.levels[0].fields[name]

    def display_names(self, labels: Mapping[Any, Any] | None) -> list[DisplayName]:
        """What to show for each row."""
        return row_labels(self.blocks, labels, self.selection)

    def chosen(self, columns: str | Sequence[str]) -> tuple[str, ...]:
        """The columns that the user asked for, checked. ``"doubtful"`` shows in any case."""
        asked = dict.fromkeys([columns] if isinstance(columns, str) else columns)
        asked.pop("doubtful", None)
        for name in asked:
            if name not in self.columns:
                hint = suggest(str(name), self.columns, "the columns")
                hint = f"it comes with {_NEEDS[name]}" if name in _NEEDS else hint
                raise ValueError(f"there is no column {name!r}; {hint}")
        if not asked:
            raise ValueError("columns is empty; name at least one, or leave it out")
        return tuple(asked)


def without_draws(blocks: Sequence[Block]) -> list[Block]:
    """Blocks that have only the names and labels of these."""
    return [
        Block(np.empty((1, 0, *b.shape)), name=b.name, dims=b.dims, coords=b.coords) for b in blocks
    ]


def level_name(probs: Sequence[float], kind: str) -> str:
    """Such as "95% HPD", or "50% and 90% equal-tail"."""
    *first, last = map(percent, probs)
    levels = f"{', '.join(first)} and {last}" if first else last
    return f"{levels} {'equal-tail' if kind == 'eti' else 'HPD'}"
