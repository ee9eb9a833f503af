"""Each function on `Draws` beside the same call of NumPy on the raw array."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import stats

import credspan as cs
from benchmarks.harness import Case, main

SHAPES = [(4, 1000, 4), (4, 1000, 170), (4, 50_000, 12)]
ALONG = "sum prod mean median std var min max argmin argmax cumsum diff sort"


def inputs(rng: np.random.Generator, shape: tuple[int, ...]) -> dict[str, Any]:
    """An array and an event, each plain and as labelled `Draws`."""
    x = rng.uniform(0.5, 1.5, shape)
    names = [f"group {at}" for at in range(shape[2])]
    draws = cs.Draws(x, chain_axis=0).with_labels(group=names)
    return {"x": x, "draws": draws, "event": x > 1.4, "events": draws > 1.4}


def calls(size: int) -> dict[str, tuple[Any, Any]]:
    """Our call and NumPy's, each on the result of `inputs`."""
    matrix = np.ones((size, 20))

    def same(function: Any, raw: str = "x", ours: str = "draws") -> tuple[Any, Any]:
        return lambda given: function(given[ours]), lambda given: function(given[raw])

    return {
        **{name: same(partial(getattr(np, name), axis=-1)) for name in ALONG.split()},
        "any": same(partial(np.any, axis=-1), "event", "events"),
        "all": same(partial(np.all, axis=-1), "event", "events"),
        "concatenate": same(lambda x: np.concatenate([x, x], axis=-1)),
        "x @ matrix": same(lambda x: x @ matrix),
        "exp(x) * x": same(lambda x: np.exp(x) * x),
        "x > 1": same(lambda x: x > 1),
        "rank": (lambda given: given["draws"].rank(), lambda g: g["x"].argsort().argsort() + 1),
        "simulate": (
            lambda given: cs.simulate(stats.norm, given["draws"], 2, seed=1),
            lambda given: np.random.default_rng(1).normal(given["x"], 2),
        ),
    }


def cases() -> Iterator[Case]:
    for shape in SHAPES:
        for name, (ours, raw) in calls(shape[2]).items():
            title = f"{name}, {shape[0] * shape[1]:,} × {shape[2]}"
            yield Case(title, partial(inputs, shape=shape), ours, {"NumPy": raw}, rounds=3)


if __name__ == "__main__":
    main(cases())
