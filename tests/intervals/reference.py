"""The definitions, written the slow and obvious way, and draws that try to break the fast ones."""

import math
from fractions import Fraction

import numpy as np

BIGGEST = np.finfo(float).max


def hpd(draws, prob):
    x = np.sort(np.asarray(draws, float))
    count = math.ceil(Fraction(str(prob)) * x.size)
    lower, upper = x[: x.size - count + 1], x[count - 1 :]
    with np.errstate(over="ignore", invalid="ignore"):
        widths = np.where(lower == upper, 0, upper - lower)
        if widths.min() == np.inf:
            widths = upper / 2 - lower / 2
    best = np.argmin(widths)
    return lower[best], upper[best]


def quantile(x, q, method):
    """Of sorted draws `x`, at an exact fraction `q`."""
    n = x.size
    if method != "linear":
        rank = math.floor(q * n) if method == "order" and q < 0.5 else math.ceil(q * n)
        return x[max(rank, 1) - 1]
    rank, t = divmod(q * (n - 1), 1)
    below, above = x[rank], x[rank + (t > 0)]
    if math.isinf(below) or math.isinf(above):
        return below if math.isfinite(above) or (math.isinf(below) and t < 0.5) else above
    return float(Fraction(below) * (1 - t) + Fraction(above) * t)


def eti(draws, prob, method):
    x, p = np.sort(np.asarray(draws, float)), Fraction(str(prob))
    return quantile(x, (1 - p) / 2, method), quantile(x, (1 + p) / 2, method)


def circular_hpd(draws, prob, period):
    """Of draws that already lie in one turn."""
    x = np.sort(draws)
    span = math.ceil(Fraction(str(prob)) * x.size) - 1
    best = np.argmin(np.r_[x, x + period][span : span + x.size] - x)
    return x[best], x[(best + span) % x.size]


def with_infinities(rng, n):
    return np.where(rng.random(n) < 0.08, rng.choice([-np.inf, np.inf], n), rng.normal(size=n))


DRAWS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "exponential": lambda rng, n: rng.exponential(size=n),
    "uniform": lambda rng, n: rng.random(n),
    "cauchy": lambda rng, n: rng.standard_cauchy(n),
    "lognormal": lambda rng, n: rng.lognormal(0, 30, n),
    "two peaks": lambda rng, n: rng.normal(rng.choice([0, 1e6], n)),
    "walk": lambda rng, n: rng.normal(size=n).cumsum(),
    "tied": lambda rng, n: rng.poisson(2, n).astype(float),
    "rounded": lambda rng, n: rng.normal(5, 1, n).round(2),
    "constant": lambda rng, n: np.full(n, 0.1),
    "negative zeros": lambda rng, n: -rng.poisson(0.5, n).astype(float),
    "infinite": with_infinities,
    "subnormal": lambda rng, n: rng.normal(size=n) * 1e-320,
    "huge": lambda rng, n: rng.uniform(-1, 1, n) * BIGGEST,
    "sorted": lambda rng, n: np.sort(rng.gamma(2, size=n)),
    "reversed": lambda rng, n: np.arange(n, 0.0, -1),
    "periodic": lambda rng, n: np.where(np.arange(n) % 32 == 0, 1e3, 1) * rng.normal(size=n),
}
