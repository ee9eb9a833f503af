"""Selecting among the parameters of each draw, by position or by label."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from credspan._data.block import Block, element_name
from credspan._data.draws.operands import DRAW_AXES, axes, axis_number, label_fields, rearranged
from credspan._types.labels import Dimension, Numbering, label_text, matched, positions_of

_ALL = slice(None)


def index(block: Block, key: Any) -> Block:
    """The parameters that `key` selects, with their bounds, periods, labels and printed names.

    It is NumPy's indexing, except that anything but an integer or a boolean is a label.
    """
    try:
        parts = _parts(block, key if isinstance(key, tuple) else (key,))
        if not _keeps_axes_apart(parts):
            return _gathered(block, parts)
        result = rearranged(block, lambda array: _indexed(array, parts))
    except (IndexError, TypeError) as error:
        raise IndexError(
            f"an index selects among the parameters of Draws, which have shape {block.shape} "
            f"here, not among draws: {error}"
        ) from None
    if block.name is None and not block.coords and not block.dims:
        return result
    return result._replace(**_label_fields(block, parts))


def select_labels(block: Block, chosen: Mapping[str, Any]) -> Block:
    """For each named dimension, one label, a list of labels, or a slice that includes both ends."""
    numbers = {axis_number(block, name): labels for name, labels in chosen.items()}
    own = axes(block)
    for number in sorted(numbers, reverse=True):  # so that the earlier axes keep their numbers
        labels = range(own[number].length) if own[number].labels is None else own[number].labels
        block = index(block, (*[_ALL] * number, _by_label(numbers[number], labels)))
    return block


def _by_label(wanted: Any, labels: Sequence[Any]) -> Any:
    if isinstance(wanted, slice):
        if wanted.step is not None and wanted.step < 0:
            raise ValueError("a slice of labels cannot have a negative step")
        start, stop = (
            x if x is None else _by_label(x, labels) for x in (wanted.start, wanted.stop)
        )
        return slice(start, None if stop is None else stop + 1, wanted.step)
    if isinstance(wanted, tuple) or not np.ndim(wanted):
        return int(positions_of([wanted], labels)[0])
    if np.ndim(wanted) > 1:
        return _by_label(np.ravel(wanted), labels).reshape(np.shape(wanted))
    return positions_of(list(np.asarray(wanted) if hasattr(wanted, "dims") else wanted), labels)


def _parts(block: Block, key: tuple[Any, ...]) -> list[Any]:
    """An integer, a slice or an array of positions for each axis, and None for each new one."""
    shape = block.shape
    ellipses = [at for at, part in enumerate(key) if part is ...]
    if len(ellipses) > 1:
        raise IndexError("an index can have only one ellipsis")
    if (spare := len(shape) - sum(map(_axes_used, key))) < 0:
        raise IndexError("too many indices")
    at = ellipses[0] if ellipses else len(key)
    parts: list[Any] = []
    axis = 0
    for part in (*key[:at], *[_ALL] * spare, *key[at + 1 :]):
        if part is None:
            parts.append(None)
            continue
        found = [part] if isinstance(part, slice) else _positions(part, block, axis)
        parts += found
        axis += len(found)
    return parts


def _axes_used(part: Any) -> int:
    if part is None or part is ...:
        return 0
    if type(part) in (int, slice, str):
        return 1
    array = np.asarray(part)
    return array.ndim if array.dtype.kind == "b" else 1


def _positions(part: Any, block: Block, axis: int) -> list[Any]:
    """One part of an index as positions: an entry for each axis that it covers."""
    if type(part) is int:
        return [range(block.shape[axis])[part]]
    array = np.asarray(part)
    if array.dtype.kind == "b":
        covered = slice(axis, axis + array.ndim)
        dims, coords = (x and x[covered] for x in (block.dims, block.coords))
        shape = block.shape[covered]
        array = np.asarray(matched(part, shape, dims, coords))
        if not array.ndim or array.shape != shape:
            raise IndexError(f"a boolean index of shape {array.shape} does not fit")
        return list(array.nonzero())
    if array.dtype.kind in "iu" or not array.size:
        length = block.shape[axis]
        if array.size and not -length <= array.min() <= array.max() < length:
            raise IndexError(f"a position is out of range for axis {axis}")
        return [array.astype(np.intp) % length if array.ndim else int(array) % length]
    if not block.coords or (labels := block.coords[axis]) is None:
        raise IndexError(f"axis {axis} has no labels, so it takes integers and not {part!r:.80}")
    return [_by_label(list(part) if isinstance(part, tuple) else part, labels)]


def _keeps_axes_apart(parts: Sequence[Any]) -> bool:
    """Whether each axis of the result comes from one of the block, and in the same order."""
    arrays = [part for part in parts if isinstance(part, np.ndarray)]
    if not arrays:
        return True
    # Beside an array, NumPy treats integers as arrays too, and moves scattered ones to the front.
    advanced = [at for at, part in enumerate(parts) if isinstance(part, int | np.ndarray)]
    is_adjacent = advanced[-1] - advanced[0] == len(advanced) - 1
    return len(arrays) == 1 and arrays[0].ndim == 1 and is_adjacent


def _indexed(array: Any, parts: Sequence[Any]) -> Any:
    if isinstance(array, np.ndarray):
        return array[(*DRAW_AXES, *parts)]
    # Dask applies an array to the wrong axis if the same index also adds an axis.
    taken = array[(*DRAW_AXES, *(part for part in parts if part is not None))]
    kept = (part for part in parts if not isinstance(part, int))
    return taken[(*DRAW_AXES, *(None if part is None else _ALL for part in kept))]


def _gathered(block: Block, parts: Sequence[Any]) -> Block:
    """Any selection at all, by the flat positions of its entries. A vector keeps their names."""
    chosen = np.arange(math.prod(block.shape)).reshape(block.shape)[tuple(parts)]
    flat = rearranged(block.reshaped((block.size,)), lambda array: array[:, :, chosen.ravel()])
    result = flat.reshaped(chosen.shape)._replace(name=None)
    if chosen.ndim > 1 or block.name is None or len(np.unique(chosen)) < chosen.size:
        return result
    return result._replace(coords=(Numbering(map(block.row_name, chosen.tolist())),))


def _label_fields(block: Block, parts: Sequence[Any]) -> dict[str, Any]:
    """The name, dims and coords of a selection. The first row of ``m`` is named ``m[0,:]``."""
    own = iter(axes(block))
    kept, texts, is_subset = [], [], True
    for part in parts:
        if part is None:
            kept.append(Dimension(1))
            is_subset = False
            continue
        axis = next(own)
        if isinstance(part, int):
            texts.append(str(part) if axis.labels is None else label_text(axis.labels, part))
            continue
        texts.append(":")
        if isinstance(part, np.ndarray) and len(np.unique(part)) < len(part):
            kept.append(Dimension(len(part)))  # repeated entries have no names of their own
            is_subset = False
        else:
            kept.append(_taken(axis, part))
    fields = label_fields(kept)
    if is_subset and block.is_table:
        fields["name"] = None if kept else texts[0]
    elif is_subset and block.name is not None:
        is_whole = set(texts) <= {":"}
        fields["name"] = block.name if is_whole else element_name(block.name, len(texts))(texts)
    return fields


def _taken(axis: Dimension, part: Any) -> Dimension:
    if part is _ALL or (isinstance(part, slice) and part == _ALL):
        return axis
    positions = range(axis.length)[part] if isinstance(part, slice) else part.tolist()
    if axis.labels is None:
        labels: Any = Numbering(positions)
    elif axis.is_numbered:
        labels = Numbering(axis.labels[at] for at in positions)
    elif hasattr(axis.labels, "take"):
        labels = axis.labels[part]
    else:
        labels = [axis.labels[at] for at in positions]
    return Dimension(len(positions), axis.name, labels)
