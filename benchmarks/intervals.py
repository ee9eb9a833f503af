"""`hpd`, `eti` and `quantile` on arrays: the headline sizes, then awkward inputs."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import signal, stats

import credspan as cs
from benchmarks.harness import Call, Case, main

Make = Callable[[np.random.Generator], Any]


def gamma(shape: int | tuple[int, ...], dtype: Any = np.float64) -> Make:
    return lambda rng: rng.standard_gamma(3.0, shape, dtype=dtype)


def hpd_peers(prob: float = 0.95, axis: int = 0) -> dict[str, Call]:
    from arviz_stats.base import array_stats
    from numpyro.diagnostics import hpdi

    return {
        "ArviZ": lambda x: array_stats.hdi(x, prob, axis=axis),
        "NumPyro": lambda x: hpdi(x, prob, axis=axis),
    }


def both(
    name: str, make: Make, targets: tuple[float, float] = (1, 1), prob: float = 0.95, axis: int = 0
) -> Iterator[Case]:
    """A case for `hpd` and one for `eti`."""
    options: dict[str, Any] = {"axis": axis} if axis else {}
    tails = [(1 - prob) / 2, (1 + prob) / 2]
    quantile = {"np.quantile": lambda x: np.quantile(x, tails, axis=axis)}
    hpd, eti = (lambda x: cs.hpd(x, prob, **options)), (lambda x: cs.eti(x, prob, **options))
    yield Case(f"hpd, {name}", make, hpd, hpd_peers(prob, axis), targets[0])
    yield Case(f"eti, {name}", make, eti, quantile, targets[1])


def weighted_hpd_by_sorting(x: np.ndarray, weights: np.ndarray, prob: float) -> tuple[float, float]:
    order = np.argsort(x)
    x, held = x[order], np.cumsum(weights[order])
    needed = prob * held[-1]
    starts = np.searchsorted(held, held[-1] - needed, side="right") + 1
    ends = np.searchsorted(held, np.r_[0, held[: starts - 1]] + needed).clip(max=x.size - 1)
    best = np.argmin(x[ends] - x[:starts])
    return x[best], x[ends[best]]


def weighted(n: int, target: float = 1, prob: float = 0.95) -> Iterator[Case]:
    def make(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        return rng.standard_gamma(3.0, n), rng.exponential(size=n)

    name = f"weighted, {n:,} draws" + ("" if prob == 0.95 else f", prob {prob}")
    tails = [(1 - prob) / 2, (1 + prob) / 2]
    by_sorting = {"argsort + cumsum": lambda d: weighted_hpd_by_sorting(*d, prob)}
    quantile = {
        "np.quantile": lambda d: np.quantile(d[0], tails, weights=d[1], method="inverted_cdf")
    }
    yield Case(f"hpd, {name}", make, lambda d: cs.hpd(d[0], prob, weights=d[1]), by_sorting, target)
    yield Case(f"eti, {name}", make, lambda d: cs.eti(d[0], prob, weights=d[1]), quantile, target)


def cases() -> Iterator[Case]:
    for n, target in [(100, 4), (4000, 5), (10**6, 15), (10**7, 15)]:
        yield from both(f"{n:,} draws", gamma(n), (target, 10))
    for dtype in ("float64", "float32"):
        yield from both(
            f"4,000 × 1,000 (draw, parameter), {dtype}", gamma((4000, 1000), dtype), (8, 10)
        )
        yield from both(
            f"1,000 × 4,000 (parameter, draw), {dtype}", gamma((1000, 4000), dtype), (8, 10), axis=1
        )
    yield from weighted(10**5, target=8)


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


def wider_cases() -> Iterator[Case]:
    """Paths with no target but to beat the peer."""
    from arviz_stats.base import array_stats

    for n in (50, 500, 20_000):
        yield from both(f"{n:,} draws", gamma(n))
    yield from both(
        "100,000 × 200 (parameter, draw), float32", gamma((100_000, 200), "float32"), axis=1
    )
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

        probs, percentiles = [0.5, 0.8, 0.95], np.arange(1, 100) / 100
        each = {
            name: lambda x, name=name: [hpd_peers(p)[name](x) for p in probs]
            for name in hpd_peers()
        }
        yield Case(f"hpd, three levels, {n:,} draws", gamma(n), partial(cs.hpd, prob=probs), each)
        median = {"np.median": np.median}
        yield Case(f"median, {n:,} draws", gamma(n), partial(cs.quantile, q=0.5), median)
        quantile = {"np.quantile": partial(np.quantile, q=percentiles)}
        yield Case(
            f"99 quantiles, {n:,} draws", gamma(n), partial(cs.quantile, q=percentiles), quantile
        )

        def holed(rng: np.random.Generator, n: int = n) -> np.ndarray:
            return np.where(rng.random(n) < 0.1, np.nan, rng.normal(size=n))

        dropped = {name: lambda x, f=f: f(x[~np.isnan(x)]) for name, f in hpd_peers().items()}
        yield Case(f"hpd, 10% NaN, {n:,} draws", holed, partial(cs.hpd, nan_policy="omit"), dropped)
        compressed = {name: lambda x, f=f: f(x.compressed()) for name, f in hpd_peers().items()}
        yield Case(
            f"hpd, masked, {n:,} draws",
            lambda rng: np.ma.masked_invalid(holed(rng)),
            cs.hpd,
            compressed,
        )

        def angles(rng: np.random.Generator, n: int = n) -> np.ndarray:
            return rng.vonmises(3, 2, n)

        def cut_opposite_mean(x: np.ndarray) -> np.ndarray:
            cut = stats.circmean(x) - np.pi
            return np.quantile((x - cut) % (2 * np.pi), [0.025, 0.975]) + cut

        circular = {"ArviZ": lambda x: array_stats.hdi(x, 0.95, circular=True)}
        yield Case(
            f"hpd, circular, {n:,} draws", angles, partial(cs.hpd, period=2 * np.pi), circular
        )
        by_numpy = {"circmean + np.quantile": cut_opposite_mean}
        yield Case(
            f"eti, circular, {n:,} draws", angles, partial(cs.eti, period=2 * np.pi), by_numpy
        )


if __name__ == "__main__":
    main([*cases(), *wider_cases()])
