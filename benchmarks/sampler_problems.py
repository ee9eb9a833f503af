"""Hard posteriors with exact answers, of the kinds that samplers get wrong without saying so."""

import itertools
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import special, stats

EXACT_DRAWS = 50_000


class Problem(NamedTuple):
    """One vector of parameters, called ``x``."""

    prior: Any
    """A SciPy distribution with array parameters."""
    log_likelihood: Callable[[Any], Any]
    """Of (row, parameter) values."""
    exact: Any
    """Independent draws from the posterior of the first few parameters."""
    log_evidence: float = np.nan


def in_box(
    half_width: float, log_density: Callable[[Any], Any], exact: Any, size: int = 0
) -> Problem:
    """A normalised density under a uniform prior so wide that it cuts next to nothing off."""
    size = size or exact.shape[1]
    prior = stats.uniform(np.full(size, -half_width), 2 * half_width)
    return Problem(prior, log_density, exact, -size * np.log(2 * half_width))


def log_normal(x: Any, mean: Any = 0.0, sd: Any = 1.0) -> Any:
    """The sum over the last axis of normal log densities."""
    return (-0.5 * ((x - mean) / sd) ** 2 - np.log(sd * np.sqrt(2 * np.pi))).sum(axis=-1)


def gaussians(means: Any, sds: Any, weights: Any, half_width: float = 10) -> Problem:
    """A mixture of (peak, parameter) Gaussians."""
    rng, weights = np.random.default_rng(0), np.divide(weights, np.sum(weights))
    means, sds = np.broadcast_arrays(means, sds)
    which = rng.choice(len(weights), EXACT_DRAWS, p=weights)

    def log_density(x: Any) -> Any:
        return np.logaddexp.reduce(np.log(weights) + log_normal(x[:, None], means, sds), axis=1)

    return in_box(half_width, log_density, rng.normal(means[which], sds[which]))


def hidden_peak(size: int, width: float, distance: float, seed: int = 0) -> Problem:
    """Half the mass in a standard normal, and half in a narrow peak `distance` from its top."""
    direction = np.random.default_rng(seed).normal(size=size)
    place = distance * direction / np.linalg.norm(direction)
    return gaussians([0 * place, place], [[1], [width]], [1, 1])


def scattered_peaks() -> Problem:
    rng = np.random.default_rng(21)
    return gaussians(
        rng.uniform(-7, 7, (12, 5)), rng.uniform(0.1, 0.6, (12, 5)), rng.gamma(2, 1, 12)
    )


def switching_pairs() -> Problem:
    pairs = np.array([[-5.0, 1], [-1.5, -2], [2, 0.5], [5.5, 3]])
    means = [pairs[list(order)].T.ravel() for order in itertools.permutations(range(4))]
    return gaussians(means, 0.3, np.ones(24))


def nightly_signal(period: float, amplitude: float) -> Problem:
    """The log period and two amplitudes of a sine wave, seen on 30 of 700 nights."""
    rng = np.random.default_rng(22)
    t = rng.choice(700, 30, replace=False) + rng.normal(0, 0.08, 30)
    y = amplitude * np.sin(2 * np.pi * t / period) + rng.normal(size=30)

    def log_likelihood(x: Any) -> Any:
        angle = 2 * np.pi * t * np.exp(-x[:, :1])
        return log_normal(y - x[:, 1:2] * np.sin(angle) - x[:, 2:] * np.cos(angle))

    # The amplitudes' bounds are far away, so they integrate out as Gaussians.
    grid = np.linspace(0.1, 5, 200_001)
    angle = 2 * np.pi * t * np.exp(-grid[:, None])
    design = np.stack([np.sin(angle), np.cos(angle)], axis=1)
    gram, match = design @ design.transpose(0, 2, 1), design @ y
    fit = (match * np.linalg.solve(gram, match[..., None])[..., 0]).sum(axis=1)
    log_mass = log_normal(y) + fit / 2 + np.log(2 * np.pi / 20**2 / np.sqrt(np.linalg.det(gram)))
    exact = rng.choice(grid, (EXACT_DRAWS, 1), p=special.softmax(log_mass))
    exact += rng.uniform(-0.5, 0.5, exact.shape) * (grid[1] - grid[0])
    prior = stats.uniform([0.1, -10, -10], [4.9, 20, 20])
    return Problem(prior, log_likelihood, exact, special.logsumexp(log_mass) - np.log(len(grid)))


