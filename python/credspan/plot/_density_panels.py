"""Drawing one parameter's density in each posterior, with the regions shaded."""

import math
from typing import Any

import numpy as np

from credspan._stats.highest_density import hpd_region
from credspan._stats.interval_ends import eti
from credspan.plot import _style
from credspan.plot._canvas import Canvas
from credspan.plot._from_draws import FromDraws
from credspan.plot._marginals import Profile, Segment
from credspan.plot._overlays import Overlay
from credspan.plot._style import Look

# The room for each interval's line under the curves, as a share of the panel's height.
_PITCH = 0.045
# A density that is this many times as wide as the others is cropped to a few times their width.
_VAGUE, _CROPPED = 12, 4


class DensityPanels:
    """The densities of an overlay's parameters, at nested levels."""

    def __init__(self, overlay: Overlay, probs: list[float]) -> None:
        self._overlay, self._probs = overlay, probs
        self._regions = [layer(hpd_region, probs) for layer in overlay.layers]
        self._tails = [layer(eti, probs[0]) for layer in overlay.layers]

    def view(self, name: str) -> Segment:
        """The part of the axis that shows a parameter in every posterior, and its true value."""
        return self._overlay.view(name, self._views(name))

    def closer_view(self, name: str) -> Segment | None:
        """The part to show if one density, such as a vague prior, would make spikes of the rest."""
        layers = self._overlay.layers
        knots = [layers[number].knots[index] for number, (index,) in self._overlay.having(name)]
        every = self._views(name)
        # A parameter that is fixed in one posterior has no shape there to make room for.
        views = [view for view, own in zip(every, knots, strict=True) if own[0] < own[-1]]
        if len(views) < 2:
            return None
        *others, (first, last) = sorted(views, key=lambda view: view[1] - view[0])
        low, high = np.min(others), np.max(others)
        if last - first < _VAGUE * (high - low) or not first < (low + high) / 2 < last:
            return None
        margin = (_CROPPED - 1) / 2 * (high - low)
        around = max(low - margin, np.nanmin(knots)), min(high + margin, np.nanmax(knots))
        return self._overlay.view(
            name, [*(view for view in every if view != (first, last)), around]
        )

    def _views(self, name: str) -> list[Segment]:
        views = []
        for number, (index,) in self._overlay.having(name):
            layer = self._overlay.layers[number]
            shown = self._levels(number, index)[0] + self._equal_tails(number, index)
            if isinstance(layer, FromDraws):
                shown += [(at, at) for at in layer.spikes(index) if math.isfinite(at)]
            views.append(layer.view(index, shown))
        return views

    def draw(
        self, canvas: Canvas, name: str, looks: list[Look], view: Segment, lines: int = 0
    ) -> None:
        """Draw one parameter over `view`, and bring it into sight.

        With one of `lines`, the widest region is also a line beneath; with two, so is `eti`.
        """
        ax, is_log = canvas.ax, name in self._overlay.logs
        profiles, undefined = {}, []
        for number, (index,) in self._overlay.having(name):
            if (layer := self._overlay.layers[number]).is_defined(index):
                ends = np.ravel([piece for level in self._levels(number, index) for piece in level])
                profiles[number, index] = layer.profile(index, layer.points(index, view, ends))
            else:
                undefined.append(looks[number].color)
        top = 1.06 * (max(map(_peak, profiles.values()), default=0) or 1.0)
        if not profiles:
            ax.text(0.5, 0.5, "undefined", color=_style.GREY, ha="center", transform=ax.transAxes)
        for order, color in enumerate(undefined if profiles else ()):
            ax.text(0.02, 0.9 - 0.1 * order, "undefined", color=color, transform=ax.transAxes)
        for order, ((number, index), profile) in enumerate(profiles.items()):
            look = looks[number]
            if profile.step:
                self._bars(ax, profile, self._regions[number][:, index], look, is_log)
            else:
                self._curve(ax, profile, self._levels(number, index), look, is_log)
            for place, share in profile.spikes:
                _spike(ax, _style.unlog(place, is_log), (0.88 - 0.1 * order) * top, share, look)
            both = self._levels(number, index)[0], self._equal_tails(number, index)
            for segments, width in zip(both[:lines], (3.0, 1.0), strict=False):
                # An end that is out of sight must have no mark at the panel's edge.
                reach = 1000 * (view[1] - view[0])
                ends = np.clip(segments, view[0] - reach, view[1] + reach)
                ends = _style.unlog(np.clip(ends, -300, 300) if is_log else ends, is_log)
                canvas.stacked.append([_line(ax, each, look, width) for each in ends])
        if math.isfinite(truth := self._overlay.truth(name)):
            ax.axvline(_style.unlog(truth, is_log), **_style.dotted())
        if canvas.was_empty("y") or not lines:
            ax.set_yticks([])
            ax.spines["left"].set_visible(False)
        margin = max((profile.step / 2 for profile in profiles.values()), default=0)
        canvas.limits("x", _style.unlog([view[0] - margin, view[1] + margin], is_log), is_log)
        _stack(canvas, top)

    def _levels(self, number: int, index: int) -> list[list[Segment]]:
        layer = self._overlay.layers[number]
        return [layer.segments(index, region) for region in self._regions[number][:, index]]

    def _equal_tails(self, number: int, index: int) -> list[Segment]:
        return self._overlay.layers[number].segments(index, [self._tails[number][:, index]])

    def _curve(
        self, ax: Any, profile: Profile, levels: list[list[Segment]], look: Look, is_log: bool
    ) -> None:
        x, heights = _style.unlog(profile.x, is_log), profile.heights
        pieces = [(depth, *piece) for depth, level in enumerate(levels, 1) for piece in level]
        order = _style.fill_order(sum(upper - lower for lower, upper in levels[0]))
        for depth, lower, upper in pieces:
            fill = {"color": _style.tint(look.color, depth, len(levels)), "lw": 0, "zorder": order}
            inside = (profile.x >= lower) & (profile.x <= upper)
            if np.count_nonzero(inside) > 1:
                # The curve stops at the last draw, and a region may go on to a bound.
                ends = _style.unlog(np.clip([lower, upper], -1e300, 1e300), is_log)
                ends = np.where(np.isinf([lower, upper]), x[inside][[0, -1]], ends)
                shaded = np.pad(heights[inside], 1, "edge")
                ax.fill_between(np.r_[ends[0], x[inside], ends[1]], shaded, **fill)
        ax.plot(x, heights, **look.line())

    def _bars(self, ax: Any, profile: Profile, regions: Any, look: Look, is_log: bool) -> None:
        depths = sum(region.contains(profile.x) for region in regions)
        faces = np.tile(_style.matplotlib("colors").to_rgba(look.color), (len(profile.x), 1))
        faces[:, 3] = 1 - (1 - self._opacity) ** depths
        left, right = (_style.unlog(profile.x + s * profile.step, is_log) for s in (-0.4, 0.4))
        edge = {"edgecolor": look.color, "ls": look.dashes, "lw": 1 if len(faces) < 40 else 0.4}
        ax.bar(left, profile.heights, right - left, align="edge", color=faces, **edge)

    @property
    def _opacity(self) -> float:
        return _style.opacity(len(self._probs), len(self._overlay.layers))


