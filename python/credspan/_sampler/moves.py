"""The emcee move that takes each step."""

from typing import Any

import emcee
import numpy as np
from numpy.random import RandomState

from credspan._sampler.flow import noise_log_density
from credspan._sampler.proposal import Mixture
from credspan._types.coercion import Floats


class GuidedMove(emcee.moves.Move):  # type: ignore[misc]
    """One of four Metropolis-Hastings moves, picked at random for each step.

    An *independence* proposal is a draw from the mixture. It crosses between peaks, and is all that
    is needed where the mixture fits. As fewer are accepted, more steps go to the other moves: a
    *partial refresh* of a walker's noise, a *random walk* of all its noise, and emcee's
    differential evolution, which does not depend on the mixture.
    """

    def __init__(self, mixture: Mixture, walkers: int) -> None:
        self._moves = [
            emcee.moves.MHMove(self._independence),
            emcee.moves.MHMove(self._partial_refresh),
            emcee.moves.MHMove(self._random_walk),
            emcee.moves.DEMove(sigma=0.5),
        ]
        self.independence_steps = 0
        self.waits = np.zeros(walkers, dtype=int)
        """How many independence proposals in a row each walker has refused."""
        self.use(mixture, acceptance=0.2, tau=1)

    def use(self, mixture: Mixture, acceptance: float, tau: float) -> None:
        """Be guided by `mixture`, and share out the steps by how the chain has lately mixed."""
        self.mixture = mixture
        share = float(np.interp(acceptance, [0, 0.55, 0.85], [0.2, 0.85, 0.97]))
        if tau * acceptance > 8:  # Most walkers mix well, but a few need local moves.
            share /= 2
        self._thresholds = share + (1 - share) * np.array([0, 0.4, 0.7])
        self._acceptances: list[float] = []

    @property
    def acceptance(self) -> float:
        """The share of independence proposals accepted since the last call of `use`."""
        return float(np.mean(self._acceptances or [0]))

    def propose(self, model: Any, state: Any) -> tuple[Any, np.ndarray]:
        """Move the walkers, as emcee asks."""
        kind = np.searchsorted(self._thresholds, model.random.random())
        state, accepted = self._moves[kind].propose(model, state)
        if kind == 0:
            self._acceptances.append(accepted.mean())
            self.independence_steps += 1
            self.waits = np.where(accepted, 0, self.waits + 1)
        return state, accepted

    # Each of these gives the proposed points and the log of their Hastings ratio.

    def _independence(self, points: Floats, random: RandomState) -> tuple[Floats, Floats]:
        proposed = self.mixture.draw(len(points), random)
        old, new = self.mixture.log_density(np.vstack([points, proposed])).reshape(2, -1)
        return _finite(points, proposed, old - new)

    def _partial_refresh(self, points: Floats, random: RandomState) -> tuple[Floats, Floats]:
        count, size = points.shape
        labels, noise, old = self._to_noise(points, random)
        chosen = random.random((count, size)) < size ** -random.random((count, 1)) / 2
        chosen[np.arange(count), random.randint(size, size=count)] = True
        noise[chosen] = random.logistic(size=chosen.sum())
        proposed = self.mixture.inverse(noise, labels)
        return _finite(points, proposed, old - self.mixture.log_density(proposed))

    def _random_walk(self, points: Floats, random: RandomState) -> tuple[Floats, Floats]:
        count, size = points.shape
        labels, noise, old = self._to_noise(points, random)
        length = 5 / np.sqrt(size) * 30 ** -(random.random((count, 1)) ** 2)
        moved = noise + length * random.standard_normal((count, size))
        proposed = self.mixture.inverse(moved, labels)
        ratio = noise_log_density(moved) - noise_log_density(noise)
        return _finite(points, proposed, ratio + old - self.mixture.log_density(proposed))

    def _to_noise(self, points: Floats, random: RandomState) -> tuple[np.ndarray, Floats, Floats]:
        """A flow for each point, drawn by its share of the density; the noise; the log density.

        Any change to the noise that is reversible for its own distribution is then reversible for
        the mixture, and so has the same Hastings ratio as an independence proposal.
        """
        terms = self.mixture.log_terms(points)
        labels = (terms + random.gumbel(size=terms.shape)).argmax(axis=0)
        noise = np.empty_like(points)
        for label in set(labels.tolist()):
            noise[labels == label] = self.mixture.flows[label].forward(points[labels == label])[0]
        return labels, noise, np.asarray(np.logaddexp.reduce(terms))


def _finite(points: Floats, proposed: Floats, log_ratio: Floats) -> tuple[Floats, Floats]:
    """The proposals, with any that overflowed turned into refusals."""
    good = np.isfinite(log_ratio) & np.isfinite(proposed).all(axis=1)
    return np.where(good[:, None], proposed, points), np.where(good, log_ratio, -np.inf)
