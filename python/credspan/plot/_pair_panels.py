"""Drawing the joint regions of two parameters in each posterior."""

import math
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from credspan._stats.interval_ends import eti
from credspan._stats.joint.density_regions import signed_area
from credspan.plot import _style
from credspan.plot._from_draws import FromDraws
from credspan.plot._legends import Legend
from credspan.plot._marginals import Contours, Segment
from credspan.plot._overlays import Overlay
from credspan.plot._style import Look

_KINDS = {"region": "highest density", "ellipse": "ellipse"}


class PairPanels:
    """The joint regions of an overlay's pairs of parameters, at nested levels."""

    def __init__(self, overlay: Overlay, probs: list[float], kind: str) -> None:
        if kind not in _KINDS:
            raise ValueError(f'kind must be "region" or "ellipse", not {kind!r}')
        self._overlay, self._probs, self._kind = overlay, probs, kind
        self._tails = [layer(eti, probs[0]) for layer in overlay.layers]

    def fit(self, names: Sequence[str], dots: int, strict: bool) -> dict[int, Contours]:
        """The contours of each posterior that has both parameters, by its number.

        Unless `strict`, a pair with no joint density gets `dots` of its draws in place of an error.
        """
        found = {}
        for number, pair in self._overlay.having(*names):
            layer, alone = self._overlay.layers[number], len(self._overlay.layers) == 1
            try:
                found[number] = layer.contours(pair, self._probs, self._kind, dots * alone)
            except ValueError:
                if strict or not isinstance(layer, FromDraws):
                    raise
                found[number] = Contours([], layer.thinned(pair, dots))
        return found

    def view(self, names: Sequence[str], side: int, found: dict[int, Contours]) -> Segment:
        """The stretch of the x (0) or y (1) axis that shows all the contours and the truth."""
        views = []
        for number, pair in self._overlay.having(*names):
            layer, index = self._overlay.layers[number], pair[side]
            segments = layer.segments(index, [self._tails[number][:, index]])
            if found[number].levels and not layer.periods[index]:
                reach = np.concatenate(found[number].levels[0])[:, side]
                segments.append((reach.min(), reach.max()))
            views.append(layer.view(index, segments))
        return self._overlay.view(names[side], views)

    def draw(
        self, ax: Any, names: Sequence[str], found: dict[int, Contours], looks: list[Look]
    ) -> None:
        """Draw the regions, the draws outside them and the true values."""
        logs = np.array([name in self._overlay.logs for name in names])

        def placed(points: Any) -> Any:
            return np.where(logs, _style.unlog(points, True), points) if logs.any() else points

        path, patch = _style.matplotlib("path").Path, _style.matplotlib("patches").PathPatch
        lines = _style.matplotlib("collections").LineCollection
        for number, pair in self._overlay.having(*names):
            (levels, dots), look = found[number], looks[number]
            if len(dots):
                ax.plot(*placed(dots).T, ".", color=look.color, alpha=0.35, ms=3, mew=0, zorder=0)
            # An angle's region may cross the wrap, so it is repeated a turn away on each side.
            turns = [(0, -p, p) if p else (0,) for p in self._overlay.layers[number].periods[pair]]
            outlines = []
            order = _style.fill_order(sum(map(signed_area, levels[0])) if levels else 0)
            for depth, rings in enumerate(levels, 1):
                parts = [placed(ring + shift) for shift in product(*turns) for ring in rings]
                area = path.make_compound_path(*(path(part, closed=True) for part in parts))
                ax.add_artist(
                    patch(area, fc=_style.tint(look.color, depth, len(levels)), lw=0, zorder=order)
                )
                outlines += parts
            # Outlines lie above every fill, so that no posterior hides another.
            edge = {"colors": [_style.darker(look.color)], "linestyles": [look.dashes], "zorder": 2}
            ax.add_collection(lines(outlines, linewidths=1, **edge), autolim=False)
        truths = placed(np.array([self._overlay.truth(name) for name in names]))
        for line, truth in zip((ax.axvline, ax.axhline), truths, strict=True):
            if math.isfinite(truth):
                line(truth, **_style.dotted())
        if np.isfinite(truths).all():
            ax.plot(*truths, "o", color=_style.ink(), ms=4, mec="white", mew=0.6, zorder=5)

    def describe(self, legend: Legend, looks: list[Look]) -> None:
        """Say in a legend what is drawn."""
        kind = _KINDS[self._kind]
        entries = _style.swatches(looks[0].color, self._probs, kind)
        legend.add_levels(entries, _style.levels_text(self._probs, kind))
        self._overlay.note_logarithms(legend)
        self._overlay.describe(legend, looks)
