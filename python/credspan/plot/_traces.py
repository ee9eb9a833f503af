"""Trace plots: each chain against its step."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, NamedTuple, Never, cast

import numpy as np

from credspan._types.coercion import Floats
from credspan._types.docstrings import documented
from credspan._types.inputs import DrawsLike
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
from credspan.plot import _style
from credspan.plot._canvas import Canvas
from credspan.plot._chains import DIVERGENT, Run, Series
from credspan.plot._legends import Legend
from credspan.plot._overlays import Labels, Log, Names, Request, Truths
from credspan.plot._style import LOOKS, Caption, Colors, Look

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Longer chains are drawn as the range and mean of each window, as their lines would be solid ink.
_MOST_STEPS = 2000
_WINDOWS = 250
# The vertices for a whole figure's few chains, and for one panel's crowd.
_VERTICES, _CROWD_VERTICES = 120_000, 30_000
_MOST_HIGHLIGHTED = 5


class _Windows(NamedTuple):
    """A chain cut into windows of consecutive steps."""

    steps: Floats
    lowest: Floats
    mean: Floats
    highest: Floats


@documented
def trace(
    draws: DrawsLike,
    *,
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
) -> Axes | Figure:
    """Draw each chain against its step, with a panel for each parameter.

    Dropped burn-in has a grey background, divergences are ticks along the bottom, and a chain that
    the notes of `summary` name has a "!". Long chains show the range and the mean of each window of
    steps. More than 8 chains are faint lines under their median, and only named ones stand out.

    Parameters
    ----------
    names
        A name for each parameter, for input that has none.
    log
        The names of the parameters that get a log axis, or True for all.
    color
        A colour for all chains, a list with one for each, or a dict by chain number.

    Returns
    -------
    Axes or Figure
        The Axes for one parameter; a Figure for up to 48.

    See Also
    --------
    rank : Shows small differences between chains more clearly.

    Examples
    --------
    >>> chains = np.random.default_rng(0).normal(size=(2, 1000))
    >>> ax = trace(chains, chain_axis=0, burn_in=100)
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['chain 0', 'chain 1', 'burn-in']
    """
    options = options_from(locals())
    run = Run(draws, options, Request.of(locals()), ax)
    count = len(run.shown.names)
    columns = 1 if count <= 5 else 2 if count <= 16 else 3
    owner, canvases, legend = run.panels(7.0 if columns == 1 else 5.0, 1.45, columns)
    is_timed = not run.layer.blocks[0].independent
    for at, (canvas, name) in enumerate(zip(canvases, run.shown.names, strict=True)):
        series, looks, is_log = run.series(name), run.looks(canvas), name in run.shown.logs
        if run.is_crowd:
            _draw_crowd(canvas.ax, series, run, looks[0], legend if at == 0 else Legend())
        else:
            _draw_few(canvas.ax, series, run, looks, legend if at == 0 else Legend(), is_log)
        _draw_marks(canvas, series, legend)
        if math.isfinite(truth := run.shown.truth(name)):
            legend.add_mark(canvas.ax.axhline(truth, **_style.dotted()), "true value")
        canvas.limits("y", _view(series, truth, is_log), is_log)
        canvas.name("y", run.shown.captions[name], 16 if count > 1 else 30)
        _style.ticks(canvas.ax.yaxis, 5)
        if at + columns >= count:
            step = "step" if run.unit == "walker" else "draw"
            canvas.name("x", Caption(step if is_timed else "row (not in time order)"), 40)
    canvases[0].ax.xaxis.set_major_formatter("{x:,.0f}")
    canvases[0].ax.locator_params(axis="x", nbins=6, integer=True)
    if count > 1:
        owner.align_ylabels()
    legend.above(owner)
    return cast("Axes | Figure", owner)


def _whole(series: Series, chain: int) -> tuple[Floats, Floats | None]:
    """A chain's values and weights, with its burn-in."""
    dropped, weights = series.burn_in[chain], series.weights
    joined = None if weights is None else np.r_[np.ones(len(dropped)), weights[chain]]
    return np.r_[dropped, series.values[chain]], joined


def _windows(values: Floats, weights: Floats | None, width: int) -> _Windows:
    starts, counted = np.arange(0, len(values), width), np.isfinite(values)
    weights = counted * (1.0 if weights is None else weights)
    with np.errstate(invalid="ignore", over="ignore"):
        mean = np.add.reduceat(np.where(counted, values, 0) * weights, starts)
        mean /= np.add.reduceat(weights, starts)
    lowest, highest = (extreme.reduceat(values, starts) for extreme in (np.fmin, np.fmax))
    middles = (starts + np.minimum(starts + width, len(values)) - 1) / 2
    return _Windows(middles, lowest, mean, highest)


def _length(series: Series) -> int:
    return max(len(a) + len(b) for a, b in zip(series.burn_in, series.values, strict=True))


def _entry(run: Run, text: str) -> Caption:
    """A legend's text for a chain, after the user's label for the whole run."""
    label = run.shown.entries[0]
    return Caption(text) if label is None else label._replace(text=f"{label.text}, {text}")


