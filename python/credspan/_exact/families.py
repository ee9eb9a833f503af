"""What is known about SciPy's distributions. Recognising one does not import SciPy."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np

Style = Literal["frozen", "unfrozen", "new", "multivariate"]


def style_of(given: object) -> Style | None:
    """Which of SciPy's interfaces an object or a class has, if any."""
    return _lineage(given)[0]


def inherits(given: object, name: str) -> bool:
    """Whether an object is an instance of the class in `scipy.stats` that is called `name`."""
    return name in _lineage(given)[1]


def scipy_name(given: object) -> str:
    """The name of an object's class, or "" for a user's subclass, whose density may differ."""
    return _lineage(given)[1][0]


def _lineage(given: object) -> tuple[Style | None, tuple[str, ...]]:
    kind: type = given if isinstance(given, type) else type(given)
    return _trace(kind)


@lru_cache(maxsize=256)
def _trace(kind: type) -> tuple[Style | None, tuple[str, ...]]:
    """A class's style, and the names of it and its bases, with "" for any that is not SciPy's."""
    names = [c.__name__ if c.__module__.startswith("scipy.stats") else "" for c in kind.__mro__]
    return _style(kind, names) if any(names) else None, tuple(names)


def _style(kind: type, names: list[str]) -> Style | None:
    """Most of the base classes are private, so the styles are told apart by their methods."""
    if "rv_continuous" in names or "rv_discrete" in names:
        return "unfrozen"
    if hasattr(kind, "icdf"):
        return "new"
    if hasattr(kind, "interval") and hasattr(kind, "ppf"):
        return "frozen"
    return "multivariate" if hasattr(kind, "random_state") and not hasattr(kind, "ppf") else None


def multivariate_family(given: object) -> str | None:
    """For a frozen "multivariate_normal", "multivariate_t" or "dirichlet", that name."""
    return _multivariate_families().get(type(given)) if style_of(given) == "multivariate" else None


@cache
def _multivariate_families() -> dict[type, str]:
    from scipy import stats

    names = "multivariate_normal", "multivariate_t", "dirichlet"
    return {type(getattr(stats, name)([1.0, 1.0])): name for name in names}


def is_listed(generator: object) -> bool:
    """Whether an unfrozen distribution was made as ``rv_discrete(values=(xk, pk))``."""
    return inherits(generator, "rv_discrete") and all(hasattr(generator, a) for a in ("xk", "pk"))


class Family(NamedTuple):
    """Facts about a family at location 0 and scale 1. Functions take its shape parameters last."""

    single_peak: Callable[..., Any] = lambda *_: False
    """For which parameters the density is known to have one peak. Others are searched for peaks."""
    symmetric: bool = False
    """Whether it has one peak, at 0, and is the same on both sides."""
    mode: Callable[..., Any] | None = None
    log_ratio: Callable[..., Any] | None = None
    """log(f(x) / f(y)), for families whose log density is mostly rounding error when narrow."""
    recursion: Callable[..., tuple[Any, Any, int]] | None = None
    """The (scale, offset, sign) for which P(k) / P(k − 1) = scale · (offset + sign · k) / k."""


def _log_quotient(x: Any, y: Any, difference: Any) -> Any:
    """log(x / y), at full precision when the two are close."""
    return np.sign(difference) * np.log1p(np.abs(difference) / np.minimum(x, y))


def _beta_ratio(x: Any, y: Any, a: Any, b: Any) -> Any:
    return (a - 1) * _log_quotient(x, y, x - y) + (b - 1) * _log_quotient(1 - x, 1 - y, y - x)


def _gamma_ratio(x: Any, y: Any, a: Any) -> Any:
    return (a - 1) * _log_quotient(x, y, x - y) - (x - y)


def _invgamma_ratio(x: Any, y: Any, a: Any) -> Any:
    return (x - y) / x / y - (a + 1) * _log_quotient(x, y, x - y)


