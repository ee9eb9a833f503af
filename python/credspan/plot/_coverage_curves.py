"""Coverage against the true value."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from credspan._audit import Coverage
from credspan._types.coercion import Floats
from credspan._types.docstrings import documented
from credspan._types.levels import percent, read_prob
from credspan.plot import _canvas, _style
from credspan.plot._style import Caption, Colors

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@documented
def coverage(
    results: Coverage | Mapping[str, Coverage],
    prob: float | None = None,
    *,
    labels: Mapping[str, str] | None = None,
    label: str | None = None,
    color: Colors = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw coverage against the true value, within two standard errors if it was simulated.

    Parameters
    ----------
    results
        What `coverage` or `binomial_coverage` returned, or a dict of such results by name.
    prob
        The level that the procedures claim, which is drawn as a dotted line.
    labels
        Matplotlib markup to show in place of some of the dict's names.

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
    named = results if isinstance(results, Mapping) else {label or "": results}
    if not named or not all(isinstance(result, Coverage) for result in named.values()):
        raise TypeError("pass what coverage or binomial_coverage returns, or a dict of those")
    if label is not None and isinstance(results, Mapping):
        raise ValueError("the dict's keys are the labels, so leave out label")
    markup = labels or {}
    if unknown := [key for key in markup if key not in named]:
        raise ValueError(f"labels names {unknown[0]!r}, which is not one of {list(named)}")
    nominal = None if prob is None else read_prob(prob)
    colors = dict(zip(named, _canvas.read_colors(color, list(named)), strict=True))
    curves = [
        (name, at) for name, result in named.items() for at in np.ndindex(result.rate.shape[1:])
    ]
    canvas = _canvas.single(ax, 5.4, 3.3 + 0.18 * math.ceil(len(curves) / 3))
    drawn, looks = canvas.ax, canvas.looks([colors[name] for name, _ in curves])
    for (name, index), look in zip(curves, looks, strict=True):
        result, column = named[name], (slice(None), *index)
        truths = _truths(result, index)
        order = np.argsort(truths, kind="stable")
        at, rate, error = truths[order], result.rate[column][order], 2 * result.mcse[column][order]
        marker = look.marker if len(at) <= 25 else None
        (line,) = drawn.plot(at, rate, marker=marker, markersize=3, **look.line(1.2))
        if error.any():
            ends = np.clip([rate - error, rate + error], 0, 1)
            drawn.fill_between(at, *ends, color=look.color, alpha=0.2, lw=0)
        text = f"{markup.get(name, name)}{list(index) if index else ''}"
        if text:
            caption = Caption(text, name in markup)
            line.set_label(caption.as_markup())
            canvas.legend.add_posterior(line, caption)
    if nominal is not None:
        line = drawn.axhline(nominal, **_style.dotted())
        canvas.legend.add_mark(line, f"nominal {percent(nominal)}")
    canvas.show_data()
    canvas.name("x", Caption("true value"), 40)
    canvas.name("y", Caption("coverage"), 40)
    canvas.legend.above(drawn)
    return cast("Axes", drawn)


def _truths(result: Coverage, index: tuple[Any, ...]) -> Floats:
    """What a curve is drawn against: the truths, or a vector's entry that the curve is about."""
    truths, own = result.truths, result.truths.ndim - 1
    if own and result.rate.shape[1:][-own:] != truths.shape[1:]:
        return np.arange(len(truths), dtype=np.float64)
    return truths[(slice(None), *index[len(index) - own :])]
