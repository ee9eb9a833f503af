"""A model's parameters, laid out as the columns of one vector."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from credspan._data.block import Block
from credspan._model.priors import Flat, read_prior
from credspan._sampler import Coordinates
from credspan._types.coercion import Floats


class Parameters:
    """Names, shapes, bounds and priors."""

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
        lower = np.concatenate([prior.lower.ravel() for prior in self.priors.values()])
        upper = np.concatenate([prior.upper.ravel() for prior in self.priors.values()])
        flat = np.repeat([isinstance(prior, Flat) for prior in self.priors.values()], sizes)
        blocks = self.blocks(np.empty((1, 1, self.size)))
        self.coordinates = Coordinates(
            names=[name for block in blocks for name in block.row_names()],
            lower=lower,
            upper=upper,
            periodic=np.zeros(self.size, dtype=bool),
            improper=flat & ~(np.isfinite(lower) & np.isfinite(upper)),
        )

    def split(self, values: Floats) -> dict[str, Floats]:
        """Each parameter's columns in its own shape, after the leading axes of `values`."""
        return {
            name: values[..., self.columns[name]].reshape(values.shape[:-1] + prior.shape)
            for name, prior in self.priors.items()
        }

    def blocks(self, values: Floats) -> list[Block]:
        """(chain, draw, column) values as named draws that know their bounds."""
        blocks = []
        for name, draws in self.split(values).items():
            bounds = np.stack([self.priors[name].lower, self.priors[name].upper], axis=-1)
            known = bounds if np.isfinite(bounds).any() else None
            blocks.append(Block(draws, bounds=known, name=name))
        return blocks

    def join(self, named: Mapping[str, Floats]) -> Floats:
        """The inverse of `split`, for one leading axis."""
        return np.hstack([np.reshape(named[name], (len(named[name]), -1)) for name in self.priors])

    def log_prior(self, values: Floats) -> Floats:
        """The log prior density of each row."""
        total = np.zeros(len(values))
        for name, part in self.split(values).items():
            total += self.priors[name].log_density(part)
        return total

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        """`count` rows spread over the prior."""
        return self.join({name: prior.draw(count, rng) for name, prior in self.priors.items()})
