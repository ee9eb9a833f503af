"""Chains of unequal length as one rectangular array."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from credspan._data.block import is_drawn
from credspan._data.joined import describe_chains

# Padding may multiply the memory by this much, or by more while the result stays small.
_MOST_GROWTH = 16
_SMALL_BYTES = 2**26


def padded(rows: Any, lengths: Sequence[int]) -> Any:
    """Chains that lie end to end, as a masked array of (chain, draw, ...)."""
    growth = len(lengths) * max(lengths) / len(rows)
    if growth > _MOST_GROWTH and growth * rows.nbytes > _SMALL_BYTES:
        raise ValueError(
            f"padding {describe_chains(lengths)} to one length would take {growth:,.0f} times "
            "their memory. For the draws end to end, use np.asarray(draws), or with their chains "
            "and weights, Posterior(draws).to_pandas()"
        )
    drawn = is_drawn(lengths)
    blank = np.nan if rows.dtype.kind == "f" else 0  # what shows if the mask is lost
    array = np.ma.array(np.full(drawn.shape + rows.shape[1:], blank, rows.dtype), mask=True)
    array[drawn] = rows
    return array
