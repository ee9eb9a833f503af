"""Many bracketed roots at once, by whichever of SciPy's solvers is quicker for their number."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from credspan._exact.base import Index
from credspan._types.coercion import Floats

Function = Callable[[Floats, Index], Floats]
"""The values at `x` of the functions at positions `index`."""

# For up to this many roots, a loop over `brentq` beats `find_root`, which takes a millisecond.
_FEW = 3
# Values are clipped to this size, because the solvers cannot interpolate between infinite ones.
_HUGE = 1e3


class Point(NamedTuple):
    """One end of each bracket, and the function's value there."""

    x: Floats
    value: Floats


def roots(function: Function, one: Point, other: Point, tolerance: float = 1e-16) -> Floats:
    """Where each function crosses zero, to within `tolerance` of its bracket's width.

    A jump counts as a crossing. Without a change of sign, the end nearer zero is returned.
    """
    from scipy.optimize import brentq, elementwise

    found = np.where(np.abs(other.value) < np.abs(one.value), other.x, one.x)
    crossing = (np.sign(one.value) * np.sign(other.value) < 0) & (one.x != other.x)
    (todo,) = crossing.nonzero()
    span = other.x - one.x

    def along(share: Floats, index: Index) -> Floats:
        if share[0] in (0, 1) and (share == share[0]).all():  # the solvers start with the ends
            values = (other if share[0] else one).value[index]
        else:
            values = function(one.x[index] + share * span[index], index)
        return np.minimum(np.fmax(values, -_HUGE), _HUGE)

    def single(share: float, index: Index) -> float:
        return float(along(np.array([share]), index)[0])

    if todo.size > _FEW:
        limits = {"xatol": tolerance, "fatol": 0.0}
        shares = elementwise.find_root(along, (0.0, 1.0), args=(todo,), tolerances=limits).x
    else:
        shares = [brentq(single, 0, 1, (i,), tolerance, maxiter=500) for i in todo[:, None]]
    found[todo] = one.x[todo] + np.asarray(shares) * span[todo]
    return found
