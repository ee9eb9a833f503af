"""Checks a SciPy distribution or a grid, and wraps it as a `Distribution`."""

from functools import cached_property
from typing import Any

import numpy as np

from credspan._exact import scipy_internals
from credspan._exact.base import Distribution
from credspan._exact.families import inherits, is_listed, multivariate_family, scipy_name, style_of
from credspan._exact.grid import Grid
from credspan._exact.mixture import Mixture
from credspan._exact.piecewise import PiecewiseLinear
from credspan._exact.wrappers import Classic, NewStyle
from credspan._types.coercion import Floats, real_numbers


class Shifted(Distribution):
    """`loc + scale * standard`. Solving for `standard` keeps a narrow, distant peak accurate."""

    def __init__(self, standard: Distribution, loc: Any = 0.0, scale: Any = 1.0) -> None:
        self.standard, self.loc, self.scale = standard, loc, scale
        self.discrete = standard.discrete
        self.shape = np.broadcast(loc, scale, standard.support[0]).shape

    @cached_property
    def support(self) -> tuple[Floats, Floats]:  # type: ignore[override]
        return self.place(self.standard.support[0]), self.place(self.standard.support[1])

    @property
    def period(self) -> Any:
        return None if self.standard.period is None else self.scale * self.standard.period

    def place(self, standard_x: Any) -> Floats:
        """Shift and scale points of the standard distribution."""
        return np.asarray(self.loc + self.scale * standard_x)

    def logpdf(self, x: Any) -> Floats:
        with np.errstate(all="ignore"):
            return np.asarray(self.standard.logpdf(self._standardise(x)) - np.log(self.scale))

    def cdf(self, x: Any) -> Floats:
        with np.errstate(all="ignore"):
            return self.standard.cdf(self._standardise(x))

    def sf(self, x: Any) -> Floats:
        with np.errstate(all="ignore"):
            return self.standard.sf(self._standardise(x))

    def ppf(self, q: Any) -> Floats:
        with np.errstate(all="ignore"):
            return self.place(self.standard.ppf(q))

    def isf(self, q: Any) -> Floats:
        with np.errstate(all="ignore"):
            return self.place(self.standard.isf(q))

    def _standardise(self, x: Any) -> Any:
        standard_x = (x - self.loc) / self.scale
        if self.discrete:
            return standard_x
        # Rounding must not carry a point that is on a bound beyond it.
        inside = (x >= self.support[0]) & (x <= self.support[1])
        lower, upper = self.standard.support
        return np.where(inside, np.minimum(np.maximum(standard_x, lower), upper), standard_x)


def adapt(given: Any) -> Shifted:
    """Wrap a grid or a SciPy distribution, or say why it cannot be used."""
    if isinstance(given, Grid):
        return Shifted(PiecewiseLinear(given.x, given.density))
    style = style_of(given)
    if style and isinstance(given, type):
        raise TypeError(f"{given.__name__} is a class; call it to give it its parameters")
    with np.errstate(all="ignore"):
        if style == "frozen":
            return _classic(given.dist, *scipy_internals.shapes_loc_scale(given))
        if style == "new":
            return _new_style(given)
        if style == "unfrozen" and _complete(given):
            return _classic(given, (), 0.0, 1.0)
    if style == "unfrozen":
        wanted = ", ".join(filter(None, [given.shapes, "loc=..."]))
        raise TypeError(
            f"{given.name} is a family of distributions; give it its parameters, as in "
            f"stats.{given.name}({wanted})"
        )
    if style == "multivariate":
        raise TypeError(
            f"{type(given).__name__} is multivariate; pass a marginal distribution, or draws from "
            "its rvs method"
        )
    raise TypeError(f"expected a SciPy distribution such as stats.beta(4, 8), not {given!r}")


def marginals(posterior: Any) -> Any:
    """For a Dirichlet, the beta distribution of each share. Anything else is returned as it is."""
    if multivariate_family(posterior) != "dirichlet":
        return posterior
    from scipy import stats

    return stats.beta(posterior.alpha, _sum_of_others(posterior.alpha))


def _sum_of_others(values: np.ndarray) -> np.ndarray:
    """The sum of all the other values, without the cancellation of total − value."""
    before, after = np.cumsum(values[:-1]), np.cumsum(values[:0:-1])[::-1]
    return np.asarray(np.append(0.0, before) + np.append(after, 0.0))


def _complete(generator: Any) -> bool:
    """Whether an unfrozen distribution is a user's own, with no parameter left to give."""
    own = scipy_name(generator) in ("", "rv_histogram") or is_listed(generator)
    return own and not generator.numargs


def _classic(generator: Any, shapes: Any, loc: Any, scale: Any) -> Shifted:
    parameters = tuple(map(_real, shapes))
    if len({parameter.shape for parameter in parameters}) > 1:
        parameters = tuple(np.broadcast_arrays(*parameters))
    loc, scale = _real(loc), _real(scale)
    valid = (abs(loc) < np.inf) & (scale > 0) & (scale < np.inf)
    _require(valid & scipy_internals.valid(generator, parameters), generator.name)
    if (bins := scipy_internals.histogram(generator)) is not None:
        steps = np.repeat(_real(bins[0]), 2), np.pad(np.repeat(bins[1], 2), 1)
        _require(np.all(steps[1] >= 0) & np.all(np.diff(steps[0]) >= 0), "the histogram")
        return Shifted(PiecewiseLinear(*steps), loc, scale)
    return Shifted(Classic(generator, parameters), loc, scale)


def _new_style(variable: Any) -> Shifted:
    """Wrap a random variable, as a classic family if it equals one: more is known about those."""
    from scipy import stats

    kind = scipy_name(variable)
    if inherits(variable, "Mixture"):
        components = [_new_style(component) for component in variable.components]
        return Shifted(Mixture(components, _real(variable.weights)))
    _require(~np.isnan(variable.support()[0]), type(variable).__name__)
    if kind in ("Normal", "StandardNormal"):
        return _classic(stats.norm, (), variable.mu, variable.sigma)
    if kind == "Binomial":
        return _classic(stats.binom, (variable.n, variable.p), 0.0, 1.0)
    unshifted = scipy_internals.before_shifting(variable)
    if unshifted is not None and np.all(variable.scale > 0):
        inner, scale = _new_style(unshifted), _real(variable.scale)
        return Shifted(inner.standard, variable.loc + scale * inner.loc, scale * inner.scale)
    if (family := scipy_internals.classic_family(variable)) is not None:
        return _classic(*family, 0.0, 1.0)
    return Shifted(NewStyle(variable, scipy_internals.is_discrete(variable)))


def _real(value: Any) -> Any:
    """Float64 values. One number is a scalar, on which arithmetic is far quicker than on arrays."""
    if isinstance(value, (int, float)):
        return np.float64(value)
    return real_numbers(value, "a distribution's parameters")[()]


def _require(valid: Any, name: str) -> None:
    if valid is not np.True_ and not valid.all():
        index = ", ".join(map(str, np.argwhere(~valid)[0])) if valid.ndim else ""
        raise ValueError(
            f"the parameters of {name} are invalid{index and f' at index [{index}]'}: look for a "
            "NaN, a scale that is not positive, or a value outside the range that SciPy documents"
        )
