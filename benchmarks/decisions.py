"""`compare_groups` beside sampling in NumPy, and beside `summary` of the same draws."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import credspan as cs
from benchmarks.harness import Case, main

# These give a probability an error of 0.0005, which is a digit short of the exact figures.
_SAMPLES = 1_000_000
_PEER_SHARE = 0.02


def _arms(visitors: int, rng: np.random.Generator) -> dict[int, Any]:
    return {arm: cs.conjugate.binomial(rng.binomial(visitors, 0.05), visitors) for arm in range(20)}


def _by_sampling(arms: dict[int, Any]) -> Any:
    rng = np.random.default_rng(0)
    draws = np.array([rng.beta(*arm.args, int(_SAMPLES * _PEER_SHARE)) for arm in arms.values()])
    best, gaps = draws.max(axis=0), draws[1:] - draws[0]
    ranking = np.mean(draws == best, axis=1), np.mean(best - draws, axis=1)
    return ranking, np.mean(gaps > 0, axis=1), np.quantile(gaps, [0.025, 0.975], axis=1)


def _draws(shape: tuple[int, ...], rng: np.random.Generator) -> cs.Draws:
    return cs.Draws(rng.normal(size=shape), chain_axis=0)


def cases() -> Iterator[Case]:
    against_first = partial(cs.compare_groups, baseline=0, rope=(-0.001, 0.001))
    for visitors in (2_000, 200_000, 20_000_000):
        name = f"compare_groups, 20 exact arms of {visitors:,}"
        peers = {"10⁶ draws in NumPy": _by_sampling}
        yield Case(name, partial(_arms, visitors), against_first, peers, peer_share=_PEER_SHARE)
    own = {"credspan's summary": cs.summary}
    for shape in ((4, 1000, 4), (4, 1000, 200), (4, 25_000, 5)):
        make, size = partial(_draws, shape), f"4 × {shape[1]:,} draws × {shape[2]} groups"
        yield Case(f"compare_groups, {size}", make, cs.compare_groups, own)
        yield Case(f"compare_groups with a baseline, {size}", make, against_first, own)
    levels = partial(cs.summary, prob=[0.5, 0.8, 0.95])
    each = {"a call for each level": lambda d: [cs.summary(d, p) for p in (0.5, 0.8, 0.95)]}
    yield Case("summary, three levels", partial(_draws, (4, 1000, 200)), levels, each)


if __name__ == "__main__":
    main(cases())
