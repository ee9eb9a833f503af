"""Tables with one row per draw: which columns are parameters, and which rows form each chain."""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from credspan.inputs.arrays import real_array
from credspan.inputs.block import Block
from credspan.inputs.names import check_distinct
from credspan.inputs.options import Options
from credspan.inputs.weights import RESERVED, flatten, may_be_weights, read_weights, weight_column

# In order of preference.
_CHAIN = (".chain", "chain__", "chain")
_TIME = (".iteration", "iter__", ".draw", "draw__", "draw", "iteration", "iter")
_ROW_NAMES = ("", "unnamed: 0")
_BOOKKEEPING = frozenset({*_CHAIN, *_TIME, *_ROW_NAMES, RESERVED})


def is_bookkeeping(name: str) -> bool:
    """Whether a column of this name holds a sampler's records rather than a parameter."""
    return name.endswith("__") or name.lower() in _BOOKKEEPING


def steers_rows(name: str) -> bool:
    """Whether a column of this name may give the rows' chains, order or weights."""
    return name.lower() in _CHAIN + _TIME or may_be_weights(name)


class Rows(NamedTuple):
    """How a table's rows fall into chains."""

    arrange: Callable[[Any], Any]
    """Turns (row, ...) into (chain, draw, ...), as a view where the order of the rows allows."""
    lengths: tuple[int, ...] | None = None

    def block(self, values: Any, weights: Any = None, **fields: Any) -> Block:
        """A block of (row, ...) values, with weights that are already arranged."""
        return Block(self.arrange(values), weights=weights, lengths=self.lengths, **fields)


def group_rows(count: int, chain: Any = None, time: Any = None) -> Rows:
    """Group `count` rows by their `chain` labels, and order each chain by `time`."""
    if chain is None and time is None:
        return Rows(lambda array: array[None])
    if chain is None:  # chains laid end to end show as a count that starts again
        chain = np.cumsum(time == time[0]) if time[0] == time.min() else np.zeros(count)
    elif chain.dtype.kind not in "fiub":
        chain = np.unique(chain.astype(str), return_inverse=True)[1]
    elif np.isnan(chain).any():
        raise ValueError("the chain column has missing values; drop those rows or fill them in")
    order = np.argsort(chain, kind="stable")
    same_chain = chain[order[1:]] == chain[order[:-1]]
    if time is not None and (same_chain & (time[order[1:]] < time[order[:-1]])).any():
        by_time = np.lexsort((time, chain))
        # A repeated time means runs laid end to end, which sorting would shuffle together.
        if not (same_chain & (time[by_time[1:]] == time[by_time[:-1]])).any():
            order = by_time
    lengths = np.diff([0, *np.flatnonzero(~same_chain) + 1, count]).tolist()
    ragged = tuple(lengths) if len(set(lengths)) > 1 else None
    chains = 1 if ragged else len(lengths)
    length = count // chains

    def arrange(array: Any) -> Any:
        if (order == np.arange(count)).all():
            return array.reshape(chains, length, *array.shape[1:])
        if (order.reshape(chains, length).T.ravel() == np.arange(count)).all():
            return array.reshape(length, chains, *array.shape[1:]).swapaxes(0, 1)
        return array[order].reshape(chains, length, *array.shape[1:])

    return Rows(arrange, ragged)


def table_blocks(names: Sequence[Any], parts: Sequence[Any], options: Options) -> list[Block]:
    """The parameters of a table, as blocks of adjacent columns that are views where possible.

    `parts` are arrays of shape (row, column) that lie side by side, with one of `names` for each
    of their columns. Only the weights are read from `options`.
    """
    if not parts or not len(parts[0]):
        raise ValueError("there are no draws: the table is empty")
    check_distinct(names)
    count = len(parts[0])
    starts = [0, *accumulate(part.shape[1] for part in parts)]

    def column(at: int) -> Any:
        part = int(np.searchsorted(starts, at, "right")) - 1
        return parts[part][:, at - starts[part]]

    special = _special_columns(names, options)
    records = {
        name.lower(): at
        for name, at in special.items()
        if is_bookkeeping(name) and not (name.isalpha() and _is_fractional(column(at)))
    }
    skipped = {at for name, at in special.items() if name.lower() in records}
    given = {key: options.get(key) for key in ("weights", "log_weights")}
    if found := weight_column(special, options):
        given[found[0]] = _numeric(column(special[found[1]]), found[1])
        skipped.add(special[found[1]])
    chain = next((column(records[name]) for name in _CHAIN if name in records), None)
    times = (column(records[name]) for name in _TIME if name in records)
    rows = group_rows(count, chain, next((t for t in times if t.dtype.kind in "fiu"), None))
    weights = read_weights(given["weights"], given["log_weights"], (count,))
    weights = None if weights is None else flatten(rows.arrange(weights))

    blocks = []
    part = 0
    for start, stop in pairwise(sorted({*starts, *skipped, *(at + 1 for at in skipped)})):
        while starts[part + 1] <= start:
            part += 1
        if start not in skipped:
            values = _numeric(
                parts[part][:, start - starts[part] : stop - starts[part]], names[start]
            )
            blocks.append(rows.block(values, weights, coords=(names[start:stop],)))
    if not blocks:
        listed = ", ".join(map(str, names))
        raise ValueError(f"the table has no parameters, only bookkeeping columns: {listed}")
    return blocks


def _special_columns(names: Sequence[Any], options: Options) -> dict[str, int]:
    """The positions of the columns that, going by their names, may not be parameters."""
    named = [given for given in options.values() if isinstance(given, str)]
    return {
        name: at
        for at, name in enumerate(names)
        if isinstance(name, str) and (is_bookkeeping(name) or may_be_weights(name) or name in named)
    }


def _is_fractional(column: Any) -> bool:
    """A column called plain "draw" or "chain" that holds fractions is a parameter after all."""
    return bool(column.dtype.kind == "f" and (np.floor(column) < column).any())


def _numeric(values: Any, name: Any) -> Any:
    try:
        return real_array(values)
    except TypeError:
        raise TypeError(
            f"column {name!r} does not hold real numbers (it starts with {values.flat[0]!r}); "
            "drop it, or select the parameters' columns"
        ) from None
