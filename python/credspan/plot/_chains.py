"""The draws of each parameter chain by chain, and the frame that trace and rank plots share."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from credspan import _summary
from credspan._data.block import Block
from credspan._data.joined import in_memory
from credspan._data.names import Index
from credspan._data.selection import columns
from credspan._stats.interval_ends import quantile
from credspan._types.coercion import Floats
from credspan._types.options import Options
from credspan.plot import _canvas
from credspan.plot._canvas import Canvas
from credspan.plot._from_draws import FromDraws
from credspan.plot._legends import Legend
from credspan.plot._overlays import Overlay, Request
from credspan.plot._style import LOOKS, Look

DIVERGENT: dict[str, Any] = {"marker": "|", "ls": "", "ms": 7, "mew": 1.1}
_MAX_PANELS = 48


class Series(NamedTuple):
    """One parameter's draws, as an array for each chain. NaN stands for a draw that is left out."""

    values: list[Floats]
    weights: list[Floats] | None
    divergent: list[np.ndarray] | None
    burn_in: list[Floats]
    """The draws that were dropped from the start of each chain."""


class Run:
    """A posterior's chains, and the panels to draw them in."""

    def __init__(self, given: Any, options: Options, request: Request, ax: Any) -> None:
        self.shown = Overlay(given, options, request._replace(color=None))
        layer = self.shown.layers[0]
        if not isinstance(layer, FromDraws):
            raise TypeError("a distribution or grid has no chains; this plot is made from draws")
        _canvas.check_panels(len(self.shown.names), _MAX_PANELS, ax)
        self.layer, self._ax = layer, ax
        self.count = max(len(block.chain_lengths) for block in layer.blocks)
        self.unit = "walker" if layer.blocks[0].ensemble else "chain"
        self.is_crowd = self.count > len(LOOKS)
        """Whether there are too many chains to tell them all apart."""
        self.suspects: list[int] = list(_summary.summary(layer.posterior).suspect_chains)
        """The chains that the notes of `summary` name."""
        self.colors = _canvas.read_colors(request.color, range(1 if self.is_crowd else self.count))
        self._kept, self._dropped = Index(layer.blocks), Index(layer.source.dropped)
        self._medians = layer(quantile, 0.5)

    def series(self, name: str) -> Series:
        """A parameter's draws. An angle's lie within half a turn of its median, and do not jump."""
        ((_, (index,)),) = self.shown.having(name)
        block = _column(self.layer.blocks, self._kept.rows[name])
        values = _by_chain(block)
        burn_in = [np.empty(0)] * len(values)
        if place := self._dropped.rows.get(name):
            dropped = _by_chain(_column(self.layer.source.dropped, place))
            burn_in = dropped if len(dropped) == len(values) else burn_in
        if (period := self.layer.periods[index]) and np.isfinite(self._medians[index]):
            start = self._medians[index] - period / 2
            values, burn_in = ([start + (x - start) % period for x in a] for a in (values, burn_in))
        flats: list[Any] = [block.weights, block.stats.divergent]
        weights, divergent = (
            None if flat is None else np.split(flat, np.cumsum(block.chain_lengths)[:-1])
            for flat in flats
        )
        return Series(values, weights, divergent, burn_in)

    def panels(self, width: float, height: float, columns: int) -> tuple[Any, list[Canvas], Legend]:
        """The Axes or Figure to return, a canvas for each parameter, and the legend."""
        count = len(self.shown.names)
        if count == 1:
            canvas = _canvas.single(self._ax, max(width, 5.4), max(height + 1, 3))
            return canvas.ax, [canvas], canvas.legend
        return *_canvas.grid(count, min(columns, count), width, height, share=True), Legend()

    def looks(self, canvas: Canvas) -> list[Look]:
        """A look for each chain, or one for a crowd."""
        return canvas.looks(self.colors)

    def chain_name(self, chain: int) -> str:
        """What the legend calls a chain."""
        return f"{self.unit} {chain}{' !' if chain in self.suspects else ''}"


def _column(blocks: Sequence[Block], place: tuple[int, int]) -> Block:
    return in_memory(columns(blocks[place[0]].by_chain(), [place[1]]))


def _by_chain(block: Block) -> list[Floats]:
    values = np.array(block.values, np.float64).ravel()
    if block.mask is not None:
        values[block.mask.ravel()] = math.nan
    if block.weights is not None:
        values[block.weights == 0] = math.nan
    return np.split(values, np.cumsum(block.chain_lengths)[:-1])
