"""The numbers of one or more tables, and their parameters as blocks."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from credspan._core import text as core
from credspan._data.block import Block
from credspan._types.coercion import Floats
from credspan._words import listing

EMPTY = np.uint64(core.EMPTY_BITS).view(np.float64)
"""The NaN that stands for a cell with nothing in it."""

UNNAMED = "unnamed column"
"""How the name of a column with an empty heading starts."""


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

    def column(self, name: str) -> Floats:
        """A view of one column."""
        return self.values[:, self.names.index(name)]

    def chains(self, count: int) -> Block:
        """The first `count` columns, with each file as a chain."""
        block = Block(self.values[None, :, :count], coords=(self.names[:count],))
        return block.in_chains(self.lengths)

    def tidy(self, blocks: Iterable[Block]) -> tuple[list[Block], list[str]]:
        """Blocks of this table without the columns that hold no number, and with gaps masked."""
        if not self.gaps and not self.text:
            return list(blocks), []
        kept, notes, gapped, blank = [], [], [], []
        for block in blocks:
            names = block.row_names()
            empty = block.values.view(np.uint64) == core.EMPTY_BITS
            some, every = empty.any(axis=(0, 1)), empty.all(axis=(0, 1))
            blank += [name for name, flag in zip(names, every, strict=True) if flag]
            unusable = every | [name in self.text for name in names]
            for run in _runs(np.where(unusable, -1, some)):
                if not unusable[run.start]:
                    mask = empty[..., run] if some[run.start] else None
                    kept.append(columns(block, run)._replace(mask=mask))
                    gapped += names[run] * (mask is not None)
        if text := [f"{name} ({cell!r})" for name, cell in self.text.items() if name]:
            notes.append(f"Left out the columns that hold text: {listing(text)}.")
        if blank := [name for name in blank if not name.startswith(UNNAMED)]:
            notes.append(f"Left out the empty columns: {listing(blank)}.")
        if not kept:
            raise ValueError(" ".join([f"no column of {self.files} holds numbers.", *notes]))
        if gapped:
            notes.append(f"Some rows have no value for {listing(gapped)}; the others were used.")
        return kept, notes


def columns(block: Block, which: slice | Sequence[int]) -> Block:
    """Some scalar parameters of a block that has no bounds or periods, as a table."""
    names = np.array(block.row_names(), object)[which].tolist()
    table = block.reshaped((block.size,)).with_draws(lambda array: array[..., which])
    return table._replace(name=None, coords=(names,))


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
