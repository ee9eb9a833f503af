"""The types of what public functions take, for editors and type checkers."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray


class Distribution(Protocol):
    """A SciPy distribution, frozen or in the newer style."""

    def support(self) -> Any: ...


class Frozen(Distribution, Protocol):
    """A frozen SciPy distribution. Its methods return a float, or an array if it holds several."""

    def cdf(self, x: ArrayLike, /) -> Any: ...
    def ppf(self, q: ArrayLike, /) -> Any: ...
    def mean(self) -> Any: ...
    def __getattr__(self, name: str) -> Any: ...


class _Grid(Protocol):
    @property
    def density(self) -> NDArray[np.float64]: ...


class _Ensemble(Protocol):
    def get_chain(self) -> Any: ...


class _LazyTable(Protocol):
    def collect(self) -> Any: ...


DrawsLike: TypeAlias = ArrayLike | Mapping[Any, Any] | _Ensemble | _LazyTable
"""Draws in any form. `Draws` and data frames are array-like; `Posterior` and xarray's are maps."""

PosteriorLike: TypeAlias = DrawsLike | Distribution | _Grid
"""Draws, or a posterior that is known exactly."""

Vector: TypeAlias = Sequence[float] | np.ndarray[tuple[int], np.dtype[Any]]
"""The draws of one parameter, whose statistics are plain floats."""
