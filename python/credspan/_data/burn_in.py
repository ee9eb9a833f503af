"""Dropping the start of each chain, by a given amount or one chosen from the draws."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from credspan._data.auto_burn_in import auto_burn_in_share
from credspan._data.block import Block
from credspan._data.doubt import Doubt
from credspan._data.sample_stats import take_draws, with_checked_weights
from credspan._types.levels import percent

_MAY_BE_MODE = Doubt(
    "For much of the dropped burn-in, the chains stayed steadily in another place. If that is a "
    "real mode, every result leaves it out. Compare the log densities there and at the end, and "
    "then give burn_in as a number."
)


def choose_burn_in(blocks: Sequence[Block]) -> tuple[int | float, bool]:
    """How much to drop from every chain, and whether that may hold a mode.

    The amount is a count, or a fraction if the chains' lengths differ.
    """
    together: dict[tuple[int, ...], list[Block]] = {}
    for block in blocks:
        if block.size and not block.independent:
            together.setdefault(block.chain_lengths, []).append(block.by_chain())
    share, may_be_mode = max(map(auto_burn_in_share, together.values()), default=(0, False))
    lengths = {length for block in blocks for length in block.chain_lengths}
    if len(lengths) > 1:
        return math.ceil(share * 100) / 100, may_be_mode
    (length,) = lengths
    return min(math.ceil(share * length), length - 1), may_be_mode


def drop_burn_in(
    blocks: Sequence[Block], burn_in: Any, why: str = ""
) -> tuple[list[Block], tuple[str, ...], tuple[Block, ...]]:
    """The blocks without their burn-in; and, if any was dropped, a note and the dropped draws.

    `burn_in` is a count of draws per chain, a fraction of each chain, or "auto". `why` is a clause
    for the note that says where a default came from.
    """
    may_be_mode = False
    if isinstance(burn_in, str) and burn_in == "auto":
        (burn_in, may_be_mode), why = choose_burn_in(blocks), "chosen from the chain"
    burn_in = _read(burn_in)
    if not burn_in:
        return list(blocks), (), ()
    if any(block.independent for block in blocks):
        raise ValueError("independent draws are not in time order, so leave out burn_in")
    dropped, kept = zip(*(_split(block.by_chain(), burn_in) for block in blocks), strict=True)
    if all(new.chain_lengths == old.chain_lengths for new, old in zip(kept, blocks, strict=True)):
        return list(kept), (), ()
    return list(kept), (_note(blocks, burn_in, why), *[_MAY_BE_MODE] * may_be_mode), dropped


def _read(burn_in: Any) -> int | float:
    """A valid `burn_in`: an int for a number of draws, or a float for a fraction."""
    expected = 'burn_in must be a number of draws, a fraction below 1 or "auto"'
    if isinstance(burn_in, bool) or not isinstance(burn_in, Real):
        raise TypeError(f"{expected}, not {burn_in!r}")
    value = float(str(burn_in)) if isinstance(burn_in, np.floating) else float(burn_in)
    if 0 < value < 1:
        return value
    # 1.0 could mean one draw or all of them.
    if value < 0 or not value.is_integer() or (value == 1 and isinstance(burn_in, float)):
        raise ValueError(f"{expected}, not {burn_in!r}")
    return int(value)


def _count(burn_in: int | float, length: int) -> int:
    """The number of draws to drop. 0.29 of 100 is 29, although in floats 0.29 * 100 < 29."""
    return burn_in if isinstance(burn_in, int) else math.floor(burn_in * length * (1 + 1e-15))


def _split(block: Block, burn_in: int | float) -> tuple[Block, Block]:
    """The start of each chain, and the rest. A chain with nothing left is in neither."""
    lengths = block.chain_lengths
    counts = [_count(burn_in, length) for length in lengths]
    ends = np.cumsum(lengths)
    # Where each chain starts, is cut and ends, among the chains laid end to end.
    cuts = [(e - n, e - n + c, e) for e, n, c in zip(ends, lengths, counts, strict=True) if c < n]
    if not cuts:
        raise ValueError(f"burn_in={burn_in} leaves no draws: a chain has only {max(lengths):,}")

    def part(side: int) -> Block:
        rows: Any = slice(*cuts[0][side : side + 2])
        if block.lengths is not None:
            rows = np.concatenate([np.arange(*cut[side : side + 2]) for cut in cuts])
        sizes = (int(cut[side + 1] - cut[side]) for cut in cuts)
        return take_draws(block, (slice(None), rows), sizes)

    return part(0)._replace(weights=None), with_checked_weights(part(1))


def _note(blocks: Sequence[Block], burn_in: int | float, why: str) -> str:
    lengths = {length for block in blocks for length in block.chain_lengths}
    unit, chain = ("steps", "walker") if blocks[0].ensemble else ("draws", "chain")
    if len(lengths) == 1:
        amount = f"{_count(burn_in, *lengths):,} of {max(lengths):,} {unit}"
    else:
        amount = f"{burn_in:,} {unit}" if isinstance(burn_in, int) else percent(burn_in)
    which = "each" if len(blocks[0].chain_lengths) > 1 else "the"
    reason = f" ({why}); burn_in=0 keeps them" if why else ""
    return f"Dropped the first {amount} of {which} {chain} as burn-in{reason}."
