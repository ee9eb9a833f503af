"""A smooth change of variables that turns one peak of a posterior into independent noise.

It works in two stages. First each coordinate is regressed on those before it. The regression is
linear but for a few *conditioning variables*. These come first, and the other coordinates' means
(as in a banana) and log scales (as in a funnel) may be curved functions of them. Then each
residual is mapped through its own quantiles to a standard logistic.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from credspan._types.coercion import Floats

# The values of the noise at which quantiles are matched: from 0.7% to 99.3%.
_KNOTS = np.arange(-5.0, 6.0)
LEVELS = special.expit(_KNOTS)
# What `widened` multiplies the gaps between knots by.
_WIDENING = np.array([4, 2.5, 1.6, 1.1, 1, 1, 1.1, 1.6, 2.5, 4])


class Flow(NamedTuple):
    """An invertible map from points to noise. Fields take the coordinates in `order`."""

    order: np.ndarray
    centre: Floats
    scale: Floats
    whiten: Floats
    """Standardised points times this are the residuals of the linear part."""
    colour: Floats
    """The inverse of `whiten`."""
    conditioning: int
    """How many conditioning variables there are."""
    means: Floats
    """The coefficients of `mean_basis`."""
    log_scales: Floats
    """The coefficients of `log_scale_basis`."""
    knots: Floats
    """(coordinate, knot): the asinh of each residual at `_KNOTS`, which makes tails power laws."""
    log_volume: float
    """The constant part of the log Jacobian."""

    def forward(self, points: Floats) -> tuple[Floats, Floats]:
        """The noise for each point, and the log of the Jacobian of the map there."""
        standard = (points[:, self.order] - self.centre) / self.scale
        mean, log_spread = self._conditionals(standard)
        warped = np.arcsinh((standard @ self.whiten - mean) * np.exp(-log_spread))
        segment = (warped[..., None] > self.knots[:, 1:-1]).sum(axis=-1)
        left, width = self._segment(segment)
        noise = _KNOTS[segment] + (warped - left) / width
        log_scale = (log_spread + np.log(width * np.cosh(warped))).sum(axis=1)
        return noise, -self.log_volume - log_scale

    def inverse(self, noise: Floats) -> Floats:
        """The points that give `noise`."""
        segment = np.clip(noise - _KNOTS[0], 0, len(_KNOTS) - 2).astype(int)
        left, width = self._segment(segment)
        residuals = np.sinh(left + (noise - _KNOTS[segment]) * width)
        standard = np.zeros_like(noise)
        for _ in range(self.conditioning + 1):  # Each pass settles one more variable.
            mean, log_spread = self._conditionals(standard)
            standard = (mean + residuals * np.exp(log_spread)) @ self.colour
        points = np.empty_like(noise)
        points[:, self.order] = self.centre + standard * self.scale
        return points

    def log_density(self, points: Floats) -> Floats:
        """The density of points made from standard logistic noise."""
        noise, log_jacobian = self.forward(points)
        return noise_log_density(noise) + log_jacobian

    def widened(self) -> "Flow":
        """The same flow with far heavier tails."""
        return self._replace(knots=respace(self.knots, np.diff(self.knots) * _WIDENING))

    def _conditionals(self, standard: Floats) -> tuple[Floats, Floats]:
        if not self.conditioning:
            return self.means[0], self.log_scales[0]
        conditioning = standard[:, : self.conditioning]
        return mean_basis(conditioning) @ self.means, np.clip(
            log_scale_basis(conditioning) @ self.log_scales, -50, 50
        )

    def _segment(self, segment: np.ndarray) -> tuple[Floats, Floats]:
        rows = np.arange(len(self.knots))
        left = self.knots[rows, segment]
        return left, self.knots[rows, segment + 1] - left


def noise_log_density(noise: Floats) -> Floats:
    """The joint log density of each row of standard logistic noise."""
    distance = np.abs(noise)
    return np.asarray(-(distance + 2 * np.log1p(np.exp(-distance))).sum(axis=1))


def from_gaussian(point: Floats, axes: Floats) -> Flow:
    """The flow of a Gaussian with these `axes`, given the heavier tails of a Student t."""
    size = len(point)
    scale = np.linalg.norm(axes, axis=0)
    colour, nothing = axes / scale, np.zeros((1, size))
    knots = np.tile(np.arcsinh(special.stdtrit(4 + size / 2, LEVELS)), (size, 1))
    log_volume = np.linalg.slogdet(axes)[1]
    whiten = np.linalg.inv(colour)
    return Flow(
        np.arange(size), point, scale, whiten, colour, 0, nothing, nothing, knots, log_volume
    )


def respace(knots: Floats, gaps: Floats) -> Floats:
    """Knots with the same medians, and these `gaps` between them."""
    spaced = np.cumsum(np.column_stack([np.zeros(len(gaps)), gaps]), axis=1)
    return np.asarray(spaced + (knots - spaced)[:, [len(_KNOTS) // 2]])


def mean_basis(conditioning: Floats) -> Floats:
    """What a mean may depend on besides straight lines: a parabola and a rounded corner."""
    return _terms(np.minimum(conditioning**2, 1e4), np.logaddexp(0, 2 * conditioning))


def log_scale_basis(conditioning: Floats) -> Floats:
    """What a log scale may depend on. It is a straight line in each tail of a variable."""
    return _terms(conditioning, np.logaddexp(0, 2 * conditioning))


def _terms(first: Floats, second: Floats) -> Floats:
    """A constant, and then two terms for each conditioning variable in turn."""
    terms = np.ones((len(first), 1 + 2 * first.shape[1]))
    terms[:, 1::2], terms[:, 2::2] = first, second
    return terms
