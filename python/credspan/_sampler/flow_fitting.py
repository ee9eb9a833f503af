"""Fitting a flow to draws."""

from typing import NamedTuple

import numpy as np
from scipy import linalg, special

from credspan._sampler.flow import LEVELS, Flow, log_scale_basis, mean_basis, respace
from credspan._types.coercion import Floats

_MAX_CONDITIONING = 4
# The gain in log density per draw for which a coordinate becomes a conditioning variable.
_WORTHWHILE = 0.015
_REWEIGHTINGS = 6
# A term is dropped unless its coefficient is this many standard errors from zero. The terms of
# conditioning variables need more: a spurious one hides the part of a funnel not yet visited.
_SURE, _SURE_IF_CONDITIONING = 2.5, 6.0
_GAUSSIAN_GAPS = np.diff(np.arcsinh(special.ndtri(LEVELS)))
_CONDITIONING_GAPS = np.array([0.35, 0.35, 0.35, 0.3, 0, 0, 0.3, 0.35, 0.35, 0.35])
_GAUSSIAN_MAD = special.ndtri(0.75)


class _Fit(NamedTuple):
    flow: Flow
    residuals: Floats
    score: float
    """The mean log density of the draws, less what the curved terms would gain by chance."""


def fit_flow(points: Floats, effective: float) -> Flow | None:
    """The flow of `points`, which are worth `effective` independent ones; None if too few."""
    size = points.shape[1]
    low, centre, high = np.quantile(points, [0.16, 0.5, 0.84], axis=0)
    scale = (high - low) / 2
    if effective < 20 + 2 * size or not np.all(scale > 0):
        return None
    clipped = np.clip((points - centre) / scale, -3, 3)
    # Coordinates go in order of how well the others predict them, best first. That puts a group's
    # mean before its members.
    order = np.argsort(-np.diag(np.linalg.pinv(clipped.T @ clipped, hermitian=True))).tolist()
    best = _fit(points, centre, scale, order, 0, effective)
    for conditioning in range(min(_MAX_CONDITIONING, size - 1) if np.isfinite(best.score) else 0):
        gains = _gains(
            clipped[:, order[conditioning:]], best.residuals[:, conditioning:], effective
        )
        if not gains.max() > _WORTHWHILE:
            break
        order.insert(conditioning, order.pop(conditioning + int(gains.argmax())))
        trial = _fit(points, centre, scale, order, conditioning + 1, effective)
        if not trial.score > best.score + _WORTHWHILE:
            break
        best = trial
    if not np.isfinite(best.score):
        return None
    # Local moves hardly shift a conditioning variable, so the flow must propose its tails amply.
    flow, gaps = best.flow, np.diff(best.flow.knots)
    gaps[: flow.conditioning] = np.maximum(gaps[: flow.conditioning], _CONDITIONING_GAPS)
    return flow._replace(knots=respace(flow.knots, gaps))


def _fit(
    points: Floats,
    centre: Floats,
    scale: Floats,
    order: list[int],
    conditioning: int,
    effective: float,
) -> _Fit:
    """The flow that takes the coordinates in `order`, conditioning on the first few."""
    # A walker that waited in one place shows where mass is, but says no more about the shape there.
    _, distinct, repeats = np.unique(points @ (1 / scale), return_index=True, return_inverse=True)
    size, standard = len(order), ((points[distinct] - centre) / scale)[:, order]
    mean_terms, scale_terms = (
        mean_basis(standard[:, :conditioning]),
        log_scale_basis(standard[:, :conditioning]),
    )
    whiten, residuals = np.eye(size), np.empty_like(standard)
    means, log_scales = np.zeros((2, mean_terms.shape[1], size))
    for j in range(size):
        # Only the terms of the conditioning variables before this coordinate may enter.
        terms = 1 + 2 * min(j, conditioning)
        for_mean = np.hstack([mean_terms[:, :terms], standard[:, :j]])
        sure = np.where(np.arange(terms + j) < terms + conditioning, _SURE_IF_CONDITIONING, _SURE)
        mean, log_scales[:terms, j], residuals[:, j] = _regress(
            standard[:, j], for_mean, scale_terms[:, :terms], sure**2 / effective
        )
        means[:terms, j], whiten[:j, j] = mean[:terms], -mean[terms:]
    flow = Flow(
        order=np.array(order),
        centre=centre[order],
        scale=scale[order],
        whiten=whiten,
        colour=linalg.solve_triangular(whiten, np.eye(size), check_finite=False),
        conditioning=conditioning,
        means=means,
        log_scales=log_scales,
        knots=_fit_knots(residuals[repeats], effective),
        log_volume=np.log(scale).sum(),
    )
    by_chance = 2 * (np.count_nonzero(means) + np.count_nonzero(log_scales)) / effective
    return _Fit(flow, residuals[repeats], flow.log_density(points).mean() - by_chance)


