"""The adapter for dicts of draws, and the labelling that all named collections share."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from credspan.inputs import arrays
from credspan.inputs.block import Adapted, Block, Source
from credspan.inputs.names import check_distinct
from credspan.inputs.options import Options, changed
from credspan.inputs.table import is_bookkeeping, steers_rows, table_blocks
from credspan.inputs.weights import RESERVED, may_be_weights, weight_column
from credspan.levels import Levels


def source(blocks: Sequence[Block], notes: tuple[str, ...] = ()) -> Source:
    """Named blocks and tables, whose results are dicts."""
    return Source(blocks, partial(label, blocks), notes)


def label(blocks: Sequence[Block], results: Sequence[Any], levels: Levels | None) -> Any:
    """A dict with an entry for each variable, and for each column of a table."""
    labelled: dict[Any, Any] = {}
    for block, result in zip(blocks, results, strict=True):
        if block.name is not None:
            labelled[block.name] = arrays.unwrap(result)
        else:
            plain = result.ndim == 1 and isinstance(result, np.ndarray)
            names: Any = block.coords
            labelled.update(zip(names[0], result.tolist() if plain else result.T, strict=True))
    return labelled


def adapt(
    variables: Mapping[Any, Any], options: Options, adapt_one: Callable[[Any, Options], Source]
) -> Source:
    """A mapping from names to anything that `adapt_one` makes a single block of."""
    check_distinct([str(key) for key in variables])
    if any(isinstance(key, str) and _orders_rows(key) for key in variables):
        columns = [np.asarray(value) for value in variables.values()]
        if {column.shape for column in columns} == {(columns[0].size,)}:
            return source(table_blocks(list(variables), [c[:, None] for c in columns], options))
    variables, options = _split_weights(variables, options)
    if not variables:
        raise ValueError("there are no draws: the mapping holds no parameters")
    if options.get("axis") is None and options.get("chain_axis") is None:
        options = _with_evident_axis(variables, options)
    sources = {}
    for key, value in variables.items():
        try:
            sources[key] = adapt_one(value, _for_entry(value, options))
            if len(sources[key].blocks) > 1:
                raise TypeError("an entry must hold one quantity, not a collection of several")
        except (TypeError, ValueError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"{key!r}: {error}") from None

    def label_each(results: Sequence[Any], levels: Levels | None) -> Any:
        pairs = zip(sources.items(), results, strict=True)
        return {key: entry.label([result], levels) for (key, entry), result in pairs}

    blocks = [entry.blocks[0]._replace(name=str(key)) for key, entry in sources.items()]
    notes = dict.fromkeys(note for entry in sources.values() for note in entry.notes)
    burn_in = next((entry.burn_in for entry in sources.values() if entry.burn_in), 0)
    return Source(blocks, label_each, tuple(notes), burn_in)


def _orders_rows(name: str) -> bool:
    return steers_rows(name) and not may_be_weights(name)


def _split_weights(
    variables: Mapping[Any, Any], options: Options
) -> tuple[dict[Any, Any], Options]:
    """The parameters alone, and options in which weights given by name are arrays."""
    draw_ndim = np.size(options.get("axis") or 0) + (options.get("chain_axis") is not None)
    named = [given for given in options.values() if isinstance(given, str)]
    candidates = [
        key
        for key, value in variables.items()
        if key in named
        or (
            isinstance(key, str)
            and may_be_weights(key)
            and not isinstance(value, Adapted)
            and np.ndim(value) == draw_ndim
        )
    ]
    keyword, name = weight_column(candidates, options) or (None, RESERVED)
    if keyword is not None:
        options = changed(options, **{keyword: variables[name]})
    return {
        key: value
        for key, value in variables.items()
        if key != name and not (isinstance(key, str) and is_bookkeeping(key) and key[-1:] == "_")
    }, options


def _with_evident_axis(variables: Mapping[Any, Any], options: Options) -> Options:
    """A 1-D entry shows where the draws are in arrays that share its length."""
    shapes = [value.shape for value in variables.values() if _is_plain(value)]
    if any(len(shape) == 1 for shape in shapes) and len({shape[:1] for shape in shapes}) == 1:
        return options | {"axis": 0} if len(shapes) == len(variables) else options
    return options


def _is_plain(value: Any) -> bool:
    return hasattr(value, "shape") and not hasattr(value, "dims") and not isinstance(value, Adapted)


def _for_entry(value: Any, options: Options) -> Options:
    """`Draws` know their own axes, whatever the arrays beside them need."""
    return options | {"axis": None, "chain_axis": None} if isinstance(value, Adapted) else options
