"""Bayesian logistic regression."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from credspan._model.definition import Model
from credspan._model.priors import PriorLike, flat, read_prior
from credspan._types.coercion import Floats

# The prior standard deviation of the log-odds, per standard deviation of a column.
_PRIOR_SCALE = 2.5
# Rows and walkers are taken in tiles that stay in the cache. A product of this many numbers
# between 1 and 2 cannot overflow.
_ROWS, _WALKERS = 512, 64


class _Frame(Protocol):
    """A pandas or polars data frame."""

    @property
    def columns(self) -> Any: ...


def logistic_regression(
    X: ArrayLike | Mapping[str, ArrayLike] | _Frame,
    y: ArrayLike,
    names: Sequence[str] | None = None,
    *,
    priors: PriorLike | Mapping[str, PriorLike] | None = None,
    intercept: bool = True,
) -> Model:
    """A `Model` of a yes-or-no outcome whose log-odds are linear in the columns of `X`.

    Parameters
    ----------
    X : array, data frame, Series or dict of columns
        One row per observation and one column per predictor, in any units. 1-D is one predictor.
    y : array or Series
        The outcomes, as 0 and 1 or as booleans.
    names : sequence of str, optional
        The coefficients' names. By default the columns' own, or ``x0``, ``x1`` and so on.
    priors : dict by name, or one prior for all, optional
        SciPy distributions or `flat`, on the coefficients in their own units. By default each
        slope is Normal(0, 2.5 / sd of its column), and the log-odds at the columns' means is
        Normal(0, 2.5).
    intercept : bool
        Whether to add a coefficient called ``intercept``.

    Returns
    -------
    Model
        A model with one parameter for each coefficient. Call its `sample` or `map`.

    See Also
    --------
    Model : Any other priors and likelihood.
    flat : A prior that leaves a coefficient free.

    Examples
    --------
    >>> import credspan as cs
    >>> dose = np.repeat([0.0, 1.0, 2.0, 3.0], 10)
    >>> responded = np.arange(40) % 10 < np.repeat([1, 3, 6, 9], 10)
    >>> posterior = cs.logistic_regression(dose, responded, names=["dose"]).sample(seed=1)
    >>> list(posterior)
    ['intercept', 'dose']
    >>> 1 in cs.hpd(np.exp(posterior["dose"]))  # the odds ratio
    False
    """
    design, names = _read_predictors(X, names)
    outcomes = _read_outcomes(y, len(design))
    constant = design.min(axis=0) == design.max(axis=0)
    if intercept and constant.any():
        raise ValueError(
            f"column {names[constant.argmax()]!r} of X is constant, so it only repeats the "
            "intercept; drop it, or pass intercept=False"
        )
    sizes = np.where(constant, np.abs(design[0]), design.std(axis=0))
    defaults = {
        name: stats.norm(0, _PRIOR_SCALE / (size or 1))
        for name, size in zip(names, sizes, strict=True)
    }
    if intercept:
        names, design = ["intercept", *names], np.column_stack([np.ones(len(design)), design])
    for name in (name for name, count in Counter(names).items() if count > 1):
        raise ValueError(f"two coefficients are called {name!r}; pass distinct names")
    given = _read_priors(priors, names)
    centred = intercept and "intercept" not in given
    chosen = {name: given.get(name, defaults.get(name, flat())) for name in names}
    return Model(chosen, _LogLikelihood(design, outcomes, names, centred), vectorized=True)


class _LogLikelihood:
    """The Bernoulli log-likelihood. With `centred`, plus the intercept's default log prior."""

    def __init__(self, design: Floats, outcomes: np.ndarray, names: list[str], centred: bool):
        self._names, self._means = names, design.mean(axis=0) if centred else None
        # With these signs, each row has the probability expit(row @ coefficients).
        self._rows = np.where(outcomes[:, None], design, -design)

    def __call__(self, /, **named: Floats) -> Floats:
        coefficients = np.column_stack([named[name] for name in self._names]).T
        total = np.zeros(coefficients.shape[1])
        for first in range(0, len(total), _WALKERS):
            walkers = slice(first, first + _WALKERS)
            for start in range(0, len(self._rows), _ROWS):
                margins = self._rows[start : start + _ROWS] @ coefficients[:, walkers]
                total[walkers] += _sum_log_expit(margins)
        if self._means is not None:
            total -= 0.5 * (self._means @ coefficients / _PRIOR_SCALE) ** 2
        return total


