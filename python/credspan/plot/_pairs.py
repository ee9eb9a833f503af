"""Joint regions of two parameters, alone or for every pair."""

from __future__ import annotations

from itertools import product
from typing import TYPE_CHECKING, Any, Literal, Never

import numpy as np
from numpy.typing import ArrayLike

from credspan._stats.interval_ends import eti
from credspan._stats.joint import density_regions, ellipsoids
from credspan._stats.joint.sample import Sample, gather
from credspan._types.coercion import Floats
from credspan._types.docstrings import documented
from credspan._types.inputs import DrawsLike
from credspan._types.levels import percent, read_probs
from credspan._types.options import (
    Axis,
    Bounds,
    BurnIn,
    ChainAxis,
    NanPolicy,
    Options,
    Period,
    Weights,
    options_from,
)
from credspan.plot import _style
from credspan.plot._densities import Panels
from credspan.plot._marginals import Marginals

if TYPE_CHECKING:
    from collections.abc import Sequence

    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Kind = Literal["region", "ellipse"]

_KINDS = {"region": "highest density", "ellipse": "ellipse"}
_MAX_CORNER = 50
_MAX_DOTS = 3000


@documented
def joint(
    draws: DrawsLike,
    prob: ArrayLike = (0.68, 0.95),
    *,
    kind: Kind = "region",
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
) -> Axes:
    """Draw the joint regions of two parameters, with some of the draws outside them.

    Parameters
    ----------
    prob
        One level or several.
    kind
        ``"region"`` draws `joint_region`, and ``"ellipse"`` draws `ellipsoid`.
    names
        A name for each parameter.
    ax
        The Axes to draw on.

    Returns
    -------
    Axes

    See Also
    --------
    corner : The same for every pair of parameters.

    Examples
    --------
    >>> draws = np.random.default_rng(0).normal(size=(1000, 2))
    >>> joint(draws, 0.9, names=["mass", "radius"]).get_ylabel()
    'radius'
    """
    options = options_from(locals())
    probs, marginals, sample = _read(draws, prob, kind, names, options)
    if len(marginals.names) != 2:
        raise ValueError(
            f"a joint plot takes two parameters, not {len(marginals.names)}; choose two, "
            "or draw a corner plot"
        )
    outlines = _outlines(sample, probs, kind)
    ax = _style.axes(ax, 4.4, 4.2)
    _draw_pair(ax, sample, outlines, _MAX_DOTS)
    tails, vertices = marginals(eti, probs[0]), np.concatenate(outlines[0])
    setters: Any = [(ax.set_xlim, ax.set_xlabel), (ax.set_ylim, ax.set_ylabel)]
    for index, (limit, label) in enumerate(setters):
        segments = marginals.segments(index, [tails[:, index]])
        if not marginals.periods[index]:
            segments.append((vertices[:, index].min(), vertices[:, index].max()))
        limit(marginals.view(index, segments))
        label(_style.wrapped(marginals.names[index], 45), **_style.PLAIN)
    _style.ticks(ax.xaxis, 5)
    _style.ticks(ax.yaxis, 7)
    _style.legend(ax, _legend(probs, kind))
    return ax


