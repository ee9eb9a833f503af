"""Simultaneous bands and pointwise ribbons around curves."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Never, cast

import numpy as np
from numpy.typing import ArrayLike

from credspan._stats.interval_ends import eti, quantile
from credspan._stats.joint import bands
from credspan._types.coercion import Floats
from credspan._types.docstrings import documented
from credspan._types.inputs import DrawsLike
from credspan._types.levels import percent
from credspan._types.options import (
    Axis,
    Bounds,
    BurnIn,
    ChainAxis,
    NanPolicy,
    Period,
    Variables,
    Weights,
    options_from,
)
from credspan.plot import _canvas, _curves, _style
from credspan.plot._canvas import Canvas
from credspan.plot._curves import Curves
from credspan.plot._from_draws import FromDraws
from credspan.plot._legends import Legend
from credspan.plot._marginals import Marginals
from credspan.plot._overlays import Labels, Log, Overlay, Request
from credspan.plot._style import Caption, Colors, Look

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MAX_PANELS = 48
_MAX_NAMED = 20
_OBSERVED: dict[str, Any] = {"marker": "o", "ls": "", "mew": 0, "zorder": 4}


class _Ribbons(NamedTuple):
    """A posterior's numbers. The last axis of each is the parameters'."""

    median: Floats
    ends: Floats
    """(level, end, parameter)."""
    tails: Floats
    """(end, parameter) of the dashed pointwise band, or nothing."""
    periods: Floats


@documented
def band(
    curves: DrawsLike,
    prob: ArrayLike = 0.95,
    *,
    kind: Literal["simultaneous", "pointwise"] = "simultaneous",
    x: ArrayLike | str | None = None,
    observed: ArrayLike | Mapping[str, ArrayLike] | None = None,
    pointwise: bool = True,
    overlay: bool = False,
    log: Log = False,
    labels: Labels = None,
    label: str | None = None,
    color: Colors = None,
    ax: Axes | None = None,
    variables: Variables = None,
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
    """Draw a simultaneous `band` or pointwise ribbons around some curves, with their median.

    Parameters
    ----------
    curves
        Draws of a curve, such as a (draw, point) array. A second parameter axis, or a second
        variable, gives a panel for each entry.
    prob
        One level or several.
    kind
        ``"simultaneous"`` draws `band`, which holds whole curves, in all panels at once.
        ``"pointwise"`` draws `eti`, which holds each point, and needs far fewer draws.
    x
        Where each point lies, as numbers or dates, or the name of the dimension to draw along. By
        default, the input's own labels, or else 0, 1, 2...
    observed
        Data to draw as dots: an array in the shape of one draw, with NaN where there is none; a
        Series or `DataArray`, which is placed by its labels; or a pair ``(x, y)``.
    pointwise
        Whether a simultaneous band of one posterior also shows `eti` at the widest level, dashed.
    log
        True, or the names of variables, for a logarithmic y axis.

    Returns
    -------
    Axes or Figure
        The Axes for one panel; a Figure for up to 48.

    See Also
    --------
    credspan.band : The numbers of a simultaneous band.

    Examples
    --------
    >>> x = np.linspace(0, 1, 20)
    >>> lines = np.random.default_rng(0).normal(size=(1000, 2)) @ [np.ones(20), x]
    >>> [text.get_text() for text in band(lines, 0.9, x=x).get_legend().get_texts()]
    ['90% simultaneous', '90% pointwise', 'median']
    """
    options = options_from(locals())
    if kind not in ("simultaneous", "pointwise"):
        raise ValueError(f'kind must be "simultaneous" or "pointwise", not {kind!r}')
    shown = Overlay(curves, options, Request.of(locals()), match=False)
    probs, dashed = _style.nested(prob), pointwise and kind == "simultaneous" and not overlay
    layers = _aligned([_curves.find(layer.blocks, x) for layer in shown.layers])
    panels = list({(c.name, group): None for each in layers for c in each for group in c.groups})
    _canvas.check_panels(len(panels), _MAX_PANELS, ax, ", or say in x= which axis has the points")
    first = {c.name: c for each in layers[::-1] for c in each}
    data = _curves.observations(observed, list(first.values()))
    found = [_ribbons(layer, probs, kind, dashed) for layer in shown.layers]

    owner: Any
    if len(panels) == 1:
        canvases = [_canvas.single(ax, 5.6, 3.5)]
        owner, legend = canvases[0].ax, canvases[0].legend
    else:
        columns = 1 if len(panels) < 3 else min(math.ceil(math.sqrt(len(panels))), 6)
        size = (6.0, 2.3) if columns == 1 else (3.4, 2.1)
        owner, canvases = _canvas.grid(len(panels), columns, *size, share=len(first) == 1)
        legend = Legend()
    for canvas, (name, title) in zip(canvases, panels, strict=True):
        looks, is_log = canvas.looks(shown.colors), False
        for each, ribbons, look, layer in zip(layers, found, looks, shown.layers, strict=True):
            for own in each:
                if own.name == name and title in own.groups:
                    positions = own.positions[own.groups.index(title)]
                    is_log |= layer.names[positions[0]] in shown.logs
                    at = _placed(canvas, own.points, shown)
                    _draw(canvas, at, ribbons, positions, look, len(looks))
        if (name, title) in data:
            points, values = data[name, title]
            size_of_dots = float(np.clip(45 / math.sqrt(len(values) * len(panels) ** 0.5), 2.5, 5))
            at = _placed(canvas, points, shown)
            values = values + _turns(canvas, at, values)
            canvas.ax.plot(at, values, ms=size_of_dots, color=_style.ink(), **_OBSERVED)
        _finish(canvas, first[name], title, shown, is_log, isinstance(labels, str) and labels)
        canvas.label(looks, shown.entries)

    whole = " over all panels" if kind == "simultaneous" and len(panels) > 1 else ""
    entries = _style.swatches(looks[0].color, probs, kind + whole)
    heading = f"{_style.levels_text(probs, kind + whole)}, and median"
    if dashed:
        entries.append(
            (_style.stroke(**_dashes(looks[0])), Caption(f"{percent(probs[0])} pointwise"))
        )
        heading += "; pointwise dashed"
    legend.add_levels([*entries, (_style.stroke(**looks[0].line()), Caption("median"))], heading)
    shown.describe(legend, looks)
    if data:
        legend.add_mark(_style.stroke(ms=4, color=_style.ink(), **_OBSERVED), "observed")
    legend.above(owner)
    return cast("Axes | Figure", owner)


def _aligned(layers: list[list[Curves]]) -> list[list[Curves]]:
    """Put lone variables in the same panels, and place an unlabelled one as a labelled one is."""
    if any(len(each) > 1 for each in layers):
        return layers
    lone = [each[0] for each in layers]
    name = next((curves.name for curves in lone if curves.name is not None), None)
    model = next((curves for curves in lone if curves.placed_by), lone[0])
    aligned = []
    for curves in lone:
        if not curves.placed_by and curves.positions.shape == model.positions.shape:
            curves = model._replace(positions=curves.positions)
        elif not curves.placed_by and model.placed_by:
            raise ValueError(
                "one posterior's points have no labels, and differ in number; label them"
            )
        aligned.append([curves._replace(name=name)])
    return aligned


def _ribbons(layer: Marginals, probs: list[float], kind: str, dashed: bool) -> _Ribbons:
    advice = 'pass kind="pointwise" for ribbons that hold each point'
    if kind == "pointwise":
        ends = layer(eti, probs)
    elif not isinstance(layer, FromDraws):
        raise TypeError(f"a simultaneous band is made from draws of curves; {advice}")
    else:
        try:
            ends = layer(bands.band, probs)
        except ValueError as error:
            raise ValueError(f"{error}. Or {advice}") from None
    tails = layer(eti, probs[0]) if dashed else np.empty((0, len(layer.names)))
    return _Ribbons(layer(quantile, 0.5), ends.swapaxes(0, 1), tails, layer.periods)


def _placed(canvas: Canvas, points: np.ndarray, shown: Overlay) -> np.ndarray:
    """Where points lie on the axis. Those with names take the next free places."""
    if points.dtype.kind != "U":
        return points
    for name in points.tolist():
        canvas.rows.setdefault(name, shown.captions.get(name, Caption(name)))
    places = {name: at for at, name in enumerate(canvas.rows)}
    return np.array([places[name] for name in points.tolist()])


def _dashes(look: Look) -> dict[str, Any]:
    return {"color": look.color, "lw": 0.8, "ls": (0, (3, 2))}


def _turns(canvas: Canvas, at: np.ndarray, angles: Floats) -> Floats:
    """The whole periods that bring angles nearest to the first curve of angles in a panel."""
    if canvas.angles is None:
        return np.zeros(len(angles))
    places, median, period = canvas.angles
    nearest = np.interp(canvas.ax.convert_xunits(at), places, median)
    turns: Floats = period * np.round((nearest - angles) / period)
    return turns


def _draw(
    canvas: Canvas,
    at: np.ndarray,
    ribbons: _Ribbons,
    positions: np.ndarray,
    look: Look,
    layers: int,
) -> None:
    ax, order = canvas.ax, np.argsort(at, kind="stable")
    at, (median, ends, tails, periods) = at[order], (a[..., positions[order]] for a in ribbons)
    if periods.all():
        # An angle's curve is followed across the wrap, with its ends on either side of it.
        period, sides, known = periods[0], np.array([[-1], [1]]), ~np.isnan(median)
        median[known] = np.unwrap(median[known], period=period)
        if known.any():
            median += _turns(canvas, at[known], median[known])[0]
            ax.xaxis.update_units(at)
            canvas.angles = canvas.angles or (ax.convert_xunits(at[known]), median[known], period)
        ends = median + sides * (sides * (ends - median) % period)
        tails = median + sides[: len(tails)] * (sides[: len(tails)] * (tails - median) % period)
    # The edge is all there is to see of a lone point.
    edge = {"lw": 12 if len(at) == 1 else 0, "capstyle": "butt", "joinstyle": "bevel"}
    for lower, upper in ends:
        alpha = _style.opacity(len(ends), layers)
        ax.fill_between(at, lower, upper, color=look.color, alpha=alpha, **edge)
    marker = "_" if len(at) == 1 else None
    for tail in tails:
        ax.plot(at, tail, marker=marker, **_dashes(look))
    if layers > 1:  # in grey, only its edges say whose a ribbon is
        ax.plot(at, ends[0].T, **look.line(0.5))
    ax.plot(at, median, marker=marker, zorder=3, **look.line(1.6))


def _finish(
    canvas: Canvas, curves: Curves, title: str, shown: Overlay, is_log: bool, markup: Any
) -> None:
    """Set the limits, ticks and names of one panel."""
    ax = canvas.ax
    if is_log:
        ax.set_yscale("log")
    ax.margins(x=0.01)
    canvas.show_data()
    is_narrow = ax.bbox.width / ax.figure.dpi < 3.6
    if canvas.rows:
        every = math.ceil(len(canvas.rows) / (_MAX_NAMED // (1 + is_narrow)))
        captions = list(canvas.rows.values())[::every]
        _style.name_ticks(ax.xaxis, range(0, len(canvas.rows), every), captions, 24)
        is_long = sum(caption.size()[0] + 2 for caption in captions) > (30 if is_narrow else 60)
        ax.tick_params(axis="x", labelrotation=90 if is_long else 0, labelsize="small")
    elif curves.points.dtype.kind in "MO":
        dates, zone = _style.matplotlib("dates"), getattr(curves.points[0], "tzinfo", None)
        # With fewer than these, some spans have no spacing that Matplotlib accepts.
        few = {dates.YEARLY: 5, dates.MONTHLY: 7, dates.DAILY: 8}
        few |= dict.fromkeys([dates.HOURLY, dates.MINUTELY, dates.SECONDLY], 8)
        locator = dates.AutoDateLocator(zone, minticks=3, maxticks=few if is_narrow else 10)
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, zone))
    elif curves.points.dtype.kind in "iu" and ax.get_xscale() == "linear":
        ax.xaxis.get_major_locator().set_params(integer=True)
    cell = ax.get_subplotspec()
    across, along = curves.dims
    if along is not None and ax.xaxis.get_major_ticks(1)[0].label1.get_visible():
        canvas.name("x", shown.caption(along), 35)
    if (markup or curves.name is not None) and (not title or cell.is_first_col()):
        canvas.name("y", Caption(markup, True) if markup else shown.caption(curves.name), 30)
    if title:
        is_number = title.replace(".", "").removeprefix("-").isdecimal()
        heading = f"{across} {title}" if across and is_number else title
        ax.set_title("", fontsize="medium").set(**Caption(heading).arguments(35))
