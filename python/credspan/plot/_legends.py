"""One legend for an Axes or a Figure, above it, where it hides nothing."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from credspan.plot import _style
from credspan.plot._style import Caption

Entry = tuple[Any, Caption]
"""A sample of what was drawn, and what it stands for."""


class Legend:
    """The entries so far, which a later plot on the same Axes adds to.

    If the posteriors have names, each is an entry, and the levels are described in the title.
    Otherwise the levels are the entries.
    """

    def __init__(self) -> None:
        self._posteriors: list[Entry] = []
        self._levels: dict[Caption, Any] = {}
        self._marks: dict[Caption, Any] = {}
        self._titles: dict[str, None] = {}
        self._notes: dict[str, None] = {}
        self._spacer: Any = None

    def add_posterior(self, sample: Any, caption: Caption | None) -> None:
        """Add a posterior's entry, if it has a name."""
        if caption is not None:
            self._posteriors.append((sample, caption))

    def add_levels(self, entries: Iterable[Entry], title: str) -> None:
        """Say what the shapes mean, both as entries and as a title."""
        self._titles[title] = None
        for sample, caption in entries:
            self._levels.setdefault(caption, sample)

    def add_mark(self, sample: Any, text: str | Caption) -> None:
        """Add an entry for something that is not a posterior, such as the true value."""
        self._marks.setdefault(Caption(text) if isinstance(text, str) else text, sample)

    def add_note(self, text: str) -> None:
        """Add a line of markup to the title, whether or not the posteriors have names."""
        self._notes[text] = None

    def above(self, owner: Any, lift: float = 0) -> None:
        """Draw the legend above an Axes, raised by `lift` points, or at the top of a Figure."""
        inches = owner.bbox.width / owner.figure.dpi
        if not isinstance(owner, _style.matplotlib("axes").Axes):
            self.draw(owner, inches, loc="outside upper left")
            return
        # Long names of rows will push the Axes to the right once the figure is laid out.
        names = owner.yaxis.get_tightbbox()
        beside = owner.figure.bbox.width - (names.width if names else 0)
        inches = min(inches, beside / owner.figure.dpi - 0.5)
        place = {"bbox_to_anchor": (0, 1), "borderaxespad": 0.2 + lift / 8}
        self.draw(owner, inches, loc="lower left", **place)
        if self._spacer is None:
            # Matplotlib moves a title above insets but not above legends, so an empty inset
            # follows the legend.
            self._spacer = owner.inset_axes((0, 1, 1, 0.1), navigate=False, in_layout=False)
            self._spacer.set_axis_off()
            self._spacer.set_axes_locator(partial(_legend_box, owner))

    def draw(self, owner: Any, inches: float, fontsize: Any = "small", **place: Any) -> None:
        """Draw the legend in as many columns as fit in a width of `inches`."""
        entries = self._posteriors or [(sample, text) for text, sample in self._levels.items()]
        entries = entries + [(sample, text) for text, sample in self._marks.items()]
        if not entries:
            return
        points = (
            _style.matplotlib("font_manager").FontProperties(size=fontsize).get_size_in_points()
        )
        characters = max(int(inches * 72 / (0.54 * points)), 36)
        widths = [caption.size(characters - 5)[0] + 6 for _, caption in entries]
        lines = [*(self._titles if self._posteriors else ()), *self._notes]
        title = "\n".join(Caption(line).arguments(characters)["text"] for line in lines if line)
        # Matplotlib would drop a label that starts with an underscore, so texts are set afterwards.
        drawn = owner.legend(
            [sample for sample, _ in entries],
            ["entry"] * len(entries),
            ncols=_columns(widths, characters) if inches else 1,
            title=title or None,
            title_fontsize=fontsize,
            alignment="left",
            frameon=False,
            fontsize=fontsize,
            handlelength=2.4 if self._posteriors else 1.6,
            handletextpad=0.5,
            columnspacing=1.2,
            labelspacing=0.35,
            **place,
        )
        drawn.get_title().set(alpha=0.7, usetex=False, parse_math=True)
        for text, (_, caption) in zip(drawn.get_texts(), entries, strict=True):
            text.set(**caption.arguments(characters - 5))


def _columns(widths: list[int], room: int) -> int:
    """The number of columns that fits the entries into the fewest rows."""
    for rows in range(1, len(widths)):
        columns = [max(widths[start : start + rows]) for start in range(0, len(widths), rows)]
        if sum(columns) <= room:
            return len(columns)
    return 1


def _legend_box(ax: Any, _inset: Any, renderer: Any) -> Any:
    legend = ax.get_legend()
    shown = legend if legend is not None and legend.get_visible() else ax
    return shown.get_window_extent(renderer).transformed(ax.figure.transSubfigure.inverted())
