"""The error of exact intervals and regions, by 40-digit arithmetic that shares nothing with SciPy.

One Newton step on the equations that define an answer, taken at that precision, gives the distance
from each end to the true one.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import mpmath as mp
import numpy as np
from scipy import stats

import credspan as cs

PROBS = (0.01, 0.5, 0.9, 0.95, 0.999, 0.999999)


class Truth(NamedTuple):
    """A distribution, with its density and distribution function in mpmath."""

    name: str
    distribution: Any
    pdf: Callable[[Any], Any]
    cdf: Callable[[Any], Any]


def _integral(pdf: Callable[[Any], Any], distribution: Any) -> Callable[[Any], Any]:
    """The distribution function of a narrow peak, whose series mpmath cannot sum."""
    start = distribution.mean() - 12 * distribution.std()
    return lambda x: mp.quad(pdf, mp.linspace(start, x, 5), method="gauss-legendre")


def beta(a: float, b: float) -> Truth:
    def pdf(x: Any) -> Any:
        return x ** (mp.mpf(a) - 1) * (1 - x) ** (mp.mpf(b) - 1) / mp.beta(a, b)

    def cdf(x: Any) -> Any:
        return mp.betainc(a, b, 0, x, regularized=True)

    frozen = stats.beta(a, b)
    return Truth(f"Beta({a:g}, {b:g})", frozen, pdf, _integral(pdf, frozen) if a > 999 else cdf)


def gamma(a: float) -> Truth:
    def pdf(x: Any) -> Any:
        return x ** (mp.mpf(a) - 1) * mp.exp(-x) / mp.gamma(a)

    def cdf(x: Any) -> Any:
        return mp.gammainc(a, 0, x, regularized=True)

    frozen = stats.gamma(a)
    return Truth(f"Gamma({a:g})", frozen, pdf, _integral(pdf, frozen) if a > 999 else cdf)


def inverse_gamma(a: float) -> Truth:
    inner = gamma(a)
    return Truth(
        f"Inverse gamma({a:g})",
        stats.invgamma(a),
        lambda x: inner.pdf(1 / x) / x**2,
        lambda x: 1 - inner.cdf(1 / x),
    )


def lognormal(sigma: float) -> Truth:
    return Truth(
        f"Log-normal(σ = {sigma:g})",
        stats.lognorm(sigma),
        lambda x: mp.npdf(mp.log(x), 0, sigma) / x,
        lambda x: mp.ncdf(mp.log(x), 0, sigma),
    )


def student(df: float) -> Truth:
    def cdf(x: Any) -> Any:
        tail = mp.betainc(df / 2, 0.5, 0, df / (df + x * x), regularized=True) / 2
        return tail if x < 0 else 1 - tail

    def pdf(x: Any) -> Any:
        return (1 + x * x / df) ** (-(df + 1) / 2) / mp.sqrt(df) / mp.beta(df / 2, 0.5)

    return Truth(f"Student t({df:g})", stats.t(df), pdf, cdf)


def normals(*terms: tuple[float, float, float]) -> Truth:
    """A mixture of (weight, mean, standard deviation), whose weights are exact in binary."""
    components = [stats.Normal(mu=mu, sigma=sigma) for _, mu, sigma in terms]
    return Truth(
        " + ".join(f"{w:g} N({mu:g}, {sigma:g})" for w, mu, sigma in terms),
        stats.Mixture(components, weights=[w for w, _, _ in terms]),
        lambda x: sum(w * mp.npdf(x, mu, sigma) for w, mu, sigma in terms),
        lambda x: sum(w * mp.ncdf(x, mu, sigma) for w, mu, sigma in terms),
    )


def truths() -> list[Truth]:
    return [
        *(beta(*ab) for ab in [(4, 8), (1, 11), (1.05, 30), (0.5, 0.5), (0.3, 0.8), (3e8, 7e8)]),
        *(gamma(a) for a in (0.5, 3, 1e5)),
        *(inverse_gamma(a) for a in (0.5, 5)),
        *(lognormal(sigma) for sigma in (1e-4, 3)),
        *(student(df) for df in (0.5, 9)),
        normals((0.625, -2, 1), (0.375, 2, 0.5)),
        normals((0.75, 0, 1), (0.25, 1e6, 1e-3)),
    ]


def level_set_error(truth: Truth, pieces: Any, prob: float) -> float:
    """The worst error of ends that should share one density and hold `prob` between them."""
    ends = [mp.mpf(end) for end in np.ravel(pieces)]
    shortfall = prob - sum(map(truth.cdf, ends[1::2])) + sum(map(truth.cdf, ends[::2]))
    free = [
        (x, (-1) ** (i + 1)) for i, x in enumerate(ends) if x not in truth.distribution.support()
    ]
    if not free:
        return float(abs(shortfall))
    logs = [mp.log(truth.pdf(x)) for x, _ in free]
    slopes = [mp.diff(lambda y: mp.log(truth.pdf(y)), x, h=abs(x) * 1e-20) for x, _ in free]
    # How much mass each end adds as the log level rises.
    rates = [side * truth.pdf(x) / slope for (x, side), slope in zip(free, slopes, strict=True)]
    level = (shortfall + mp.fdot(rates, logs)) / sum(rates)
    moves = [(level - log) / slope for log, slope in zip(logs, slopes, strict=True)]
    return _worst([x for x, _ in free], moves, float(np.diff(pieces).sum()))


def eti_error(truth: Truth, prob: float) -> float:
    """The worse error of the two equal-tail ends."""
    interval = cs.eti(truth.distribution, prob)
    ends = [mp.mpf(end) for end in interval]
    wanted = (1 - mp.mpf(prob)) / 2, (1 + mp.mpf(prob)) / 2
    moves = [(q - truth.cdf(x)) / truth.pdf(x) for q, x in zip(wanted, ends, strict=True)]
    return _worst(ends, moves, interval.width)


def _worst(ends: list[Any], moves: list[Any], width: float) -> float:
    """The largest move as a share of the width, or 0 if every move is within 4 ulp."""
    sizes = np.abs(np.array(moves, dtype=float))
    visible = sizes > 4 * np.spacing(np.abs(np.array(ends, dtype=float)))
    return float(np.max(sizes * visible) / width)


def errors(truth: Truth, prob: float) -> tuple[float, float, float]:
    """The errors of `eti`, `hpd` and `hpd_region`."""
    with mp.workdps(40):
        return (
            eti_error(truth, prob),
            level_set_error(truth, [tuple(cs.hpd(truth.distribution, prob))], prob),
            level_set_error(truth, cs.hpd_region(truth.distribution, prob).pieces, prob),
        )


def main() -> None:
    print("| Distribution | `eti` | `hpd` | `hpd_region` |\n|---|--:|--:|--:|")
    for truth in truths():
        worst = np.max([errors(truth, prob) for prob in PROBS], axis=0)
        cells = [f"{error:.0e}" if error else "≤ 4 ulp" for error in worst]
        print(f"| {truth.name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
