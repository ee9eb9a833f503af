"""Flows, and mixtures of them: distributions that are easy both to draw from and to evaluate.

A flow is an invertible map that turns one peak of a posterior into roughly standard normal noise.
Each coordinate is regressed on those before it. The regression is linear but for a few
*conditioning variables*. These come first, and the other coordinates' means (as in a banana) and
log scales (as in a funnel) may be splines in them. Each residual is then mapped through its own
quantiles. The core's `proposal` module does the arithmetic.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from credspan._core import proposal as native
from credspan._types.coercion import Floats

Labels = NDArray[np.int64]
"""For each row, the index of a flow in a mixture."""

# Some noise is wider than standard normal, so that proposals reach past the draws seen so far.
# A multivariate Student t, by its share, degrees of freedom and scale:
_STUDENT = (0.07, 3.0, 1.4)
# A normal that is wider in one coordinate, by its share and that coordinate's standard deviation:
_SINGLE = (0.09, 3.0)


class Flow(NamedTuple):
    """An invertible map from points to noise. Rows take the coordinates in `order`."""

    order: list[int]
    centre: Floats
    scale: Floats
    linear: Floats
    """Each standardised coordinate's coefficients on those before it."""
    knots: Floats
    """The knots of each conditioning variable's spline."""
    means: Floats
    """Each mean's coefficients on `basis`."""
    log_scales: Floats
    """Each log scale's coefficients on `basis`."""
    grid: Floats
    """Equally spaced values of the noise, or none if the residuals are the noise."""
    quantiles: Floats
    """Each residual at the values of `grid`."""

    @property
    def picks(self) -> Floats:
        """Each coordinate's chance of being the wide one. Conditioning variables get half of it."""
        size, conditioning = len(self.order), len(self.knots)
        weights = np.ones(size)
        weights[:conditioning] += size / max(conditioning, 1)
        return weights / weights.sum()


def basis(conditioning: Floats, knots: Floats) -> Floats:
    """For each row of conditioning variables, a constant and then each one's spline terms."""
    rows = len(conditioning)
    terms = native.basis(rows, np.ascontiguousarray(conditioning), np.ascontiguousarray(knots))
    return terms.reshape(rows, -1)


def regressions(axes: Floats) -> tuple[Floats, Floats]:
    """For the Gaussian with these `axes`, each coordinate's `linear` row and its residual's sd."""
    root = np.linalg.qr(axes, mode="r").T
    deviations = np.diag(root).copy()
    # A direction that rounding has flattened keeps a sliver of width.
    deviations[~(np.abs(deviations) > 1e-15)] = 1e-15
    unit = np.tril(root / deviations, -1) + np.eye(len(root))
    return np.ascontiguousarray(-np.tril(np.linalg.inv(unit), -1)), np.abs(deviations)


def from_gaussian(point: Floats, axes: Floats) -> Flow:
    """The flow of the Gaussian that `point + z @ axes` has for standard normal `z`."""
    scale, nothing = np.linalg.norm(axes, axis=0), np.empty(0)
    linear, deviations = regressions(axes / scale)
    log_scales = np.log(deviations)[:, None]
    order, knots = list(range(len(point))), np.empty((0, native.KNOTS))
    centre = np.ascontiguousarray(point)
    return Flow(order, centre, scale, linear, knots, 0 * log_scales, log_scales, nothing, nothing)


def native_mixture(flows: Sequence[Flow], log_weights: Floats) -> native.Mixture:
    """The core's form of these flows."""
    return native.Mixture(flows, log_weights.tolist(), _STUDENT, _SINGLE)


class Mixture:
    """Flows, and weights that sum to one."""

    def __init__(self, flows: Sequence[Flow], weights: Floats) -> None:
        self.flows, self.weights, self.size = (
            list(flows),
            weights / weights.sum(),
            len(flows[0].order),
        )
        self.picks = np.array([flow.picks for flow in flows])
        self._native = native_mixture(flows, np.log(self.weights))

    def draw(
        self, count: int, rng: np.random.Generator
    ) -> tuple[Floats, Labels, NDArray[np.bool_]]:
        """`count` independent points, the flow of each, and whether its noise was a wide kind."""
        labels = rng.choice(len(self.flows), count, p=self.weights)
        noise, kind = rng.standard_normal((count, self.size)), rng.random(count)
        student, single = np.flatnonzero(kind < _STUDENT[0]), np.flatnonzero(kind > 1 - _SINGLE[0])
        dof, scale = _STUDENT[1:]
        noise[student] *= scale * np.sqrt(dof / rng.chisquare(dof, (len(student), 1)))
        noise[single, self.pick(labels[single], rng)] *= _SINGLE[1]
        return self.inverse(noise, labels), labels, (kind < _STUDENT[0]) | (kind > 1 - _SINGLE[0])

    def pick(self, labels: Labels, rng: np.random.Generator) -> Labels:
        """For each label, a coordinate of that flow's noise, drawn by its `picks`."""
        below = self.picks[labels, :-1].cumsum(axis=1) < rng.random((len(labels), 1))
        return np.asarray(below.sum(axis=1))

    def forward(self, points: Floats, labels: Labels) -> Floats:
        """The noise of each point, under the flow that its label picks."""
        return self._native.forward(_rows(points), labels.tolist()).reshape(points.shape)

    def inverse(self, noise: Floats, labels: Labels) -> Floats:
        """The point of each row of noise, under the flow that its label picks."""
        return self._native.inverse(_rows(noise), labels.tolist()).reshape(noise.shape)

    def noise_log_density(self, noise: Floats, labels: Labels) -> Floats:
        """The log density of each row of noise, for the flow that its label picks."""
        return self._native.noise_log_density(_rows(noise), labels.tolist())

    def log_density(self, points: Floats) -> Floats:
        """The log density at each point."""
        return self._native.evaluate(_rows(points), np.zeros(len(points)))[0]

    def labels(self, points: Floats, rng: np.random.Generator) -> Labels:
        """A flow for each point, drawn by its share of the density there."""
        if len(self.flows) == 1:
            return np.zeros(len(points), dtype=np.int64)
        return self._native.evaluate(_rows(points), rng.random(len(points)))[1]


def _rows(array: Floats) -> Floats:
    return np.ascontiguousarray(array)
