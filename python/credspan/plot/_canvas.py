"""An Axes with a record of what credspan has drawn on it, so that a second plot joins the first."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from credspan.plot import _style
from credspan.plot._legends import Legend
from credspan.plot._style import LOOKS, Caption, Colors, Look


class Canvas:
    """What one Axes holds. Get it from `of`."""

    def __init__(self, ax: Any) -> None:
        self.ax, self.legend = ax, Legend()
        self.layers = 0
        """How many posteriors have been drawn."""
        self.rows: dict[str, Caption] = {}
        """The parameters that have a place along a named axis, in order."""
        self.stacked: list[Any] = []
        """The lines or rows that make room for those of a later plot."""
        self.angles: tuple[Any, Any, float] | None = None
        """The places, values and period of the first curve of angles, whose turn others join."""
        self._keeps = {"x": False, "y": False}

    @classmethod
    def of(cls, ax: Any) -> "Canvas":
        """The record of an Axes, ready for one more plot."""
        if not isinstance(ax, _style.matplotlib("axes").Axes):
            raise TypeError(f"ax must be one Matplotlib Axes, not {type(ax).__name__}")
        # The record rides on an invisible artist, so that clearing the Axes also clears it.
        holder = next((each for each in ax.artists if hasattr(each, "credspan")), None)
        if holder is None:
            holder = _style.matplotlib("artist").Artist()
            holder.set(visible=False, in_layout=False)
            ax.add_artist(holder).credspan = cls(ax)
            ax.spines[["top", "right"]].set_visible(False)
        canvas: Canvas = holder.credspan
        for name in "xy":
            siblings = getattr(ax, f"get_shared_{name}_axes")().get_siblings(ax)
            is_set = not getattr(ax, f"get_autoscale{name}_on")()
            canvas._keeps[name] = is_set or any(each.has_data() for each in siblings)
        return canvas

    def was_empty(self, name: str) -> bool:
        """Whether the "x" or "y" axis showed nothing before this plot."""
        return not self._keeps[name]

    def limits(self, name: str, view: Sequence[float], is_log: bool = False) -> tuple[float, float]:
        """Bring `view` into sight on the "x" or "y" axis, as well as what was in sight before."""
        low, high = view
        first, last = getattr(self.ax, f"get_{name}lim")()
        least = min(first, last)
        if low <= 0 and getattr(self.ax, f"get_{name}scale")() == "log":
            low, high = least, max(high, first, last)
        if self._keeps[name]:
            low = min(low, least) if least > 0 or not is_log else low
            high = max(high, first, last)
        getattr(self.ax, f"set_{name}lim")((low, high) if first < last else (high, low))
        if is_log:
            getattr(self.ax, f"set_{name}scale")("log")
        return low, high

    def show_data(self) -> None:
        """Bring all that is drawn into sight. An axis that scales itself is left to do so."""
        for name, span in ("x", self.ax.dataLim.intervalx), ("y", self.ax.dataLim.intervaly):
            if not getattr(self.ax, f"get_autoscale{name}_on")():
                self.limits(name, span)

    def name(self, name: str, caption: Caption, width: int) -> None:
        """Name the "x" or "y" axis. A name that is already there yields only to markup."""
        label = getattr(self.ax, f"{name}axis").label
        if caption.is_markup or label.get_text() in ("", "x"):
            label.set(**caption.arguments(width))

    def label(self, looks: Sequence[Look], entries: Sequence[Caption | None]) -> None:
        """Let a later call of ``ax.legend()`` find the named posteriors."""
        for look, entry in zip(looks, entries, strict=True):
            if entry is not None:
                self.ax.add_line(_style.stroke(label=entry.as_markup(), **look.line(1.8)))

    def looks(self, colors: Sequence[Any]) -> list[Look]:
        """The next look for each new posterior, in its own colour if it has one."""
        start, self.layers = self.layers, self.layers + len(colors)
        return looks(colors, start)


def looks(colors: Sequence[Any], start: int = 0) -> list[Look]:
    """A look for each of `colors`, which are None where the user chose none."""
    usual = [LOOKS[(start + at) % len(LOOKS)] for at in range(len(colors))]
    return [
        look if color is None else look._replace(color=color)
        for look, color in zip(usual, colors, strict=True)
    ]


def read_colors(color: Colors, keys: Sequence[Any]) -> list[Any]:
    """A colour or None for each of `keys`, from one colour, a list or a dict."""
    is_color = _style.matplotlib("colors").is_color_like
    colors: list[Any]
    if isinstance(color, Mapping):
        if unknown := [key for key in color if key not in keys]:
            raise ValueError(f"color names {unknown[0]!r}, which is not one of {list(keys)}")
        colors = [color.get(key) for key in keys]
    elif color is None or isinstance(color, str) or is_color(color):
        colors = [color] * len(keys)
    elif len(colors := list(color)) < len(keys):
        raise ValueError(f"color must be one colour or a list of {len(keys)}, not {len(colors)}")
    if wrong := [each for each in colors if each is not None and not is_color(each)]:
        raise ValueError(f"color must be a Matplotlib colour, such as 'C1', not {wrong[0]!r}")
    return colors[: len(keys)]


def single(ax: Any, width: float, height: float) -> Canvas:
    """The user's Axes, or else new ones in a figure of this many inches."""
    return Canvas.of(_style.figure(width, height).add_subplot() if ax is None else ax)


def check_panels(count: int, most: int, ax: Any, advice: str = "") -> None:
    """Refuse more panels than can be read, or than fit on the user's Axes."""
    choose = 'choose fewer with variables=, as in variables=["mu", "theta[1]"]'
    if count > most:
        raise ValueError(f"{count:,} panels are over the limit of {most}; {choose}{advice}")
    if count > 1 and ax is not None:
        raise ValueError(f"ax takes one panel, not {count}; leave out ax, or {choose}")


def grid(
    count: int, columns: int, width: float, height: float, share: bool = False
) -> tuple[Any, list[Canvas]]:
    """A figure with `count` panels of this many inches. With `share`, they have one x axis."""
    rows = math.ceil(count / columns)
    figure = _style.figure(width * columns, height * rows + 0.6)
    cells = figure.add_gridspec(rows, columns)
    axes: list[Any] = []
    for at in range(count):
        axes.append(figure.add_subplot(cells[at], sharex=axes[0] if share and axes else None))
        if share and at + columns < count:
            axes[at].tick_params(labelbottom=False)
    return figure, [Canvas.of(ax) for ax in axes]
