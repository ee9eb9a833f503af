"""Intervals and regions of a posterior that is known exactly: a SciPy distribution or a grid."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from credspan.exact.distribution import adapt
from credspan.exact.families import style_of
from credspan.exact.grid import Grid
from credspan.interval import Interval
from credspan.levels import Levels

__all__ = ["Grid", "eti", "hpd", "hpd_region", "mode", "quantile", "recognises"]


def recognises(posterior: object) -> bool:
    """Whether `posterior` is for this package rather than a set of draws."""
    return isinstance(posterior, Grid) or style_of(type(posterior)) is not None


def quantile(posterior: Any, levels: Levels, options: Mapping[str, Any]) -> Any:
    """The quantiles at `levels`."""
    distribution = adapt(posterior)
    q = np.reshape(levels.values, levels.shape + (1,) * len(distribution.shape))
    return distribution.ppf(q)[()]


def eti(posterior: Any, levels: Levels, options: Mapping[str, Any]) -> Interval:
    """The equal-tail intervals at `levels`."""
    ends = (tuple((1 + sign * prob) / 2 for prob in levels.values) for sign in (-1, 1))
    return Interval(*(quantile(posterior, levels._replace(values=q), options) for q in ends))


def hpd(posterior: Any, levels: Levels, options: Mapping[str, Any]) -> Interval:
    """The shortest intervals at `levels`."""
    raise NotImplementedError


def hpd_region(posterior: Any, levels: Levels, options: Mapping[str, Any]) -> Any:
    """The highest-density regions at `levels`."""
    raise NotImplementedError


def mode(posterior: Any, options: Mapping[str, Any]) -> Any:
    """The highest peak."""
    raise NotImplementedError
