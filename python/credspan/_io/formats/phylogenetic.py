"""The trace logs of BEAST and MrBayes: one chain to a file, with its burn-in still in it."""

import re
from collections.abc import Sequence

from credspan._adapters import named
from credspan._data.block import Source
from credspan._io.file import File
from credspan._io.request import Request
from credspan._io.text import rows

BEAST_DENSITIES = ("posterior", "joint", "likelihood", "prior")
MRBAYES_DENSITIES = ("lnl", "lnpr", "lnlike", "lnprior")
_STATES, _GENERATIONS = ("state", "sample"), ("gen",)


def is_beast(file: File) -> bool:
    if (at := _counter(file, _STATES)) is None:
        return False
    # A table of one's own may have such a column too, and must not lose a tenth of its rows.
    has_densities = _has_any(file, BEAST_DENSITIES)
    starts_at_zero = file.layout.first_cells(at)[:1] == ["0"]
    if any("BEAST" in comment.text for comment in file.head.comments):
        return True
    if at > 0:
        return has_densities and starts_at_zero
    return has_densities or (starts_at_zero and file.layout.dialect.separator == "\t")


def is_mrbayes(file: File) -> bool:
    return _counter(file, _GENERATIONS) is not None and (
        _has_id(file) or _has_any(file, MRBAYES_DENSITIES)
    )


def _counter(file: File, called: Sequence[str]) -> int | None:
    """The column that counts the steps, unless another says that the file has several chains."""
    names = [name.lower() for name in file.layout.names or ()]
    if "chain" in names or ".chain" in names:
        return None
    return min((names.index(name) for name in called if name in names), default=None)


def _has_any(file: File, names: Sequence[str]) -> bool:
    return not set(names).isdisjoint(map(str.lower, file.layout.names or ()))


def side_file(file: File) -> str | None:
    if (
        _has_id(file)
        and file.layout.width
        and (len(file.layout.titles) > 1 or not is_mrbayes(file))
    ):
        return "a table of statistics from MrBayes, whose draws are in the .p files"
    return None


def _has_id(file: File) -> bool:
    return any(re.match(r'"?\[ID: \d+\]', line.text) for line in file.head.lines[:1])


def read_beast(files: Sequence[File], request: Request) -> Source:
    source = _read(files, _STATES, request)
    # Tracer takes a tenth of the states, and the first row is state 0.
    lengths = set(source.blocks[0].chain_lengths)
    burn_in = (lengths.pop() - 1) // 10 if len(lengths) == 1 else 0.1
    return source._replace(burn_in=burn_in, burn_in_reason="10%, as Tracer does")


def read_mrbayes(files: Sequence[File], request: Request) -> Source:
    source = _read(files, _GENERATIONS, request)
    return source._replace(burn_in=0.25, burn_in_reason="25%, as MrBayes's sump does")


def _read(files: Sequence[File], counters: Sequence[str], request: Request) -> Source:
    parts, notes = rows.scan(files)
    parts, left_out = rows.with_draws(parts)
    notes += [
        f"{part.file} does not end with a line break. Its last row has every cell and was kept, "
        "but its last number may be cut short if the file is still being written."
        for part in parts
        if part.rows.unterminated is not None and len(part.span) == part.rows.count
    ]
    parts = [part._replace(names=_cell_names(part.file, counters)) for part in parts]
    if not (wanted := request.selection.pick(rows.column_names(parts))):
        raise ValueError(f"{files[0]} has no header that names any parameter")
    table, unshared = rows.load(parts, wanted, request.progress)
    blocks, tidied = table.tidy([table.chains(len(wanted))])
    return named.source(blocks, notes + left_out + unshared + tidied)


def _cell_names(file: File, counters: Sequence[str]) -> list[str | None]:
    counter = _counter(file, counters) or 0
    return [
        name if name and at != counter else None for at, name in enumerate(file.layout.names or ())
    ]
