"""Classical confidence intervals, to compare with credible ones."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from credspan._results.interval import Interval
from credspan._types.coercion import Floats
from credspan._types.levels import read_probs
from credspan._types.observations import mean_and_error, read_counts, read_sample

__all__ = ["t", "wald", "wilson"]


def __dir__() -> list[str]:
    return __all__


def wald(successes: ArrayLike, trials: ArrayLike, prob: ArrayLike = 0.95) -> Interval:
    """The observed proportion, plus or minus z estimated standard errors.

    It keeps its textbook faults: it can reach outside [0, 1], and with no successes or no failures
    it is a single point.

    Parameters
    ----------
    successes, trials : int or array_like
        The counts. Arrays broadcast.
    prob : float or list of float
        The confidence level. A list adds a leading axis to each end.

    Returns
    -------
    Interval
        The two ends: floats, or arrays in the shape of the counts.

    See Also
    --------
    wilson : An interval with better coverage.
    credspan.conjugate.binomial : The posterior, for a credible interval.

    Examples
    --------
    >>> [round(end, 3) for end in wald(3, 10)]
    [0.016, 0.584]
    """
    k, n = read_counts(successes, trials, fewest=1)
    share = k / n
    return _around(
        share, np.sqrt(share * (1 - share) / n), -special.ndtri(_tails(prob, k.ndim)), prob
    )


def wilson(successes: ArrayLike, trials: ArrayLike, prob: ArrayLike = 0.95) -> Interval:
    """The proportions that a score test would not reject, with no continuity correction.

    Parameters
    ----------
    successes, trials : int or array_like
        The counts. Arrays broadcast.
    prob : float or list of float
        The confidence level. A list adds a leading axis to each end.

    Returns
    -------
    Interval
        The two ends: floats, or arrays in the shape of the counts.

    See Also
    --------
    wald : The textbook interval.
    credspan.conjugate.binomial : The posterior, for a credible interval.

    Examples
    --------
    >>> [round(end, 3) for end in wilson(0, 10)]
    [0.0, 0.278]
    """
    k, n = read_counts(successes, trials, fewest=1)
    z = -special.ndtri(_tails(prob, k.ndim))

    def lower_end(count: Floats) -> Any:
        # The smaller root of the test's quadratic, written so that nothing cancels.
        larger = count + z * z / 2 + z * np.sqrt(count * (n - count) / n + z * z / 4)
        return count * count / n / np.maximum(larger, np.finfo(np.float64).tiny)

    return _interval(lower_end(k), 1 - lower_end(n - k), prob)


def t(y: ArrayLike, prob: ArrayLike = 0.95) -> Interval:
    """Student's interval for the mean of normal observations.

    Parameters
    ----------
    y : array_like
        Two or more observations along the first axis. Further axes give one interval each.
    prob : float or list of float
        The confidence level. A list adds a leading axis to each end.

    Returns
    -------
    Interval
        The two ends: floats, or arrays in the shape of the further axes.

    See Also
    --------
    credspan.conjugate.normal_mean : The posterior whose intervals are the same.

    Examples
    --------
    >>> [round(end, 3) for end in t([4.9, 5.6, 5.1, 4.7, 5.2])]
    [4.679, 5.521]
    """
    sample = read_sample(y, fewest=2)
    tails = _tails(prob, sample.ndim - 1)
    multiple = np.where(tails > 0, -special.stdtrit(len(sample) - 1, tails), np.inf)
    return _around(*mean_and_error(sample), multiple, prob)


def _tails(prob: ArrayLike, ndim: int) -> Floats:
    """The mass of one tail at each level, along an axis in front of `ndim` others."""
    levels = read_probs(prob)
    return (1 - np.reshape(levels.values, levels.shape + (1,) * ndim)) / 2


def _around(centre: Any, error: Any, multiple: Any, prob: ArrayLike) -> Interval:
    # No error means no margin, even at the infinite multiple that a level of 1 asks for.
    margin = np.where(error > 0, multiple, 0) * error
    return _interval(centre - margin, centre + margin, prob)


def _interval(lower: Any, upper: Any, prob: ArrayLike) -> Interval:
    lower, upper = (end if np.ndim(end) else float(end) for end in (lower, upper))
    return Interval(lower, upper, prob=read_probs(prob).given)
