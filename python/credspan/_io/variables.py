"""Choosing and pooling the variables that binary files hold."""

from collections.abc import Callable, Sequence

import numpy as np

from credspan._adapters import named
from credspan._data.block import Block, SampleStats, Source
from credspan._data.selection import select
from credspan._io.file import File
from credspan._io.request import Request
from credspan._words import listing


def read_each(
    files: Sequence[File], request: Request, read: Callable[[File, Request], Source]
) -> Source:
    """The wanted parameters of files that `read` takes one at a time."""
    source = _pool(files, [read(file, request) for file in files])
    return named.source(select(source.blocks, request.selection), source.notes, source.burn_in)


def _pool(files: Sequence[File], sources: Sequence[Source]) -> Source:
    """One source in which each variable has the chains of every file that holds it."""
    if len(sources) == 1:
        return sources[0]
    variables: dict[str, list[tuple[File, Block]]] = {}
    for file, source in zip(files, sources, strict=True):
        for block in source.blocks:
            variables.setdefault(block.name or block.row_name(0), []).append((file, block))
    notes = [*dict.fromkeys(note for source in sources for note in source.notes)]
    if rare := [name for name, held in variables.items() if len(held) < len(files)]:
        notes.append(f"Only some of the files hold {listing(rare)}.")
    blocks = [_end_to_end(name, held) for name, held in variables.items()]
    return named.source(blocks, notes, sources[0].burn_in)


def _end_to_end(name: str, held: Sequence[tuple[File, Block]]) -> Block:
    first_file, first = held[0]
    for file, block in held:
        if block.weights is not None:
            raise ValueError(f"{file} has weights on a scale of its own, so read it by itself")
        if block.row_names() != first.row_names():
            raise ValueError(
                f"{name} has another shape or other labels in {file} than in {first_file}, so "
                "these are not chains of one model. Read them one at a time"
            )
    lengths = tuple(length for _, block in held for length in block.chain_lengths)
    values = np.concatenate([block.values.reshape(-1, *first.shape) for _, block in held])
    records = zip(*(block.stats for _, block in held), strict=True)
    stats = (None if any(r is None for r in each) else np.concatenate(each) for each in records)
    mask = None
    if any(block.mask is not None for _, block in held):
        masks = [np.zeros(b.values.shape, bool) if b.mask is None else b.mask for _, b in held]
        mask = np.concatenate([each.reshape(-1, *first.shape) for each in masks])[None]
    pooled = first._replace(values=values[None], mask=mask, draw_ndim=2, stats=SampleStats(*stats))
    return pooled.in_chains(lengths)
