"""A target's log density over all of space, with no bounds to run into.

A *point* is a position after the log of each coordinate with one bound, and the logit of each with
two. The search and the walkers work with points throughout.
"""

import numpy as np

from credspan._sampler.target import OnFailure, Target
from credspan._types.coercion import Floats


class Unconstrained:
    """The log posterior density of points, or with `of_values` that of the values at them."""

    def __init__(self, target: Target, of_values: bool = False) -> None:
        self.target, self._of_values = target, of_values
        self.names, self.lower, self.upper, _, self.improper = target.coordinates
        self.size = len(self.lower)
        below, above = np.isfinite(self.lower), np.isfinite(self.upper)
        self._log = np.flatnonzero(below ^ above)
        self._origin = np.where(below, self.lower, self.upper)[self._log]
        self._sign = np.where(below, 1.0, -1.0)[self._log]
        self._logit = np.flatnonzero(below & above)

    def __call__(self, points: Floats, on_failure: OnFailure = OnFailure.ALLOW_OVERFLOW) -> Floats:
        """The log density over any leading axes, with -inf after an allowed failure."""
        log_density = self.evaluate(points.reshape(-1, self.size), on_failure)
        return np.where(log_density < np.inf, log_density, -np.inf).reshape(points.shape[:-1])

    def evaluate(self, points: Floats, on_failure: OnFailure) -> Floats:
        """The log density at each row of `points`, with NaN after an allowed failure."""
        positions = self.constrain(points)
        # Rounding can put a position on its bound, where the user's function need not work.
        inside = ((positions > self.lower) & (positions < self.upper)).all(axis=1)
        log_density = np.full(len(points), -np.inf)
        if inside.any():
            log_density[inside] = self.at_positions(positions[inside], on_failure)
        if not self._of_values:
            log_density[inside] += self._log_jacobian(points[inside])
        return log_density

    def at_positions(self, positions: Floats, on_failure: OnFailure) -> Floats:
        """The log density without the Jacobian of the logs and logits."""
        log_prior, log_likelihood = self.target.evaluate(positions, on_failure)
        if self._of_values:
            log_prior = log_prior - self.target.log_jacobian(positions)
        return np.where(log_prior > -np.inf, log_prior + log_likelihood, -np.inf)

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        """`count` points spread over the prior."""
        return self.unconstrain(self.target.draw(count, rng))

    def values(self, point: Floats) -> dict[str, Floats]:
        """The parameters at one point, by name."""
        rows = self.target.values(self.constrain(point[None]))
        return {name: values[0] for name, values in rows.items()}

    def constrain(self, points: Floats) -> Floats:
        """The positions at `points`."""
        positions = points.copy()
        if self._log.size:
            positions[..., self._log] = self._origin + self._sign * np.exp(points[..., self._log])
        if self._logit.size:
            logit = points[..., self._logit]
            lower, upper = self.lower[self._logit], self.upper[self._logit]
            half = upper / 2 - lower / 2
            # Measuring from the nearest of the bounds and the middle keeps every digit there.
            gap = half * (2 / (1 + np.exp(np.abs(logit))))
            outer = np.where(logit < 0, lower + gap, upper - gap)
            inner = lower + half + half * np.tanh(logit / 2)
            positions[..., self._logit] = np.where(np.abs(logit) < 1, inner, outer)
        return positions

    def unconstrain(self, positions: Floats) -> Floats:
        """The inverse of `constrain`."""
        points = positions.copy()
        points[..., self._log] = np.log(self._sign * (positions[..., self._log] - self._origin))
        odds = (positions - self.lower) / (self.upper - positions)
        points[..., self._logit] = np.log(odds[..., self._logit])
        return points

    def _log_jacobian(self, points: Floats) -> Floats:
        """The log of the volume that `constrain` gives to each point, up to a constant."""
        total: Floats = points[:, self._log].sum(axis=1)
        if self._logit.size:
            distance = np.abs(points[:, self._logit])
            total -= (distance + 2 * np.log1p(np.exp(-distance))).sum(axis=1)
        return total
