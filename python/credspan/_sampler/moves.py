"""The Metropolis-Hastings moves, each of which leaves the posterior invariant for each walker.

No walker's move depends on where the others are, so the walkers are independent chains.
"""

from typing import NamedTuple

import numpy as np

from credspan._sampler.flow import Mixture
from credspan._types.coercion import Floats


class Proposed(NamedTuple):
    """A proposal for each walker."""

    points: Floats
    log_mixture: Floats
    """The mixture's log density at each."""
    log_ratio: Floats
    """The log of the Hastings ratio: the density of the reverse move over that of this one."""


def partial_refresh(
    noise: Floats, certain: np.ndarray, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """New noise, with the `certain` coordinate and a random share of the others drawn afresh.

    Like the two functions below, it also returns the log Hastings ratio of the change in noise.
    """
    count, size = noise.shape
    chosen = rng.random(noise.shape) < size ** -rng.random((count, 1)) / 2
    chosen[np.arange(count), certain] = True
    return _reversible(noise, np.where(chosen, rng.standard_normal(noise.shape), noise))


def crank_nicolson(noise: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """New noise that mixes the old with a fresh draw (Cotter et al., 2013)."""
    fresh = 0.8 * 12 ** -rng.random((len(noise), 1))
    return _reversible(
        noise, np.sqrt(1 - fresh**2) * noise + fresh * rng.standard_normal(noise.shape)
    )


def random_walk(
    noise: Floats, certain: np.ndarray, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """New noise a random distance away: in all coordinates, or only in the `certain` one."""
    count, size = noise.shape
    alone = rng.random((count, 1)) < 0.5
    lengths = 3 * 20 ** -(rng.random((count, 1)) ** 2)
    lengths = lengths * np.where(alone, np.arange(size) == certain[:, None], size**-0.5)
    return noise + lengths * rng.standard_normal(noise.shape), np.zeros(count)


def _reversible(noise: Floats, moved: Floats) -> tuple[Floats, Floats]:
    """The Hastings ratio of a move that is reversible for the standard normal."""
    return moved, 0.5 * (moved**2 - noise**2).sum(axis=1)


def in_noise(
    kind: int, mixture: Mixture, points: Floats, log_mixture: Floats, rng: np.random.Generator
) -> Proposed:
    """A local move of kind 0, 1 or 2, made in the noise of a flow that is drawn for each point.

    The flow is drawn by its share of the density. The Hastings ratio is then the ratio of the
    mixture's densities, times the Metropolis-Hastings ratio that the noise has for its own
    distribution.
    """
    labels = mixture.labels(points, rng)
    noise = mixture.forward(points, labels)
    if kind == 0:
        moved, log_ratio = crank_nicolson(noise, rng)
    else:
        move = partial_refresh if kind == 1 else random_walk
        moved, log_ratio = move(noise, mixture.pick(labels, rng), rng)
    log_ratio += mixture.noise_log_density(moved, labels) - mixture.noise_log_density(noise, labels)
    proposed = mixture.inverse(moved, labels)
    log_proposed = mixture.log_density(proposed)
    return Proposed(proposed, log_proposed, log_ratio + log_mixture - log_proposed)


def differential_evolution(
    archive: Floats, mixture: Mixture, points: Floats, rng: np.random.Generator
) -> Proposed:
    """A step along the difference of two past points (ter Braak and Vrugt, 2008).

    It does not depend on the mixture, so it works where the mixture does not fit.
    """
    count, size = points.shape
    first, second = archive[rng.integers(len(archive), size=(2, count))]
    lengths = 2.4 / np.sqrt(2 * size) * 1.5 * 30 ** -(rng.random((count, 1)) ** 2)
    proposed = points + lengths * (first - second)
    return Proposed(proposed, mixture.log_density(proposed), np.zeros(count))
