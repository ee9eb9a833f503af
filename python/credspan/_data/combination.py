"""Adding variables to a posterior, and taking chains out of it."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from numbers import Integral
from typing import Any

import numpy as np

from credspan._data.block import Block, is_drawn
from credspan._data.draw_order import in_order_of
from credspan._data.draws import Draws
from credspan._data.draws.operands import derived
from credspan._data.joined import describe_chains, shared
from credspan._data.names import Index, check_distinct
from credspan._data.sample_stats import keep_chains
from credspan._data.selection import columns
from credspan._data.weights import RESERVED
from credspan._types.coercion import is_instance, mask_of
from credspan._types.labels import matching_order


def beside(blocks: Sequence[Block], variables: Mapping[Any, Any]) -> dict[str, Block]:
    """A named block for each of `variables`, provided that it holds the same draws as `blocks`."""
    check_distinct(list(map(str, variables)))
    by_lengths = {block.chain_lengths: block for block in blocks}
    longest = by_lengths[max(by_lengths, key=sum)]
    added = {}
    for key, value in variables.items():
        if (name := str(key)) == RESERVED:
            raise ValueError(f"{RESERVED} is not a variable; pass log_weights= to Posterior")
        try:
            block = value.block if isinstance(value, Draws) else _with_draws_of(longest, value)
            like = by_lengths.get(block.chain_lengths, longest)
            block = shared([in_order_of(like.draw_labels, block), like])
        except (TypeError, ValueError) as error:
            raise type(error)(f"{name!r}: {error}") from None
        added[name] = block._replace(name=name)
    return added


def _with_draws_of(like: Block, value: Any) -> Block:
    """An array as a block with the chains and weights of `like`."""
    if is_instance(value, "xarray", "DataArray"):
        block = in_order_of(like.draw_labels, Draws(value).block)
        return block._replace(weights=like.weights) if block.weights is None else block
    if is_instance(value, "pandas", "Series", "DataFrame") and len(value) == sum(
        like.chain_lengths
    ):
        value = _rows_in_order_of(like, value)
    array, lengths = value if hasattr(value, "chunks") else np.asanyarray(value), like.chain_lengths
    rows = like.values.shape[:2]
    if array.shape[:2] == (len(lengths), max(lengths)):
        array = array if like.lengths is None else array[is_drawn(lengths)][None]
    elif array.shape[:1] == (sum(lengths),):
        array = array.reshape(*rows, *array.shape[1:])
    else:
        raise ValueError(
            f"shape {array.shape} does not fit {describe_chains(lengths)}. Pass Draws, or an array "
            "of (chain, draw, ...)"
        )
    return derived(like, array, mask_of(array))


def _rows_in_order_of(like: Block, rows: Any) -> Any:
    """A Series or a DataFrame with a row for each draw of `like`, in their order."""
    if (labels := like.draw_labels) is not None and labels.chains is None:
        is_same = labels.draws.equals(rows.index)
        return rows if is_same else rows.iloc[matching_order(labels.draws, rows.index)]
    # The posterior may come from a table whose rows were sorted into chains.
    if len(like.chain_lengths) > 1 or not rows.index.is_monotonic_increasing:
        raise ValueError(
            "its index does not say which draw each row belongs to. Compute it from the "
            "posterior's Draws, or pass .to_numpy() if the rows run in order, chain after chain"
        )
    return rows


def replaced(blocks: Sequence[Block], new: Mapping[str, Block | None]) -> list[Block]:
    """The blocks with each of `new` in place of what its name means, or else at the end.

    None only takes the name away.
    """
    index, waiting = Index(blocks), dict(new)
    whole = {index.variables[name]: name for name in new if name in index.variables}
    parts: dict[int, dict[int, str]] = {}
    for name in new.keys() - index.variables.keys():
        places = [place] if (place := index.row(name)) else index.stems.get(name, {}).values()
        for at, column in places:
            parts.setdefault(at, {})[column] = name
    result: list[Block | None] = []
    for at, block in enumerate(blocks):
        if at in whole:
            result.append(waiting.pop(whole[at]))
        elif at in parts:
            for taken_by, run in groupby(range(block.size), parts[at].get):
                if taken_by is None:
                    result.append(columns(block, list(run)))
                else:
                    result.append(waiting.pop(taken_by, None))
        else:
            result.append(block)
    return [block for block in [*result, *waiting.values()] if block is not None]


def read_chain_numbers(given: Any, blocks: Sequence[Block]) -> list[int]:
    """The chains to drop, checked and in order."""
    numbers = list(given) if isinstance(given, Iterable) else [given]
    if not all(isinstance(n, Integral) and not isinstance(n, bool) for n in numbers):
        raise TypeError(f"chains must be a list of numbers, such as [2], not {given!r}")
    counts = {len(block.chain_lengths) for block in blocks}
    if len(counts) > 1:
        raise ValueError(
            "the variables have different numbers of chains; choose some of them first"
        )
    (count,) = counts
    for number in numbers:
        if not 0 <= number < count:
            raise ValueError(f"there is no chain {number}: they are numbered from 0 to {count - 1}")
    if len(set(numbers)) == count:
        raise ValueError("that would leave no chains")
    return sorted(map(int, set(numbers)))


def without_chains(block: Block, numbers: Sequence[int]) -> Block:
    """The block without the chains that have these numbers."""
    kept = keep_chains(block, [at for at in range(len(block.chain_lengths)) if at not in numbers])
    return kept if kept.lengths is None else kept.in_chains(kept.lengths)
