"""A model as the sampler sees it: a log prior and a log-likelihood of one vector."""

from collections.abc import Mapping

import numpy as np

from credspan._data.block import Block
from credspan._model.likelihood import Likelihood
from credspan._model.parameters import Parameters
from credspan._model.workers import Pool, Pooled
from credspan._sampler import LogDensities, OnFailure, Target
from credspan._types.coercion import Floats


class ModelTarget(Target):
    """The coordinates are the parameters themselves, end to end."""

    def __init__(
        self, parameters: Parameters, likelihood: Likelihood, pool: Pool | None = None
    ) -> None:
        self._parameters = parameters
        self._likelihood = likelihood if pool is None else Pooled(likelihood, pool)
        self.coordinates, self.vectorized = parameters.coordinates, likelihood.vectorized

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        return self._parameters.draw(count, rng)

    def evaluate(
        self, positions: Floats, on_failure: OnFailure, floor: Floats | float = -np.inf
    ) -> LogDensities:
        log_prior = self._parameters.log_prior(positions)
        log_likelihood = np.full(len(positions), -np.inf)
        if (wanted := log_prior > floor).any():
            log_likelihood[wanted] = self._likelihood(self.values(positions[wanted]), on_failure)
        return LogDensities(log_prior, log_likelihood)

    def values(self, positions: Floats) -> dict[str, Floats]:
        return self._parameters.split(positions)

    def positions(self, values: Mapping[str, Floats]) -> Floats:
        return self._parameters.join(values)

    def blocks(self, positions: Floats) -> list[Block]:
        return self._parameters.blocks(positions)
