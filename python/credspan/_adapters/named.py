"""The adapter for dicts of draws, and the labelling that all named collections share."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from credspan._adapters import arrays
from credspan._adapters.columns import is_reserved, orders_rows, read_rows, special_columns
from credspan._adapters.row_index import with_rows_matched
from credspan._data.block import Adapted, Block, Source
from credspan._data.burn_in import drop_burn_in
from credspan._data.names import check_distinct
from credspan._data.selection import Selection
from credspan._data.weights import is_weights, may_be_weights, named_columns, weight_column
from credspan._types.coercion import real_array
from credspan._types.levels import Levels
from credspan._types.options import Options, changed


def source(
    blocks: Sequence[Block], notes: Iterable[str] = (), burn_in: float | str = 0, reason: str = ""
) -> Source:
    """Named blocks and tables, whose results are dicts."""
    return Source(blocks, partial(label, blocks), tuple(notes), burn_in, reason)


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
    if type(variables) is not dict:  # it may load each entry that is asked for
        variables = _chosen(variables, options)
    variables = dict(with_rows_matched(dict(variables)))
    check_distinct(list(map(str, variables)))
    special = special_columns(list(variables), options)
    if options.get("chain_axis") is None and _is_table(variables, special):
        return _adapt_table(variables, special, options)
    variables, options = _split_weights(variables, special, options)
    _require_parameters(variables)
    options = _with_evident_axis(variables, options)
    variables, options = _chosen(variables, options), changed(options, variables=None)
    layout = cache(partial(arrays.find_layout, options=options))
    blocks, labelled = [], {}
    for key, value in variables.items():
        try:
            if type(value) is np.ndarray:
                blocks.append(layout(value.shape).block(real_array(value), str(key)))
            else:
                labelled[key] = _entry(value, options, adapt_one)
                blocks.append(labelled[key].blocks[0]._replace(name=str(key)))
        except (TypeError, ValueError) as error:
            raise about(key, error) from None

    def label_each(results: Sequence[Any], levels: Levels | None) -> Any:
        return {
            key: labelled[key].label([result], levels) if key in labelled else arrays.unwrap(result)
            for key, result in zip(variables, results, strict=True)
        }

    notes = dict.fromkeys(note for entry in labelled.values() for note in entry.notes)
    return Source(blocks, label_each, tuple(notes))


def _chosen(variables: Mapping[Any, Any], options: Options) -> Mapping[Any, Any]:
    """The entries that `variables` may choose, and any that say how the draws are arranged."""
    if options.get("variables") is None:
        return variables
    special = special_columns(list(variables), options)
    if any(map(orders_rows, special)):
        return variables
    wanted = set(Selection(options["variables"]).candidates(list(map(str, variables))))
    return {key: variables[key] for key in variables if str(key) in wanted or key in special}


def about(name: Any, error: TypeError | ValueError) -> Exception:
    """The error again, with the name of the variable that caused it."""
    return (TypeError if isinstance(error, TypeError) else ValueError)(f"{name!r}: {error}")


def _require_parameters(variables: Mapping[Any, Any]) -> None:
    if not variables:
        raise ValueError("there are no draws: the mapping holds no parameters")


def _adapt_table(
    variables: Mapping[Any, Any], special: Collection[str], options: Options
) -> Source:
    """Entries of (row, ...), some of which say how the rows fall into chains."""
    columns = {key: np.asanyarray(value) for key, value in variables.items()}
    scalars = {key: columns[key] for key in special if columns[key].ndim == 1}
    rows, weights, left_out = read_rows(scalars, len(next(iter(columns.values()))), options)
    kept = {k: v for k, v in columns.items() if k not in left_out and not is_reserved(k)}
    _require_parameters(kept)
    blocks = []
    for key, column in kept.items():
        try:
            blocks.append(rows.block(column, weights, name=str(key)))
        except TypeError as error:
            raise about(key, error) from None
    return Source(
        blocks, lambda results, _: dict(zip(kept, map(arrays.unwrap, results), strict=True))
    )


def _entry(value: Any, options: Options, adapt_one: Callable[[Any, Options], Source]) -> Source:
    if isinstance(value, Adapted):  # Draws know their axes, whatever the arrays beside them need
        options = changed(options, axis=None, chain_axis=None)
    entry = adapt_one(value, options)
    if len(entry.blocks) > 1:
        raise TypeError("an entry must hold one quantity, not a collection of several")
    if entry.burn_in and options.get("burn_in") is None and not options.get("independent"):
        blocks, notes, _ = drop_burn_in(entry.blocks, entry.burn_in)
        return Source(blocks, entry.label, entry.notes + notes)
    return entry


def _is_table(variables: Mapping[Any, Any], special: Collection[str]) -> bool:
    """Whether the entries have the same rows, and a column of them is the chain or iteration."""
    ordering = [variables[key] for key in special if orders_rows(key)]
    if not ordering or len({shape[:1] for shape in _shapes(variables)}) != 1:
        return False
    return any(np.ndim(column) == 1 and len(column) for column in ordering)


def _shapes(variables: Mapping[Any, Any]) -> set[tuple[int, ...]]:
    """The entries' shapes; none if any entry says for itself where its draws are."""
    kinds = set(map(type, variables.values()))
    if any(issubclass(kind, Adapted) or hasattr(kind, "dims") for kind in kinds):
        return set()
    try:
        return {getattr(value, "shape", None) or np.shape(value) for value in variables.values()}
    except ValueError:  # a ragged list, which is reported by name when its turn comes
        return set()


def _split_weights(
    variables: dict[Any, Any], special: Collection[str], options: Options
) -> tuple[dict[Any, Any], Options]:
    """The parameters alone, and options in which weights given by name are arrays."""
    draw_ndim = np.size(options.get("axis") or 0) + (options.get("chain_axis") is not None)
    named = [*filter(is_weights, special), *named_columns(options)]
    candidates = [
        key
        for key in special
        if key in named or (may_be_weights(key) and _is_scalar(variables[key], draw_ndim))
    ]
    keyword, name = weight_column(candidates, options) or (None, None)
    if keyword is not None:
        options = changed(options, **{keyword: variables[name]})
    elif candidates and options.get("weights") is False:
        # Here weights=False means that those entries are parameters. It must not also strip the
        # weights from any Draws in the mapping.
        options = changed(options, weights=None)
    left_out = {key for key in special if key == name or is_reserved(key)}
    return {key: value for key, value in variables.items() if key not in left_out}, options


def _is_scalar(value: Any, draw_ndim: int) -> bool:
    """Whether an entry has one number per draw. `Draws` carry their own weights instead."""
    if hasattr(value, "dims"):
        return set(value.dims) <= {"chain", "draw", "sample"}
    return not isinstance(value, Adapted) and np.ndim(value) == draw_ndim


def _with_evident_axis(variables: Mapping[Any, Any], options: Options) -> Options:
    """The options, with ``axis=0`` if some entry is 1-D and all have the same length."""
    if options.get("axis") is not None or options.get("chain_axis") is not None:
        return options
    shapes = _shapes(variables)
    is_evident = 1 in map(len, shapes) and len({shape[:1] for shape in shapes}) == 1
    return changed(options, axis=0) if is_evident and len(shapes) > 1 else options
