"""Finding, checking and changing the names of parameters."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from credspan._data.block import Block
from credspan._words import suggest

Place = tuple[int, int]
"""A block's position, and a scalar parameter's position within it in C order."""


class Index:
    """Finds parameters by name.

    A name is that of a variable (``theta``), of one scalar as tables print it (``theta[1]``), or a
    stem: ``theta`` for a table's separate columns ``theta[1]``, ``theta[2]``...
    """

    def __init__(self, blocks: Sequence[Block]) -> None:
        self._blocks = blocks

    @cached_property
    def variables(self) -> dict[str, int]:
        """The blocks that have a name of their own."""
        return {b.name: at for at, b in enumerate(self._blocks) if b.name is not None}

    @cached_property
    def rows(self) -> dict[str, Place]:
        """Every scalar parameter, by the name it prints."""
        return {
            name: (at, column)
            for at, block in enumerate(self._blocks)
            for column, name in enumerate(block.row_names())
        }

    @cached_property
    def stems(self) -> dict[str, dict[str, Place]]:
        """For ``theta``, the places of ``theta[1]``, ``theta[2]``... by the text in brackets."""
        stems: dict[str, dict[str, Place]] = {}
        for name, place in self.rows.items():
            stem, bracket, rest = name.partition("[")
            if bracket and rest.endswith("]"):
                stems.setdefault(stem, {})[rest[:-1]] = place
        return stems

    def __contains__(self, name: str) -> bool:
        return name in self.variables or self.row(name) is not None or name in self.stems

    def row(self, name: str) -> Place | None:
        """The place of one scalar. ``B[0, 1]`` finds ``B[0,1]``."""
        return self.rows.get(name) or self.rows.get(name.replace(", ", ","))

    def gather(self, stem: str) -> tuple[list[list[str]], list[Place]]:
        """The columns ``stem[...]`` as an array: the labels along each axis, and places in C order.

        Columns that do not fill an array, such as a triangle's, make a vector.
        """
        places = self.stems[stem]
        indices = [index.split(",") for index in places]
        axes = [list(dict.fromkeys(axis)) for axis in zip(*indices, strict=False)]
        if len(set(map(len, indices))) > 1 or math.prod(map(len, axes)) != len(places):
            axes = [list(places)]
        axes = [sorted(a, key=int) if all(x.strip().isdecimal() for x in a) else a for a in axes]
        return axes, [places[",".join(labels)] for labels in product(*axes)]

    def hint(self, name: str) -> str:
        """What to tell someone who asked for a name that is not there."""
        return suggest(name, keys(self._blocks) or self.rows, "the names")


def keys(blocks: Iterable[Block]) -> list[str]:
    """The name of each variable and of each table's columns."""
    names: list[str] = []
    for block in blocks:
        if block.is_table:
            names += block.row_names()
        elif block.name is not None:
            names.append(block.name)
    return names


def check_distinct(names: Collection[Any]) -> None:
    """Refuse repeated names, of which a dict of results would keep only one."""
    if len(set(names)) < len(names):
        ((name, count),) = Counter(names).most_common(1)
        raise ValueError(f"{count} parameters are called {name!r}; give each a name of its own")


def rename(blocks: Sequence[Block], names: Any) -> list[Block]:
    """The blocks with one new name for each scalar parameter, or for each variable.

    A single string names the one variable of a plain array.
    """
    if isinstance(names, str):
        if len(blocks) == 1 and not blocks[0].is_table:
            return [blocks[0]._replace(name=names)]
        names = [names]
    if isinstance(names, dict | set) or not isinstance(names, Iterable):
        raise TypeError(f"names must be a list of strings, in order, not {names!r}")
    names = [str(name) for name in names]
    check_distinct(names)
    sizes = [block.size for block in blocks]
    if len(names) == sum(sizes):
        parts = np.split(np.array(names, object), np.cumsum(sizes)[:-1])
        return [as_table(block, list(part)) for block, part in zip(blocks, parts, strict=True)]
    if len(names) == len(blocks) and all(block.name is not None for block in blocks):
        return [block._replace(name=name) for block, name in zip(blocks, names, strict=True)]
    raise ValueError(f"names must have one entry per parameter: {sum(sizes)}, not {len(names)}")


def as_table(block: Block, names: Sequence[str]) -> Block:
    """The block's scalar parameters under these names; as columns unless it is one scalar."""
    if not block.shape:
        return block._replace(name=names[0])
    return block.reshaped((block.size,))._replace(name=None, coords=(names,))
