"""Forest plots: one row of nested intervals for each parameter."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Never, cast

import numpy as np
from numpy.typing import ArrayLike

from credspan._stats.diagnostics import read_kind
from credspan._stats.highest_density import hpd_region, mode
from credspan._stats.interval_ends import eti, hpd, quantile
from credspan._types.coercion import Floats, real_numbers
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
    Variables,
    Weights,
    options_from,
)
from credspan.plot import _canvas, _style
from credspan.plot._canvas import Canvas
from credspan.plot._marginals import Marginals
from credspan.plot._overlays import Labels, Log, Names, Overlay, Request, Truths
from credspan.plot._style import Caption, Colors, Look

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_KINDS = {"region": "highest density", "hpd": "shortest", "eti": "equal tails"}

# Beyond this many rows the figure stops growing, and only some are named.
_MAX_NAMED = 250


class _Rows(NamedTuple):
    """One posterior's numbers."""

    names: list[str]
    levels: list[Floats]
    """For each level, (parameter, lower, upper) of every piece."""
    points: Floats
    doubtful: np.ndarray


@documented
def forest(
    posterior: PosteriorLike,
    prob: ArrayLike = (0.5, 0.95),
    *,
    kind: Literal["region", "hpd", "hdi", "eti"] = "region",
    overlay: bool = False,
    sort: bool | Literal["ascending", "descending"] = False,
    ref: float | None = None,
    rope: tuple[float, float] | None = None,
    truths: Truths = None,
    log: Log = False,
    names: Names = None,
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
) -> Axes:
    """Draw one row for each parameter, with a thicker line for each narrower level.

    Several posteriors stand one under another within each row. A row that `summary` marks as
    doubtful has a "!" at its right.

    Parameters
    ----------
    prob
        One level or several.
    kind
        ``"region"`` draws every piece of `hpd_region` and ``"hpd"`` the shortest interval, each
        with the mode; ``"eti"`` draws the equal-tail interval with the median.
    sort
        True or ``"ascending"`` puts the row with the lowest dot at the top, and ``"descending"``
        the highest. The first posterior that has a parameter decides its place.
    ref
        A reference value, such as 0 or 1, to mark with a line.
    rope
        A range, such as a region of practical equivalence, to shade.
    log
        Whether the axis, which all rows share, is logarithmic. It changes no interval.
    names
        A name for each parameter, for input that has none.

    Returns
    -------
    Axes

    See Also
    --------
    density : The whole density of each parameter.

    Examples
    --------
    >>> draws = np.random.default_rng(0).normal([3, 0], 1, (1000, 2))
    >>> ax = forest(draws, names=["a", "b"], sort=True, ref=0)
    >>> [label.get_text() for label in ax.get_yticklabels()]
    ['b', 'a']
    """
    options = options_from(locals())
    shown, probs = Overlay(posterior, options, Request.of(locals())), _style.nested(prob)
    chosen = read_kind(kind)
    if sort not in (True, False, "ascending", "descending"):
        raise ValueError(f'sort must be True, False, "ascending" or "descending", not {sort!r}')
    if shown.logs and shown.logs != set(shown.names):
        raise ValueError("a forest's rows share one axis, so pass log=True or choose variables=")
    references, limits = _read_marks(ref, rope, bool(shown.logs))
    found = [_rows(layer, probs, chosen) for layer in shown.layers]
    order = _sorted(shown.names, found, sort)

    canvas = _canvas.single(ax, *_size(shown))
    canvas.rows |= {name: shown.captions[name] for name in order if name not in canvas.rows}
    looks, places = canvas.looks(shown.colors), {name: y for y, name in enumerate(canvas.rows)}
    true = np.array([(shown.truth(name), places[name]) for name in order])
    view = _view(found, np.r_[true[:, 0], references, limits], bool(shown.logs))
    view = canvas.limits("x", view, bool(shown.logs))
    scale = min(1.0, _MAX_NAMED / len(places))
    for rows, look in zip(found, looks, strict=True):
        heights = np.array([places[name] for name in rows.names], float)
        canvas.stacked.append(_Drawn(_draw(canvas.ax, rows, heights, look, view, scale)))
    for number, drawn in enumerate(each for each in canvas.stacked if isinstance(each, _Drawn)):
        drawn.shift_to((number - (canvas.layers - 1) / 2) * 0.8 / (canvas.layers + 0.5))
    _name_rows(canvas)
    _draw_marks(canvas, true, references, limits)

    dot = "median" if chosen == "eti" else "mode"
    samples = [_style.stroke(color=looks[0].color, lw=width) for width in _widths(len(probs))]
    texts = [f"{percent(probs[0])} {_KINDS[chosen]}", *map(percent, probs[1:]), dot]
    canvas.legend.add_levels(
        zip([*samples, _style.stroke(**_dot(looks[0], 1))], map(Caption, texts), strict=True),
        f"{_style.levels_text(probs, _KINDS[chosen])}, and {dot}",
    )
    for look, entry in zip(looks, shown.entries, strict=True):
        canvas.legend.add_posterior(_style.stroke(**_dot(look, 1) | {"ls": "-", "lw": 2}), entry)
    if any(rows.doubtful.any() for rows in found):
        canvas.legend.add_mark(
            _style.stroke(marker="$!$", ls="", color=_style.ink()), "doubtful: see summary"
        )
    canvas.label(looks, shown.entries)
    canvas.legend.above(canvas.ax, lift=14 if len(places) > 30 else 0)
    return cast("Axes", canvas.ax)


