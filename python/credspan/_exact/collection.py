"""Exact posteriors as rows with names: a dict of them, an array of them, or a Dirichlet."""

import copy
import math
from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np

from credspan._adapters import named
from credspan._data.block import Block
from credspan._data.draws.operands import label_fields
from credspan._data.names import check_distinct, rename
from credspan._data.selection import Selection, select
from credspan._exact.distribution import adapt, marginals
from credspan._types.labels import attached_axes


class Collection:
    """The scalar parameters of some exact posteriors, after `names` and `variables` are applied.

    `blocks` name them. In place of draws, each holds its parameters' positions among those of all
    the entries, so the functions that rename and select draws apply unchanged.
    """

    def __init__(self, posterior: Any, names: Any = None, variables: Any = None) -> None:
        self._given = posterior if isinstance(posterior, dict) else {None: posterior}
        self._named = isinstance(posterior, dict)
        check_distinct(list(map(str, self._given)))
        blocks: list[Block] = []
        self._spans: dict[Any, range] = {}
        start = 0
        self._shapes = {key: self._ask(key, adapt).shape for key in self._given}
        for key, shape in self._shapes.items():
            self._spans[key] = range(start, start := start + math.prod(shape))
            positions = np.array(self._spans[key], np.intp).reshape(1, 1, *shape)
            block = Block(positions, **label_fields(attached_axes(self._given[key])))
            blocks.append(block._replace(name=str(key)) if self._named else block)
        self._count = start
        if names is not None:
            blocks = rename(blocks, names)
        self.blocks = select(blocks, Selection(variables))
        self.rows = np.concatenate([block.values.ravel() for block in self.blocks])
        if not self.rows.size:
            raise ValueError("the posterior has no parameters")

    def take(self, rows: np.ndarray) -> Self:
        """These rows alone, which may repeat. They can be solved, but `blocks` do not name them."""
        taken = copy.copy(self)
        taken.rows = self.rows[rows]
        return taken

    def sources(self) -> list[tuple[Any, int]]:
        """For each row, the key of its entry and its place among that entry's parameters."""
        every = [(key, at) for key, span in self._spans.items() for at in range(len(span))]
        return [every[row] for row in self.rows.tolist()]

    def solve(
        self,
        function: Callable[..., Any],
        leading: tuple[int, ...] | None = (),
        *per_row: np.ndarray,
    ) -> np.ndarray:
        """(*leading, row): `function` of each entry, which gives an array of (*leading, *shape).

        If `leading` is None, it is read from those arrays.
        `function` also gets the entry's part of each of `per_row`, with NaN where it has no row.
        """
        scattered = np.full((len(per_row), self._count), np.nan)
        scattered[:, self.rows] = np.reshape(per_row, (len(per_row), self.rows.size))
        parts, positions = [], list[int]()
        for key, span in self._needed():
            own = (each[span.start : span.stop].reshape(self._shapes[key]) for each in scattered)
            result = np.asarray(self._ask(key, function, *own))
            if leading is None:
                leading = result.shape[: result.ndim - len(self._shapes[key])]
            parts.append(result.reshape(*leading, len(span)))
            positions += span
        return np.concatenate(parts, axis=-1)[..., np.searchsorted(positions, self.rows)]

    def label(self, values: np.ndarray) -> Any:
        """An array of (..., row) as a dict by name, or in the shape of a posterior with no name."""
        stops = np.cumsum([block.size for block in self.blocks])
        parts = zip(np.split(values, stops[:-1], axis=-1), self.blocks, strict=True)
        arrays = [part.reshape(values.shape[:-1] + block.shape) for part, block in parts]
        if not self._named and len(arrays) == 1 and not self.blocks[0].is_table:
            return arrays[0] if arrays[0].ndim else arrays[0].item()
        keys = {str(key): key for key in self._given}
        return {keys.get(k, k): v for k, v in named.label(self.blocks, arrays, None).items()}

    def _needed(self) -> Iterator[tuple[Any, range]]:
        chosen = np.zeros(self._count, bool)
        chosen[self.rows] = True
        return ((key, s) for key, s in self._spans.items() if chosen[s.start : s.stop].any())

    def _ask(self, key: Any, function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return function(marginals(self._given[key]), *arguments)
        except (TypeError, ValueError) as error:
            raise (named.about(key, error) if self._named else error) from None
