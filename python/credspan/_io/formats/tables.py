"""Plain tables with one row per draw: delimited text and Parquet."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np

from credspan._adapters import named
from credspan._adapters.columns import is_bookkeeping, steers_rows, table_blocks
from credspan._data.block import Source
from credspan._data.weights import may_be_weights
from credspan._extras import require
from credspan._io.file import PARQUET, File
from credspan._io.matrix import EMPTY, UNNAMED, Table, missing_column_notes
from credspan._io.request import Request, blaming
from credspan._io.text import rows
from credspan._types.coercion import Floats
from credspan._words import listing

_CHAIN = ".chain"
# Among these are what R, readr and pandas call row names that were read in and saved again.
_COUNTER = re.compile(
    r"(?i:sample|step|state|gen|generation|index|row|id)"
    rf"|X|\.\.\.\d|Unnamed: [\d.]+|{UNNAMED} \d+"
)
_LONG_NAMES = ("parameter", "param", "variable", "term", "name")
# A row counter is at one end of a table, among its other bookkeeping.
_MARGIN = 5
_FEW_ROWS = 100


def is_text(file: File) -> bool:
    return file.layout.width > 0


def is_parquet(file: File) -> bool:
    return file.magic.startswith(PARQUET)


def run(file: File) -> str:
    """The files of one run differ only in the numbers in their names."""
    return re.sub(r"\d+", "", file.name)


def read_text(files: Sequence[File], request: Request) -> Source:
    parts, notes = rows.scan(files)
    parts, left_out = rows.with_draws(parts)
    parts = [part._replace(names=_cell_names(part.file, request)) for part in parts]
    parts = _matched(parts)
    names = _needed(rows.column_names(parts), request)
    chain = _chain_column(names)
    labels = chain if any(_starts_with_text(part, chain) for part in parts) else None
    table, unshared = rows.load(parts, names, request.progress, labels)
    notes += [
        f"Skipped the text above the table in {part.file}: {titles}."
        for part in parts
        if (titles := listing(repr(title.text[:40]) for title in part.file.layout.titles))
    ]
    if parts[0].file.layout.names is None and len(table.values) < _FEW_ROWS <= len(names):
        notes.append(
            f"Took each of the {len(table.values)} rows for a draw of {len(names):,} parameters. "
            "If the rows are chains or parameters, save the table transposed."
        )
    return _source(table, chain, request, notes + left_out + unshared)


def _matched(parts: list[rows.Part]) -> list[rows.Part]:
    """The parts, with the first one's letter case for a name that they spell in another."""
    first, *others = parts
    if not others:
        return parts
    widths = {len(part.names) if part.file.layout.names is None else None for part in parts}
    if len(widths) > 1:
        raise ValueError(
            f"{listing(part.file for part in parts)} have different numbers of columns, or not all "
            "have a header to match them by"
        )
    matched = [first]
    for part in others:
        unmatched = set(first.names).symmetric_difference(part.names)
        spelt = {name.lower(): name for name in first.names if name and name in unmatched}
        names = [spelt.get(n.lower(), n) if n and n in unmatched else n for n in part.names]
        if lone := [n for n in set(first.names) ^ set(names) if n and _is_needed_by_all(n)]:
            raise ValueError(
                f"only one of {first.file} and {part.file} has the column {min(lone)}, so their "
                "rows cannot be pooled. Add it to the other, or read them one at a time"
            )
        matched.append(part._replace(names=names))
    return matched


def _is_needed_by_all(name: str) -> bool:
    return is_bookkeeping(name) and (may_be_weights(name) or _chain_column([name]) is not None)


def _starts_with_text(part: rows.Part, name: str | None) -> bool:
    """Whether a column is one of labels. Text further down, as in a row of totals, is a fault."""
    if name is None or name not in part.names:
        return False
    layout = part.file.layout
    return layout.dialect.kinds(layout.sample[0].text)[part.names.index(name) :][:1] == "t"


