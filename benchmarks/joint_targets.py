"""Two-dimensional posteriors whose highest-density regions are known exactly."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import signal, special


class Target(NamedTuple):
    """`make` turns three series of standard normal scores into two parameters."""

    make: Callable[[np.ndarray, np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
    log_density: Callable[[np.ndarray, np.ndarray], np.ndarray]
    bounds: list[tuple[float | None, float | None]] | None = None

    def draw(self, rng: np.random.Generator, count: int, rho: float = 0.0) -> np.ndarray:
        """Draws whose scores have lag-one autocorrelation `rho`."""
        return np.column_stack(self.make(*scores(rng, (count, 3), rho).T))


def scores(rng: np.random.Generator, shape: tuple[int, int], rho: float = 0.0) -> np.ndarray:
    """Standard normal AR(1) series, one per column."""
    noise = rng.normal(size=shape)
    noise[1:] *= np.sqrt(1 - rho**2)
    return signal.lfilter([1], [1, -rho], noise, axis=0) if rho else noise


def _exponential(z):
    return -special.log_ndtr(z)


def _ring(width):
    def make(a, b, c):
        radius, angle = 3 + width * a, np.arctan2(b, c)
        return radius * np.cos(angle), radius * np.sin(angle)

    def log_density(x, y):
        radius = np.hypot(x, y)
        return -0.5 * ((radius - 3) / width) ** 2 - np.log(radius)

    return Target(make, log_density)


def _funnel(sd):
    return Target(
        lambda a, b, _: (a * np.exp(sd * b / 2), sd * b),
        lambda x, y: -0.5 * (y / sd) ** 2 - 0.5 * x**2 * np.exp(-y) - y / 2,
    )


def _modes(shift, scale):
    def make(a, b, c):
        second = c > special.ndtri(0.6)
        return np.where(second, shift + scale * a, a), np.where(second, shift / 2 + scale * b, b)

    def log_density(x, y):
        second = -0.5 * ((x - shift) ** 2 + (y - shift / 2) ** 2) / scale**2
        return np.logaddexp(np.log(0.6) - 0.5 * (x**2 + y**2), np.log(0.4 / scale**2) + second)

    return Target(make, log_density)


def _student(a, b, c):
    scale = np.sqrt(_exponential(c))
    return a / scale, (0.6 * a + 0.8 * b) / scale


STANDARD = {
    "correlated Gaussian": Target(
        lambda a, b, _: (a, 0.9 * a + np.sqrt(0.19) * b),
        lambda x, y: -0.5 * (x**2 + (y - 0.9 * x) ** 2 / 0.19),
    ),
    "banana": Target(
        lambda a, b, _: (a, a**2 + 0.5 * b), lambda x, y: -0.5 * (x**2 + 4 * (y - x**2) ** 2)
    ),
    "funnel": _funnel(1.5),
    "ring": _ring(0.3),
    "two modes": _modes(6, 0.6),
    "bounded corner": Target(
        lambda a, b, _: (_exponential(a), np.abs(b)),
        lambda x, y: -x - 0.5 * y**2,
        [(0, None), (0, None)],
    ),
}

HARD = {
    "deep funnel": _funnel(3),
    "thin ring": _ring(0.06),
    "far modes": _modes(1000, 0.1),
    "overlapping modes": _modes(2.5, 0.7),
    "Student t, 2 df": Target(
        _student, lambda x, y: -2 * np.log1p((x**2 + (y - 0.6 * x) ** 2 / 0.64) / 2)
    ),
    "log-normal": Target(
        lambda a, b, _: (np.exp(a), np.exp(0.6 * a + 0.8 * b)),
        lambda x, y: (
            -0.5 * (np.log(x) ** 2 + np.log(y / x**0.6) ** 2 / 0.64) - np.log(x) - np.log(y)
        ),
        [(0, None), (0, None)],
    ),
    "unit square": Target(
        lambda a, b, _: (np.sqrt(special.ndtr(a)), special.ndtr(b) ** 0.25),
        lambda x, y: np.log(x) + 3 * np.log(y),
        [(0, 1), (0, 1)],
    ),
}
