"""CODA files from JAGS and BUGS: an index, and chain files that stack all the parameters."""

import re
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from credspan._adapters import named
from credspan._data.block import Block, Source
from credspan._io.file import File, leave_out, natural_order
from credspan._io.request import Request
from credspan._io.text import rows
from credspan._io.text.rows import Part
from credspan._words import listing

_ENTRY = re.compile(r'[\s"]*((?:[^\W\d]|\.).*?)[\s,;|"]+(\d+)[\s,;|"]+(\d+)[\s,;|"]*')
_LONGEST_ENTRY = 1000
_FEWEST_DRAWS = 20
_NAME = re.compile(r"(.*?)(?:index(0?)|(?:chain)?(\d+))\.txt", re.IGNORECASE)


def recognises(file: File) -> bool:
    if _is_index(file):
        return True
    if file.layout.width != 2:
        return False
    if not all(cell.isdigit() for cell in file.layout.first_cells()):
        return False
    return file.name.startswith("CODAchain") or _index_beside(file) is not None or _restarts(file)


def side_file(file: File) -> str | None:
    match = re.fullmatch(r"(.*)table\d+\.txt", file.name, re.IGNORECASE)
    if match and any(
        file.beside(f"{match[1]}{name}.txt") for name in ("index", "index0", "chain1")
    ):
        return "a table of JAGS's running means, whose draws are in the chain files"
    return None


def _restarts(file: File) -> bool:
    """Whether a table without names counts iterations evenly, and then all over again."""
    if file.layout.names is not None:
        return False
    iterations = rows.first_column(file)
    steps = np.diff(iterations[:_FEWEST_DRAWS])
    is_even = len(iterations) > _FEWEST_DRAWS and steps[0] > 0 and (steps == steps[0]).all()
    return bool(is_even and (iterations[1:] == iterations[0]).any())


def stem(file: File) -> str:
    match = _NAME.fullmatch(file.name)
    return str(file.path.with_name(match[1].lower() + "index")) if match else str(file)


def _entry(line: str) -> re.Match[str] | None:
    return _ENTRY.fullmatch(line) if len(line) < _LONGEST_ENTRY else None


def _is_index(file: File) -> bool:
    """Whether the lines name one run of lines after another, from line 1."""
    following = 1
    entries = [_entry(line.text) for line in file.head.lines]
    has_title = entries[:1] == [None] and _NAME.fullmatch(file.name) is not None
    for entry in entries[has_title:]:
        if not entry or int(entry[2]) != following:
            return False
        following = int(entry[3]) + 1
    return following > 1


def _is_pooled(file: File) -> bool:
    """JAGS numbers 0 the files of monitors that it pools over the chains."""
    match = _NAME.fullmatch(file.name)
    return match is not None and "0" in match.groups()[1:]


def _siblings(file: File) -> list[File]:
    found = (
        File(path, file.spelling)
        for path in file.path.parent.iterdir()
        if _NAME.fullmatch(path.name)
    )
    return sorted((f for f in found if stem(f) == stem(file)), key=natural_order)


def _index_beside(file: File) -> File | None:
    named = (f for f in _siblings(file) if f.name.lower().endswith("index.txt"))
    return next((index for index in named if _is_index(index)), None)


def read(files: Sequence[File], request: Request) -> Source:
    pooled = [file for file in files if _is_pooled(file)]
    if not (files := [file for file in files if file not in pooled]):
        raise ValueError(
            f"{listing(pooled)}: monitors pooled over chains are not draws; pass the index"
        )
    notes = leave_out(pooled, ": monitors pooled over the chains")
    index, chains = _index_and_chains(files)
    spans = _spans(index)
    wanted = request.selection.pick(spans)
    parts, cut = rows.scan(chains)
    lines = max(span.stop for span in spans.values())
    for part in parts:
        if len(part.span) != lines:
            raise ValueError(
                f"{part.file} has {len(part.span):,} lines of an iteration and a value, but "
                f"{index} calls for {lines:,}: it is cut short or from another run"
            )
    blocks: list[Block] = []
    for length, group in groupby(wanted, lambda name: len(spans[name])):
        names = list(group)
        stacked = [
            Part(part.file, part.rows, span, [None, "the values"])
            for part in parts
            for span in _merged([spans[name] for name in names])
        ]
        table, _ = rows.load(stacked, ["the values"], request.progress)
        table.parts()  # refuses text
        values = table.values.reshape(len(parts), len(names), length)
        blocks.append(Block(np.swapaxes(values, 1, 2), coords=(names,)))
    if len(lengths := {len(spans[name]): name for name in reversed(wanted)}) > 1:
        found = listing(f"{name} has {length:,}" for length, name in sorted(lengths.items()))
        notes.append(f"The parameters differ in their draws per chain: {found}.")
    return named.source(blocks, notes + cut)


def _index_and_chains(files: Sequence[File]) -> tuple[File, list[File]]:
    indexes = [file for file in files if _is_index(file)]
    chains = [file for file in files if file not in indexes]
    if len(indexes) > 1 or (not indexes and len(set(map(stem, chains))) > 1):
        raise ValueError(
            f"{listing(indexes or chains)} are from different runs; read one at a time"
        )
    index = indexes[0] if indexes else _index_beside(chains[0])
    if index is None:
        raise ValueError(
            f"{chains[0]} is a CODA chain, which stacks all the parameters in one column. Pass its "
            'index file, such as CODAindex.txt, too; or format="table" if it is a plain table'
        )
    chains = chains or [f for f in _siblings(index) if not _is_pooled(f) and not _is_index(f)]
    if not chains:
        raise ValueError(f"{index} is a CODA index, but no chain file is beside it; pass them too")
    return index, chains


def _spans(index: File) -> dict[str, range]:
    """The rows of each parameter in a chain file, from 0."""
    spans: dict[str, range] = {}
    for number, line in index.lines():
        if not (entry := _entry(line)) and number == index.head.lines[0].number:
            continue  # a title
        if not entry or not 0 < int(entry[2]) <= int(entry[3]) or entry[1] in spans:
            raise ValueError(
                f"{index}, line {number}: expected a new name, a first line and a last"
            )
        spans[entry[1]] = range(int(entry[2]) - 1, int(entry[3]))
    return spans


def _merged(spans: Sequence[range]) -> list[range]:
    merged = [spans[0]]
    for span in spans[1:]:
        if span.start == merged[-1].stop:
            span = range(merged.pop().start, span.stop)
        merged.append(span)
    return merged
