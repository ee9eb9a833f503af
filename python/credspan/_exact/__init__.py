"""Statistics of a posterior that is known exactly: a SciPy distribution, a grid or a dict of them.

Callers with draws never load the solvers, so they are imported where they are used.
"""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from credspan._exact.families import style_of
from credspan._exact.grid import Grid
from credspan._results.estimate import Estimate
from credspan._results.interval import Interval, labelled_interval
from credspan._results.tidy import variables_of
from credspan._types.labels import attached_axes
from credspan._types.levels import Levels

if TYPE_CHECKING:
    from credspan._exact.collection import Collection
    from credspan._exact.solve import Problem

__all__ = [
    "Grid",
    "collect",
    "eti",
    "hpd",
    "hpd_region",
    "mean",
    "mode",
    "quantile",
    "recognises",
    "refuse_options_for_draws",
]

_ADVICE = {
    "bounds": "its support is part of it; use scipy.stats.truncate, or a narrower grid",
    "method": "its quantiles are exact",
    "period": "results lie on the line on which its density is defined",
}


def recognises(posterior: object) -> bool:
    """Whether `posterior` is for this package rather than a set of draws."""
    if isinstance(posterior, dict):
        return bool(posterior) and all(map(_is_exact, posterior.values()))
    return _is_exact(posterior)


def collect(posterior: Any, options: Mapping[str, Any], names: Any = None) -> "Collection":
    """The posterior's scalar parameters, as rows with names."""
    from credspan._exact.collection import Collection

    refuse_options_for_draws(options)
    return Collection(posterior, names, options.get("variables"))


def quantile(posterior: Any, levels: Levels, options: Mapping[str, Any]) -> Any:
    """The quantiles at `levels`."""
    return _each(posterior, options, levels.shape, lambda one: _problem(one).quantile(levels))


def eti(posterior: Any, levels: Levels, options: Mapping[str, Any]) -> Interval:
    """The equal-tail intervals at `levels`."""
    return _intervals(posterior, options, levels, lambda one: _problem(one).eti(levels))


def hpd(posterior: Any, levels: Levels, options: Mapping[str, Any]) -> Interval:
    """The shortest intervals at `levels`."""
    return _intervals(posterior, options, levels, lambda one: _problem(one).hpd(levels))


def hpd_region(posterior: Any, levels: Levels, options: Mapping[str, Any]) -> Any:
    """The highest-density regions at `levels`."""
    return _each(posterior, options, levels.shape, lambda one: _problem(one).hpd_region(levels))


def mode(posterior: Any, options: Mapping[str, Any]) -> Any:
    """The highest peak."""
    return _each(posterior, options, (), lambda one: _problem(one).mode())


def mean(posterior: Any, options: Mapping[str, Any]) -> Estimate:
    """The mean, with an error of 0."""
    from credspan._exact import mean_and_sd

    rows = collect(posterior, options)
    means = rows.solve(mean_and_sd.mean)
    return Estimate(rows.label(means), rows.label(np.zeros(means.size)))


def _is_exact(posterior: object) -> bool:
    return isinstance(posterior, Grid) or style_of(posterior) is not None


def _is_named(posterior: Any, options: Mapping[str, Any]) -> bool:
    """Whether results need a `Collection` to label them, which one distribution does not."""
    refuse_options_for_draws(options)
    has_labels = isinstance(posterior, dict) or attached_axes(posterior) is not None
    return has_labels or options.get("variables") is not None


def _each(
    posterior: Any, options: Mapping[str, Any], leading: tuple[int, ...], ask: Callable[[Any], Any]
) -> Any:
    if not _is_named(posterior, options):
        return ask(posterior)
    rows = collect(posterior, options)
    return rows.label(rows.solve(ask, leading))


def _intervals(
    posterior: Any, options: Mapping[str, Any], levels: Levels, ask: Callable[[Any], Interval]
) -> Interval:
    if not _is_named(posterior, options):
        return ask(posterior)
    rows = collect(posterior, options)
    lower, upper = rows.solve(lambda one: np.array(ask(one)), (2, *levels.shape))
    labels = variables_of(rows.blocks)
    return labelled_interval(rows.label(lower), rows.label(upper), None, levels.given, labels)


def _problem(posterior: Any) -> "Problem":
    import credspan._exact.solve

    return credspan._exact.solve.Problem(posterior)


def refuse_options_for_draws(options: Mapping[str, Any]) -> None:
    """Raise an error for any option that only draws can take."""
    for name, value in options.items():
        if (
            name != "variables"
            and value is not None
            and (name != "nan_policy" or value != "propagate")
        ):
            advice = _ADVICE.get(name, "it has no draws")
            raise TypeError(f"{name}= does not apply to a distribution or grid: {advice}")
