"""Credible intervals and regions from a Bayesian posterior, with their Monte Carlo error."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from credspan._config import show_config
from credspan._core import VERSION as __version__

if TYPE_CHECKING:
    from credspan import confidence, conjugate, plot
    from credspan._audit import Coverage, binomial_coverage, coverage
    from credspan._data.draws import Draws
    from credspan._data.fit import Fit
    from credspan._data.posterior import Posterior
    from credspan._exact import Grid
    from credspan._io import read
    from credspan._model import Model, angle, flat, logistic_regression, ordered
    from credspan._results.estimate import Estimate
    from credspan._results.interval import Interval
    from credspan._results.region import Region
    from credspan._stats.diagnostics import draws_needed, ess, mcse, mean, probability, rhat
    from credspan._stats.highest_density import hpd_region, mode
    from credspan._stats.interval_ends import eti, hdi, hpd, quantile
    from credspan._stats.joint import Ellipsoid, JointRegion, band, ellipsoid, joint_region
    from credspan._stats.simulation import simulate
    from credspan._summary import Summary, summary
    from credspan._summary.comparison import Comparison, compare_groups

# Each module is imported on first use, which keeps `import credspan` as quick as `import numpy`.
_SUBMODULES = ("confidence", "conjugate", "plot")
_EXPORTS = {
    "_audit": ("Coverage", "binomial_coverage", "coverage"),
    "_stats.diagnostics": ("draws_needed", "ess", "mcse", "mean", "probability", "rhat"),
    "_data.draws": ("Draws",),
    "_exact": ("Grid",),
    "_stats.interval_ends": ("eti", "hdi", "hpd", "quantile"),
    "_io": ("read",),
    "_stats.joint": ("Ellipsoid", "JointRegion", "band", "ellipsoid", "joint_region"),
    "_model": ("Model", "angle", "flat", "logistic_regression", "ordered"),
    "_data.fit": ("Fit",),
    "_data.posterior": ("Posterior",),
    "_results.estimate": ("Estimate",),
    "_results.interval": ("Interval",),
    "_results.region": ("Region",),
    "_stats.highest_density": ("hpd_region", "mode"),
    "_stats.simulation": ("simulate",),
    "_summary": ("Summary", "summary"),
    "_summary.comparison": ("Comparison", "compare_groups"),
}

__all__ = [
    "Comparison",
    "Coverage",
    "Draws",
    "Ellipsoid",
    "Estimate",
    "Fit",
    "Grid",
    "Interval",
    "JointRegion",
    "Model",
    "Posterior",
    "Region",
    "Summary",
    "__version__",
    "angle",
    "band",
    "binomial_coverage",
    "compare_groups",
    "confidence",
    "conjugate",
    "coverage",
    "draws_needed",
    "ellipsoid",
    "ess",
    "eti",
    "flat",
    "hdi",
    "hpd",
    "hpd_region",
    "joint_region",
    "logistic_regression",
    "mcse",
    "mean",
    "mode",
    "ordered",
    "plot",
    "probability",
    "quantile",
    "read",
    "rhat",
    "show_config",
    "simulate",
    "summary",
]

if not TYPE_CHECKING:  # or type checkers would accept any name

    def __getattr__(name: str) -> Any:
        if name in _SUBMODULES:
            return import_module(f"credspan.{name}")
        for module, names in _EXPORTS.items():
            if name in names:
                globals()[name] = getattr(import_module(f"credspan.{module}"), name)
                return globals()[name]
        raise AttributeError(f"module 'credspan' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
