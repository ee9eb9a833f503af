"""Tables with one row per draw: which columns are parameters, and which rows form each chain."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from credspan._data.block import Block, chain_layout
from credspan._data.names import check_distinct
from credspan._data.weights import (
    RESERVED,
    SUSPECTS,
    flatten,
    may_be_weights,
    named_columns,
    read_weights,
    weight_column,
)
from credspan._types.coercion import Floats, mask_of, real_array
from credspan._types.options import Options

# In order of preference.
_CHAIN = (".chain", "chain__", "chain", "chain_id", "walker")
_TIME = (".iteration", "iter__", ".draw", "draw__", "draw", "iteration", "iter")
_ROW_NAMES = ("", "unnamed: 0")
_ORDERING = frozenset(_CHAIN + _TIME)
_BOOKKEEPING = _ORDERING | {*_ROW_NAMES, RESERVED}
_DOTTED = frozenset(name for name in _BOOKKEEPING if name.startswith("."))


def is_reserved(name: Any) -> bool:
    """Whether this name cannot be a parameter's in any input, whatever its values."""
    return isinstance(name, str) and (name.endswith("__") or name.lower() in _DOTTED)


def is_bookkeeping(name: str) -> bool:
    """Whether a column of this name holds a sampler's records rather than a parameter."""
    return name.endswith("__") or name.lower() in _BOOKKEEPING


def orders_rows(name: str) -> bool:
    """Whether a column of this name may give the rows' chains or their order."""
    return name.lower() in _ORDERING


def steers_rows(name: str) -> bool:
    """Whether a column of this name may give the rows' chains, order or weights."""
    return orders_rows(name) or may_be_weights(name)


class Rows(NamedTuple):
    """How a table's rows fall into chains."""

    arrange: Callable[[Any], Any]
    """Turns (row, ...) into (chain, draw, ...), as a view where the order of the rows allows."""
    lengths: tuple[int, ...] | None = None

    def block(self, values: Any, weights: Any = None, **fields: Any) -> Block:
        """A block of (row, ...) values, perhaps masked, with weights that are already arranged."""
        block = Block(real_array(values), 2, mask_of(values), weights, self.lengths, **fields)
        return block.with_draws(self.arrange)


def group_rows(count: int, chain: Any = None, time: Any = None) -> Rows:
    """Group `count` rows by their `chain` labels, and order each chain by `time`."""
    if chain is None and time is None:
        return Rows(lambda array: array[None])
    if chain is None:  # chains laid end to end show as a count that starts again
        chain = np.cumsum(np.r_[False, (time[1:] == time[0]) & (time[:-1] > time[0])])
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
    (chains, length), ragged = chain_layout(lengths)

    in_order = (order[1:] > order[:-1]).all()
    in_turns = not in_order and (order.reshape(chains, length).T.ravel() == np.arange(count)).all()

    def arrange(array: Any) -> Any:
        if in_turns:
            return array.reshape(length, chains, *array.shape[1:]).swapaxes(0, 1)
        return (array if in_order else array[order]).reshape(chains, length, *array.shape[1:])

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

    def columns(start: int, stop: int) -> Any:
        part = bisect_right(starts, start) - 1
        return parts[part][:, start - starts[part] : stop - starts[part]]

    positions = special_columns(names, options)
    special = {name: columns(at, at + 1)[:, 0] for name, at in positions.items()}
    rows, weights, left_out = read_rows(special, count, options)
    skipped = {positions[name] for name in left_out}
    blocks = []
    for start, stop in pairwise(sorted({*starts, *skipped, *(at + 1 for at in skipped)})):
        if start not in skipped:
            with _about_column(names[start]):
                blocks.append(
                    rows.block(columns(start, stop), weights, coords=(names[start:stop],))
                )
    if not blocks:
        listed = ", ".join(map(str, names))
        raise ValueError(f"the table has no parameters, only bookkeeping columns: {listed}")
    return blocks


def read_rows(
    special: Mapping[str, Any], count: int, options: Options
) -> tuple[Rows, Floats | None, list[str]]:
    """The chains and weights of `count` rows, and which `special` columns are not parameters."""
    rows, left_out = _read_records(special, count)
    given = {keyword: options.get(keyword) for keyword in ("weights", "log_weights")}
    if found := weight_column(special, options):
        keyword, name = found
        with _about_column(name):
            given[keyword] = np.ma.array(real_array(special[name]), mask=mask_of(special[name]))
        left_out.append(name)
    weights = read_weights(given["weights"], given["log_weights"], (count,))
    return rows, None if weights is None else flatten(rows.arrange(weights)), left_out


def special_columns(names: Sequence[Any], options: Options) -> dict[str, int]:
    """The positions of the columns that, going by their names, may not be parameters."""
    wanted = _BOOKKEEPING | SUSPECTS | {name.lower() for name in named_columns(options)}
    return {
        name: at
        for at, name in enumerate(names)
        if isinstance(name, str) and (name.lower() in wanted or name.endswith("__"))
    }


def _read_records(special: Mapping[str, Any], count: int) -> tuple[Rows, list[str]]:
    """The chains that the bookkeeping columns describe, and those columns' names.

    A plain word such as "draw" can also name a parameter, so its values have to agree.
    """
    records = {name: np.asarray(column) for name, column in special.items() if is_bookkeeping(name)}

    def first(kinds: Sequence[str], fits: Callable[[Any], bool]) -> Any:
        found = [name for kind in kinds for name in records if name.lower() == kind]
        for name in found:
            if name.isalpha() and not fits(records[name]):
                del records[name]
        return next((records[name] for name in found if name in records), None)

    chain = first(_CHAIN, _holds_labels)
    time = first(_TIME, lambda column: _counts_draws(column, chain))
    if ".draw" in records:
        _refuse_long(records[".draw"], chain)
    is_numeric = time is not None and time.dtype.kind in "fiu"
    return group_rows(count, chain, time if is_numeric else None), list(records)


def _refuse_long(draw: Any, chain: Any) -> None:
    """Refuse a table with several rows for every draw, as tidybayes makes: one per element."""
    if draw.dtype.kind not in "fiu" or (draw[1:] > draw[:-1]).all():
        return
    # Some tables count the draws of each chain afresh.
    first = draw if chain is None else draw[chain == chain[0]]
    repeats = np.unique(first, return_counts=True)[1]
    if repeats.size and repeats.min() > 1:
        raise ValueError(
            "each .draw has several rows. If they are different parameters, pivot the table so "
            "that each has a column; if they are different runs, give each chain its own .chain"
        )


def _holds_labels(column: Any) -> bool:
    kind = column.dtype.kind
    return bool(kind != "b" and not (kind == "f" and (np.floor(column) < column).any()))


def _counts_draws(column: Any, chain: Any) -> bool:
    """Whether these are whole numbers that mostly rise, or mostly differ within each chain."""
    if column.dtype.kind not in "fiu" or not _holds_labels(column):
        return column.dtype.kind not in "fb"
    rises, falls = (column[1:] > column[:-1]).sum(), (column[1:] < column[:-1]).sum()
    if rises >= 0.75 * (len(column) - 1) or (rises and not falls):
        return True
    chains = 1 if chain is None else len(set(chain.tolist()))
    return 2 * chains * len(np.unique(column)) >= len(column)


@contextmanager
def _about_column(name: Any) -> Iterator[None]:
    try:
        yield
    except TypeError:
        raise TypeError(
            f"column {name!r} does not hold real numbers; drop it, or select the parameters"
        ) from None