@documented
def corner(
    draws: DrawsLike,
    prob: ArrayLike = (0.68, 0.95),
    *,
    kind: Kind = "region",
    names: str | Sequence[str] | None = None,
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
) -> Figure:
    """Draw `joint` for every pair of up to 50 parameters, and `density` along the diagonal.

    A level holds the same probability in every panel. A pair that has no joint region, because one
    is fixed or follows from the other, shows its draws instead.

    Parameters
    ----------
    prob
        One level or several.
    kind
        ``"region"`` draws `joint_region`, and ``"ellipse"`` draws `ellipsoid`.
    names
        A name for each parameter.

    Returns
    -------
    Figure
        Its ``axes`` run row by row through the lower triangle.

    See Also
    --------
    joint : One pair of parameters.

    Examples
    --------
    >>> len(corner(np.random.default_rng(0).normal(size=(1000, 3))).axes)
    6
    """
    options = options_from(locals())
    probs, marginals, sample = _read(draws, prob, kind, names, options)
    count = len(marginals.names)
    if count > _MAX_CORNER:
        raise ValueError(
            f"{count:,} parameters are over the limit of {_MAX_CORNER} for a corner plot; "
            "choose some, or draw a forest plot"
        )
    side = float(np.clip(8 / count, 1.0, 2.6))
    labels = [_style.wrapped(name, int(11 * side) + 1) for name in marginals.names]
    # Matplotlib's layout engines take minutes over hundreds of panels, so these are placed by hand.
    margin = 0.7 + 0.15 * max(label.count("\n") + 1 for label in labels)
    width = margin + count * side + 0.1
    height = width + (0.6 if count < 3 else 0)
    figure = _style.figure(width, height, layout=None)
    panels, views = Panels(marginals, probs), []
    for row in range(count):
        cells = [
            (margin + column * side, margin + (count - 1 - row) * side, 0.94 * side, 0.94 * side)
            for column in range(row + 1)
        ]
        line = [figure.add_axes(np.divide(cell, (width, height) * 2).tolist()) for cell in cells]
        panels.draw(_style.axes(line[row]), row)
        views.append(line[row].get_xlim())
        for column, ax in enumerate(line):
            if column < row:
                pair = sample.select([column, row])
                try:
                    outlines = _outlines(pair, probs, kind)
                except ValueError:
                    outlines = []
                _draw_pair(ax, pair, outlines, _MAX_DOTS // 3)
                ax.set(xlim=views[column], ylim=views[row])
                _mark(ax.yaxis, labels[row] if column == 0 else None)
            _mark(ax.xaxis, labels[column] if row == count - 1 else None)
    _style.legend(figure, _legend(probs, kind) + panels.legend()[-1:], 1)
    return figure


def _read(
    draws: Any, prob: ArrayLike, kind: Kind, names: Any, options: Options
) -> tuple[list[float], Marginals, Sample]:
    if kind not in _KINDS:
        raise ValueError(f'kind must be "region" or "ellipse", not {kind!r}')
    marginals = Marginals(draws, options, names)
    if marginals.is_exact:
        raise TypeError("joint regions are made from draws, not from a distribution or grid")
    return _style.nested(prob), marginals, gather(marginals.source)


def _outlines(pair: Sample, probs: list[float], kind: Kind) -> list[list[Floats]]:
    """The rings that bound each level."""
    if kind == "ellipse":
        return [[each.outline()] for each in ellipsoids.fit(pair.finite(), probs, "empirical")]
    return [region.polygons for region in density_regions.fit(pair.finite(), read_probs(probs))]


def _draw_pair(ax: Any, pair: Sample, outlines: list[list[Floats]], dots: int) -> None:
    """Draws as dots, and the regions over them."""
    shown = pair.space.rewrap(_thinned(pair, dots))
    ax.plot(*shown.T, ".", color=_style.GREY, markersize=3, mew=0, zorder=0, rasterized=True)
    path, patches = _style.matplotlib("path").Path, _style.matplotlib("patches")
    # An angle's region may cross the wrap, so it is repeated a turn away on each side.
    turns = [(0, -period, period) if period else (0,) for period in pair.space.periods]
    for shade, rings in zip(_style.shades(len(outlines)), outlines, strict=False):
        parts = [path(ring + shift, closed=True) for shift in product(*turns) for ring in rings]
        outline = path.make_compound_path(*parts)
        ax.add_artist(patches.PathPatch(outline, facecolor=shade, edgecolor=_style.BLUE, lw=0.8))


def _thinned(pair: Sample, most: int) -> Floats:
    """Draws of equal weight, spread evenly through the sample."""
    weights = np.ones(len(pair.values)) if pair.weights is None else pair.weights
    passed, count = np.cumsum(weights), min(most, len(weights))
    return pair.values[np.searchsorted(passed, (np.arange(count) + 0.5) / count * passed[-1])]


def _mark(axis: Any, label: str | None) -> None:
    """Ticks and a name on a corner plot's outer axis; nothing on an inner one."""
    if label is None:
        axis.set_major_locator(_style.matplotlib("ticker").NullLocator())
        return
    _style.ticks(axis, 4)
    axis.set_tick_params(labelsize="x-small", labelrotation=45, pad=1)
    axis.set_label_text(label, fontsize="small", **_style.PLAIN)


def _legend(probs: list[float], kind: Kind) -> list[tuple[Any, str]]:
    levels = zip(_style.shades(len(probs)), probs, strict=True)
    return [(_style.swatch(shade), f"{percent(p)} {_KINDS[kind]}") for shade, p in levels]
