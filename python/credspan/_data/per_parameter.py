"""Arguments that give a value for each parameter, such as `bounds` and `tolerance`.

A name means the same in all of them, and in ``posterior[name]``: see `names.Index`.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from credspan._data.block import Block
from credspan._data.names import Index
from credspan._data.selection import Selection
from credspan._types.coercion import Floats, is_instance, real_numbers
from credspan._types.labels import matched

Reader = Callable[[Any, tuple[int, ...]], np.ndarray]
"""Checks what the user gave for parameters of some shape, and returns an array of (*shape, ...)."""


def per_parameter(
    blocks: Sequence[Block],
    given: Any,
    keyword: str,
    read: Reader,
    default: Callable[[Block], np.ndarray],
    chosen: Selection | None = None,
    by_label: bool = False,
) -> list[Any]:
    """For each block, an array of each parameter's value, or None if `given` names none of them.

    `given` is one value for all the parameters, an array in their shape, or a dict or Series by
    name. In a block of which only some parameters are named, the rest have their `default`.
    A name that is unknown is an error, unless it is one that `chosen` has left out.
    With `by_label`, a labelled value for an array, such as a Series, is matched to its labels.
    """

    def read_array(value: Any, block: Block) -> np.ndarray:
        if by_label and block.shape:
            try:
                value = matched(value, block.shape, block.dims, block.coords)
            except ValueError as error:
                raise ValueError(f"{keyword}: {error}") from None
        return read(value, block.shape)

    if is_instance(given, "pandas", "Series"):
        # It may be indexed by the labels of the only variable, rather than by names.
        is_labelled = by_label and len(blocks) == 1 and blocks[0].coords and blocks[0].name
        if not is_labelled or any(map(Index(blocks).__contains__, map(str, given.index))):
            given = given.to_dict()
    if isinstance(given, Mapping):
        if chosen is not None:
            index = Index(blocks)
            given = {
                k: v for k, v in given.items() if str(k) in index or not chosen.left_out(str(k))
            }
        return _by_name(blocks, given, keyword, read_array, default)
    if len(blocks) == 1 or not all(block.is_table or not block.shape for block in blocks):
        return [read_array(given, block) for block in blocks]
    # The user counts scalars and a table's columns straight through, however blocks divide them.
    ends = np.cumsum([block.size for block in blocks])
    table = _without_draws([[name for block in blocks for name in block.row_names()]])
    parts = zip(blocks, np.split(read_array(given, table), ends[:-1]), strict=True)
    return [part.reshape(block.shape + part.shape[1:]) for block, part in parts]


def numbers_per_parameter(
    blocks: Sequence[Block], given: Any, keyword: str, chosen: Selection | None = None
) -> list[Floats]:
    """For each block, a number for each parameter, with NaN where `given` has none or None."""

    def read(value: Any, shape: tuple[int, ...]) -> Floats:
        numbers = broadcast_numbers(value, shape, keyword, np.nan)
        if np.isnan(broadcast_numbers(value, shape, keyword, 0)).any():
            raise ValueError(f"{keyword} must not be NaN")
        return numbers

    def absent(block: Block) -> Floats:
        return np.full(block.shape, np.nan)

    found = per_parameter(blocks, given, keyword, read, absent, chosen, by_label=True)
    return [absent(b) if array is None else array for b, array in zip(blocks, found, strict=True)]


def objects_per_parameter(
    blocks: Sequence[Block], given: Any, keyword: str, chosen: Selection | None = None
) -> list[Any]:
    """Any object, such as a label, for each parameter in the order of `row_names`, or None."""

    def read(value: Any, shape: tuple[int, ...]) -> np.ndarray:
        return _fitted(np.array(value, object), shape, keyword)

    def absent(block: Block) -> np.ndarray:
        return np.full(block.shape, None)

    found = zip(
        blocks,
        per_parameter(blocks, given, keyword, read, absent, chosen, by_label=True),
        strict=True,
    )
    return [entry for b, array in found for entry in (absent(b) if array is None else array).flat]


def broadcast_numbers(given: Any, shape: tuple[int, ...], keyword: str, missing: float) -> Floats:
    """`given` as numbers of `shape`, with `missing` in place of None."""
    array = np.asarray(given)
    if array.dtype.kind == "O":
        array = np.array(np.where(np.equal(array, np.array(None)), missing, array).tolist())
    return _fitted(real_numbers(array, keyword, booleans=False), shape, keyword)


def _fitted(array: np.ndarray, shape: tuple[int, ...], keyword: str) -> np.ndarray:
    try:
        return np.broadcast_to(array, shape)
    except ValueError:
        raise ValueError(
            f"{keyword} has shape {array.shape}, which does not fit parameters of shape {shape}"
        ) from None


def _without_draws(labels: Sequence[Sequence[str]]) -> Block:
    """A block that only gives the shape and the labels of some parameters."""
    return Block(np.empty((0, 0, *map(len, labels))), coords=tuple(labels))


def _by_name(
    blocks: Sequence[Block],
    given: Mapping[Any, Any],
    keyword: str,
    read: Callable[[Any, Block], np.ndarray],
    default: Callable[[Block], np.ndarray],
) -> list[Any]:
    index = Index(blocks)
    arrays: list[Any] = [None] * len(blocks)
    # Whole variables first, so that an entry for one element overrides its variable's.
    for key, value in sorted(given.items(), key=lambda item: "[" in str(item[0])):
        name = str(key)
        if name in index.variables:
            at = index.variables[name]
            arrays[at] = read(value, blocks[at]).copy()
            continue
        if place := index.row(name):
            entries = [(place, read(value, _without_draws([]))[()])]
        elif name in index.stems:
            axes, places = index.gather(name)
            whole = read(value, _without_draws(axes))
            entries = list(zip(places, whole.reshape(-1, *whole.shape[len(axes) :]), strict=True))
        else:
            raise ValueError(
                f"{keyword} names {key!r}, which is not a parameter; {index.hint(name)}"
            )
        for (at, column), entry in entries:
            if arrays[at] is None:
                arrays[at] = default(blocks[at]).copy()
            arrays[at][np.unravel_index(column, blocks[at].shape)] = entry
    return arrays
