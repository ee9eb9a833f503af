"""Simultaneous bands, and coverage curves."""

from __future__ import annotations

import math
from collections.abc import Mapping
from itertools import cycle
from typing import TYPE_CHECKING, Any, Never

import numpy as np
from numpy.typing import ArrayLike

from credspan._audit import Coverage
from credspan._stats.interval_ends import eti, quantile
from credspan._stats.joint import bands
from credspan._types.coercion import Floats
from credspan._types.docstrings import documented
from credspan._types.inputs import DrawsLike
from credspan._types.levels import percent, read_prob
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
    from matplotlib.axes import Axes


@documented
def band(
    curves: DrawsLike,
    prob: ArrayLike = 0.95,
    *,
    x: ArrayLike | None = None,
    pointwise: bool = True,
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
    """Draw the simultaneous `band` of some curves, with their median.

    Parameters
    ----------
    curves
        Draws of a curve, such as a (draw, point) array.
    prob
        One level or several.
    x
        Where each point lies. By default, the input's own labels, or else 0, 1, 2...
    pointwise
        Whether to add `eti` at the widest level, which holds each point but not whole curves.
    ax
        The Axes to draw on.

    Returns
    -------
    Axes

    See Also
    --------
    credspan.band : The numbers that are drawn.

    Examples
    --------
    >>> x = np.linspace(0, 1, 20)
    >>> lines = np.random.default_rng(0).normal(size=(1000, 2)) @ [np.ones(20), x]
    >>> [text.get_text() for text in band(lines, 0.9, x=x).get_legend().get_texts()]
    ['90% simultaneous', '90% pointwise', 'median']
    """
    options = options_from(locals())
    probs, marginals = _style.nested(prob), Marginals(curves, options)
    if marginals.is_exact:
        raise TypeError("a band is made from draws of curves, not from a distribution or grid")
    places = _places(marginals, x)
    median = marginals(quantile, 0.5)
    ends = marginals(bands.band, probs).swapaxes(0, 1)
    tails = marginals(eti, probs[0])
    order = np.arange(len(median)) if places is None else np.argsort(places, kind="stable")
    at = order if places is None else places[order]
    median, ends, tails = median[order], ends[..., order], tails[:, order]
    if marginals.periods.all():
        # An angle's curve is followed across the wrap, with its ends on either side of it.
        period, sides = marginals.periods[0], np.array([[-1], [1]])
        median = np.unwrap(median, period=period)
        ends, tails = (median + sides * (sides * (e - median) % period) for e in (ends, tails))

    ax, entries = _style.axes(ax, 5.4), []
    for shade, p, (lower, upper) in zip(_style.shades(len(probs)), probs, ends, strict=True):
        # The edge is all there is to see of a lone point.
        ax.fill_between(
            at,
            lower,
            upper,
            color=shade,
            lw=12 if len(at) == 1 else 0,
            capstyle="butt",
            joinstyle="bevel",
        )
        entries.append((_style.swatch(shade), f"{percent(p)} simultaneous"))
    marker = "_" if len(at) == 1 else None
    if pointwise:
        dashes = ax.plot(at, tails.T, color=_style.VERMILION, lw=1, ls="--", marker=marker)
        entries.append((dashes[0], f"{percent(probs[0])} pointwise"))
    (line,) = ax.plot(at, median, color=_style.INK, lw=1.3, marker=marker)
    entries.append((line, "median"))
    ax.margins(x=0)
    if places is None:
        shown = at[:: math.ceil(len(at) / 20)]
        labels = [_style.wrapped(marginals.names[index], 24) for index in shown]
        ax.set_xticks(shown, labels, rotation=90, fontsize="small", **_style.PLAIN)
    elif x is None and (dims := marginals.blocks[0].dims):
        ax.set_xlabel(str(dims[0]), **_style.PLAIN)
    if len(marginals.blocks) == 1 and marginals.blocks[0].name is not None:
        ax.set_ylabel(_style.wrapped(marginals.blocks[0].name, 35), **_style.PLAIN)
    _style.legend(ax, entries)
    return ax


def _places(marginals: Marginals, x: ArrayLike | None) -> Any:
    """Where each point lies, as numbers or dates; None for points that have only names."""
    block, count = marginals.blocks[0], len(marginals.names)
    if x is not None:
        if np.shape(x) != (count,):
            raise ValueError(f"x must have one value for each of {count} points: {np.shape(x)}")
        return np.asarray(x)
    if len(marginals.blocks) > 1 or len(block.shape) != 1:
        return None
    labels = block.coords[0] if block.coords else None
    places = np.arange(count) if labels is None else np.asarray(labels)
    return places if places.dtype.kind in "fiuM" else None


@documented
def coverage(
    results: Coverage | Mapping[str, Coverage], prob: float | None = None, *, ax: Axes | None = None
) -> Axes:
    """Draw coverage against the true value, within two standard errors if it was simulated.

    Parameters
    ----------
    results
        What `coverage` or `binomial_coverage` returned, or a dict of such results by name.
    prob
        The level that the procedures claim, which is drawn as a dotted line.
    ax
        The Axes to draw on.

    Returns
    -------
    Axes

    See Also
    --------
    credspan.coverage : Measures what is drawn.

    Examples
    --------
    >>> import credspan as cs
    >>> wald = cs.binomial_coverage(cs.confidence.wald, 10, np.linspace(0.01, 0.99, 99))
    >>> coverage({"Wald": wald}, 0.95).get_ylabel()
    'coverage'
    """
    named = results if isinstance(results, Mapping) else {"": results}
    if not named or not all(isinstance(result, Coverage) for result in named.values()):
        raise TypeError("pass what coverage or binomial_coverage returns, or a dict of those")
    nominal = None if prob is None else read_prob(prob)
    curves = [
        (f"{name}{list(index) if index else ''}", result, (slice(None), *index))
        for name, result in named.items()
        for index in np.ndindex(result.rate.shape[1:])
    ]
    longest = max(len(label) for label, *_ in curves)
    columns = int(np.clip(60 // (longest + 7), 1, 5))
    ax = _style.axes(ax, 5.4, 3.3 + 0.18 * math.ceil(len(curves) / columns) * (1 + longest // 60))
    # Dashes as well as colours tell the curves apart, for print in grey.
    looks = zip(cycle(_style.PALETTE), cycle(["-", "--", "-.", (0, (3, 1, 1, 1, 1, 1))]))
    entries = []
    for (label, result, column), (color, dashes) in zip(curves, looks, strict=False):
        truths = _truths(result, column[1:])
        order = np.argsort(truths, kind="stable")
        at, rate, error = truths[order], result.rate[column][order], 2 * result.mcse[column][order]
        marker = "o" if len(at) <= 25 else None
        (line,) = ax.plot(at, rate, color=color, ls=dashes, lw=1.2, marker=marker, markersize=3)
        if error.any():
            ax.fill_between(
                at, *np.clip([rate - error, rate + error], 0, 1), color=color, alpha=0.2, lw=0
            )
        if label:
            entries.append((line, _style.wrapped(label, 60)))
    if nominal is not None:
        line = ax.axhline(nominal, color=_style.INK, lw=1, ls=":")
        entries.append((line, f"nominal {percent(nominal)}"))
    ax.set(xlabel="true value", ylabel="coverage")
    if entries:
        _style.legend(ax, entries, columns)
    return ax


def _truths(result: Coverage, index: tuple[Any, ...]) -> Floats:
    """What a curve is drawn against: the truths, or a vector's entry that the curve is about."""
    truths, own = result.truths, result.truths.ndim - 1
    if own and result.rate.shape[1:][-own:] != truths.shape[1:]:
        return np.arange(len(truths), dtype=np.float64)
    return truths[(slice(None), *index[len(index) - own :])]
