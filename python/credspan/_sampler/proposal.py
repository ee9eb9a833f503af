"""A stand-in for the posterior that is easy to draw from: a mixture of flows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from credspan._sampler.flow import Flow
from credspan._sampler.flow_fitting import fit_flow
from credspan._types.coercion import Floats

# The share of proposals that always come from the peaks first found, so that none is forgotten.
_RESERVE = 0.04
# The share that come from widened flows, so that no walker is trapped where the fit is too thin.
_WIDE = 0.1
# The gain in log density per draw for which a mixture of more flows is preferred.
_WORTHWHILE = 0.1


class Mixture(NamedTuple):
    """Flows, and weights that sum to one."""

    flows: Sequence[Flow]
    weights: Floats

    def draw(self, count: int, random: np.random.Generator | np.random.RandomState) -> Floats:
        """`count` independent points."""
        labels = random.choice(len(self.flows), count, p=self.weights)
        return self.inverse(random.logistic(size=(count, len(self.flows[0].order))), labels)

    def inverse(self, noise: Floats, labels: np.ndarray) -> Floats:
        """The point that each row of `noise` gives under the flow that its label picks."""
        points = np.empty_like(noise)
        for label in set(labels.tolist()):
            points[labels == label] = self.flows[label].inverse(noise[labels == label])
        return points

    def log_terms(self, points: Floats) -> Floats:
        """(flow, point): the log of each weight times its flow's density."""
        terms = np.array([each.log_density(points) for each in self.flows])
        return np.asarray(np.fmax(terms, -np.inf) + np.log(self.weights)[:, None])

    def log_density(self, points: Floats) -> Floats:
        """The log density at each point."""
        return np.asarray(np.logaddexp.reduce(self.log_terms(points)))


def refit(first: Mixture, current: Mixture, chain: Floats, tau: float, hard: bool) -> Mixture:
    """A mixture fitted to `chain`, of shape (step, walker, coordinate), unless `current` is better.

    The draws may be taken whole, or be shared out among the peaks in `first`. If the posterior has
    proved `hard`, they may also be cut into quarters. Walkers left out of the fit are the judge.
    """
    points = chain.transpose(1, 0, 2).reshape(-1, chain.shape[2])
    divisions = [np.zeros(len(points), dtype=int)]
    if len(first.flows) > 1:
        divisions.append(first.log_terms(points).argmax(axis=0))
    if hard:
        divisions.append(_halve(points, _halve(points, divisions[0])))
    cut = chain.shape[0] * (chain.shape[1] * 3 // 4)
    trials = [_fit(first, points[:cut], labels[:cut], tau) for labels in divisions]
    scores = np.array([trial.log_density(points[cut:]).mean() for trial in [*trials, current]])
    scores[1:-1] -= _WORTHWHILE
    best = int(scores.argmax())
    return current if best == len(trials) else _fit(first, points, divisions[best], tau)


def _fit(first: Mixture, points: Floats, labels: np.ndarray, tau: float) -> Mixture:
    """A flow for each group of points. Those too few for one go to the flows in `first`."""
    flows, weights, left = [], [], np.zeros(len(points), dtype=bool)
    for label in np.unique(labels):
        members = labels == label
        if (fitted := fit_flow(points[members], members.sum() / tau)) is None:
            left |= members
        else:
            flows += [fitted, fitted.widened()]
            weights += [members.mean(), _WIDE * members.mean()]
    nearest = first.log_terms(points[left]).argmax(axis=0)
    shares = np.bincount(nearest, minlength=len(first.flows)) / len(points)
    every = np.r_[weights, shares + _RESERVE * first.weights]
    return Mixture([*flows, *first.flows], every / every.sum())


def _halve(points: Floats, labels: np.ndarray) -> np.ndarray:
    """Cut each group in two across its longest direction."""
    standard = (points - points.mean(axis=0)) / np.fmax(points.std(axis=0), 1e-300)
    halves = 2 * labels
    for label in np.unique(labels):
        centred = standard[labels == label] - standard[labels == label].mean(axis=0)
        halves[labels == label] += centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1] > 0
    return np.asarray(halves)
