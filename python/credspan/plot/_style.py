"""The look that all the plots share. Matplotlib's global settings are never changed."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from credspan._extras import require
from credspan._types.levels import percent, read_probs

Color: TypeAlias = str | tuple[float, ...]
Colors: TypeAlias = Color | Sequence[Color] | Mapping[Any, Color] | None

GREY = "#8C8C8C"
_COVER = 0.65


class Look(NamedTuple):
    """What tells one posterior from another. Dashes and markers do so in grey."""

    color: Color
    dashes: Any
    marker: str

    def line(self, width: float = 1.4) -> dict[str, Any]:
        """The arguments that draw a line in this look."""
        return {"color": self.color, "ls": self.dashes, "lw": width}


# Okabe and Ito's colours without their yellow, and Tol's wine. Readers with any common colour
# blindness can tell them apart. The pink is last because, without green cones, it is close to the
# green.
LOOKS = (
    Look("#0072B2", "-", "o"),
    Look("#D55E00", (0, (4, 1.5)), "s"),
    Look("#009E73", (0, (5, 1.2, 1, 1.2)), "^"),
    Look("#882255", (0, (2, 1)), "D"),
    Look("#E69F00", (0, (8, 1.5)), "v"),
    Look("#000000", (0, (4, 1, 1, 1, 1, 1)), "P"),
    Look("#56B4E9", (0, (2, 2.5)), "X"),
    Look("#CC79A7", (0, (7, 1, 2.5, 1)), "<"),
)


class Caption(NamedTuple):
    """Text in a plot. Only what a user gave in `labels` is read as markup."""

    text: str
    is_markup: bool = False

    def arguments(self, width: int = 60) -> dict[str, Any]:
        """The properties of a Matplotlib `Text` that shows it, in lines of `width` characters."""
        if self.is_markup:
            return {"text": self.text, "parse_math": True}
        return {"text": _wrapped(self.text, width), "parse_math": False, "usetex": False}

    def as_markup(self, width: int = 60) -> str:
        """The text in a form that can stand beside mathematics."""
        return self.text if self.is_markup else _wrapped(self.text, width).replace("$", r"\$")

    def size(self, width: int = 60) -> tuple[int, int]:
        """About how many characters wide and how many lines high it is."""
        lines = self.arguments(width)["text"].splitlines() or [""]
        longest = max(map(len, lines))
        return (longest // 2 + 1 if self.is_markup and "\\" in self.text else longest), len(lines)


def matplotlib(module: str) -> Any:
    """One of Matplotlib's modules, or an error that says how to install it."""
    return require(f"matplotlib.{module}", "plot")


def figure(width: float, height: float, layout: str = "constrained") -> Any:
    """A new figure, in inches."""
    return matplotlib("pyplot").figure(figsize=(width, height), layout=layout)


def ink() -> Any:
    """The colour of marks that belong to no posterior: that of text, so a dark style shows them."""
    return matplotlib("pyplot").rcParams["text.color"]


def dotted() -> dict[str, Any]:
    """The arguments that draw the line of a true or nominal value."""
    return {"color": ink(), "lw": 0.9, "ls": (0, (1, 1.5)), "zorder": 4}


def fill_order(size: float) -> float:
    """A z-order under every line that falls with a region's size, so the smaller lies on top."""
    return 1 - math.atan(math.log(size) / 50) / 2 if size > 0 else 1


def nested(prob: ArrayLike) -> list[float]:
    """The levels, widest first, as they are painted."""
    return sorted(set(read_probs(prob).values), reverse=True)


def levels_text(probs: Sequence[float], kind: str) -> str:
    """Such as "50% and 95% highest density"."""
    *inner, widest = map(percent, sorted(probs))
    return f"{', '.join(inner)}{' and ' if inner else ''}{widest} {kind}"


def opacity(levels: int, layers: int = 1) -> float:
    """The opacity of each of some nested fills, so that those of other posteriors show through."""
    return float(1 - (0.66 if layers == 1 else 0.8 if layers < 4 else 0.9) ** (levels**0.25))


def tint(color: Color, depth: int, levels: int) -> tuple[float, ...]:
    """A nearly opaque fill that looks, on white, like `depth` of the nested translucent ones.

    Where several posteriors overlap at several levels, translucent fills would all turn to grey.
    """
    strength = min((1 - (1 - opacity(levels)) ** depth) / (1 - (1 - _COVER) ** depth), 1)
    return (*(1 - strength * (1 - np.array(matplotlib("colors").to_rgb(color)))), _COVER)


def darker(color: Color) -> tuple[float, ...]:
    """A shade for an outline that stands out from the colour's own fills, in grey too."""
    return tuple(0.72 * np.array(matplotlib("colors").to_rgb(color)))


def swatches(color: Color, probs: Sequence[float], kind: str) -> list[tuple[Any, Caption]]:
    """Legend entries for nested fills, each as dark as it is where it lies over the wider ones."""
    clear, patch = 1 - opacity(len(probs)), matplotlib("patches").Patch
    return [
        (patch(facecolor=color, alpha=1 - clear**depth, lw=0), Caption(f"{percent(p)} {kind}"))
        for depth, p in enumerate(probs, 1)
    ]


def stroke(**style: Any) -> Any:
    """A legend's sample of a line or marker."""
    return matplotlib("lines").Line2D([], [], **style)


def unlog(values: Any, is_log: bool) -> Any:
    """Values on an axis, from their base-10 logarithms if it is a log axis."""
    with np.errstate(over="ignore"):
        return np.power(10.0, values) if is_log else values


def padded(values: ArrayLike, share: float = 0.04) -> tuple[float, float]:
    """Limits that show the finite values, with a margin."""
    finite = np.ravel(values)[np.isfinite(np.ravel(values))]
    low, high = (finite.min(), finite.max()) if len(finite) else (0.0, 0.0)
    margin = share * (high - low) if high > low else 0.1 * abs(low) or 1.0
    return float(low - margin), float(high + margin)


def _wrapped(name: str, width: int) -> str:
    """A long name broken into lines, after underscores where it has them."""
    if len(name) <= width:
        return name
    # textwrap breaks after hyphens, but not after underscores.
    lines, start = [], 0
    for line in textwrap.wrap(name.replace("_", "-"), width, drop_whitespace=False):
        lines.append(name[start : start + len(line)].strip())
        start += len(line)
    return "\n".join(lines)


def ticks(axis: Any, most: int, inset: float = 0) -> None:
    """A few round ticks, written in full. None is within a share `inset` of the axis's ends."""
    from credspan.plot._tick_marks import FullLabels, RoundTicks  # these import Matplotlib

    axis.set_major_locator(RoundTicks(most, inset))
    axis.set_major_formatter(FullLabels())
    if axis.get_scale() == "log":
        axis.set_minor_formatter(matplotlib("ticker").NullFormatter())


def name_ticks(axis: Any, places: Sequence[int], captions: Sequence[Caption], width: int) -> None:
    """Put a caption at each of `places`."""
    axis.set_ticks(places, [caption.arguments(width)["text"] for caption in captions])
    for tick, caption in zip(axis.get_major_ticks(len(places)), captions, strict=True):
        for text in tick.label1, tick.label2:
            text.set(**caption.arguments(width))