def _draw_few(
    ax: Any, series: Series, run: Run, looks: list[Look], legend: Legend, is_log: bool
) -> None:
    room = _VERTICES // (len(run.shown.names) * run.count)
    length = _length(series)
    width = 1 if length <= min(_MOST_STEPS, room) else math.ceil(length / min(_WINDOWS, room // 3))
    for chain, look in zip(range(len(series.values)), looks, strict=False):
        values, weights = _whole(series, chain)
        order = 3 if chain in run.suspects else 2
        if width == 1:
            ax.plot(values, color=look.color, lw=0.5, alpha=0.5, zorder=order - 1)
        else:
            steps, lowest, _, highest = _windows(values, weights, width)
            ax.fill_between(
                steps, lowest, highest, color=look.color, alpha=0.5 / (run.count + 1), lw=0
            )
        # The mean is what tells the chains apart, in grey too, where their draws overlap.
        wide = max(width, math.ceil(length / 40)) if width == 1 else width * (1 + run.count // 2)
        with np.errstate(divide="ignore", invalid="ignore"):
            steps, _, mean, _ = _windows(np.log10(values) if is_log else values, weights, wide)
        mean = _style.unlog(mean, is_log)
        if width == 1:
            ax.plot(steps, mean, color="white", lw=2.8, alpha=0.85, zorder=2.5)
        ax.plot(steps, mean, zorder=order + 1, **look.line(1.5))
        if run.count > 1 or run.shown.entries[0] is not None:
            caption = _entry(run, run.chain_name(chain)) if run.count > 1 else run.shown.entries[0]
            legend.add_posterior(_style.stroke(**look.line(1.5)), caption)
        else:
            legend.add_mark(_style.stroke(**look.line(1.5)), f"the {run.unit}")
    step = "steps" if run.unit == "walker" else "draws"
    shading = "" if width == 1 else f"; shading: range of {width:,}"
    legend.add_note(f"heavy lines: means of {wide:,} {step}{shading}")


def _draw_crowd(ax: Any, series: Series, run: Run, look: Look, legend: Legend) -> None:
    length, count = _length(series), len(series.values)
    every = math.ceil(length / max(_CROWD_VERTICES // count, 40))
    steps = np.arange(0, length, every)
    thinned = np.full((count, len(steps)), np.nan)
    for chain, row in enumerate(thinned):
        picked = _whole(series, chain)[0][::every]
        row[: len(picked)] = picked
    lines = _style.matplotlib("collections").LineCollection(
        np.stack(np.broadcast_arrays(steps, thinned), axis=-1),
        color=look.color,
        lw=0.5,
        alpha=float(np.clip(2 / math.sqrt(count), 0.15, 0.4)),
        rasterized=len(run.shown.names) > 2,
    )
    ax.add_collection(lines)
    legend.add_posterior(
        _style.stroke(color=look.color, lw=1, alpha=0.5), _entry(run, f"{count:,} {run.unit}s")
    )
    ordered, known = np.sort(thinned, axis=0), np.count_nonzero(~np.isnan(thinned), axis=0)
    median = ordered[[(known - 1) // 2, known // 2], np.arange(len(steps))].mean(axis=0)
    (line,) = ax.plot(steps, median, color=_style.ink(), lw=1, zorder=3)
    legend.add_mark(line, f"median of all {run.unit}s")
    spare = [each for each in LOOKS[1:] if each.color not in (look.color, "#000000")]
    for order, chain in enumerate(each for each in run.suspects if each < count):
        own = spare[min(order, _MOST_HIGHLIGHTED - 1)]
        (line,) = ax.plot(steps, thinned[chain], zorder=4, **own.line(1.1))
        rest = len(run.suspects) - _MOST_HIGHLIGHTED + 1
        if order < _MOST_HIGHLIGHTED:
            is_last = order == _MOST_HIGHLIGHTED - 1 and rest > 1
            legend.add_posterior(
                line, Caption(f"{rest:,} more !" if is_last else run.chain_name(chain))
            )
    if every > 1:
        legend.add_note(f"one step in {every:,}")


def _draw_marks(canvas: Canvas, series: Series, legend: Legend) -> None:
    """Burn-in and divergences, and the limits of the steps."""
    ax, length = canvas.ax, _length(series)
    starts = [len(dropped) for dropped in series.burn_in]
    # Where chains lost different numbers of draws, the stretch that only some lost is lighter.
    for end in sorted({min(starts), max(starts)} - {0}):
        fill = {"color": "0.75", "alpha": 0.5 if end == min(starts) else 0.25, "lw": 0}
        legend.add_mark(ax.axvspan(0, end, zorder=4.5, **fill), "burn-in")
    if series.divergent is not None:
        pairs = zip(starts, series.divergent, strict=True)
        steps = np.concatenate([start + np.flatnonzero(flags) for start, flags in pairs])
        if len(steps):
            # Ticks closer than a thousandth of the axis would only cover each other.
            shown = steps[np.unique(steps * 1000 // length, return_index=True)[1]]
            bottom = {"transform": ax.get_xaxis_transform(), "zorder": 5}
            ax.plot(shown, np.full(len(shown), 0.04), **bottom, color=_style.ink(), **DIVERGENT)
            legend.add_mark(
                _style.stroke(color=_style.ink(), **DIVERGENT), f"{len(steps):,} divergent"
            )
    canvas.limits("x", (0, max(length - 1, 1)))


def _view(series: Series, truth: float, is_log: bool) -> tuple[float, float]:
    """Limits that show every kept draw, and the burn-in as far as it does not dwarf them."""

    def extremes(chains: list[Floats]) -> Floats:
        values = np.concatenate(chains)
        values = values[np.isfinite(values) & (values > 0 if is_log else True)]
        ends = np.array([values.min(), values.max()] if len(values) else [])
        return np.log10(ends) if is_log else ends

    low, high = _style.padded(extremes([*series.values, np.array([truth])]), 0)
    reach = np.clip(extremes(series.burn_in), low - (high - low) / 2, high + (high - low) / 2)
    low, high = _style.padded(np.r_[low, high, reach], 0.05)
    if series.divergent is not None and any(flags.any() for flags in series.divergent):
        low -= 0.08 * (high - low)
    return _style.unlog(low, is_log), _style.unlog(high, is_log)
