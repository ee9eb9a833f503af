"""Priors and a log-likelihood, and what can be asked of them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from credspan._adapters.arrays import unwrap
from credspan._data.posterior import Posterior
from credspan._model.likelihood import Likelihood
from credspan._model.parameters import Parameters
from credspan._model.priors import PriorLike
from credspan._model.scoring import ModelTarget
from credspan._model.workers import Pool
from credspan._sampler import maximise, sample
from credspan._stats.diagnostics import IntervalKind
from credspan._types.coercion import Floats


class Model:
    """A Bayesian model that samples itself until its intervals are precise.

    Parameters
    ----------
    priors : dict
        A prior for each parameter, by name: a continuous SciPy distribution or `flat`. Array
        parameters make a vector. The support sets the bounds.
    log_likelihood : callable
        Takes the parameters as keyword arguments and returns one number, which is -inf for
        impossible values. It may include a hierarchical term, for parameters with a flat prior.
    vectorized : bool
        Whether each argument has a leading walker axis, with one number returned per walker.

    See Also
    --------
    flat : A prior with a constant density.
    logistic_regression : A ready-made model of a yes-or-no outcome.
    summary : The intervals of a fit, with their Monte Carlo errors.

    Examples
    --------
    >>> import credspan as cs
    >>> from scipy import stats
    >>> model = cs.Model({"p": stats.uniform()}, lambda p: 3 * np.log(p) + 7 * np.log1p(-p))
    >>> round(model.map()["p"], 4)
    0.3
    >>> np.round(cs.hpd(model.sample(seed=1)["p"]), 1)
    array([0.1, 0.6])
    """

    def __init__(
        self,
        priors: Mapping[str, PriorLike],
        log_likelihood: Callable[..., ArrayLike],
        *,
        vectorized: bool = False,
    ) -> None:
        self._parameters = Parameters(priors)
        self._priors = dict(priors)
        self._likelihood = Likelihood(log_likelihood, bool(vectorized))
        self._likelihood.check_signature(list(priors))

    @property
    def priors(self) -> dict[str, PriorLike]:
        """The priors, by name."""
        return dict(self._priors)

    @property
    def log_likelihood(self) -> Callable[..., ArrayLike]:
        """The log-likelihood, as it was given."""
        return self._likelihood.function

    @property
    def vectorized(self) -> bool:
        """Whether `log_likelihood` takes a leading walker axis."""
        return self._likelihood.vectorized

    def sample(
        self,
        seed: int | np.random.Generator | None = None,
        *,
        prob: float = 0.95,
        kind: IntervalKind = "hpd",
        rtol: float | None = None,
        atol: float | Mapping[str, float] | None = None,
        draws: int | None = None,
        max_steps: int | None = None,
        progress: bool | None = None,
        pool: Pool | None = None,
    ) -> Posterior:
        """Run emcee, drop the burn-in, and go on until every interval end is precise.

        If `max_steps` or Ctrl-C cuts the run short, the draws so far are returned with a note that
        the precision was not reached. It shows when they are printed and in their `summary`.

        Parameters
        ----------
        seed : int or numpy.random.Generator, optional
            The same seed gives the same draws. Global random state is left alone.
        prob : float
            The level of the interval whose ends must be precise.
        kind : {"hpd", "eti"}
            The kind of that interval. Where the posterior is so flat that the shortest window
            never settles, the equal-tail ends decide.
        rtol : float, optional
            The Monte Carlo error allowed in an end, as a share of the interval's width. It is 0.02
            for any parameter that has no `atol`.
        atol : float or dict by name, optional
            The error allowed in the parameter's own units. With `rtol` too, either will do.
        draws : int, optional
            Instead of a precision, exactly this many draws, thinned until nearly independent.
        max_steps : int, optional
            The most steps for each walker, burn-in included. By default 50,000, or `draws` if more.
        progress : bool, optional
            Whether to show a progress bar. By default, only on a terminal or in a notebook.
        pool : optional
            Anything with a `map` method, such as ``multiprocessing.Pool()``, to share the calls of
            the log-likelihood. Lambdas and closures work.

        Returns
        -------
        Posterior
            The draws of each parameter, with its bounds attached.

        See Also
        --------
        map : The posterior mode, which takes far fewer calls.
        credspan.summary : The intervals of the fit, with their Monte Carlo errors.

        Examples
        --------
        >>> from scipy import stats
        >>> model = Model({"mu": stats.norm(0, 1)}, lambda mu: -0.5 * (3 - mu) ** 2)
        >>> model.sample(seed=1, draws=1000)["mu"].values.shape
        (4, 250)
        """
        return sample(
            ModelTarget(self._parameters, self._likelihood, pool),
            seed=seed,
            prob=prob,
            kind=kind,
            rtol=rtol,
            atol=atol,
            draws=draws,
            max_steps=max_steps,
            progress=progress,
        )

    def map(self) -> dict[str, float | Floats]:
        """The posterior mode, on the parameters' own scale. A mode on a bound is the bound.

        Returns
        -------
        dict
            A float or an array for each parameter, by name.

        See Also
        --------
        sample : Draws from the posterior.
        credspan.mode : The mode of one parameter's marginal posterior, from draws.

        Examples
        --------
        >>> from scipy import stats
        >>> model = Model({"mu": stats.norm(0, 1)}, lambda mu: stats.norm.logpdf(3, mu))
        >>> round(model.map()["mu"], 4)
        1.5
        """
        values = maximise(ModelTarget(self._parameters, self._likelihood))
        return {name: unwrap(value) for name, value in values.items()}

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Model, vectorized=self.vectorized), (self._priors, self.log_likelihood)

    def __repr__(self) -> str:
        shapes = {name: prior.shape for name, prior in self._parameters.priors.items()}
        names = (f"{name}{list(shape) if shape else ''}" for name, shape in shapes.items())
        return f"<Model of {', '.join(names)}>"
