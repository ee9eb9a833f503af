"""Chains whose behaviour is known, for the tests of diagnostics and summaries."""

import numpy as np
from scipy import signal


def autoregressive(rng, rho, shape):
    """Stationary standard normal chains along the last axis, with lag-one correlation `rho`."""
    noise = rng.normal(size=shape)
    noise[..., 1:] *= np.sqrt(1 - rho**2)
    return signal.lfilter([1], [1, -rho], noise)


def nested_run(rng, dimension=2, live=200):
    """The points and weights of nested sampling, for a standard normal in a ball of radius 20."""
    log_volume = -np.cumsum(rng.exponential(size=live * (3 * dimension + 5))) / live
    radius = 20 * np.exp(log_volume / dimension)
    directions = rng.normal(size=(len(radius), dimension))
    points = radius[:, None] * directions / np.linalg.norm(directions, axis=1, keepdims=True)
    return points, np.exp(log_volume - radius**2 / 2)