def _betaprime_ratio(x: Any, y: Any, a: Any, b: Any) -> Any:
    return (a - 1) * _log_quotient(x, y, x - y) - (a + b) * _log_quotient(1 + x, 1 + y, x - y)


def _beta_mode(a: Any, b: Any) -> Any:
    # Of two infinite peaks, the one with the smaller exponent holds more mass close to it.
    return np.where((a > 1) & (b > 1), (a - 1) / (a + b - 2), a > b)


_PEAKED = Family(lambda *_: True)
_GAMMA = _PEAKED._replace(mode=lambda a: np.maximum(a - 1, 0), log_ratio=_gamma_ratio)

_SYMMETRIC_NAMES = """
    anglit cauchy cosine gennorm hypsecant laplace logistic norm semicircular t vonmises
"""
_PEAKED_NAMES = """
    alpha argus bradford burr burr12 chi expon exponnorm fatiguelife fisk foldnorm
    genextreme gengamma genhyperbolic geninvgauss genlogistic genpareto gibrat gompertz gumbel_l
    gumbel_r halfcauchy halfgennorm halflogistic halfnorm invgauss invweibull irwinhall jf_skew_t
    johnsonsu kstwobign landau laplace_asymmetric levy levy_l levy_stable loggamma loglaplace lomax
    maxwell moyal nakagami nct norminvgauss pareto pearson3 powerlaw rayleigh recipinvgauss
    reciprocal rel_breitwigner rice skewcauchy skewnorm studentized_range trapezoid truncexpon
    truncnorm truncpareto uniform wald weibull_max weibull_min

    bernoulli betanbinom boltzmann dlaplace geom hypergeom logser planck randint skellam
    yulesimon zipf zipfian
"""

_FAMILIES = {
    **dict.fromkeys(_PEAKED_NAMES.split(), _PEAKED),
    **dict.fromkeys(_SYMMETRIC_NAMES.split(), _PEAKED._replace(symmetric=True, mode=lambda *_: 0)),
    "beta": Family(lambda a, b: (a >= 1) | (b >= 1), mode=_beta_mode, log_ratio=_beta_ratio),
    "betaprime": _PEAKED._replace(
        mode=lambda a, b: np.maximum(a - 1, 0) / (b + 1), log_ratio=_betaprime_ratio
    ),
    "binom": _PEAKED._replace(recursion=lambda n, p: (p / (1 - p), n + 1, -1)),
    "chi2": _PEAKED._replace(
        mode=lambda df: np.maximum(df - 2, 0),
        log_ratio=lambda x, y, df: _gamma_ratio(x / 2, y / 2, df / 2),
    ),
    "erlang": _GAMMA,
    "f": _PEAKED._replace(
        mode=lambda m, n: np.maximum(1 - 2 / m, 0) / (1 + 2 / n),
        log_ratio=lambda x, y, m, n: _betaprime_ratio(x * (m / n), y * (m / n), m / 2, n / 2),
    ),
    "gamma": _GAMMA,
    "invgamma": _PEAKED._replace(mode=lambda a: 1 / (a + 1), log_ratio=_invgamma_ratio),
    "lognorm": _PEAKED._replace(mode=lambda s: np.exp(-s * s)),
    "nbinom": _PEAKED._replace(recursion=lambda n, p: (1 - p, n - 1, 1)),
    "poisson": _PEAKED._replace(
        mode=lambda mu: np.maximum(np.ceil(mu) - 1, 0),
        recursion=lambda mu: (mu, 1 + 0 * mu, 0),
    ),
    "triang": _PEAKED._replace(mode=lambda c: c),
}

UNKNOWN = Family()


def family_of(generator: object) -> Family:
    """The facts about an unfrozen distribution such as `stats.beta`."""
    return _FAMILIES.get(scipy_name(generator).removesuffix("_gen"), UNKNOWN)