def _read_marks(ref: Any, rope: Any, is_log: bool) -> tuple[Floats, Floats]:
    references = real_numbers([] if ref is None else ref, "ref").ravel()
    limits = real_numbers([] if rope is None else rope, "rope")
    if rope is not None and not (limits.shape == (2,) and limits[0] < limits[1]):
        raise ValueError(f"rope must be (lower, upper) with lower < upper, not {rope!r}")
    if not np.isfinite(references).all() or (is_log and (references <= 0).any()):
        raise ValueError(f"ref must be a {'positive' if is_log else 'finite'} number, not {ref!r}")
    return references, limits


def _rows(layer: Marginals, probs: list[float], kind: str) -> _Rows:
    if kind == "region":
        pieces = layer(hpd_region, probs)
    else:
        pieces = np.moveaxis(layer(hpd if kind == "hpd" else eti, probs), 0, -1)[..., None, :]
    rows = range(len(layer.names))
    levels = [
        np.reshape([(r, *ends) for r in rows for ends in layer.segments(r, level[r])], (-1, 3))
        for level in pieces
    ]
    points = layer(quantile, 0.5) if kind == "eti" else layer(mode)
    return _Rows(layer.names, levels, points, np.array(layer.doubtful(probs[0], kind), bool))


def _sorted(names: list[str], found: list[_Rows], sort: Any) -> list[str]:
    if not sort:
        return names
    points = {n: x for rows in found[::-1] for n, x in zip(rows.names, rows.points, strict=True)}
    keys = np.array([points[name] for name in names]) * (-1 if sort == "descending" else 1)
    return [names[at] for at in np.argsort(keys, kind="stable")]


def _size(shown: Overlay) -> tuple[float, float]:
    """The inches that a new figure needs."""
    longest, lines = np.max([caption.size() for caption in shown.captions.values()], axis=0)
    pitch = 0.08 + max(0.15 * lines, 0.11 * len(shown.layers))
    return 4.8 + 0.08 * longest, 1.2 + pitch * min(len(shown.names), _MAX_NAMED)


def _view(found: list[_Rows], marks: Floats, is_log: bool) -> tuple[float, float]:
    ends = np.concatenate([marks, *(np.r_[r.points, r.levels[0][:, 1:].ravel()] for r in found)])
    if is_log:
        low, high = _style.padded(np.log10(ends[ends > 0]))
        return 10**low, 10**high
    return _style.padded(ends)


