"""Applying any Python function to each draw."""

from collections.abc import Callable
from typing import Any

import numpy as np

from credspan.draws.operations import apply_ufunc, derived, masked_draws
from credspan.inputs import Block

_PROBES = 512


def map_draws(block: Block, function: Callable[[Any], Any], vectorized: bool) -> Block:
    """The block of `function(draw)`. It is never called on a draw with a masked value."""
    if isinstance(function, np.ufunc):
        return apply_ufunc(function, [block], {})[0]._replace(period=None, bounds=None)
    rows = block.values.shape[:2]
    draws = np.asarray(block.values).reshape(rows[0] * rows[1], *block.shape)
    masked = masked_draws([block], 2)
    if masked is not None:
        draws = draws[~masked.ravel()]
    draws.flags.writeable = False
    if vectorized or _is_elementwise(function, draws):
        results = np.asarray(function(draws))
        if results.shape[:1] != draws.shape[:1]:
            raise ValueError(
                f"a vectorized function must keep the leading axis of {len(draws):,} draws, "
                f"but returned shape {results.shape}"
            )
    else:
        results = np.array([function(draw) for draw in draws])
    if masked is None:
        return derived([block], results.reshape(*rows, *results.shape[1:]))
    values = np.zeros((*rows, *results.shape[1:]), results.dtype)
    values[~masked] = results
    return derived([block], values, masked_draws([block], values.ndim))


def _is_elementwise(function: Callable[[Any], Any], draws: np.ndarray) -> bool:
    """Whether one call on many scalar draws gives the same floats as a call on each.

    That spares a loop over such functions as `scipy.stats.norm.cdf`, at 50 µs a call. Only
    distinct results count as evidence: a function that draws random numbers can tie by chance.
    """
    if draws.ndim > 1 or len(draws) < 8 * _PROBES:
        return False
    probes = draws[:: len(draws) // _PROBES]
    singly = np.array([function(draw) for draw in probes])
    if singly.ndim > 1 or singly.dtype.kind != "f" or len(np.unique(singly)) < len(probes) // 2:
        return False
    try:
        together = np.asarray(function(probes))
    except Exception:  # the function is only promised single draws
        return False
    return together.shape == singly.shape and np.allclose(together, singly, 1e-12, 0, True)
