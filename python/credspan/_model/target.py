"""The log posterior density on the unconstrained scale."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from credspan._model.likelihood import Arguments, Excuse
from credspan._model.parameters import Parameters
from credspan._types.coercion import Floats


class Target(NamedTuple):
    """Prior times likelihood. With `jacobian`, it is the density of the points themselves."""

    parameters: Parameters
    likelihood: Callable[[Arguments, Excuse], Floats]
    jacobian: bool = True

    def evaluate(self, points: Floats, excuse: Excuse) -> Floats:
        """The log density at each row of `points`; NaN where a failure was excused."""
        parameters = self.parameters
        values = parameters.constrain(points)
        # Rounding can put a value on its bound, where the user's function need not work.
        inside = ((values > parameters.lower) & (values < parameters.upper)).all(axis=1)
        log_density = np.full(len(points), -np.inf)
        if inside.any():
            log_density[inside] = self.at_values(values[inside], excuse)
        if self.jacobian:
            log_density[inside] += parameters.log_jacobian(points[inside])
        return log_density

    def at_values(self, values: Floats, excuse: Excuse) -> Floats:
        """The log density on the user's scale."""
        log_density = self.parameters.log_prior(values)
        possible = log_density > -np.inf
        log_density[~possible] = -np.inf
        if possible.any():
            arguments = self.parameters.split(values[possible])
            log_density[possible] += self.likelihood(arguments, excuse)
        return log_density

    def __call__(self, points: Floats, excuse: Excuse = Excuse.OVERFLOW) -> Floats:
        """The log density over any leading axes, with -inf where a failure was excused."""
        log_density = self.evaluate(points.reshape(-1, points.shape[-1]), excuse)
        return np.where(log_density < np.inf, log_density, -np.inf).reshape(points.shape[:-1])
