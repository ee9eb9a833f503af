"""The draws of each parameter chain by chain, and the frame that trace and rank plots share."""

import math
from collections.abc import Sequence
from functools import cached_property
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
from credspan.plot._style import LOOKS, Caption, Look

DIVERGENT: dict[str, Any] = {"marker": "|", "ls": "", "ms": 7, "mew": 1.1}
_MAX_PANELS = 48


class Series(NamedTuple):
    """One parameter's draws, as an array for each chain. NaN stands for a draw that is left out."""

    values: list[Floats]
    weights: list[Floats] | None
    divergent: list[np.ndarray] | None
    burn_in: list[Floats]
    """The draws that were dropped from the start of each chain."""


def load(given: Any, options: Options, request: Request) -> tuple[Overlay, list["Run"]]:
    """What to draw, and the chains of each posterior in it."""
    shown = Overlay(given, options, request if request.overlay else request._replace(color=None))
    return shown, [Run(shown, number, request) for number in range(len(shown.layers))]


def panels(
    count: int, ax: Any, width: float, height: float, columns: int
) -> tuple[Any, list[Canvas], Legend]:
    """The Axes or Figure to return, `count` canvases, and the legend."""
    _canvas.check_panels(count, _MAX_PANELS, ax)
    if count == 1:
        canvas = _canvas.single(ax, max(width, 5.4), max(height + 1, 3))
        return canvas.ax, [canvas], canvas.legend
    return *_canvas.grid(count, min(columns, count), width, height, share=True), Legend()


class Run:
    """One posterior's chains."""

    def __init__(self, shown: Overlay, number: int, request: Request) -> None:
        layer = shown.layers[number]
        if not isinstance(layer, FromDraws):
            raise TypeError("a distribution or grid has no chains; this plot is made from draws")
        self.layer, self.number, self.entry = layer, number, shown.entries[number]
        self.count = max(len(block.chain_lengths) for block in layer.blocks)
        self.unit = "walker" if layer.blocks[0].ensemble else "chain"
        self.is_crowd = self.count > len(LOOKS)
        """Whether there are too many chains to tell them all apart."""
        self.is_overlaid = request.overlay
        """Whether colours tell posteriors apart, rather than chains."""
        self._colors = (
            [shown.colors[number]]
            if request.overlay
            else _canvas.read_colors(request.color, range(1 if self.is_crowd else self.count))
        )
        self._kept, self._dropped = Index(layer.blocks), Index(layer.source.dropped)
        self._positions = {name: at for at, name in enumerate(layer.names)}

    @cached_property
    def suspects(self) -> list[int]:
        """The chains that the notes of `summary` name."""
        return list(_summary.summary(self.layer.posterior).suspect_chains)

    @cached_property
    def _medians(self) -> Any:
        return self.layer(quantile, 0.5)

    def has(self, name: str) -> bool:
        """Whether the posterior has this parameter."""
        return name in self._positions

    def near_median(self, name: str, values: Any) -> Any:
        """Values of a parameter. An angle's are moved to within half a turn of its median."""
        period, median = (a[self._positions[name]] for a in (self.layer.periods, self._medians))
        if not period or not np.isfinite(median):
            return values
        return median - period / 2 + (values - median + period / 2) % period

    def series(self, name: str, beside: "Run | None" = None) -> Series:
        """A parameter's draws. An angle's do not jump, and share the turn of the run `beside`."""
        block = _column(self.layer.blocks, self._kept.rows[name])
        values = _by_chain(block)
        burn_in = [np.empty(0)] * len(values)
        if place := self._dropped.rows.get(name):
            dropped = _by_chain(_column(self.layer.source.dropped, place))
            burn_in = dropped if len(dropped) == len(values) else burn_in
        if self.layer.periods[index := self._positions[name]]:
            median = np.nan_to_num(self._medians[index])
            shift = (beside or self).near_median(name, median) - median
            values, burn_in = (
                [self.near_median(name, x) + shift for x in a] for a in (values, burn_in)
            )
        flats: list[Any] = [block.weights, block.stats.divergent]
        weights, divergent = (
            None if flat is None else np.split(flat, np.cumsum(block.chain_lengths)[:-1])
            for flat in flats
        )
        return Series(values, weights, divergent, burn_in)

    def looks(self, canvas: Canvas) -> list[Look]:
        """A look for each chain, or one for a crowd. In an overlay they are all the same."""
        if self.is_overlaid:
            canvas.layers = max(canvas.layers, self.number)
            return canvas.looks(self._colors) * self.count
        return canvas.looks(self._colors)

    def caption(self, text: str) -> Caption:
        """A legend's text for a part of the run, after the user's name for all of it."""
        if self.entry is None:
            return Caption(text)
        return self.entry._replace(text=f"{self.entry.text}, {text}")

    def note(self, text: str) -> str:
        """A line for the legend's title that holds for this run alone."""
        return text if self.entry is None else f"{self.entry.as_markup()}: {text}"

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
