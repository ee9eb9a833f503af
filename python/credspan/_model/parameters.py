"""A model's parameters laid out as one vector, and the change to an unconstrained scale.

`values` are rows on the user's scale, and `points` are the same rows on the unconstrained one.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from credspan._data.block import Block
from credspan._model.priors import Flat, read_prior
from credspan._types.coercion import Floats


class Parameters:
    """Names, shapes, bounds and priors. One bound makes the scale a log, and two a logit."""

    def __init__(self, priors: Mapping[str, Any]) -> None:
        if not isinstance(priors, Mapping) or not all(isinstance(name, str) for name in priors):
            raise TypeError('priors must be a dict by name, such as {"mu": stats.norm(0, 10)}')
        self.priors = {name: read_prior(name, prior) for name, prior in priors.items()}
        sizes = [prior.lower.size for prior in self.priors.values()]
        if not sizes or 0 in sizes:
            raise ValueError("priors must hold at least one parameter, and none that is empty")
        self.size = sum(sizes)
        spans = zip(self.priors, sizes, np.cumsum(sizes).tolist(), strict=True)
        self.columns = {name: slice(end - size, end) for name, size, end in spans}
        self.lower = np.concatenate([prior.lower.ravel() for prior in self.priors.values()])
        self.upper = np.concatenate([prior.upper.ravel() for prior in self.priors.values()])
        below, above = np.isfinite(self.lower), np.isfinite(self.upper)
        flat = np.repeat([isinstance(prior, Flat) for prior in self.priors.values()], sizes)
        self.improper = flat & ~(below & above)
        self._log = np.flatnonzero(below ^ above)
        self._origin = np.where(below, self.lower, self.upper)[self._log]
        self._sign = np.where(below, 1.0, -1.0)[self._log]
        self._logit = np.flatnonzero(below & above)

    @property
    def names(self) -> list[str]:
        """A name for each column: ``mu``, ``theta[0]``."""
        blocks = self.blocks(np.empty((1, 1, self.size)))
        return [name for block in blocks for name in block.row_names()]

    def split(self, values: Floats) -> dict[str, Floats]:
        """Each parameter's columns in its own shape, after the leading axes of `values`."""
        return {
            name: values[..., self.columns[name]].reshape(values.shape[:-1] + prior.shape)
            for name, prior in self.priors.items()
        }

    def blocks(self, values: Floats, ensemble: bool = False) -> list[Block]:
        """(chain, draw, column) values as named draws that know their bounds."""
        blocks = []
        for name, draws in self.split(values).items():
            bounds = np.stack([self.priors[name].lower, self.priors[name].upper], axis=-1)
            known = bounds if np.isfinite(bounds).any() else None
            blocks.append(Block(draws, bounds=known, ensemble=ensemble, name=name))
        return blocks

    def log_prior(self, values: Floats) -> Floats:
        """The log prior density of each row, up to a constant."""
        total = np.zeros(len(values))
        for name, part in self.split(values).items():
            total += self.priors[name].log_density(part)
        return total

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        """`count` points spread over the prior."""
        parts = [prior.draw(count, rng).reshape(count, -1) for prior in self.priors.values()]
        return self.unconstrain(np.hstack(parts))

    def constrain(self, points: Floats) -> Floats:
        """The values at `points`."""
        values = points.copy()
        if self._log.size:
            values[..., self._log] = self._origin + self._sign * np.exp(points[..., self._log])
        if self._logit.size:
            logit = points[..., self._logit]
            lower, upper = self.lower[self._logit], self.upper[self._logit]
            half = upper / 2 - lower / 2
            # Measuring from the nearest of the bounds and the middle keeps every digit there.
            gap = half * (2 / (1 + np.exp(np.abs(logit))))
            outer = np.where(logit < 0, lower + gap, upper - gap)
            inner = lower + half + half * np.tanh(logit / 2)
            values[..., self._logit] = np.where(np.abs(logit) < 1, inner, outer)
        return values

    def unconstrain(self, values: Floats) -> Floats:
        """The inverse of `constrain`."""
        points = values.copy()
        points[..., self._log] = np.log(self._sign * (values[..., self._log] - self._origin))
        odds = (values - self.lower) / (self.upper - values)
        points[..., self._logit] = np.log(odds[..., self._logit])
        return points

    def log_jacobian(self, points: Floats) -> Floats:
        """The log of the volume that `constrain` gives to each point, up to a constant."""
        total: Floats = points[:, self._log].sum(axis=1)
        if self._logit.size:
            distance = np.abs(points[:, self._logit])
            total -= (distance + 2 * np.log1p(np.exp(-distance))).sum(axis=1)
        return total
