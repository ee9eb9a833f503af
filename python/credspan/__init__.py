"""Credible intervals and regions from a Bayesian posterior, with their Monte Carlo error."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from credspan._core import VERSION as __version__
from credspan.config import show_config
from credspan.interval import Interval

if TYPE_CHECKING:
    from credspan import confidence, conjugate, plot
    from credspan.audit import Coverage, binomial_coverage, coverage
    from credspan.diagnostics import Estimate, draws_needed, ess, mcse, mean, probability, rhat
    from credspan.draws import Draws
    from credspan.exact import Grid
    from credspan.intervals import eti, hdi, hpd, quantile
    from credspan.io import read
    from credspan.joint import Ellipsoid, JointRegion, band, ellipsoid, joint_region
    from credspan.model import Model, flat, logistic_regression
    from credspan.posterior import Posterior
    from credspan.region import Region
    from credspan.regions import hpd_region, mode
    from credspan.report import Summary, summary

# Each module is imported on first use, which keeps `import credspan` as quick as `import numpy`.
_SUBMODULES = ("confidence", "conjugate", "plot")
_EXPORTS = {
    "audit": ("Coverage", "binomial_coverage", "coverage"),
    "diagnostics": ("Estimate", "draws_needed", "ess", "mcse", "mean", "probability", "rhat"),
    "draws": ("Draws",),
    "exact": ("Grid",),
    "intervals": ("eti", "hdi", "hpd", "quantile"),
    "io": ("read",),
    "joint": ("Ellipsoid", "JointRegion", "band", "ellipsoid", "joint_region"),
    "model": ("Model", "flat", "logistic_regression"),
    "posterior": ("Posterior",),
    "region": ("Region",),
    "regions": ("hpd_region", "mode"),
    "report": ("Summary", "summary"),
}

__all__ = [
    "Coverage",
    "Draws",
    "Ellipsoid",
    "Estimate",
    "Grid",
    "Interval",
    "JointRegion",
    "Model",
    "Posterior",
    "Region",
    "Summary",
    "__version__",
    "band",
    "binomial_coverage",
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
    "plot",
    "probability",
    "quantile",
    "read",
    "rhat",
    "show_config",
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
