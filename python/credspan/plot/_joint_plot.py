"""The joint regions of two parameters."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, Never, cast

from numpy.typing import ArrayLike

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
from credspan.plot import _canvas, _style
from credspan.plot._overlays import Labels, Log, Names, Overlay, Request, Truths
from credspan.plot._pair_panels import PairPanels
from credspan.plot._style import Colors

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DOTS = 3000


@documented
def joint(
    draws: DrawsLike,
    prob: ArrayLike = (0.68, 0.95),
    *,
    kind: Literal["region", "ellipse"] = "region",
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
) -> Axes:
    """Draw the joint regions of two parameters, with some of the draws outside them.

    Parameters
    ----------
    prob
        One level or several.
    kind
        ``"region"`` draws `joint_region`, and ``"ellipse"`` draws `ellipsoid`. An exact posterior
        in an overlay always shows its highest-density regions.
    names
        A name for each parameter, for input that has none.

    Returns
    -------
    Axes

    See Also
    --------
    corner : The same for every pair of parameters.

    Examples
    --------
    >>> import numpy as np
    >>> draws = np.random.default_rng(0).normal(size=(1000, 2))
    >>> joint(draws, 0.9, names=["mass", "radius"], truths=[0, 0]).get_ylabel()
    'radius'
    """
    options = options_from(locals())
    shown = Overlay(draws, options, Request.of(locals()))
    shown.require_draws("joint regions")
    if len(shown.names) != 2:
        raise ValueError(
            f"a joint plot takes two parameters, not {len(shown.names):,}; choose two with "
            "variables=, or draw a corner plot"
        )
    if len(list(shown.having(*shown.names))) < len(shown.layers):
        raise ValueError(
            "every posterior of a joint plot needs both {} and {}".format(*shown.names)
        )
    shown.take_logarithms()
    panels = PairPanels(shown, _style.nested(prob), kind)
    found = panels.fit(shown.names, _DOTS, strict=True)
    canvas = _canvas.single(ax, 4.4, 4.3)
    # A later plot on the same Axes follows the first one's choice of x and y.
    pair = list(canvas.rows) if set(canvas.rows) == set(shown.names) else shown.names
    if pair != shown.names:
        found = panels.fit(pair, _DOTS, strict=True)
    canvas.rows = canvas.rows or {name: shown.captions[name] for name in pair}
    looks = canvas.looks(shown.colors)
    panels.draw(canvas.ax, pair, found, looks)
    for side, (letter, name) in enumerate(zip("xy", pair, strict=True)):
        is_log = name in shown.logs
        canvas.limits(letter, _style.unlog(panels.view(pair, side, found), is_log), is_log)
        canvas.name(letter, shown.captions[name], 45)
        _style.ticks(getattr(canvas.ax, f"{letter}axis"), 5 + 2 * side)
    canvas.label(looks, shown.entries)
    panels.describe(canvas.legend, looks)
    canvas.legend.above(canvas.ax)
    return cast("Axes", canvas.ax)
