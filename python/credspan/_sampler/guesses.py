"""The user's guesses at where the posterior lies, as points to start from."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from credspan._sampler.target import OnFailure, describe
from credspan._sampler.unconstrained import Unconstrained
from credspan._types.coercion import Floats
from credspan._words import suggest

Start = Mapping[str, ArrayLike] | Sequence[Mapping[str, ArrayLike]]

# A parameter that a guess leaves out takes the best of this many prior draws.
_TRIES = 64


def read_starts(target: Unconstrained, start: Start | None, rng: np.random.Generator) -> Floats:
    """A point for each guess."""
    guesses = [] if start is None else [start] if isinstance(start, Mapping) else start
    if not isinstance(guesses, Sequence) or not all(isinstance(g, Mapping) for g in guesses):
        raise TypeError(f"start must be a dict of guesses by name, or a list of them: {start!r}")
    return np.reshape([_point(target, guess, rng) for guess in guesses], (-1, target.size))


def _point(
    target: Unconstrained, guess: Mapping[str, ArrayLike], rng: np.random.Generator
) -> Floats:
    values = target.target.values(target.target.draw(_TRIES, rng))
    for name, given in guess.items():
        if name not in values:
            hint = suggest(str(name), values, "the sampled parameters")
            raise ValueError(f"start names {name!r}, which is not sampled; {hint}")
        try:
            numbers = np.broadcast_to(np.asarray(given, float), values[name].shape[1:])
        except (TypeError, ValueError):
            raise ValueError(
                f"start must give {name!r} numbers of shape {values[name].shape[1:]}, not {given!r}"
            ) from None
        values[name] = np.repeat(numbers[None], _TRIES, axis=0)
    shown = describe({name: values[name][0] for name in guess})
    points = target.points(values)[: 1 if len(guess) == len(values) else None]
    if not (points := points[np.isfinite(points).all(axis=1)]).size:
        raise ValueError(f"start must lie strictly inside the priors' bounds, unlike {shown}")
    target.admit(points)
    log_densities = target(
        points, OnFailure.RAISE if len(points) == 1 else OnFailure.ALLOW_OVERFLOW
    )
    if log_densities.max() == -np.inf:
        raise ValueError(f"the posterior density is zero at the start {shown}")
    best: Floats = points[log_densities.argmax()]
    return best
