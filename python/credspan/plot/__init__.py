"""Matplotlib plots of intervals, regions, bands, chains and coverage.

They need the ``plot`` extra. Each takes what its statistic takes, draws the numbers that the
statistic returns, and returns the Axes that it drew on, or the Figure if there are several panels.
Either has a ``figure`` to save. None calls ``show``.
"""

from credspan.plot._corners import corner
from credspan.plot._coverage_curves import coverage
from credspan.plot._densities import density
from credspan.plot._forests import forest
from credspan.plot._joint_plot import joint
from credspan.plot._rank_histograms import rank
from credspan.plot._ribbons import band
from credspan.plot._traces import trace

__all__ = ["band", "corner", "coverage", "density", "forest", "joint", "rank", "trace"]


def __dir__() -> list[str]:
    return __all__
