"""Chains whose behaviour is known, for the tests of diagnostics and summaries."""

import numpy as np
from scipy import signal


def autoregressive(rng, rho, shape):
    """Stationary standard normal chains along the last axis, with lag-one correlation `rho`."""
    noise = rng.normal(size=shape)
    noise[..., 1:] *= np.sqrt(1 - rho**2)
    return signal.lfilter([1], [1, -rho], noise)
