"""Densities with their highest-density regions shaded."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, Never

import numpy as np
from numpy.typing import ArrayLike

from credspan._stats.highest_density import hpd_region
from credspan._stats.interval_ends import eti
from credspan._types.docstrings import documented
from credspan._types.inputs import PosteriorLike
from credspan._types.levels import percent
from credspan._types.options import (
    Axis,
    Bounds,
    BurnIn,
    ChainAxis,
    NanPolicy,
    Period,
    Weights,
    options_from,
)
from credspan.plot import _style
from credspan.plot._marginals import Marginals
from credspan.plot._profiles import Profile, Profiles

if TYPE_CHECKING:
    from collections.abc import Sequence

    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MAX_PANELS = 120

# The heights of the bars under a density, as shares of its panel, and of its baseline.
_REGION_BAR, _TAILS_BAR, _BASELINE = 0.095, 0.04, 0.14


@documented
def density(
    posterior: PosteriorLike,
    prob: ArrayLike = 0.95,
    *,
    names: str | Sequence[str] | None = None,
    ax: Axes | None = None,
    axis: Axis = None,
    chain_axis: ChainAxis = None,
    weights: Weights = None,
    log_weights: Weights = None,
    nan_policy: NanPolicy = None,
    period: Period = None,
    bounds: Bounds = None,
    independent: bool | None = None,
    group: str | None = None,
    burn_in: BurnIn = None,
    **unknown: Never,
) -> Axes | Figure:
    """Draw each parameter's density, with `hpd_region` shaded and `eti` beneath it.

    Parameters
    ----------
    prob
        A level, or several to shade one inside another. The bars beneath are for the widest.
    names
        A name for each parameter.
    ax
        The Axes to draw on, if there is one parameter.

    Returns
    -------
    Axes or Figure
        The Axes for one parameter; a Figure with a panel for each of up to 120.

    See Also
    --------
    forest : The intervals alone, for many parameters.

    Examples
    --------
    >>> from scipy import stats
    >>> density(stats.beta(4, 8), names="chance of heads").get_xlabel()
    'chance of heads'
    """
    options = options_from(locals())
    marginals = Marginals(posterior, options, names)
    count = len(marginals.names)
    if count > 1 and ax is not None:
        raise ValueError(f"ax takes one parameter, not {count}; choose one, or leave out ax")
    if count > _MAX_PANELS:
        raise ValueError(
            f"{count:,} parameters are over the limit of {_MAX_PANELS} density panels; "
            "choose some, or draw a forest plot"
        )
    panels = Panels(marginals, _style.nested(prob))
    owner: Axes | Figure
    if count == 1:
        owner = ax = _style.axes(ax)
        grid = [ax]
    else:
        columns = min(math.ceil(math.sqrt(count)), 6) if count > 3 else count
        rows = math.ceil(count / columns)
        owner = _style.figure(2.7 * columns, 2.1 * rows + 0.3)
        grid = [_style.axes(owner.add_subplot(rows, columns, i + 1)) for i in range(count)]
    for index, panel in enumerate(grid):
        panels.draw(panel, index)
        panel.set_xlabel(
            _style.wrapped(marginals.names[index], 55 if count == 1 else 28), **_style.PLAIN
        )
        _style.ticks(panel.xaxis, 7 if count == 1 else 4)
    _style.legend(owner, panels.legend(), 2 if count < 3 else 4)
    return owner


class Panels:
    """Draws the densities of a posterior's parameters, at nested levels."""

    def __init__(self, marginals: Marginals, probs: list[float]) -> None:
        self._marginals, self._probs, self._profiles = marginals, probs, Profiles(marginals)
        self._regions, self._tails = marginals(hpd_region, probs), marginals(eti, probs[0])
        self._shades = _style.shades(len(probs))

    def legend(self) -> list[tuple[Any, str]]:
        """What the colours mean."""
        levels = zip(self._shades, self._probs, strict=True)
        return [
            *((_style.swatch(shade), f"{percent(p)} highest density") for shade, p in levels),
            (_style.stroke(color=_style.VERMILION, lw=2), f"{percent(self._probs[0])} equal tails"),
        ]

    def draw(self, ax: Any, index: int) -> None:
        """Draw one parameter, and set the limits of `ax`."""
        marginals = self._marginals
        levels = [marginals.segments(index, region) for region in self._regions[:, index]]
        tails = marginals.segments(index, [self._tails[:, index]])
        view = marginals.view(index, levels[0] + tails)
        ax.set(xlim=view, yticks=[])
        ax.spines["left"].set_visible(False)
        if not np.isfinite(marginals.knots[index]).any():
            ax.text(0.5, 0.5, "undefined", color=_style.GREY, ha="center", transform=ax.transAxes)
            return
        ends = [end for level in levels for piece in level for end in piece if math.isfinite(end)]
        profile = self._profiles.trace(index, view, ends)
        if profile.step:
            ax.set_xlim(view[0] - profile.step / 2, view[1] + profile.step / 2)
            self._bars(ax, profile, index)
        else:
            self._curve(ax, profile, levels)
        top = 1.05 * _peak(profile)
        ax.set_ylim(-top * _BASELINE / (1 - _BASELINE), top)
        for place, share in profile.spikes:
            ax.plot(
                [place, place], [0, 0.9 * top], color=_style.INK, lw=1.2, marker="^", markevery=[1]
            )
            offset = {"xytext": (5, -3), "textcoords": "offset points"}
            ax.annotate(f"{share:.0%}", (place, 0.9 * top), fontsize="small", **offset)
        for segments, height, color in (
            (levels[0], _REGION_BAR, _style.BLUE),
            (tails, _TAILS_BAR, _style.VERMILION),
        ):
            for segment in segments:
                ax.plot(
                    np.clip(segment, *view),
                    [height, height],
                    color=color,
                    lw=2,
                    marker="|",
                    markersize=5,
                    solid_capstyle="butt",
                    transform=ax.get_xaxis_transform(),
                )

    def _curve(self, ax: Any, profile: Profile, levels: list[list[tuple[float, float]]]) -> None:
        x, heights = profile.x, profile.heights
        for shade, segments in zip(self._shades, levels, strict=True):
            for lower, upper in segments:
                inside = (x >= lower) & (x <= upper)
                ax.fill_between(x[inside], heights[inside], color=shade, lw=0)
        ax.plot(x, heights, color=_style.INK, lw=1.2)

    def _bars(self, ax: Any, profile: Profile, index: int) -> None:
        colors = np.ones((len(profile.x), 3))
        for shade, region in zip(self._shades, self._regions[:, index], strict=True):
            colors[region.contains(profile.x)] = shade
        edge = {"edgecolor": _style.INK, "linewidth": 0.6 if len(colors) < 40 else 0.2}
        ax.bar(profile.x, profile.heights, 0.8 * profile.step, color=colors, **edge)


def _peak(profile: Profile) -> float:
    """The height to show: the top of the curve, unless a pole there would flatten the rest."""
    x, heights = profile.x, profile.heights
    if profile.step or len(x) < 2:
        return float(heights.max(initial=0)) or 1.0
    masses = np.minimum(heights[1:], heights[:-1]) * np.diff(x)
    order = np.argsort(heights[1:])
    passed = np.cumsum(masses[order])
    typical = heights[1:][order][np.searchsorted(passed, 0.85 * passed[-1])]
    return float(min(heights.max(), 4 * typical)) or 1.0