def _sum_log_expit(margins: Floats) -> Floats:
    """The sum down each column, which is overwritten. One log of a product replaces many logs."""
    total = np.minimum(margins, 0).sum(axis=0)
    np.negative(np.abs(margins, out=margins), out=margins)
    np.exp(margins, out=margins)
    margins += 1
    return np.asarray(total - np.log(margins.prod(axis=0)))


def _read_predictors(X: Any, names: Sequence[str] | None) -> tuple[Floats, list[str]]:
    """A (row, column) matrix of finite numbers, and a name for each column."""
    if isinstance(X, Mapping) or hasattr(X, "columns"):
        labels = list(X if isinstance(X, Mapping) else X.columns)
        columns = [X[label] for label in labels]
    elif np.ndim(X) in (1, 2):
        columns = [X] if np.ndim(X) == 1 else list(np.asanyarray(X).T)
        labels = [getattr(column, "name", None) for column in columns]
    else:
        raise ValueError(f"X must have a row for each observation, not shape {np.shape(X)}")
    if names is None:
        names = [it if it and isinstance(it, str) else f"x{i}" for i, it in enumerate(labels)]
    names = [names] if isinstance(names, str) else list(names)
    if len(names) != len(columns):
        raise ValueError(f"X has {len(columns)} columns, but there are {len(names)} names")
    numbers = [_numbers(c, f"column {n!r} of X") for c, n in zip(columns, names, strict=True)]
    shapes = {column.shape for column in numbers}
    if len(shapes) != 1 or numbers[0].ndim != 1 or not numbers[0].size:
        raise ValueError(f"X must have columns of one length, and not be empty; it has {shapes}")
    return np.column_stack(numbers), names


def _read_outcomes(y: Any, rows: int) -> np.ndarray:
    """True for each success."""
    advice = "pass the comparison that marks a success, such as"
    outcomes = _numbers(y, "y", f'It must be binary: {advice} y == "yes"')
    if outcomes.shape not in ((rows,), (rows, 1)):
        raise ValueError(
            f"y must have one outcome for each of the {rows} rows of X, not shape {outcomes.shape}"
        )
    levels = np.unique(outcomes)
    if not np.isin(levels, (0, 1)).all():
        found = ", ".join(f"{level:g}" for level in levels[:5]) + ", ..." * (len(levels) > 5)
        raise ValueError(
            f"y must be binary, as 0 and 1 or as booleans, but it holds {found}; {advice} "
            f"y == {levels[-1]:g}. For counts or proportions, give each trial its own row"
        )
    return np.asarray(outcomes.ravel() == 1)


def _numbers(
    column: Any, what: str, advice: str = "Make a 0/1 column for each category but one"
) -> Floats:
    array = np.asarray(column)
    try:
        # None is a missing number, but text is not a number even if it reads as one.
        if array.dtype.kind not in "fiubO" or (
            array.dtype == object and str in map(type, array.flat)
        ):
            raise TypeError
        numbers = array.astype(np.float64)
    except (TypeError, ValueError):
        found = list(dict.fromkeys(map(str, array.flat[:100])))[:3]
        raise ValueError(f"{what} must hold numbers, not {', '.join(found)}. {advice}") from None
    for row in np.flatnonzero(~np.isfinite(numbers) | np.ma.getmask(column)):
        raise ValueError(f"{what} is missing or infinite in row {row}; drop or fill in such rows")
    return numbers


def _read_priors(priors: Any, names: list[str]) -> Mapping[str, Any]:
    """The user's priors, by name."""
    if not isinstance(priors, Mapping):
        priors = {} if priors is None else dict.fromkeys(names, priors)
    for name, prior in priors.items():
        if name not in names:
            raise ValueError(f"priors names {name!r}, but the coefficients are {', '.join(names)}")
        if read_prior(name, prior).shape:
            raise ValueError(f"the prior of {name!r} must be for one number, not an array")
    return dict(priors)
