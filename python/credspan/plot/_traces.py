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
from credspan.plot import _chains, _style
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
    overlay: bool = False,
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
    overlay
        Whether the input is a dict of up to 8 runs. A colour then stands for a run, not a chain,
        and each run's burn-in is a bar along the top.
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
    shown, runs = _chains.load(draws, options, Request.of(locals()))
    count = len(shown.names)
    columns = 1 if count <= 5 else 2 if count <= 16 else 3
    owner, canvases, legend = _chains.panels(count, ax, 7.0 if columns == 1 else 5.0, 1.45, columns)
    is_timed = not any(run.layer.blocks[0].independent for run in runs)
    room = _VERTICES // (count * sum(run.count for run in runs))
    described, longest = set[Run](), 2
    for at, (canvas, name) in enumerate(zip(canvases, shown.names, strict=True)):
        having, is_log = [run for run in runs if run.has(name)], name in shown.logs
        truth, views = having[0].near_median(name, shown.truth(name)), list[float]()
        for run in having:
            series, looks = run.series(name, having[0]), run.looks(canvas)
            own = Legend() if run in described else legend
            described.add(run)
            if run.is_crowd:
                _draw_crowd(canvas.ax, series, run, looks[0], own, count * len(runs))
            else:
                _draw_few(canvas.ax, series, run, looks, own, is_log, room)
            _draw_marks(canvas.ax, series, run, looks[0], legend)
            views += _view(series, truth, is_log)
            longest = max(longest, _length(series))
        if math.isfinite(truth):
            legend.add_mark(canvas.ax.axhline(truth, **_style.dotted()), "true value")
        canvas.limits("x", (0, longest - 1))
        canvas.limits("y", (min(views), max(views)), is_log)
        canvas.name("y", shown.captions[name], 16 if count > 1 else 30)
        _style.ticks(canvas.ax.yaxis, 5)
        if at + columns >= count:
            step = "step" if runs[0].unit == "walker" else "draw"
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


def _draw_few(
    ax: Any, series: Series, run: Run, looks: list[Look], legend: Legend, is_log: bool, room: int
) -> None:
    """Draw every chain, each with at most `room` vertices."""
    room = max(room, 30)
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
        sample = _style.stroke(**look.line(1.5))
        if run.is_overlaid or run.count == 1:
            if chain == 0:
                legend.add_posterior(sample, run.entry or Caption(f"the {run.unit}"))
            if chain in run.suspects:
                marked = {"marker": look.marker, "mfc": "white", "ms": 4, **look.line(1.5)}
                ax.plot(steps, mean, zorder=order + 1, markevery=0.1, **marked)
                legend.add_posterior(_style.stroke(**marked), run.caption(run.chain_name(chain)))
        else:
            legend.add_posterior(sample, run.caption(run.chain_name(chain)))
    step = "steps" if run.unit == "walker" else "draws"
    shading = "" if width == 1 else f"; shading: range of {width:,}"
    legend.add_note(run.note(f"heavy lines: means of {wide:,} {step}{shading}"))


def _draw_crowd(ax: Any, series: Series, run: Run, look: Look, legend: Legend, crowds: int) -> None:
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
        rasterized=crowds > 2,
    )
    ax.add_collection(lines)
    legend.add_posterior(
        _style.stroke(color=look.color, lw=1, alpha=0.5), run.caption(f"{count:,} {run.unit}s")
    )
    ordered, known = np.sort(thinned, axis=0), np.count_nonzero(~np.isnan(thinned), axis=0)
    median = ordered[[(known - 1) // 2, known // 2], np.arange(len(steps))].mean(axis=0)
    ink = _style.darker(look.color) if run.is_overlaid else _style.ink()
    (line,) = ax.plot(steps, median, zorder=3, **look._replace(color=ink).line(1))
    legend.add_mark(line, run.caption(f"median of all {run.unit}s"))
    spare = [each for each in LOOKS[1:] if each.color not in (look.color, "#000000")]
    for order, chain in enumerate(each for each in run.suspects if each < count):
        own = spare[min(order, _MOST_HIGHLIGHTED - 1)]
        marked = {"color": ink, "marker": own.marker, "mfc": "white", "ms": 4, "markevery": 0.1}
        style = own.line(1.1) | (marked if run.is_overlaid else {})
        (line,) = ax.plot(steps, thinned[chain], zorder=4, **style)
        rest = len(run.suspects) - _MOST_HIGHLIGHTED + 1
        if order < _MOST_HIGHLIGHTED:
            is_last = order == _MOST_HIGHLIGHTED - 1 and rest > 1
            legend.add_posterior(
                line, run.caption(f"{rest:,} more !" if is_last else run.chain_name(chain))
            )
    if every > 1:
        legend.add_note(run.note(f"one step in {every:,}"))


def _draw_marks(ax: Any, series: Series, run: Run, look: Look, legend: Legend) -> None:
    """Burn-in and divergences."""
    length, starts = _length(series), [len(dropped) for dropped in series.burn_in]
    ink, lift = look.color if run.is_overlaid else _style.ink(), 0.06 * run.number
    edge = {"transform": ax.get_xaxis_transform(), "zorder": 5, "color": ink}
    # Where chains lost different numbers of draws, the stretch that only some lost is lighter.
    for end in sorted({min(starts), max(starts)} - {0}):
        alpha = 0.5 if end == min(starts) else 0.25
        if run.is_overlaid:  # a background would cover draws that another run kept
            bar = {"lw": 4, "alpha": alpha, "solid_capstyle": "butt"}
            (mark,) = ax.plot([0, end], [0.97 - lift] * 2, **bar, **edge)
        else:
            mark = ax.axvspan(0, end, zorder=4.5, color="0.75", alpha=alpha, lw=0)
        legend.add_mark(mark, run.caption("burn-in"))
    if series.divergent is not None:
        pairs = zip(starts, series.divergent, strict=True)
        steps = np.concatenate([start + np.flatnonzero(flags) for start, flags in pairs])
        if len(steps):
            # Ticks closer than a thousandth of the axis would only cover each other.
            shown = steps[np.unique(steps * 1000 // length, return_index=True)[1]]
            ax.plot(shown, np.full(len(shown), 0.04 + lift), **edge, **DIVERGENT)
            sample = _style.stroke(color=ink, **DIVERGENT)
            legend.add_mark(sample, run.caption(f"{len(steps):,} divergent"))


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
