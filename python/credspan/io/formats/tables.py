"""Plain tables with one row per draw: delimited text and Parquet."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np

from credspan._extras import require
from credspan.inputs import Floats
from credspan.inputs.table import is_bookkeeping, steers_rows, table_blocks
from credspan.inputs.weights import may_be_weights
from credspan.io.file import PARQUET, File
from credspan.io.request import Reading, Request, blaming, listing
from credspan.io.table import EMPTY, UNNAMED, Table, missing_column_notes
from credspan.io.text import rows

_CHAIN = ".chain"
_COUNTERS = ("sample", "step", "state", "gen", "generation", "index", "row", "id")


def is_text(file: File) -> bool:
    return file.layout.width > 0


def is_parquet(file: File) -> bool:
    return file.magic.startswith(PARQUET)


def run(file: File) -> str:
    """The files of one run differ only in the numbers in their names."""
    return re.sub(r"\d+", "", file.name)


def read_text(files: Sequence[File], request: Request) -> Reading:
    parts, notes = rows.scan(files)
    parts, left_out = rows.with_draws(parts)
    parts = [part._replace(names=_cell_names(part.file, request)) for part in parts]
    if len({len(part.names) for part in parts if part.file.layout.names is None}) > 1:
        raise ValueError(
            f"{listing(files)} have different numbers of columns and no header to match them by"
        )
    names = _needed(rows.column_names(parts), request)
    table, unshared = rows.load(parts, names, request.progress, _chain_column(names))
    notes += [
        f"Skipped the text above the table in {part.file}: {titles}."
        for part in parts
        if (titles := listing(repr(title.text[:40]) for title in part.file.layout.titles))
    ]
    return _reading(table, request, notes + left_out + unshared)


def _cell_names(file: File, request: Request) -> list[str | None]:
    layout = file.layout
    if layout.names is None:
        filled = layout.filled_cells()
        names = iter(request.unnamed(sum(filled)))
        return [next(names) if used else f"{UNNAMED} {at}" for at, used in enumerate(filled, 1)]
    first = next((at for at, name in enumerate(layout.names) if name), 0)
    # Of the unnamed cells at the start, the last is the row names and the others are a margin.
    margin: list[str | None] = [*[None] * (first - 1), ""] if first else []
    named = enumerate(layout.names[first:], first + 1)
    return margin + [name or f"{UNNAMED} {at}" for at, name in named]


def read_parquet(files: Sequence[File], request: Request) -> Reading:
    parquet = require("pyarrow.parquet", "io")
    held, lengths = {}, []
    for file in files:
        with file.damage("Parquet"), file.open() as stream:
            source = parquet.ParquetFile(stream)
            stored = source.schema_arrow.names
            held[str(file)] = [name for name in stored if not name.startswith("__index_level_")]
            lengths.append(source.metadata.num_rows)
    if not any(lengths):
        raise ValueError(f"there are no draws in {listing(files)}: the table has no rows")
    names = _needed(dict.fromkeys(name for own in held.values() for name in own), request)
    notes, labels = missing_column_notes(held, names), _chain_column(names)
    values = np.empty((sum(lengths), len(names)), order="F")
    slots = {name: at for at, name in enumerate(names)}
    text = {}
    for file, out in zip(files, np.split(values, np.cumsum(lengths)[:-1]), strict=True):
        present = [name for name in held[str(file)] if name in slots]
        out[:, [slots[name] for name in slots.keys() - present]] = EMPTY
        for name, column in _columns(file, present):
            if (numbers := _numbers(column, name == labels)) is None:
                text[name] = str(column.type)
            out[:, slots[name]] = np.nan if numbers is None else numbers
    table = Table(listing(files), names, values, tuple(filter(None, lengths)), bool(notes), text)
    return _reading(table, request, notes)


def _columns(file: File, names: list[str]) -> Iterator[tuple[str, Any]]:
    """A Parquet file's columns, decoded a few at a time so that they are never all held twice."""
    with file.damage("Parquet"), file.open() as stream:
        source = require("pyarrow.parquet", "io").ParquetFile(stream)
        step = max(1, len(names) // 8)
        for start in range(0, len(names), step):
            batch = source.read(names[start : start + step])
            yield from zip(batch.column_names, batch.columns, strict=True)


def _numbers(column: Any, labels: bool) -> Any:
    """An Arrow column as numbers with NaN for null, or None if it holds something else."""
    from pyarrow import types

    kinds = (types.is_floating, types.is_integer, types.is_boolean, types.is_decimal)
    if any(is_kind(column.type) for is_kind in kinds):
        return column.cast("float64", safe=False).to_numpy()
    if labels:
        codes = column.cast("string").combine_chunks().dictionary_encode().indices
        return codes.to_numpy(zero_copy_only=False)
    return None


def _needed(names: Collection[str], request: Request) -> list[str]:
    """The wanted parameters, and after them the columns that say what each row is."""
    steering = [name for name in names if steers_rows(name) or not name]
    steering += [name for name in request.mentioned if name in names]
    # Going by its name alone, a column that steers rows may yet be a parameter.
    parameters = [name for name in names if name.isalpha() or not is_bookkeeping(name)]
    picked = request.selection.pick(parameters)
    if request.options.get("weights") is False:
        steering = [name for name in steering if is_bookkeeping(name) or not may_be_weights(name)]
    return list(dict.fromkeys(picked + steering))


def _chain_column(names: Sequence[str]) -> str | None:
    found = [name for name in names if "chain" in name.lower() and is_bookkeeping(name)]
    return min(found, key=str.isalpha, default=None)


def _reading(table: Table, request: Request, notes: list[str]) -> Reading:
    names, parts = list(table.names), [table.values]
    if name := _counter(table):
        names[0] = f"{name}__"
        notes.append(f"Left out {name}, which counts the rows.")
    if (chains := _chain_numbers(table)) is not None:
        names = [f"{name}__" if name == _CHAIN else name for name in names] + [_CHAIN]
        parts.append(chains[:, None])
    with blaming(table.files):
        blocks = table_blocks(names, parts, request.options)
    blocks, tidied = table.tidy(blocks)
    return Reading(blocks, notes + tidied)


def _counter(table: Table) -> str | None:
    """The first column, if it is named like a counter and goes up in even steps."""
    if table.names[0].lower() not in _COUNTERS or len(table.names) == 1:
        return None
    steps = np.diff(table.values[: table.lengths[0], 0])
    even = len(steps) > 1 and steps[0] >= 1 and (steps == steps[0]).all()
    return table.names[0] if even else None


def _chain_numbers(table: Table) -> Floats | None:
    """A chain for each row, where the table's own column does not give them in order."""
    files = np.repeat(np.arange(len(table.lengths), dtype=float), table.lengths)
    name = _chain_column(table.names)
    if name is None or (np.floor(labels := table.column(name)) < labels).any():
        return files if len(table.lengths) > 1 else None
    if np.isnan(labels).any() or (len(table.lengths) == 1 and labels.max() < len(labels)):
        return None
    # Labels that were text are arbitrary numbers, so they take the order of their first rows.
    _, first_rows, codes = np.unique(labels, return_index=True, return_inverse=True)
    return np.add(files * len(labels), first_rows[codes], dtype=np.float64)
