"""Posteriors that are known in closed form, as frozen SciPy distributions."""

from __future__ import annotations

from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from credspan._types.coercion import finite_numbers
from credspan._types.inputs import Frozen
from credspan._types.observations import mean_and_error, read_counts, read_sample

__all__ = ["binomial", "normal_mean", "normal_variance", "scaled_inv_chi2"]


def __dir__() -> list[str]:
    return __all__


def binomial(
    successes: ArrayLike, trials: ArrayLike, prior: tuple[ArrayLike, ArrayLike] = (1, 1)
) -> Frozen:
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
        A frozen ``scipy.stats.beta``.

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
    k, n = read_counts(successes, trials, fewest=0)
    try:
        first, second = prior
    except (TypeError, ValueError):
        raise TypeError(f"prior must be the (a, b) of a beta distribution, not {prior!r}") from None
    a, b = finite_numbers(first, "prior"), finite_numbers(second, "prior")
    if np.any(a < 0) or np.any(b < 0):
        raise ValueError(f"the parameters of the prior cannot be negative: {prior!r}")
    a, b = a + k, b + (n - k)
    if not (a.all() and b.all()):
        raise ValueError(
            "the posterior is improper: with no successes or no failures, the prior's parameters "
            "must be positive, such as (0.5, 0.5)"
        )
    return cast(Frozen, stats.beta(a, b))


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


def _require_spread(spread: Any) -> None:
    if not np.all(spread):
        raise ValueError(
            "the observations have no spread, so the posterior is improper; put a proper prior on "
            "the variance with credspan.Model"
        )
