"""Posteriors that are known in closed form, as frozen SciPy distributions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias, cast, overload

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from credspan._types.coercion import Floats, finite_numbers
from credspan._types.inputs import Frozen
from credspan._types.labels import attach_axes, axes_of
from credspan._types.observations import mean_and_error, read_counts, read_paired, read_sample

__all__ = [
    "binomial",
    "multinomial",
    "normal_mean",
    "normal_variance",
    "poisson",
    "scaled_inv_chi2",
]

ByName: TypeAlias = dict[Any, Any]


def __dir__() -> list[str]:
    return __all__


@overload
def binomial(
    successes: ByName, trials: ArrayLike | ByName, prior: tuple[ArrayLike, ArrayLike] = ...
) -> dict[Any, Frozen]: ...
@overload
def binomial(
    successes: ArrayLike, trials: ArrayLike, prior: tuple[ArrayLike, ArrayLike] = ...
) -> Frozen: ...
def binomial(
    successes: ArrayLike | ByName,
    trials: ArrayLike | ByName,
    prior: tuple[ArrayLike, ArrayLike] = (1, 1),
) -> Frozen | dict[Any, Frozen]:
    """The beta posterior of a probability of success.

    Parameters
    ----------
    successes, trials : int or array_like
        The counts. Arrays broadcast, and give one posterior each.
    prior : (a, b)
        The parameters of the beta prior: (1, 1) is uniform and (0.5, 0.5) is Jeffreys'. A zero is
        allowed if the data make the posterior proper.

    Returns
    -------
    distribution
        A frozen ``scipy.stats.beta``; or a dict of them, if `successes` is a dict by name.

    See Also
    --------
    credspan.hpd : Its exact interval.
    credspan.confidence.wilson : A confidence interval for the same counts.

    Examples
    --------
    >>> import credspan as cs
    >>> lower, upper = cs.hpd(cs.conjugate.binomial(3, 10))
    >>> round(lower, 6), round(upper, 6)
    (0.093372, 0.587953)
    """
    k, n, a, b = _with_prior({"successes": successes, "trials": trials}, prior, "(a, b) of a beta")
    k, n = read_counts(k, n, fewest=0)
    a, b = a + k, b + (n - k)
    if not (a.all() and b.all()):
        raise ValueError(
            "the posterior is improper: with no successes or no failures, the prior's parameters "
            "must be positive, such as (0.5, 0.5)"
        )
    return _frozen(stats.beta, successes, a, b)


@overload
def poisson(
    counts: ByName, exposure: ArrayLike | ByName = ..., prior: tuple[ArrayLike, ArrayLike] = ...
) -> dict[Any, Frozen]: ...
@overload
def poisson(
    counts: ArrayLike, exposure: ArrayLike = ..., prior: tuple[ArrayLike, ArrayLike] = ...
) -> Frozen: ...
def poisson(
    counts: ArrayLike | ByName,
    exposure: ArrayLike | ByName = 1,
    prior: tuple[ArrayLike, ArrayLike] = (1, 0),
) -> Frozen | dict[Any, Frozen]:
    """The gamma posterior of a rate of events per unit of exposure.

    Parameters
    ----------
    counts : int or array_like
        The number of events. Arrays broadcast, and give one posterior each; for one rate from
        several counts, pass their sum and the total exposure.
    exposure : float or array_like
        The time, area or population in which they were counted.
    prior : (shape, rate)
        The parameters of the gamma prior: (1, 0) is flat and (0.5, 0) is Jeffreys'.

    Returns
    -------
    distribution
        A frozen ``scipy.stats.gamma``, of shape ``shape + counts`` and rate ``rate + exposure``;
        or a dict of them, if `counts` is a dict by name.

    See Also
    --------
    binomial : The posterior of a probability.
    credspan.compare_groups : Differences and ratios of several rates.

    Examples
    --------
    >>> float(poisson(2, exposure=4).mean())
    0.75
    """
    given = {"counts": counts, "exposure": exposure}
    k, time, shape, rate = _with_prior(given, prior, "(shape, rate) of a gamma")
    _require_counts(k)
    if np.any(time < 0) or np.any((time == 0) & (k > 0)):
        raise ValueError("exposure cannot be negative, nor zero where there are events")
    shape, rate = shape + k, rate + time
    if not (shape.all() and rate.all()):
        raise ValueError(
            "the posterior is improper: with no events the prior's shape must be positive, and "
            "with no exposure its rate must be"
        )
    return _frozen(lambda shape, rate: stats.gamma(shape, scale=1 / rate), counts, shape, rate)


def multinomial(counts: ArrayLike | ByName, prior: ArrayLike | ByName = 1) -> Frozen:
    """The Dirichlet posterior of the shares of several categories.

    `hpd`, `summary` and the like describe each share by its marginal distribution, which is a beta.

    Parameters
    ----------
    counts : array_like, shape (k,)
        The count in each of two or more categories. A dict or a Series also names them.
    prior : float or array_like
        The parameters of the Dirichlet prior: 1 is uniform and 0.5 is Jeffreys'.

    Returns
    -------
    distribution
        A frozen ``scipy.stats.dirichlet``.

    See Also
    --------
    binomial : The case of two categories.

    Examples
    --------
    >>> multinomial([5, 2, 0]).mean().tolist()
    [0.6, 0.3, 0.1]
    """
    k, alpha = read_paired({"counts": counts, "prior": prior})
    if k.ndim != 1 or k.size < 2:
        raise ValueError(f"counts must list two or more categories, but has shape {k.shape}")
    if alpha.shape not in ((), k.shape):
        raise ValueError(f"prior must be one number, or one for each of the {k.size} categories")
    _require_counts(k)
    if np.any(alpha < 0):
        raise ValueError(f"the parameters of the prior cannot be negative: {prior!r}")
    if not (alpha + k).all():
        raise ValueError("the posterior is improper: an empty category needs a positive prior")
    return _labelled_as(counts, stats.dirichlet(alpha + k), k.shape)


def normal_mean(y: ArrayLike) -> Frozen:
    """The Student t posterior of a normal mean μ, under a flat prior on (μ, log σ²).

    Its intervals are numerically those of `credspan.confidence.t`.

    Parameters
    ----------
    y : array_like
        Two or more observations along the first axis. Further axes give one posterior each.

    Returns
    -------
    distribution
        A frozen ``scipy.stats.t``.

    See Also
    --------
    normal_variance : The posterior of the variance.

    Examples
    --------
    >>> import credspan as cs
    >>> lower, upper = cs.eti(cs.conjugate.normal_mean([4.9, 5.6, 5.1, 4.7, 5.2]))
    >>> round(lower, 3), round(upper, 3)
    (4.679, 5.521)
    """
    sample = read_sample(y, fewest=2)
    mean, error = mean_and_error(sample)
    _require_spread(error)
    return cast(Frozen, stats.t(len(sample) - 1, mean, error))


def normal_variance(y: ArrayLike, mean: ArrayLike | None = None) -> Frozen:
    """The scaled inverse χ² posterior of a normal variance σ², under the prior p(σ²) ∝ 1/σ².

    Parameters
    ----------
    y : array_like
        Observations along the first axis. Further axes give one posterior each.
    mean : float or array_like, optional
        The known mean. Without it the mean has a flat prior, which costs a degree of freedom.

    Returns
    -------
    distribution
        A frozen ``scipy.stats.invgamma``.

    See Also
    --------
    normal_mean : The posterior of the mean.
    scaled_inv_chi2 : The family.

    Examples
    --------
    >>> float(normal_variance([-2, 1, 1, 3], mean=0).mean())
    7.5
    """
    sample = read_sample(y, fewest=2 if mean is None else 1)
    n = len(sample)
    if mean is None:
        df, variance = n - 1, n * mean_and_error(sample)[1] ** 2
    else:
        offsets = np.moveaxis(sample, 0, -1) - finite_numbers(mean, "mean")[..., None]
        df, variance = n, np.mean(offsets**2, axis=-1)
    _require_spread(variance)
    return scaled_inv_chi2(df, variance)


def scaled_inv_chi2(df: ArrayLike, scale: ArrayLike) -> Frozen:
    """The distribution of ``df * scale / χ²`` with `df` degrees of freedom.

    Parameters
    ----------
    df : float or array_like
        The degrees of freedom.
    scale : float or array_like
        The variance τ², not the standard deviation τ. It has no default, because libraries
        disagree about what one should be.

    Returns
    -------
    distribution
        A frozen ``scipy.stats.invgamma``.

    See Also
    --------
    normal_variance : The posterior that has this form.

    Examples
    --------
    >>> float(scaled_inv_chi2(10, 4.0).mean())
    5.0
    """
    half, variance = finite_numbers(df, "df") / 2, finite_numbers(scale, "scale")
    if np.any(half <= 0) or np.any(variance <= 0):
        raise ValueError(f"df and scale must be positive, not {df!r} and {scale!r}")
    return cast(Frozen, stats.invgamma(half, scale=half * variance))


def _with_prior(data: dict[str, Any], prior: Any, what: str) -> list[Floats]:
    """The data and then the prior's two parameters, as numbers."""
    try:
        first, second = prior
    except (TypeError, ValueError):
        raise TypeError(f"prior must be the {what} distribution, not {prior!r}") from None
    numbers = read_paired(data | {"prior[0]": first, "prior[1]": second})
    if any(np.any(parameter < 0) for parameter in numbers[-2:]):
        raise ValueError(f"the parameters of the prior cannot be negative: {prior!r}")
    return numbers


def _frozen(
    family: Callable[..., Frozen], counts: Any, *parameters: Floats
) -> Frozen | dict[Any, Frozen]:
    """One distribution, or if the counts are a dict, a dict with one for each name."""
    if not isinstance(counts, dict):
        return _labelled_as(counts, family(*parameters), np.broadcast(*parameters).shape)
    by_name = zip(counts, *(each.T for each in np.broadcast_arrays(*parameters)), strict=True)
    return {name: family(*(each.T for each in own)) for name, *own in by_name}


def _labelled_as(counts: Any, posterior: Any, shape: tuple[int, ...]) -> Frozen:
    """The posterior, with any labels that `counts` has, for tables to show."""
    axes = axes_of(counts)
    if axes and tuple(axis.length for axis in axes) == shape:
        attach_axes(posterior, axes)
    return cast(Frozen, posterior)


def _require_counts(counts: Floats) -> None:
    if np.any(counts % 1) or np.any(counts < 0):
        raise ValueError("counts must be whole numbers from 0 up, not rates or proportions")


def _require_spread(spread: Any) -> None:
    if not np.all(spread):
        raise ValueError(
            "the observations have no spread, so the posterior is improper; put a proper prior on "
            "the variance with credspan.Model"
        )
