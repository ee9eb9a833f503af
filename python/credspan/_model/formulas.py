"""Log densities of the commonest families, at location 0 and scale 1, within their support.

SciPy's formulas want flat arrays, so they would repeat the work on the data for every row, and the
work on a scalar parameter for every datum. These broadcast instead.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import betaln, gammaln, poch

LOG_ROOT_TWO_PI = 0.5 * np.log(2 * np.pi)


def _times_log(count: Any, x: Any) -> Any:
    """count · log(x), which is 0 where `count` is."""
    return count * np.log(x if np.all(count) else np.where(count == 0, 1.0, x))


def _times_log_complement(count: Any, p: Any) -> Any:
    """count · log(1 − p), which is 0 where `count` is."""
    return count * np.log1p(-p if np.all(count) else np.where(count == 0, 0.0, -p))


def _normal(z: Any) -> Any:
    return -0.5 * z * z - LOG_ROOT_TWO_PI


def _student(z: Any, df: Any) -> Any:
    constant = np.log(poch(df / 2, 0.5)) - 0.5 * np.log(df * np.pi)
    terms = constant - (df + 1) / 2 * np.log1p(z * z / df)
    return np.where(df == np.inf, _normal(z), terms) if np.isinf(df).any() else terms


def _binomial(k: Any, n: Any, p: Any) -> Any:
    ways = gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
    return ways + _times_log(k, p) + _times_log_complement(n - k, p)


def _negative_binomial(k: Any, n: Any, p: Any) -> Any:
    # With betaln, a huge n, as near the Poisson limit, does not cancel to rounding error.
    ways = -betaln(n, k + 1) - np.log(n + k)
    return ways + n * np.log(p) + _times_log_complement(k, p)


FORMULAS: dict[str, Callable[..., Any]] = {
    "bernoulli": lambda k, p: np.log((1 - k) + (2 * k - 1) * p),
    "beta": lambda z, a, b: _times_log(a - 1, z) + _times_log_complement(b - 1, z) - betaln(a, b),
    "binom": _binomial,
    "gamma": lambda z, a: _times_log(a - 1, z) - z - gammaln(a),
    "nbinom": _negative_binomial,
    "norm": _normal,
    "poisson": lambda k, mu: _times_log(k, mu) - mu - gammaln(k + 1),
    "t": _student,
    "uniform": np.zeros_like,
}
"""By SciPy's name for the family. Each takes the point and then the shape parameters."""