def two_hierarchies() -> Problem:
    """Two scales, two means, and 8 and 12 members, all written in centred form."""
    rng = np.random.default_rng(23)
    data = [rng.normal(1, 1.1, 8), rng.normal(-2, 1.5, 12)]
    members = [slice(4, 12), slice(12, 24)]

    def log_likelihood(x: Any) -> Any:
        return sum(
            log_normal(x[:, at], x[:, [2 + i]], x[:, [i]]) + log_normal(y, x[:, at])
            for i, (y, at) in enumerate(zip(data, members, strict=True))
        )

    scale, columns = (np.arange(5000) + 0.5) / 1000, []
    for y in data:
        log_mass = -0.5 * (len(y) * y.var() / (1 + scale**2) + (len(y) - 1) * np.log1p(scale**2))
        columns.append(rng.choice(scale, EXACT_DRAWS, p=special.softmax(log_mass)))
    prior = stats.uniform([0, 0, *[-30] * 22], [5, 5, *[60] * 22])
    return Problem(prior, log_likelihood, np.column_stack(columns))


def winding_ridge() -> Problem:
    rng = np.random.default_rng(24)
    a, noise = rng.normal(size=EXACT_DRAWS), rng.normal(size=(3, EXACT_DRAWS))
    b = np.sin(2 * a) + 0.15 * noise[0]
    exact = np.column_stack([a, b, b**2 + 0.2 * noise[1], a * b + 0.3 * noise[2]])

    def log_density(x: Any) -> Any:
        a, b = x[:, 0], x[:, 1]
        means = np.column_stack([0 * a, np.sin(2 * a), b**2, a * b])
        return log_normal(x, means, np.array([1, 0.15, 0.2, 0.3]))

    return in_box(10, log_density, exact)


def heavy_tails() -> Problem:
    shape = 0.7 ** np.abs(np.subtract.outer(np.arange(15), np.arange(15)))
    student = stats.multivariate_t(np.zeros(15), shape, df=4, seed=25)
    return in_box(300, lambda x: np.atleast_1d(student.logpdf(x)), student.rvs(EXACT_DRAWS))


def rotated_skew() -> Problem:
    """Logs of gamma variables, mixed so that no coordinate shows their skew."""
    rng = np.random.default_rng(26)
    rotation = np.linalg.qr(rng.normal(size=(40, 40)))[0]

    def log_density(x: Any) -> Any:
        logs = x @ rotation.T
        return (8 * logs - np.exp(logs) - special.gammaln(8)).sum(axis=1)

    return in_box(20, log_density, np.log(rng.gamma(8, size=(EXACT_DRAWS, 40))) @ rotation)


def dip() -> Problem:
    """The start, end and depth of a shallow dip in 400 readings. The likelihood has steps."""
    rng = np.random.default_rng(27)
    totals = np.r_[0, (rng.normal(size=400) - 0.9 * (np.abs(np.arange(400) - 260) < 12)).cumsum()]

    def log_likelihood(x: Any) -> Any:
        first, last = np.sort(np.ceil(x[:, :2]).astype(int), axis=1).T
        return -x[:, 2] * (totals[last] - totals[first]) - 0.5 * x[:, 2] ** 2 * (last - first)

    cells = np.stack(np.meshgrid(*[np.arange(400) + 0.5] * 2), axis=-1).reshape(-1, 2)
    log_mass = np.full(len(cells), -np.inf)
    for depth in (np.arange(60) + 0.5) / 20:
        log_mass = np.logaddexp(log_mass, log_likelihood(np.c_[cells, np.full(len(cells), depth)]))
    exact = rng.choice(cells, EXACT_DRAWS, p=special.softmax(log_mass))
    exact += rng.uniform(-0.5, 0.5, exact.shape)
    log_evidence = special.logsumexp(log_mass) - np.log(60 * len(cells))
    return Problem(stats.uniform(0, [400, 400, 3]), log_likelihood, exact, log_evidence)


PROBLEMS: dict[str, Callable[[], Problem]] = {
    "Short period, nightly aliases": partial(nightly_signal, 1.37, 2.5),
    "Weak signal, many periods": partial(nightly_signal, 11.3, 1.1),
    "Narrow peak on a shoulder": partial(hidden_peak, 3, 0.04, 2.5),
    "12 scattered peaks": scattered_peaks,
    "24 relabellings": switching_pairs,
    "Dip with steps": dip,
    "Winding ridge": winding_ridge,
    "Student t, 15 parameters": heavy_tails,
    "Two centred hierarchies": two_hierarchies,
    "Rotated skew, 40 parameters": rotated_skew,
}
