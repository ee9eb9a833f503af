"""Densities with their highest-density regions shaded."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, Never, cast

from numpy.typing import ArrayLike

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
from credspan.plot._density_panels import DensityPanels
from credspan.plot._legends import Legend
from credspan.plot._overlays import Labels, Log, Names, Overlay, Request, Truths
from credspan.plot._style import Caption, Colors

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MAX_PANELS = 120


@documented
def density(
    posterior: PosteriorLike,
    prob: ArrayLike = 0.95,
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
    """Draw each parameter's density, with `hpd_region` shaded and `eti` beneath it.

    The curve is the fit that `hpd_region` itself cuts, so the shading's ends lie at one height.

    Parameters
    ----------
    prob
        A level, or several to shade one inside another. The lines beneath are for the widest.
    names
        A name for each parameter, for input that has none.

    Returns
    -------
    Axes or Figure
        The Axes for one parameter; a Figure with a panel for each of up to 120.

    See Also
    --------
    forest : The intervals alone, for many parameters.

    Examples
    --------
    >>> from scipy import stats
    >>> both = {"prior": stats.beta(1, 1), "posterior": stats.beta(4, 8)}
    >>> density(both, overlay=True, names="chance of heads").get_xlabel()
    'chance of heads'
    """
    options = options_from(locals())
    shown, probs = Overlay(posterior, options, Request.of(locals())), _style.nested(prob)
    count = len(shown.names)
    _canvas.check_panels(count, _MAX_PANELS, ax, ", or draw a forest plot")
    shown.take_logarithms()
    panels = DensityPanels(shown, probs)
    owner: Any
    if count == 1:
        canvases = [_canvas.single(ax, 5.0, 3.4)]
        owner, legend = canvases[0].ax, canvases[0].legend
    else:
        columns = min(math.ceil(math.sqrt(count)), 6) if count > 3 else count
        owner, canvases = _canvas.grid(count, columns, 2.7, 2.0)
        legend = Legend()
    for canvas, name in zip(canvases, shown.names, strict=True):
        looks = canvas.looks(shown.colors)
        if closer := panels.closer_view(name):
            legend.add_note("a far wider density runs off its panel")
        panels.draw(canvas, name, looks, closer or panels.view(name), lines=1 if overlay else 2)
        canvas.name("x", shown.captions[name], 55 if count == 1 else 28)
        _style.ticks(canvas.ax.xaxis, 7 if count == 1 else 4)
        canvas.label(looks, shown.entries)
    kind = "highest density"
    entries, title = _style.swatches(looks[0].color, probs, kind), _style.levels_text(probs, kind)
    if not overlay:
        thin = _style.stroke(color=looks[0].color, lw=1, marker="|")
        entries.append((thin, Caption(f"{percent(probs[0])} equal tails")))
        title += ", and equal tails (thin line)"
    legend.add_levels(entries, title)
    shown.note_logarithms(legend)
    shown.describe(legend, looks)
    legend.above(owner)
    return cast("Axes | Figure", owner)
