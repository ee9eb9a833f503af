"""The panels, titles and legend of a corner plot, and where they go."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from credspan.plot import _style
from credspan.plot._legends import Legend
from credspan.plot._marginals import Segment
from credspan.plot._overlays import Overlay
from credspan.plot._style import Look

# The height of a line of a title, in multiples of its font size.
_LEADING = 1.65
# The parts of some mathematics that take little or no width of their own.
_NOT_IN_LINE = re.compile(r"_\{.*?\}|[{}^]|\\[a-z]+(?=[a-z]{2})")


def _digits(view: Any) -> float:
    """About how many characters the longest tick label within some limits has."""
    largest, step = np.log10(np.abs(view).max()), np.log10(np.ptp(view) / 5)
    return float(np.clip(max(largest, 0) + max(-step, 0) + 2.5, 4, 13))


class Layout:
    """Places the panels by hand, since Matplotlib's layout engines take minutes over hundreds."""

    def __init__(self, shown: Overlay, views: dict[str, Segment], texts: list[list[str]]) -> None:
        self._shown, self._count, title_lines = shown, len(shown.names), len(texts)
        self._side = float(np.clip(8 / self._count, 1.15, 2.4))
        # A large figure is shrunk to fit a page, so its text must not be small to begin with.
        self._font = float(np.clip(9 + self._count / 4, 10, 12.5))
        self._characters = int(self._side * 72 / (0.56 * self._font))
        lines = max(caption.size(self._characters)[1] for caption in shown.captions.values())
        digits = max(
            _digits(_style.unlog(view, name in shown.logs)) for name, view in views.items()
        )
        self._room = 0.62 * digits * (self._font - 2) + 9
        """The points between a panel and the name of its axis."""
        self._margin = 0.1 + (self._room + 1.35 * lines * self._font) / 72
        lines = shown.captions[shown.names[0]].size(self._characters)[1]
        above = (title_lines + lines) * _LEADING * self._font / 72 if title_lines else 0
        # Titles run on into the empty triangle, but the last one has only the margin to run into.
        last = [texts[at][index] for at, (index,) in shown.having(shown.names[-1]) if texts]
        longest = max((len(_NOT_IN_LINE.sub("", text)) for text in last), default=0)
        named = bool(texts) * (self._characters / 3 + 3)
        self._right = max(0.15, 0.62 * self._font * (longest + named) / 72 - self._side)
        inner = self._margin + self._count * self._side
        self._size = inner + self._right, inner + above + (1.0 if self._count == 1 else 0.1)
        self.figure = _style.figure(*self._size, layout="none")
        self._axes: dict[tuple[int, int], Any] = {}

    def add_axes(self, row: int, column: int) -> Any:
        corner = self._margin + self._side * np.array([column, self._count - 1 - row])
        ax = self.figure.add_axes([*corner / self._size, *np.divide(0.95 * self._side, self._size)])
        ax.set_autoscale_on(row == column)
        ax.xaxis.set_visible(row == self._count - 1)
        ax.yaxis.set_visible(column == 0 and row > 0)
        ax.spines[:].set(linewidth=0.6)
        ax.spines[["top", "right"]].set_visible(row != column)
        self._axes[row, column] = ax
        return ax

    def title(self, ax: Any, name: str, texts: list[list[str]], looks: Sequence[Look]) -> None:
        """The parameter's name above its density, and a line for each posterior's interval."""
        lines = [(texts[at][index], looks[at]) for at, (index,) in self._shown.having(name)]
        caption, size = self._shown.captions[name], self._font - (self._side < 2)
        heading = caption.as_markup(self._characters)
        heading = rf"$\log_{{10}}$ {heading}" if name in self._shown.logs else heading
        style = {"fontsize": size, "parse_math": True, "ha": "left"}
        style |= {} if caption.is_markup else {"usetex": False}
        if len(looks) == 1:
            text = lines[0][0]
            is_short = caption.size()[0] + 7 * (name in self._shown.logs) <= self._characters / 3
            joint = "\n" if not is_short else " " if text[0] in "<>\\" else " = "
            joint = r" $\in$ " if is_short and text[0] == "[" else joint
            ax.set_title(f"{heading}{joint}${text}$", x=0.02, y=1, pad=5, **style)
            return
        ax.set_title(heading, x=0.02, y=1, pad=5 + len(lines) * _LEADING * size, **style)
        for depth, (text, look) in enumerate(lines[::-1]):
            place = {"xycoords": "axes fraction", "textcoords": "offset points"}
            offset = (0, 5 + depth * _LEADING * size)
            ax.annotate(f"${text}$", (0.02, 1), offset, color=look.color, **place, **style)

    def finish(self) -> None:
        """Give every panel the limits of the diagonal, and mark the outer axes."""
        last, names = self._count - 1, self._shown.names
        for at in range(self._count):
            diagonal = self._axes[at, at]
            scale, limits = diagonal.get_xscale(), diagonal.get_xlim()
            for row in range(at + 1, self._count):
                # Sharing an axis does not pass on its transform.
                if scale == "log":
                    self._axes[row, at].set(xlim=limits, xscale=scale)
                self._axes[row, at].sharex(diagonal)
            if at:
                first = self._axes[at, 0]
                first.set_ylim(limits)
                for column in range(at if scale == "log" else 0):
                    self._axes[at, column].set(ylim=limits, yscale=scale)
                for column in range(1, at):
                    self._axes[at, column].sharey(first)
        self._mark([self._axes[last, at].xaxis for at in range(self._count)], names)
        self._mark([self._axes[at, 0].yaxis for at in range(1, self._count)], names[1:])

    def _mark(self, axes: list[Any], names: Sequence[str]) -> None:
        """Give the x axes of the bottom row, or the y axes of the left column, ticks and names."""
        texts = []
        for axis in axes:
            # Ticks at the very ends would run into those of the next panel.
            most = 3 if self._side < 1.5 else 4 if self._side < 2 else 5
            _style.ticks(axis, most, inset=0.08 if most == 3 else 0.03)
            texts.append(axis.major.formatter.format_ticks(axis.get_majorticklocs()))
        size = self._font - 2
        longest = max((len(text) for each in texts for text in each), default=0)
        crowding = max((sum(len(text) + 1.5 for text in each) for each in texts), default=0)
        is_x = bool(axes) and axes[0].axis_name == "x"
        is_turned = is_x and crowding * 0.6 * size > 72 * self._side
        depth = 0.62 * longest if not is_x else 0.45 * longest + 0.8 if is_turned else 1.2
        # One distance for all keeps the names in line.
        away = -min(depth * size + 9, self._room) / (72 * 0.95 * self._side)
        for axis, name in zip(axes, names, strict=True):
            axis.set_tick_params(labelsize=size, pad=2, length=3, width=0.6)
            for text in axis.get_ticklabels() if is_turned else ():
                text.set(rotation=45, ha="right", rotation_mode="anchor")
            caption = self._shown.captions[name]
            axis.label.set(
                size=self._font + caption.is_markup, **caption.arguments(self._characters)
            )
            axis.set_label_coords(*((0.5, away) if is_x else (away, 0.5)))

    def place(self, legend: Legend) -> None:
        """Put the legend in the empty upper triangle."""
        size = self._font + (self._count > 4) * self._count / 4 - (self._count < 3)
        anchor = {"bbox_to_anchor": (1 - 0.05 / self._size[0], 1 - 0.05 / self._size[1])}
        legend.draw(self.figure, 0, size, loc="upper right", **anchor)