def _cell_names(file: File, request: Request) -> list[str | None]:
    layout = file.layout
    if layout.doubt:
        raise ValueError(f"{file}, {layout.doubt}")
    if layout.names is None:
        filled = layout.filled_cells()
        names = iter(request.unnamed(sum(filled)))
        return [next(names) if used else f"{UNNAMED} {at}" for at, used in enumerate(filled, 1)]
    first = next((at for at, name in enumerate(layout.names) if name), 0)
    # Of the unnamed cells at the start, the last is the row names and the others are a margin.
    margin: list[str | None] = [*[None] * (first - 1), ""] if first else []
    headed = enumerate(layout.names[first:], first + 1)
    return margin + [name or f"{UNNAMED} {at}" for at, name in headed]


def read_parquet(files: Sequence[File], request: Request) -> Source:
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
    return _source(table, labels, request, notes)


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
    special = [name for name in names if is_bookkeeping(name) or may_be_weights(name)]
    steering = [name for name in special if steers_rows(name) or not name]
    steering += [name for name in request.mentioned if name in names]
    # Going by its name alone, a column that steers rows may yet be a parameter.
    records = {name for name in special if is_bookkeeping(name) and not name.isalpha()}
    picked = request.selection.pick([name for name in names if name not in records])
    if request.options.get("weights") is False:
        steering = [name for name in steering if is_bookkeeping(name) or not may_be_weights(name)]
    return list(dict.fromkeys(picked + steering))


def _chain_column(names: Sequence[str]) -> str | None:
    found = [name for name in names if "chain" in name.lower() and is_bookkeeping(name)]
    return min(found, key=str.isalpha, default=None)


def _source(table: Table, chain: str | None, request: Request, notes: list[str]) -> Source:
    _refuse_long_form(table)
    names, parts = list(table.names), [table.values]
    for name in _counters(table, request):
        names[names.index(name)] = f"{name}__"
        notes.append(f"Left out {name}, which counts the rows.")
    if (chains := _chain_numbers(table, chain)) is not None:
        names = [f"{name}__" if name == _CHAIN else name for name in names] + [_CHAIN]
        parts.append(chains[:, None])
    with blaming(table.files):
        blocks = table_blocks(names, parts, request.options)
    blocks, tidied = table.tidy(blocks)
    return named.source(blocks, notes + tidied)


def _refuse_long_form(table: Table) -> None:
    """ggmcmc, tidybayes and pandas' melt stack all the parameters in one column."""
    labels = [name for name in table.text if name.lower().lstrip(".") in _LONG_NAMES]
    if labels and (values := [n for n in table.names if n.lower().lstrip(".") == "value"]):
        raise ValueError(
            f"{table.files}: the column {values[0]} stacks the parameters that {labels[0]} names. "
            "Pivot the table to one column for each parameter"
        )


def _counters(table: Table, request: Request) -> list[str]:
    """The columns that are named like counters and go up in even steps, within each chain."""
    found = []
    for name in dict.fromkeys(table.names[:_MARGIN] + table.names[-_MARGIN:]):
        if _COUNTER.fullmatch(name) and not request.selection.names_exactly(name):
            column = table.column(name)[: table.lengths[0]]
            if len(column) > 2 and np.isfinite(column).all():
                # A count may start again with each chain.
                steps = np.diff(column)[column[1:] != column[0]]
                even = 2 * len(steps) > len(column) and (steps == steps[0]).all()
                found += [name] if even and steps[0] >= 1 and steps[0] % 1 == 0 else []
    return found if len(found) < len(table.names) else []


def _chain_numbers(table: Table, name: str | None) -> Floats | None:
    """A chain for each row, where the table's own column does not give them in order."""
    files = np.repeat(np.arange(len(table.lengths), dtype=float), table.lengths)
    if name is None or (np.floor(labels := table.column(name)) < labels).any():
        return files if len(table.lengths) > 1 else None
    if np.isnan(labels).any() or (len(table.lengths) == 1 and labels.max() < len(labels)):
        return None
    # Labels that were text are arbitrary numbers, so they take the order of their first rows.
    _, first_rows, codes = np.unique(labels, return_index=True, return_inverse=True)
    return np.add(files * len(labels), first_rows[codes], dtype=np.float64)
