"""Intervals and regions of a posterior that is known exactly: a SciPy distribution or a grid."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from credspan._exact.families import style_of
from credspan._exact.grid import Grid
from credspan._results.interval import Interval
from credspan._types.levels import Levels

if TYPE_CHECKING:
    from credspan._exact.solve import Problem

__all__ = ["Grid", "eti", "hpd", "hpd_region", "mode", "quantile", "recognises"]


def recognises(posterior: object) -> bool:
    """Whether `posterior` is for this package rather than a set of draws."""
    return isinstance(posterior, Grid) or style_of(posterior) is not None


def quantile(posterior: Any, levels: Levels, options: Mapping[str, Any]) -> Any:
    """The quantiles at `levels`."""
    return _problem(posterior, options).quantile(levels)


def eti(posterior: Any, levels: Levels, options: Mapping[str, Any]) -> Interval:
    """The equal-tail intervals at `levels`."""
    return _problem(posterior, options).eti(levels)


def hpd(posterior: Any, levels: Levels, options: Mapping[str, Any]) -> Interval:
    """The shortest intervals at `levels`."""
    return _problem(posterior, options).hpd(levels)


def hpd_region(posterior: Any, levels: Levels, options: Mapping[str, Any]) -> Any:
    """The highest-density regions at `levels`."""
    return _problem(posterior, options).hpd_region(levels)


def mode(posterior: Any, options: Mapping[str, Any]) -> Any:
    """The highest peak."""
    return _problem(posterior, options).mode()


def _problem(posterior: Any, options: Mapping[str, Any]) -> "Problem":
    import credspan._exact.solve  # callers with draws never load the solvers

    return credspan._exact.solve.Problem(posterior, options)
