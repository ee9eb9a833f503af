"""Checks on the data that conjugate posteriors and confidence intervals start from."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from credspan._types.coercion import Floats, finite_numbers
from credspan._types.labels import axes_of, matched


def read_paired(arguments: Mapping[str, Any]) -> list[Floats]:
    """Each argument as finite numbers. Those with labels take the order of the first of them."""
    first = next(filter(None, map(axes_of, arguments.values())), None)
    if first is not None:
        shape, dims, coords, _ = zip(*first, strict=True)
        arguments = {name: matched(each, shape, dims, coords) for name, each in arguments.items()}
    return [finite_numbers(each, name) for name, each in arguments.items()]


def read_counts(successes: ArrayLike, trials: ArrayLike, fewest: int) -> tuple[Floats, Floats]:
    """Numbers of successes and of trials, of which there are at least `fewest`."""
    k, n = np.broadcast_arrays(*read_paired({"successes": successes, "trials": trials}))
    if np.any(k % 1) or np.any(n % 1):
        raise ValueError("successes and trials must be whole numbers: counts, not proportions")
    if np.any(n < fewest):
        raise ValueError(f"trials must be at least {fewest}, not {n.min():g}")
    if (wrong := (k < 0) | (k > n)).any():
        raise ValueError(
            f"successes must lie between 0 and trials, not {k[wrong][0]:g} of {n[wrong][0]:g}"
        )
    return k, n


def read_sample(y: ArrayLike, fewest: int) -> Floats:
    """At least `fewest` observations along the first axis."""
    sample = np.atleast_1d(finite_numbers(y, "y"))
    if len(sample) < fewest:
        raise ValueError(
            f"y needs at least {fewest} observations along its first axis, not {len(sample)}"
        )
    return sample


def mean_and_error(sample: Floats) -> tuple[Any, Any]:
    """The mean along the first axis and its standard error, which is 0 for equal observations."""
    offsets = sample - sample[0]
    mean, count = offsets.mean(axis=0), len(sample)
    # Unlike a sum of squares, hypot neither overflows nor underflows.
    return sample[0] + mean, np.hypot.reduce(offsets - mean) / np.sqrt(count * (count - 1.0))
