"""The NumPy functions, other than ufuncs, that apply to each draw."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from credspan._data.block import Block
from credspan._data.draws import products, rearrangements, reductions
from credspan._data.draws.elementwise import entry_by_entry, where

Functions = dict[Any, Callable[..., Block]]

ELEMENTWISE: Functions = {
    np.around: entry_by_entry(np.around),
    np.clip: entry_by_entry(np.clip),
    np.round: entry_by_entry(np.round),
    np.stack: rearrangements.stack,
    np.where: entry_by_entry(where),
}
"""Those that apply to each draw even if it is a scalar."""

# Left to infer the type of a list of NumPy's overloaded functions, mypy takes minutes.
_REDUCTIONS: list[Any] = [
    np.sum,
    np.prod,
    np.mean,
    np.median,
    np.std,
    np.var,
    np.min,
    np.max,
    np.any,
    np.all,
]

WITHIN_DRAW: Functions = {
    **{function: partial(reductions.reduction, function) for function in _REDUCTIONS},
    np.amin: partial(reductions.reduction, np.min),
    np.amax: partial(reductions.reduction, np.max),
    np.argmin: partial(reductions.position, np.argmin),
    np.argmax: partial(reductions.position, np.argmax),
    np.cumsum: partial(reductions.accumulation, np.cumsum),
    np.diff: reductions.diff,
    np.sort: reductions.sort,
    np.concatenate: rearrangements.concatenate,
    np.reshape: rearrangements.reshape,
    np.transpose: rearrangements.transpose,
    np.dot: products.dot,
}
"""Those that work along the parameter axes of a draw."""

ABOUT_SHAPE = (np.shape, np.ndim, np.size)
"""Those that give a fact about the shape of one draw."""
