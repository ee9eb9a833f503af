"""Corner plots: the joint regions of every pair, and each density along the diagonal."""

from __future__ import annotations

from itertools import combinations
from typing import TYPE_CHECKING, Literal, Never, cast

from numpy.typing import ArrayLike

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
    Variables,
    Weights,
    options_from,
)
from credspan.plot import _canvas, _style
from credspan.plot._canvas import Canvas
from credspan.plot._corner_layout import Layout
from credspan.plot._density_panels import DensityPanels
from credspan.plot._legends import Legend
from credspan.plot._overlays import Labels, Log, Names, Overlay, Request, Truths
from credspan.plot._pair_panels import PairPanels
from credspan.plot._style import Colors

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MAX_PARAMETERS = 50
_DOTS = 1000


@documented
def corner(
    draws: DrawsLike,
    prob: ArrayLike = (0.68, 0.95),
    *,
    kind: Literal["region", "ellipse"] = "region",
    overlay: bool = False,
    truths: Truths = None,
    titles: bool | float = False,
    log: Log = False,
    names: Names = None,
    labels: Labels = None,
    color: Colors = None,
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
) -> Figure:
    """Draw `joint` for every pair of up to 50 parameters, and `density` along the diagonal.

    A level holds the same probability in every panel. A pair that has no joint region, because one
    is fixed or follows from the other, shows its draws instead.

    Parameters
    ----------
    prob
        One level or several.
    kind
        ``"region"`` draws `joint_region`, and ``"ellipse"`` draws `ellipsoid`. An exact posterior
        in an overlay always shows its highest-density regions.
    titles
        True prints each parameter's median and region at the widest level above its density,
        as `summary` rounds them. A number, such as 0.68, is another level to print.
    names
        A name for each parameter, for input that has none.

    Returns
    -------
    Figure
        Its ``axes`` run row by row through the lower triangle.

    See Also
    --------
    joint : One pair of parameters.

    Examples
    --------
    >>> import numpy as np
    >>> len(corner(np.random.default_rng(0).normal(size=(1000, 3)), titles=True).axes)
    6
    """
    options = options_from(locals())
    shown, probs = Overlay(draws, options, Request.of(locals())), _style.nested(prob)
    shown.require_draws("joint regions")
    if (count := len(shown.names)) > _MAX_PARAMETERS:
        raise ValueError(
            f"{count:,} parameters are over the limit of {_MAX_PARAMETERS} for a corner plot; "
            "choose fewer with variables=, or draw a forest plot"
        )
    level = probs[0] if titles is True else read_prob(titles) if titles else None
    shown.take_logarithms()
    pairs, densities = PairPanels(shown, probs, kind), DensityPanels(shown, probs)
    texts = [layer.interval_texts(level) for layer in shown.layers] if level else []
    found = {pair: pairs.fit(pair, _DOTS, strict=False) for pair in combinations(shown.names, 2)}
    views = {name: [densities.view(name)] for name in shown.names}
    for pair, contours in found.items():
        for side, name in enumerate(pair if contours else ()):
            views[name].append(pairs.view(pair, side, contours))
    limits = {name: shown.view(name, each) for name, each in views.items()}

    layout, looks = Layout(shown, limits, texts), _canvas.looks(shown.colors)
    for row, name in enumerate(shown.names):
        line = [layout.add_axes(row, column) for column in range(row + 1)]
        densities.draw(Canvas(line[row]), name, looks, limits[name])
        for ax, other in zip(line[:row], shown.names, strict=False):
            pairs.draw(ax, (other, name), found[other, name], looks)
        if texts:
            layout.title(line[row], name, texts, looks)
    layout.finish()

    legend = Legend()
    pairs.describe(legend, looks)
    if level:
        legend.add_note(f"titles: median and {percent(level)} region")
    layout.place(legend)
    return cast("Figure", layout.figure)