def _regress(
    y: Floats, for_mean: Floats, for_spread: Floats, needed: Floats
) -> tuple[Floats, Floats, Floats]:
    """Coefficients for the mean and log spread of `y`, and its residuals in units of the spread.

    Least squares are reweighted as for a Student t, so that heavy tails do not sway them.
    """
    misses, spread, even = y, np.ones(len(y)), np.ones(len(y))
    for left in reversed(range(_REWEIGHTINGS)):
        pruned = 0 * needed if left else needed
        mean = _least_squares(for_mean, y, 1 / (8 * spread**2 + misses**2), pruned)
        misses = y - for_mean @ mean
        # The second term tames the logarithm of a miss that is nearly zero.
        sizes = np.log(np.abs(misses) + 0.15 * spread * np.median(np.abs(misses) / spread))
        log_spread = _least_squares(for_spread, sizes, even, pruned[: for_spread.shape[1]] / 9)
        log_spread[0] += np.median(np.log(np.abs(misses) / _GAUSSIAN_MAD) - for_spread @ log_spread)
        spread = np.exp(for_spread @ log_spread)
    return mean, log_spread, misses / spread


def _least_squares(terms: Floats, y: Floats, weights: Floats, needed: Floats) -> Floats:
    """Coefficients. A term after the first is dropped unless it explains its `needed` share."""
    weighted = terms.T * weights
    gram = weighted @ terms
    unit = np.outer(*[np.fmax(np.diag(gram), 1e-300) ** -0.5] * 2)
    try:
        inverse = unit * np.linalg.inv(unit * gram + 1e-15 * np.eye(len(gram)))
    except np.linalg.LinAlgError:
        return np.full(len(gram), np.nan)
    coefficients = inverse @ (weighted @ y)
    coefficients += inverse @ (weighted @ (y - terms @ coefficients))  # undoes most rounding
    thresholds = needed * (weights @ (y - terms @ coefficients) ** 2)
    free = [i for i in range(1, len(gram)) if thresholds[i] > 0]
    while free:
        losses = (coefficients**2 / (np.diag(inverse) * thresholds))[free]
        if not losses.min() < 1:
            break
        weakest = free.pop(losses.argmin())
        shift = inverse[weakest] / inverse[weakest, weakest]
        coefficients -= shift * coefficients[weakest]
        inverse -= np.outer(inverse[:, weakest], shift)
        inverse[weakest] = inverse[:, weakest] = 0
    return np.asarray(coefficients)


def _gains(standard: Floats, residuals: Floats, effective: float) -> Floats:
    """For each coordinate, how much conditioning on it would explain of the others' residuals."""
    misses, sizes = np.clip(residuals, -4, 4), np.log(np.abs(residuals) + 0.05)
    gains = np.array(
        [
            _gain(mean_basis(column), misses) + _gain(log_scale_basis(column), sizes)
            for column in standard.T[..., None]
        ]
    )
    np.fill_diagonal(gains, 0)
    return np.asarray(np.fmax(gains - 5 / effective, 0).sum(axis=1))


def _gain(terms: Floats, columns: Floats) -> Floats:
    """What a regression on `terms` adds to each column's Gaussian log-likelihood, per draw."""
    basis = np.linalg.qr(terms)[0]
    left = columns - basis @ (basis.T @ columns)
    return np.asarray(np.log(columns.std(axis=0) / left.std(axis=0)))


def _fit_knots(residuals: Floats, effective: float) -> Floats:
    """Quantiles, with gaps that hold few draws drawn toward those of a Gaussian."""
    knots = np.arcsinh(np.quantile(residuals, LEVELS, axis=0).T)
    counts = effective * np.diff(LEVELS)
    trust = counts / (counts + 12)
    gaps = trust * np.diff(knots) + (1 - trust) * _GAUSSIAN_GAPS
    # Tails that are too light trap walkers, while heavy ones only waste a few proposals.
    gaps[:, [0, -1]] = np.maximum(1.3 * gaps[:, [0, -1]], gaps[:, [1, -2]])
    return respace(knots, gaps)
