"""Telling SciPy's kinds of distribution apart without importing SciPy."""

from functools import lru_cache
from typing import Literal

Style = Literal["frozen", "unfrozen", "new", "multivariate"]

_STYLES: dict[str, Style] = {
    "rv_frozen": "frozen",
    "rv_generic": "unfrozen",
    "_ProbabilityDistribution": "new",
    "multi_rv_frozen": "multivariate",
    "multi_rv_generic": "multivariate",
}


@lru_cache(maxsize=256)
def style_of(kind: type) -> Style | None:
    """Which of SciPy's interfaces a class has, if any."""
    for base in kind.__mro__:
        if base.__name__ in _STYLES and base.__module__.startswith("scipy.stats"):
            return _STYLES[base.__name__]
    return None