def _widths(levels: int) -> Floats:
    return np.linspace(1.4, 4.2, levels) if levels > 1 else np.array([2.0])


def _dot(look: Look, scale: float) -> dict[str, Any]:
    sizes = {"markersize": 5 * scale, "mew": 1.1 * scale}
    return {"marker": look.marker, "ls": "", "mfc": "white", "color": look.color, **sizes}


def _draw(
    ax: Any, rows: _Rows, heights: Floats, look: Look, view: tuple[float, float], scale: float
) -> list[Any]:
    """Draw one posterior at the middle of each row, and return what was drawn."""
    artists, on_screen = [], ax.xaxis.get_transform().transform
    for level, width in zip(rows.levels, _widths(len(rows.levels)), strict=True):
        y, (lower, upper) = heights[level[:, 0].astype(int)], np.clip(level[:, 1:], *view).T
        artists.append(ax.hlines(y, lower, upper, color=look.color, lw=width * scale))
        # A piece too short to see, such as a point mass, still gets a mark.
        short = on_screen(upper) - on_screen(lower) < np.ptp(on_screen(np.array(view))) / 270
        artists += ax.plot(lower[short], y[short], "|", color=look.color, ms=(4 + width) * scale)
    artists += ax.plot(np.clip(rows.points, *view), heights, **_dot(look, scale))
    beside = {"transform": ax.get_yaxis_transform(), "va": "center_baseline"}
    for y in heights[np.isnan(rows.points)]:
        artists.append(ax.text(0.5, y, "undefined", color=_style.GREY, ha="center", **beside))
    size = _style.matplotlib("font_manager").FontProperties().get_size_in_points()
    for y in heights[rows.doubtful]:
        mark = {"color": look.color, "weight": "bold", "size": max(size * scale, 1)}
        artists.append(ax.text(1.01, y, "!", **mark, **beside))
    return artists


class _Drawn:
    """The artists of one posterior, which move within their rows when another joins them."""

    def __init__(self, artists: list[Any]) -> None:
        self._artists, self._offset = artists, 0.0

    def shift_to(self, offset: float) -> None:
        step, self._offset = offset - self._offset, offset
        for artist in self._artists if step else ():
            if hasattr(artist, "get_segments"):
                artist.set_segments([ends + np.array([0, step]) for ends in artist.get_segments()])
            elif hasattr(artist, "get_ydata"):
                artist.set_ydata(artist.get_ydata() + step)
            else:
                artist.set_y(artist.get_position()[1] + step)


def _name_rows(canvas: Canvas) -> None:
    ax, captions = canvas.ax, list(canvas.rows.values())
    every = math.ceil(len(captions) / _MAX_NAMED)
    _style.name_ticks(ax.yaxis, range(0, len(captions), every), captions[::every], 60)
    ax.set_ylim(len(captions) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.tick_params(axis="x", labeltop=len(captions) > 30)
    _style.ticks(ax.xaxis, 7)
    ax.spines["left"].set_visible(False)
    ax.grid(axis="both", color="0.93", lw=0.6)
    ax.set_axisbelow(True)


def _draw_marks(canvas: Canvas, true: Floats, references: Floats, limits: Floats) -> None:
    """The true values, as (value, row), the reference lines and the shaded range."""
    ax = canvas.ax
    for value in references:
        ax.axvline(value, color="0.3", lw=0.9, zorder=1)
    if len(limits):
        span = ax.axvspan(*np.clip(limits, *sorted(ax.get_xlim())), color="0.88", lw=0, zorder=0)
        canvas.legend.add_mark(span, "{:g} to {:g}".format(*limits).replace("-", "−"))
    if np.isfinite(true[:, 0]).any():
        (crosses,) = ax.plot(*true.T, "x", color=_style.ink(), ms=6, mew=1.3, zorder=4)
        canvas.legend.add_mark(crosses, "true value")
