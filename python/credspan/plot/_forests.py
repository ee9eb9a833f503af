"""Forest plots: one row of nested intervals for each parameter."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, Literal, Never

import numpy as np
from numpy.typing import ArrayLike

from credspan._stats.highest_density import hpd_region, mode
from credspan._stats.interval_ends import eti, hpd, quantile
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

if TYPE_CHECKING:
    from collections.abc import Sequence

    from matplotlib.axes import Axes

_KINDS = {"region": "highest density", "hpd": "shortest", "eti": "equal tails"}

# Beyond this many rows the figure stops growing, and only some are named.
_MAX_NAMED = 250


@documented
def forest(
    posterior: PosteriorLike,
    prob: ArrayLike = (0.5, 0.95),
    *,
    kind: Literal["region", "hpd", "eti"] = "region",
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
    """Draw one row for each parameter, with a thicker line for each narrower level.

    Parameters
    ----------
    prob
        One level or several.
    kind
        ``"region"`` draws every piece of `hpd_region` and ``"hpd"`` the shortest interval, each
        with the mode; ``"eti"`` draws the equal-tail interval with the median.
    names
        A name for each parameter.
    ax
        The Axes to draw on.

    Returns
    -------
    Axes

    See Also
    --------
    density : The whole density of each parameter.

    Examples
    --------
    >>> draws = np.random.default_rng(0).normal([0, 3], 1, (1000, 2))
    >>> [label.get_text() for label in forest(draws, names=["a", "b"]).get_yticklabels()]
    ['a', 'b']
    """
    options = options_from(locals())
    if kind not in _KINDS:
        raise ValueError(f'kind must be "region", "hpd" or "eti", not {kind!r}')
    probs, marginals = _style.nested(prob), Marginals(posterior, options, names)
    if kind == "region":
        pieces = marginals(hpd_region, probs)
    else:
        pieces = np.moveaxis(marginals(hpd if kind == "hpd" else eti, probs), 0, -1)[..., None, :]
    points = marginals(quantile, 0.5) if kind == "eti" else marginals(mode)

    count = len(marginals.names)
    named = range(0, count, math.ceil(count / _MAX_NAMED))
    labels = [_style.wrapped(marginals.names[row], 60) for row in named]
    lines = [label.splitlines() or [""] for label in labels]
    longest = max(len(line) for label in lines for line in label)
    pitch = 0.08 + 0.15 * max(map(len, lines))
    ax = _style.axes(ax, 4.8 + 0.08 * longest, 1.0 + pitch * len(named))
    ax.set_yticks(named, labels, **_style.PLAIN)
    ax.set_ylim(count - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.tick_params(axis="x", labeltop=count > 30)
    ax.spines["left"].set_visible(False)
    ax.grid(axis="both", color="0.92", lw=0.6)
    ax.set_axisbelow(True)

    # (row, lower, upper) for each level.
    levels = [
        np.reshape(
            [(row, *ends) for row in range(count) for ends in marginals.segments(row, level[row])],
            (-1, 3),
        )
        for level in pieces
    ]
    ends = np.concatenate([points, *(level[:, 1:].ravel() for level in levels)])
    ends = ends[np.isfinite(ends)] if np.isfinite(ends).any() else np.zeros(1)
    margin = 0.04 * np.ptp(ends) or 0.1 * abs(ends[0]) or 1.0
    view = ends.min() - margin, ends.max() + margin
    scale = len(named) / count
    entries = []
    for level, p, width in zip(levels, probs, np.linspace(1.5, 5, len(probs)), strict=True):
        rows, (lower, upper) = level[:, 0], np.clip(level[:, 1:], *view).T
        ax.hlines(rows, lower, upper, color=_style.BLUE, lw=width * scale)
        # A piece too short to see, such as a spike, still gets a mark.
        short = upper - lower < margin / 10
        ax.plot(lower[short], rows[short], "|", color=_style.BLUE, markersize=(4 + width) * scale)
        entries.append((_style.stroke(color=_style.BLUE, lw=width), percent(p)))
    dot: dict[str, Any] = {
        "marker": "o",
        "ls": "",
        "mfc": "white",
        "mec": _style.INK,
        "mew": 0.9 * scale,
    }
    (dots,) = ax.plot(points, range(count), markersize=4.5 * scale, **dot)
    for row in np.flatnonzero(np.isnan(points)).tolist():
        ax.text(np.mean(view), row, "undefined", color=_style.GREY, ha="center", va="center")
    ax.set_xlim(view)
    entries[0] = entries[0][0], f"{entries[0][1]} {_KINDS[kind]}"
    entries.append((dots, "median" if kind == "eti" else "mode"))
    _style.legend(ax, entries, 4, lift=14 if count > 30 else 0)
    return ax
