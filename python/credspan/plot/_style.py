"""The look that all the plots share. Matplotlib's global settings are never changed."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import ArrayLike

from credspan._extras import require
from credspan._types.levels import read_probs

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
BLUE, VERMILION = PALETTE[:2]
INK, GREY = "#1A1A1A", "#8C8C8C"

# Users' names are never read as TeX.
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}


def matplotlib(module: str) -> Any:
    """One of Matplotlib's modules, or an error that says how to install it."""
    return require(f"matplotlib.{module}", "plot")


def figure(width: float, height: float, layout: str | None = "constrained") -> Figure:
    """A new figure, in inches."""
    return cast(
        "Figure", matplotlib("pyplot").figure(figsize=(width, height), layout=layout or "none")
    )


def axes(ax: Any, width: float = 5.0, height: float = 3.4) -> Axes:
    """The user's Axes or else new ones, without the top and right of their frame."""
    ax = figure(width, height).add_subplot() if ax is None else ax
    if not isinstance(ax, matplotlib("axes").Axes):
        raise TypeError(f"ax must be one Matplotlib Axes, not {type(ax).__name__}")
    ax.spines[["top", "right"]].set_visible(False)
    return cast("Axes", ax)


def nested(prob: ArrayLike) -> list[float]:
    """The levels, widest first, as they are painted."""
    return sorted(set(read_probs(prob).values), reverse=True)


def shades(count: int) -> list[tuple[float, ...]]:
    """Opaque tints of blue for nested levels, lightest first."""
    blue = np.array(matplotlib("colors").to_rgb(BLUE))
    strengths = np.linspace(0.3, 0.75, count) if count > 1 else [0.4]
    return [tuple(1 - strength * (1 - blue)) for strength in strengths]


def wrapped(name: str, width: int) -> str:
    """A long name broken into lines, after underscores where it has them."""
    if len(name) <= width:
        return name
    # textwrap breaks after hyphens, but not after underscores.
    lines, start = [], 0
    for line in textwrap.wrap(name.replace("_", "-"), width, drop_whitespace=False):
        lines.append(name[start : start + len(line)].strip())
        start += len(line)
    return "\n".join(lines)


def ticks(axis: Any, most: int) -> None:
    """A few round ticks, each written in full, with no offset for the reader to add."""
    ticker = matplotlib("ticker")
    axis.set_major_locator(ticker.MaxNLocator(most, steps=[1, 2, 2.5, 5, 10]))
    axis.set_major_formatter(ticker.FuncFormatter(_tick_label))


def _tick_label(value: float, _position: int | None) -> str:
    rounded = float(f"{value:.12g}")
    plain = np.format_float_positional(rounded + 0.0, trim="-")
    scientific = np.format_float_scientific(rounded, trim="-", exp_digits=1).replace("+", "")
    is_moderate = not rounded or 1e-4 <= abs(rounded) < 1e6
    return (plain if is_moderate else min(scientific, plain, key=len)).replace("-", "−")


def legend(
    owner: Any, entries: Sequence[tuple[Any, str]], columns: int = 3, lift: float = 0
) -> None:
    """A legend of (artist, text) above an Axes or a Figure, where it hides nothing.

    `lift` is in points.
    """
    if isinstance(owner, matplotlib("axes").Axes):
        place: dict[str, Any] = {
            "loc": "lower left",
            "bbox_to_anchor": (0, 1),
            "borderaxespad": 0.2 + lift / 8,
        }
    else:
        place = {"loc": "outside upper left" if owner.get_constrained_layout() else "upper right"}
    # Matplotlib would drop a label that starts with an underscore, so the texts are set afterwards.
    drawn = owner.legend(
        [artist for artist, _ in entries],
        ["entry"] * len(entries),
        ncols=columns,
        frameon=False,
        fontsize="small",
        handlelength=1.6,
        columnspacing=1.2,
        **place,
    )
    for text, (_, label) in zip(drawn.get_texts(), entries, strict=True):
        text.set(text=label, **PLAIN)


def swatch(color: Any) -> Any:
    """A legend's sample of a filled area."""
    return matplotlib("patches").Patch(facecolor=color)


def stroke(**style: Any) -> Any:
    """A legend's sample of a line or marker."""
    return matplotlib("lines").Line2D([], [], **style)
