"""Calling the user's log-likelihood, and saying what went wrong when it fails."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from credspan._sampler import OnFailure, describe
from credspan._types.coercion import Floats

Arguments = Mapping[str, Floats]
"""The values of each parameter, with one entry per point along the first axis."""


class ResultShapeError(ValueError):
    """A result of the wrong shape. Extreme values cannot cause one, so it is always raised."""


@dataclass(frozen=True)
class Likelihood:
    """The user's function."""

    function: Callable[..., Any]
    vectorized: bool

    def __call__(self, arguments: Arguments, on_failure: OnFailure) -> Floats:
        """The log-likelihood of each point."""
        with np.errstate(all="ignore"):
            if self.vectorized:
                return self._together(arguments, on_failure)
            rows = zip(*arguments.values(), strict=True)
            return np.array(
                [self._one(dict(zip(arguments, r, strict=True)), on_failure) for r in rows]
            )

    def _together(self, arguments: Arguments, on_failure: OnFailure) -> Floats:
        count = len(next(iter(arguments.values())))
        error = None
        try:
            results = self._checked(self.function(**arguments), arguments)
        except ResultShapeError:
            raise
        except Exception as raised:
            error, results = raised, np.full(count, np.nan)
        for i in np.flatnonzero(~(results < np.inf)):
            results[i] = self._one(
                {name: a[i : i + 1] for name, a in arguments.items()}, on_failure
            )
        if error is not None and not np.isnan(results).any():
            raise ValueError(
                f"log_likelihood works for one walker at a time, as at {self._show(arguments)}, "
                f"but raised {error!r} for {count} together. With vectorized=True, each argument "
                "has a leading walker axis"
            ) from error
        return results

    def _one(self, point: Arguments, on_failure: OnFailure) -> float:
        error = None
        try:
            result = self.function(**point)
            if self.vectorized or not isinstance(result, float):
                result = self._checked(result, point).item()
            if result < math.inf:
                return float(result)
        except ResultShapeError:
            raise
        except Exception as raised:
            error = raised
        if on_failure is OnFailure.ALLOW_NUMERICAL and isinstance(
            error, ValueError | ArithmeticError | None
        ):
            return math.nan
        if on_failure is OnFailure.ALLOW_OVERFLOW and self._overflows(point):
            return math.nan
        if error is not None:
            raise ValueError(f"log_likelihood raised {error!r} at {self._show(point)}") from error
        raise ValueError(
            f"log_likelihood returned {'NaN' if math.isnan(result) else '+inf'} at "
            f"{self._show(point)}. Return -inf for impossible values, or rule them out with a "
            "bounded prior; and work with logarithms throughout, so that nothing overflows"
        )

    def _overflows(self, point: Arguments) -> bool:
        try:
            with np.errstate(over="raise", under="raise", divide="raise"):
                self.function(**point)
        except Exception as error:
            return isinstance(error, FloatingPointError | OverflowError)
        return False

    def _checked(self, result: Any, arguments: Arguments) -> Floats:
        array = np.asarray(result)
        if self.vectorized:
            shape = next(iter(arguments.values())).shape[:1]
            fits = array.shape == shape
            wanted = f"one number per walker, shape {shape}; sum over the other axes only"
        else:
            fits = array.size == 1
            wanted = "one real number; sum the terms of all the observations"
        if fits and array.dtype.kind in "fiu":
            return array.astype(np.float64)
        found = f"shape {array.shape}" if array.dtype.kind in "fiu" else f"{result!r:.80}"
        raise ResultShapeError(
            f"log_likelihood returned {found} at {self._show(arguments)}. It must return {wanted}"
        )

    def _show(self, arguments: Arguments) -> str:
        return describe({name: a[0] if self.vectorized else a for name, a in arguments.items()})
