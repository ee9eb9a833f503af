"""Weights, checked and put on a safe scale."""

import math
from typing import Any

import numpy as np

from credspan.inputs.block import Floats

# Sums and squares of weights whose largest lies between these neither overflow nor underflow.
_SAFE = (1e-30, 1e30)


def read_weights(weights: Any, log_weights: Any, shape: tuple[int, ...]) -> Floats | None:
    """Valid weights for draws of `shape`, given in that shape or flat."""
    if weights is False:
        weights = None
    if weights is None and log_weights is None:
        return None
    if weights is not None and log_weights is not None:
        raise ValueError("pass weights or log_weights, not both")
    name, given = ("weights", weights) if log_weights is None else ("log_weights", log_weights)
    array = np.asarray(given)
    if array.dtype.kind not in "fiub":
        raise TypeError(f"{name} must be real numbers, one per draw, not {array.dtype}")
    if array.shape not in (shape, (math.prod(shape),)):
        raise ValueError(f"{name} must have one value per draw, shape {shape}, not {array.shape}")
    array = array.astype(np.float64, copy=False).reshape(shape)
    if np.ma.is_masked(given):
        array = np.where(given.mask.reshape(shape), 0 if log_weights is None else -np.inf, array)
    largest = float(array.max())
    if math.isnan(largest) or largest == math.inf:
        raise ValueError(f"{name} must not contain {'NaN' if math.isnan(largest) else 'inf'}")
    if log_weights is not None:
        if largest == -math.inf:
            raise ValueError("log_weights are all -inf, so no draw has any weight")
        with np.errstate(under="ignore", over="ignore"):
            return np.exp(array - largest)
    if array.min() < 0:
        raise ValueError("weights must not be negative; pass logarithms as log_weights")
    if largest == 0:
        raise ValueError("weights are all zero, so no draw has any weight")
    if not _SAFE[0] < largest < _SAFE[1]:
        with np.errstate(under="ignore"):
            return np.ldexp(array, -math.frexp(largest)[1])  # exact, unlike a division
    return array


def flatten(weights: Floats) -> Floats:
    """Weights of shape (chain, draw) as a `Block` holds them."""
    return np.require(weights.ravel(), requirements="CA")
