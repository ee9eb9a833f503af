"""Other libraries' two-dimensional regions, with their default settings."""

import logging

import numpy as np


def getdist_density(draws, prob, bounds=None):
    """GetDist's density and its contour levels."""
    from getdist import MCSamples, chains

    chains.print_load_details = False
    logging.getLogger().setLevel(logging.ERROR)
    ranges = dict(zip("xy", bounds, strict=True)) if bounds else {}
    samples = MCSamples(samples=draws, names=["x", "y"], ranges=ranges)
    density = samples.get2DDensityGridData("x", "y", get_density=True)
    return density.x, density.y, density.P.T, density.getContourLevels(np.atleast_1d(prob))


def arviz_density(draws, prob, bounds=None):
    """ArviZ's, which takes no bounds but reflects the draws at their extremes."""
    from arviz_stats.base import array_stats

    grid, x, y, levels = array_stats.kde2d(draws[:, 0], draws[:, 1], hdi_probs=prob)
    return x, y, grid, levels


def contains(density, points):
    """Whether each point is inside each contour that a peer would draw."""
    from scipy.interpolate import RegularGridInterpolator

    x, y, grid, levels = density
    heights = RegularGridInterpolator((x, y), grid, bounds_error=False, fill_value=-np.inf)
    return heights(points) >= levels[:, None]


PEERS = {"GetDist": getdist_density, "ArviZ": arviz_density}