def _line(ax: Any, ends: Any, look: Look, width: float) -> Any:
    """An interval beneath the curves. `_stack` sets its height."""
    style = {"marker": "|", "markersize": 5, "solid_capstyle": "butt", **look.line(width)}
    style["ls"] = "-"
    return ax.plot(ends, [0, 0], transform=ax.get_xaxis_transform(), **style)[0]


def _stack(canvas: Canvas, top: float) -> None:
    """Space out the lines beneath the curves, and set the limits that leave room for them."""
    count = len(canvas.stacked)
    pitch = min(_PITCH, 0.3 / max(count, 1))
    for row, lines in enumerate(canvas.stacked):
        for line in lines:
            line.set_ydata([pitch * (count - row)] * 2)
    baseline = pitch * (count + 1) if count else 0
    top = top if canvas.was_empty("y") else max(top, canvas.ax.get_ylim()[1])
    canvas.limits("y", (-top * baseline / (1 - baseline), top))


def _spike(ax: Any, place: float, height: float, share: float, look: Look) -> None:
    """A point mass, as an arrow with its probability."""
    ax.plot([place, place], [0, height], marker="^", markevery=[1], **look.line())
    text = f"{share:.0%}" if share >= 0.01 else f"{share:.1%}"
    ax.annotate(text, (place, height), (5, -3), textcoords="offset points", fontsize="small")


def _peak(profile: Profile) -> float:
    """The height to show: the top of the curve, unless a pole there would flatten the rest."""
    x, heights = profile.x, profile.heights
    if profile.step or len(x) < 2:
        return float(heights.max(initial=0))
    masses = np.minimum(heights[1:], heights[:-1]) * np.diff(x)
    order = np.argsort(heights[1:])
    passed = np.cumsum(masses[order])
    middle, high = heights[1:][order][np.searchsorted(passed, np.array([0.5, 0.85]) * passed[-1])]
    if heights.max() <= 4 * high:
        return float(heights.max())
    is_at_edge = not 0.002 < masses[: np.argmax(heights)].sum() / (passed[-1] or 1) < 0.998
    return float(4 * (middle if is_at_edge else high))
