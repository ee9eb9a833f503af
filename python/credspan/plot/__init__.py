"""Matplotlib plots of intervals, regions, bands and coverage. They need the ``plot`` extra.

Each takes what its statistic takes, draws the numbers that the statistic returns, and returns the
Axes that it drew on, or the Figure if there are several panels. Either has a ``figure`` to save.
None calls ``show``.
"""

from credspan.plot._curves import band, coverage
from credspan.plot._densities import density
from credspan.plot._forests import forest
from credspan.plot._pairs import corner, joint

__all__ = ["band", "corner", "coverage", "density", "forest", "joint"]


def __dir__() -> list[str]:
    return __all__
