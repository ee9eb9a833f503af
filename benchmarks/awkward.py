"""Intervals at other sizes and levels, and on ties, heavy tails, NaNs and angles."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from arviz_stats.base import array_stats
from scipy import signal, stats

import credspan as cs
from benchmarks.harness import Case, main
from benchmarks.intervals import both, gamma, hpd_peers, weighted

AWKWARD: dict[str, Callable[[int, np.random.Generator], np.ndarray]] = {
    "sorted": lambda n, rng: np.sort(rng.normal(size=n)),
    "reversed": lambda n, rng: np.sort(rng.normal(size=n))[::-1].copy(),
    "evenly spaced": lambda n, rng: np.arange(n) + rng.random(),
    "periodic": lambda n, rng: np.arange(n) % 64 + rng.random(n),
    "constant": lambda n, rng: np.full(n, rng.random()),
    "tied": lambda n, rng: rng.poisson(3, n).astype(float),
    "int64": lambda n, rng: rng.poisson(30, n),
    "Cauchy": lambda n, rng: rng.standard_cauchy(n),
    "log-normal(3)": lambda n, rng: rng.lognormal(0, 3, n),
    "AR(0.99)": lambda n, rng: signal.lfilter([1], [1, -0.99], rng.normal(size=n)),
    "strided": lambda n, rng: rng.normal(size=(n, 3))[:, 1],
}


def cases() -> Iterator[Case]:
    for n in (50, 500, 20_000):
        yield from both(f"{n:,} draws", gamma(n))
    yield from (case._replace(rounds=1) for case in both("10⁸ draws", gamma(10**8)))
    yield from both("100,000 × 200 (parameter, draw)", gamma((100_000, 200)), axis=1)
    yield from both("100 × 20,000 (draw, parameter)", gamma((100, 20_000)))
    yield from both("500,000 × 8 (draw, parameter)", gamma((500_000, 8)))
    for n in (4000, 500_000):
        for kind, make in AWKWARD.items():
            yield from both(f"{kind}, {n:,} draws", partial(make, n))
        for prob in (0.5, 0.68, 0.999):
            yield from both(f"prob {prob}, {n:,} draws", gamma(n), prob=prob)
        for kind in ("tied", "constant", "sorted"):
            yield from both(f"{kind}, prob 0.5, {n:,} draws", partial(AWKWARD[kind], n), prob=0.5)
        yield from weighted(n)
        yield from weighted(n, prob=0.5)
        for cases_of in (several_levels, missing, circular):
            yield from (case._replace(name=f"{case.name}, {n:,} draws") for case in cases_of(n))


def several_levels(n: int) -> Iterator[Case]:
    probs, percentiles = [0.5, 0.8, 0.95], np.arange(1, 100) / 100
    peers = [hpd_peers(prob) for prob in probs]
    each = {name: lambda x, name=name: [peer[name](x) for peer in peers] for name in peers[0]}
    yield Case("hpd, three levels", gamma(n), partial(cs.hpd, prob=probs), each)
    yield Case("median", gamma(n), partial(cs.quantile, q=0.5), {"np.median": np.median})
    quantile = {"np.quantile": partial(np.quantile, q=percentiles)}
    yield Case("99 quantiles", gamma(n), partial(cs.quantile, q=percentiles), quantile)


def missing(n: int) -> Iterator[Case]:
    def holed(rng: np.random.Generator) -> np.ndarray:
        return np.where(rng.random(n) < 0.1, np.nan, rng.normal(size=n))

    dropped = {name: lambda x, f=f: f(x[~np.isnan(x)]) for name, f in hpd_peers().items()}
    yield Case("hpd, 10% NaN", holed, partial(cs.hpd, nan_policy="omit"), dropped)
    compressed = {name: lambda x, f=f: f(x.compressed()) for name, f in hpd_peers().items()}
    yield Case("hpd, masked", lambda rng: np.ma.masked_invalid(holed(rng)), cs.hpd, compressed)


def circular(n: int) -> Iterator[Case]:
    def angles(rng: np.random.Generator) -> np.ndarray:
        return rng.vonmises(3, 2, n)

    def cut_opposite_mean(x: np.ndarray) -> np.ndarray:
        cut = stats.circmean(x) - np.pi
        return np.quantile((x - cut) % (2 * np.pi), [0.025, 0.975]) + cut

    by_arviz = {"ArviZ": lambda x: array_stats.hdi(x, 0.95, circular=True)}
    yield Case("hpd, circular", angles, partial(cs.hpd, period=2 * np.pi), by_arviz)
    by_numpy = {"circmean + np.quantile": cut_opposite_mean}
    yield Case("eti, circular", angles, partial(cs.eti, period=2 * np.pi), by_numpy)


if __name__ == "__main__":
    main(cases())
