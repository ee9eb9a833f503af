"""Every use of SciPy's private attributes, each with a fallback on its public interface.

SciPy's public methods check and broadcast their arguments on every call, which takes ten times as
long as the formulas do, and they hide how a distribution was built. So each function here tries a
private attribute first. If a release of SciPy has removed it or changed its arguments, the function
does the same job by public means, more slowly.

A `generator` is an unfrozen family such as `stats.beta`, and `shapes` are its shape parameters. A
`variable` is a random variable of the kind that SciPy added in 1.15, such as `stats.Normal()`.
"""

import copy
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from credspan._exact.families import inherits, style_of
from credspan._types.coercion import Floats

# Tests replace this, to imitate a SciPy in which every private attribute has gone.
_private: Callable[[Any, str], Any] = getattr
# What a missing attribute or a changed signature raises.
_CHANGED = (AttributeError, TypeError)


def shapes_loc_scale(frozen: Any) -> tuple[Sequence[Any], Any, Any]:
    """The parameters of a frozen distribution, whether given by position or by name."""
    try:
        shapes, loc, scale = _private(frozen.dist, "_parse_args")(*frozen.args, **frozen.kwds)
    except _CHANGED:
        names = [*_shape_names(frozen.dist), "loc", "scale"]
        given = {"loc": 0, "scale": 1} | dict(zip(names, frozen.args, strict=False)) | frozen.kwds
        *shapes, loc, scale = (given[name] for name in names)
    return shapes, loc, scale


def valid(generator: Any, shapes: Sequence[Floats]) -> Any:
    """Where the shape parameters are in the family's range."""
    try:
        return np.bool_(_private(generator, "_argcheck")(*shapes))
    except _CHANGED:
        return ~np.isnan(generator.support(*shapes)[0])


def support(generator: Any, shapes: Sequence[Floats]) -> Any:
    """The lower and upper bounds at location 0 and scale 1."""
    try:
        return _private(generator, "_get_support")(*shapes)
    except _CHANGED:
        return generator.support(*shapes)


def evaluate(generator: Any, method: str, x: Floats, shapes: Sequence[Floats]) -> Any:
    """A method such as ``"cdf"``, at points within the support.

    The private methods are written for flat arrays of one length, or shapes of length 1.
    """
    try:
        return _private(generator, "_" + method)(x, *shapes)
    except _CHANGED:
        return getattr(generator, method)(x, *shapes)


def mean(generator: Any, shapes: Sequence[Floats]) -> float:
    """The mean of one distribution; NaN if SciPy would have to sum over the support to find it."""
    try:
        found = _private(generator, "_stats")(*shapes)[0]
    except _CHANGED:  # in SciPy 1.15, the noncentral hypergeometric families take more arguments
        found = generator.mean(*shapes)
    return float(np.asarray(found, dtype=float).item())


def has_quantile_formula(generator: Any) -> bool:
    """Whether the family is known to find quantiles without summing or integrating up to them."""
    try:
        return "_ppf" in vars(type(generator)) and callable(_private(generator, "_ppf"))
    except _CHANGED:
        return False


def histogram(generator: Any) -> tuple[Any, Any] | None:
    """The edges and densities of an `rv_histogram`'s bins; None to treat it like any density."""
    if not inherits(generator, "rv_histogram"):
        return None
    try:
        return _private(generator, "_hbins"), _private(generator, "_hpdf")[1:-1]
    except _CHANGED:
        return None


def is_discrete(variable: Any) -> bool:
    """Whether a variable takes only whole numbers."""
    if inherits(variable, "ContinuousDistribution") or inherits(variable, "DiscreteDistribution"):
        return inherits(variable, "DiscreteDistribution")
    # A discrete variable's density is infinite at its values. So is a continuous one's at a pole.
    median = variable.median()
    infinite = hasattr(variable, "pmf") and np.all(np.isinf(variable.pdf(median)))
    return bool(infinite and np.all(variable.pmf(median) > 0))


def before_shifting(variable: Any) -> Any | None:
    """X, for a variable that was made as ``loc + scale * X``; None to use the variable itself."""
    if not inherits(variable, "ShiftedScaledDistribution"):
        return None
    try:
        return _private(variable, "_dist")
    except _CHANGED:
        return None


def classic_family(variable: Any) -> tuple[Any, list[Any]] | None:
    """The generator and shapes behind `stats.make_distribution`; None to use the variable itself.

    That function copies the generator's bound methods, which lead back to the generator.
    """
    for formula in ("_pmf_formula", "_pdf_formula"):
        try:
            generator = _private(variable, formula).__self__
            if style_of(generator) == "unfrozen":
                return generator, [getattr(variable, name) for name in _shape_names(generator)]
        except _CHANGED:
            continue
    return None


def select(variable: Any, shape: tuple[int, ...], index: Any) -> Any:
    """The variables at the flat positions `index` of a batch of this `shape`."""
    try:
        given = _private(variable, "_original_parameters")
        chosen = {name: np.broadcast_to(given[name], shape).flat[index] for name in given}
        part = copy.copy(variable)
        _private(part, "_update_parameters")(**chosen)
    except _CHANGED:
        return _Selection(variable, shape, index)
    return part


class _Selection:
    """Some of a batch of variables. Each method evaluates the whole batch and keeps their part."""

    def __init__(self, variable: Any, shape: tuple[int, ...], index: Any) -> None:
        self._variable, self._shape, self._index = variable, shape, index

    def support(self) -> list[Any]:
        ends = self._variable.support()
        return [np.broadcast_to(end, self._shape).flat[self._index] for end in ends]

    def __getattr__(self, method: str) -> Callable[[Any], Any]:
        if method.startswith("_"):
            raise AttributeError(method)
        function = getattr(self._variable, method)

        def selected(x: Any) -> Any:
            shape = np.broadcast_shapes(np.shape(x), np.shape(self._index))
            leading = shape[: len(shape) - np.ndim(self._index)]
            points = np.full((*leading, int(np.prod(self._shape))), np.nan)
            points[..., self._index] = x
            values = function(points.reshape(leading + self._shape))
            return np.reshape(values, points.shape)[..., self._index]

        return selected


def _shape_names(generator: Any) -> list[str]:
    return (generator.shapes or "").replace(",", " ").split()
