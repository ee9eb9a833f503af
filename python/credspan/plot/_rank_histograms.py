"""Rank plots (Vehtari et al., 2021): where each chain's draws fall among all the draws."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, Never, cast

import numpy as np

from credspan._stats.interval_ends import quantile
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
from credspan._words import listing
from credspan.plot import _chains, _style
from credspan.plot._chains import DIVERGENT, Run, Series
from credspan.plot._legends import Legend
from credspan.plot._overlays import Labels, Names, Request
from credspan.plot._style import Caption, Colors, Look

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_BINS = 20
_PARTS = 4
# In a crowd's map, the darkest shade is this many times an even share.
_DARKEST = 3


@documented
def rank(
    draws: DrawsLike,
    *,
    overlay: bool = False,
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
    """Draw a histogram for each chain of its draws' ranks among all the draws.

    Chains that have mixed all give flat histograms. Divergences are ticks at their ranks, and a
    chain that the notes of `summary` name has a "!". More than 8 chains are the rows of a map,
    darker where a chain has more draws. A single chain is cut into quarters, which are compared.

    Parameters
    ----------
    overlay
        Whether the input is a dict of up to 8 runs. Each gets a colour and panels of its own, since
        its chains are ranked among its own draws.
    names
        A name for each parameter, for input that has none.
    color
        A colour for all chains, a list with one for each, or a dict by chain number.

    Returns
    -------
    Axes or Figure
        The Axes for one parameter; a Figure for up to 48.

    See Also
    --------
    trace : The same chains against time.

    Examples
    --------
    >>> chains = np.random.default_rng(0).normal(size=(2, 1000))
    >>> [label.get_text() for label in rank(chains, chain_axis=0).get_yticklabels()]
    ['0', '1']
    """
    options = options_from(locals())
    shown, runs = _chains.load(draws, options, Request.of(locals()))
    cells = [(name, run) for name in shown.names for run in runs if run.has(name)]
    count, most = len(cells), max(run.count for run in runs)
    columns = count if count <= 3 else min(math.ceil(math.sqrt(count)), 6)
    columns = max(columns // len(runs), 1) * len(runs)
    is_crowd = any(run.is_crowd for run in runs)
    height = min(2.2 + most / 100, 6) if is_crowd else 1.0 + 0.32 * max(most, _PARTS)
    owner, canvases, legend = _chains.panels(count, ax, 3.0, height, columns)
    colors = {}
    for at, (canvas, (name, run)) in enumerate(zip(canvases, cells, strict=True)):
        panel, series, looks = canvas.ax, run.series(name), run.looks(canvas)
        colors[run] = looks[0].color
        if dropped := max(map(len, series.burn_in)):
            note = f"without the first {dropped:,} draws, which were dropped as burn-in"
            legend.add_note(run.note(note))
        if is_cut := len(series.values) == 1:
            series, looks = _quarters(series), looks * _PARTS
        shares, marks = _ranks(series)
        if run.is_crowd:
            _draw_map(panel, shares, looks[0], run, legend)
        else:
            _draw_histograms(panel, shares, looks, legend)
            texts = [
                f"{c + 1}" if is_cut else run.chain_name(c).partition(" ")[2]
                for c in range(len(shares))
            ]
            panel.set_yticks(range(len(shares)), texts)
        if len(marks):
            offset = 0 if run.is_crowd else 0.47
            panel.plot(
                marks[:, 0], marks[:, 1] + offset, color=_style.ink(), **DIVERGENT | {"ms": 4}
            )
            legend.add_mark(_style.stroke(color=_style.ink(), **DIVERGENT), "divergent")
        canvas.limits("x", (0, 1))
        panel.set_ylim(len(shares) - (0.5 if run.is_crowd else 0.35), -0.5)
        panel.set_xticks([0, 0.5, 1], ["0", "0.5", "1"])
        panel.spines["left"].set_visible(False)
        panel.tick_params(axis="y", length=0)
        caption = shown.captions[name]
        if overlay and run.entry:
            caption = Caption(f"{caption.as_markup(30)} ({run.entry.as_markup(30)})", True)
        panel.set_title("", fontsize="medium").set(**caption.arguments(30))
        if at % columns == 0 or overlay:
            canvas.name("y", Caption("quarter of the chain" if is_cut else run.unit), 30)
        if at + columns >= count:
            canvas.name("x", Caption("rank among all draws"), 30)
    for run, own in colors.items():
        legend.add_posterior(_style.stroke(color=own, lw=4), run.entry)
    legend.above(owner)
    return cast("Axes | Figure", owner)


def _quarters(series: Series) -> Series:
    values, weights, divergent = (
        None if chains is None else np.array_split(chains[0], _PARTS) for chains in series[:3]
    )
    return Series(cast(Any, values), weights, divergent, [])


def _ranks(series: Series) -> tuple[Floats, Floats]:
    """Each chain's mass in each bin over an even share, and the (rank, chain) of divergences.

    Tied draws are spread evenly over the ranks that they share.
    """
    count, values = len(series.values), np.concatenate(series.values)
    chains = np.repeat(np.arange(count), [len(chain) for chain in series.values])
    known = ~np.isnan(values)
    if not known.any():
        return np.zeros((count, _BINS)), np.empty((0, 2))
    weights = None if series.weights is None else np.concatenate(series.weights)[known]
    values, chains, cuts = values[known], chains[known], np.linspace(0, 1, _BINS + 1)
    edges: Any = quantile(values, cuts[1:-1], method="inverted_cdf", weights=weights)
    # A cell is the stretch between two edges, or the draws that are equal to an edge.
    cells = np.searchsorted(edges, values, "left") + np.searchsorted(edges, values, "right")
    width = 2 * len(edges) + 1
    mass = np.bincount(chains * width + cells, weights, count * width).reshape(count, width)
    below: Floats = np.c_[np.zeros(count), mass.cumsum(axis=1)]
    pooled: Floats = below.sum(axis=0) / below[:, -1].sum()
    at_cuts = np.array([np.interp(cuts, pooled, row) / (row[-1] or 1) for row in below])

    marks = np.empty((0, 2))
    if series.divergent is not None and (flags := np.concatenate(series.divergent)[known]).any():
        fine: Any = quantile(
            values, np.arange(1, 200) / 200, method="inverted_cdf", weights=weights
        )
        ranks = (np.searchsorted(fine, values[flags]) + 0.5) / 200
        marks = np.unique(np.c_[ranks, chains[flags]], axis=0)
    return np.diff(at_cuts) * _BINS, marks


def _draw_histograms(ax: Any, shares: Floats, looks: list[Look], legend: Legend) -> None:
    """A histogram on each row, with a line at the height of an even share."""
    unit, cuts = 0.8 / max(shares.max(), 1.8), np.linspace(0, 1, _BINS + 1)
    for row, (heights, look) in enumerate(zip(shares, looks, strict=False)):
        floor = row + 0.38
        face = _style.matplotlib("colors").to_rgba(look.color, 0.45)
        ax.stairs(
            floor - unit * heights, cuts, baseline=floor, fill=True, fc=face, ec=look.color, lw=0.8
        )
        (line,) = ax.plot([0, 1], [floor - unit] * 2, color=_style.ink(), lw=0.7, ls=(0, (3, 2)))
    legend.add_mark(line, "even share")


def _draw_map(ax: Any, shares: Floats, look: Look, run: Run, legend: Legend) -> None:
    """A row of shades for each chain, with the chains that the notes name marked at the right."""
    colors = _style.matplotlib("colors")
    shades = colors.LinearSegmentedColormap.from_list(
        "", [(0, "white"), (0.65, look.color), (1, "#101820")]
    )
    extent = (0, 1, len(shares) - 0.5, -0.5)
    ax.imshow(
        shares, shades, vmin=0, vmax=_DARKEST, extent=extent, aspect="auto", interpolation="none"
    )
    ax.locator_params(axis="y", integer=True, nbins=5)
    for share, text in (0, "none"), (1, "even share"), (_DARKEST, f"{_DARKEST}× or more"):
        patch = _style.matplotlib("patches").Patch(fc=shades(share / _DARKEST), ec="0.6", lw=0.5)
        legend.add_mark(patch, text)
    beside = {
        "transform": ax.get_yaxis_transform(),
        "clip_on": False,
        "color": _style.LOOKS[1].color,
    }
    if run.suspects:
        (marks,) = ax.plot([1.03] * len(run.suspects), run.suspects, "<", ms=5, **beside)
        units = f"{run.unit}{'s' * (len(run.suspects) > 1)}"
        legend.add_mark(marks, run.caption(f"{units} {listing(map(str, run.suspects))} !"))
