"""What to show for each parameter in a table or a plot, given the user's `labels`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from credspan._data.block import Block
from credspan._data.names import Index
from credspan._data.per_parameter import objects_per_parameter
from credspan._data.selection import Selection


class DisplayName(NamedTuple):
    """A label, which is markup, and then text, which must be escaped. Either may be empty."""

    markup: str
    text: str


@dataclass(frozen=True)
class _VariableLabel:
    """The label of a whole array, after which each element keeps its index."""

    markup: str


def row_labels(
    blocks: Sequence[Block], labels: Mapping[Any, Any] | None, selection: Selection | None = None
) -> list[DisplayName]:
    """For each scalar parameter, its label or else its name: ("$\\theta$", "[0]"), ("", "mu").

    `labels` may name parameters that `selection` has left out.
    """
    names = [name for block in blocks for name in block.row_names()]
    if labels is None:
        return [DisplayName("", name) for name in names]
    if not hasattr(labels, "items"):
        raise TypeError(f'labels must be a dict by name, such as {{"mu": "Mean"}}, not {labels!r}')
    index = Index(blocks)
    marked = {
        key: _VariableLabel(label) if isinstance(label, str) and not index.row(str(key)) else label
        for key, label in labels.items()
    }
    shown = []
    for name, label in zip(
        names, objects_per_parameter(blocks, marked, "labels", selection), strict=True
    ):
        if isinstance(label, _VariableLabel):
            shown.append(DisplayName(label.markup, "".join(name.partition("[")[1:])))
        else:
            shown.append(DisplayName("", name) if label is None else DisplayName(str(label), ""))
    return shown
