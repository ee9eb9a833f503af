"""The trace logs of BEAST and MrBayes: one chain to a file, with its burn-in still in it."""

import re
from collections.abc import Sequence

from credspan.io.file import File
from credspan.io.request import Reading, Request
from credspan.io.text import rows

_DENSITIES = {"posterior", "joint", "likelihood", "prior"}


def is_beast(file: File) -> bool:
    first, *others = [name.lower() for name in file.layout.names or ()] or [""]
    if first not in ("state", "sample"):
        return False
    # A table of one's own may have such a column too, and must not lose a tenth of its rows.
    return (
        not _DENSITIES.isdisjoint(others)
        or any("BEAST" in comment.text for comment in file.head.comments)
        or (file.layout.dialect.separator == "\t" and file.layout.first_cells()[:1] == ["0"])
    )


def is_mrbayes(file: File) -> bool:
    names = [name.lower() for name in file.layout.names or ()]
    return names[:1] == ["gen"] and (_has_id(file) or names[1:2] in (["lnl"], ["lnlike"]))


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


def read_beast(files: Sequence[File], request: Request) -> Reading:
    reading = _read(files, request)
    # Tracer takes a tenth of the states, and the first row is state 0.
    lengths = set(reading.blocks[0].chain_lengths)
    burn_in = (lengths.pop() - 1) // 10 if len(lengths) == 1 else 0.1
    return reading._replace(burn_in=burn_in, why="10%, as Tracer does")


def read_mrbayes(files: Sequence[File], request: Request) -> Reading:
    return _read(files, request)._replace(burn_in=0.25, why="25%, as MrBayes's sump does")


def _read(files: Sequence[File], request: Request) -> Reading:
    parts, notes = rows.scan(files)
    parts, left_out = rows.with_draws(parts)
    notes += [
        f"{part.file} does not end with a line break. Its last row has every cell and was kept, "
        "but its last number may be cut short if the file is still being written."
        for part in parts
        if part.rows.unterminated is not None and len(part.span) == part.rows.count
    ]
    parts = [part._replace(names=[None, *(part.file.layout.names or ())[1:]]) for part in parts]
    if not (wanted := request.selection.pick(rows.column_names(parts))):
        raise ValueError(f"{files[0]} has no header that names any parameter")
    table, unshared = rows.load(parts, wanted, request.progress)
    blocks, tidied = table.tidy([table.chains(len(wanted))])
    return Reading(blocks, notes + left_out + unshared + tidied)
