"""`hpd` of a SciPy distribution beside PreliZ's `hdi`, which takes one parameter set a call."""

import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import stats

import credspan as cs
from benchmarks.harness import Case, main

SETS = 10_000
# PreliZ would need half a minute for all the sets, so its time is scaled up from this many.
PEER_SETS = 100


def cases() -> Iterator[Case]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that PyMC is not installed
        import preliz as pz

    families: dict[str, tuple[Callable[..., Any], Callable[..., Any]]] = {
        "beta": (stats.beta, pz.Beta),
        "gamma": (lambda a, b: stats.gamma(a, scale=1 / b), pz.Gamma),
        "inverse gamma": (lambda a, b: stats.invgamma(a, scale=b), pz.InverseGamma),
        "log-normal": (lambda a, b: stats.lognorm(a / 30), lambda a, b: pz.LogNormal(0, a / 30)),
        "Weibull": (lambda a, b: stats.weibull_min(a, scale=b), pz.Weibull),
        "normal": (stats.norm, pz.Normal),
        "Student t": (lambda a, b: stats.t(a, 0, b), lambda a, b: pz.StudentT(a, 0, b)),
        "Poisson": (lambda a, b: stats.poisson(a), lambda a, b: pz.Poisson(a)),
    }
    for name, (ours, theirs) in families.items():
        yield _case(f"hpd, {name}", ours, theirs, sets=1, peer_sets=1)
    for name, (ours, theirs) in families.items():
        case = _case(f"hpd, {SETS:,} {name} sets", ours, theirs, SETS, PEER_SETS)
        yield case._replace(rounds=3)


def _case(
    name: str,
    ours: Callable[..., Any],
    theirs: Callable[..., Any],
    sets: int,
    peer_sets: int,
) -> Case:
    def make(rng: np.random.Generator) -> tuple[Any, list[Any]]:
        a, b = rng.uniform(1.5, 50, (2, sets))
        pairs = zip(a[:peer_sets], b[:peer_sets], strict=True)
        return ours(a.squeeze(), b.squeeze()), [theirs(*pair) for pair in pairs]

    peers = {"PreliZ": lambda given: [one.hdi(0.95, fmt="none") for one in given[1]]}
    return Case(
        name, make, lambda given: cs.hpd(given[0], 0.95), peers, peer_share=peer_sets / sets
    )


if __name__ == "__main__":
    main(cases())
