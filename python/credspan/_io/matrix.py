"""The numbers of one or more tables, and their parameters as blocks."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import compress, groupby
from typing import Any, NamedTuple

import numpy as np

from credspan._adapters.tabular.codes import Coded
from credspan._adapters.tabular.columns import UNNAMED, Part
from credspan._adapters.tabular.row_order import Rows, in_chains
from credspan._core import text as core
from credspan._data.block import Block
from credspan._types.coercion import Floats
from credspan._words import listing

EMPTY = np.uint64(core.EMPTY_BITS).view(np.float64)
"""The NaN that stands for a cell with nothing in it."""


class Table(NamedTuple):
    """The rows of one file after another."""

    files: str
    """What messages call them."""
    names: list[str]
    values: Floats
    """(row, column), with `EMPTY` where a cell is empty or a file lacks the column."""
    lengths: tuple[int, ...]
    """The rows of each file."""
    gaps: bool = False
    """Whether any cell is `EMPTY`."""
    text: Mapping[str, str] = {}
    """The columns that hold text and no number, each with its first cell."""
    labels: Mapping[str, Coded] = {}
    """The cells of those columns, if they were kept."""

    def column(self, name: str) -> Floats:
        """A view of one column."""
        return self.values[:, self.names.index(name)]

    def parts(self, count: int | None = None) -> tuple[list[Part], list[str]]:
        """The first `count` columns with their gaps masked, without those that are wholly empty."""
        names, values = self.names[:count], self.values[:, :count]
        if not self.gaps and not self.text:
            return [Part(names, values)], []
        some = every = np.zeros(len(names), bool)
        if self.gaps:
            empty = values.view(np.uint64) == core.EMPTY_BITS
            some, every = empty.any(axis=0), empty.all(axis=0)
        unusable = every | [name in self.text for name in names]
        parts, notes = [], []
        for run in _runs(np.where(unusable, -1 - np.arange(len(names)), some)):
            if names[run.start] in self.labels:
                parts.append(Part(names[run], self.labels[names[run.start]]))
            elif not unusable[run.start]:
                cells = values[:, run]
                parts.append(
                    Part(
                        names[run],
                        np.ma.array(cells, mask=empty[:, run]) if some[run.start] else cells,
                    )
                )
        if text := [f"{n} ({cell!r})" for n, cell in self.text.items() if n not in self.labels]:
            notes.append(f"Left out the columns that hold text: {listing(text)}.")
        if blank := [n for n in compress(names, every) if n and not n.startswith(UNNAMED)]:
            notes.append(f"Left out the empty columns: {listing(blank)}.")
        if unusable.all():
            raise ValueError(" ".join([f"no column of {self.files} holds numbers.", *notes]))
        if gapped := list(filter(None, compress(names, some & ~unusable))):
            notes.append(f"Some rows have no value for {listing(gapped)}; the others were used.")
        return parts, notes

    def blocks(
        self, count: int, rows: Rows | None = None, **fields: Any
    ) -> tuple[list[Block], list[str]]:
        """The first `count` columns as parameters. By default, each file is a chain."""
        parts, notes = self.parts(count)
        rows = rows or in_chains(self.lengths)
        return [rows.block(part.values, coords=(part.names,), **fields) for part in parts], notes


def missing_column_notes(
    columns_by_file: Mapping[str, Iterable[str]], names: list[str]
) -> list[str]:
    """A note on the files that lack some of `names`."""
    lacking = {}
    for file, held in columns_by_file.items():
        present = set(held)
        if absent := [name for name in names if name not in present]:
            lacking[file] = absent
    details = listing(f"{file} has no {listing(absent)}" for file, absent in lacking.items())
    return [f"The files have different columns, matched by name: {details}."] if lacking else []


def _runs(states: Iterable[object]) -> Iterator[slice]:
    start = 0
    for _, run in groupby(states):
        yield slice(start, start := start + len(list(run)))
