"""Random values from SciPy's families, and the generator that a seed stands for."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

_SAMPLED = 64


class Parametrised:
    """A SciPy family of either style with arrays of parameters, the last of which have `names`."""

    def __init__(self, family: Any, arrays: Sequence[Any], names: Sequence[str]) -> None:
        self._family, self._is_class = family, isinstance(family, type)
        self._arrays, self._names = arrays, names
        self.name: str = family.__name__ if self._is_class else str(family.name)

    def support(self) -> tuple[Any, Any]:
        """The ends of the support, which are NaN where the parameters are invalid."""
        args, named = split_arguments(self._arrays, self._names)
        with np.errstate(all="ignore"):
            if self._is_class:
                lower, upper = self._family(*args, **named).support()
            else:
                # A location changes nothing on the whole line, and is usually the largest array.
                shapes, others, loc = self._without_location(args, named)
                lower, upper = self._family.support(*shapes, **others)
                if loc is not None and (np.isfinite(lower).any() or np.isfinite(upper).any()):
                    lower, upper = lower + loc, upper + loc
        return lower, upper

    def sample(self, shape: tuple[int, ...], seed: Any) -> Any:
        """Independent values, in a `shape` that the parameters broadcast to."""
        facts = [self.name, *self._names, *self._arrays]
        if self._is_class:
            arrays = [np.broadcast_to(array, shape) for array in self._arrays]
            args, named = split_arguments(arrays, self._names)
            variable = self._family(*args, **named)
            return variable.sample(() if arrays else shape, rng=generator(seed, facts))
        if not self._arrays and not self._family.numargs:  # such as a histogram
            facts += [self._family.ppf([0.3, 0.9]), self._family.cdf(self._family.ppf(0.3))]
        is_discrete = hasattr(self._family, "pmf")
        arrays = [_as_counts(array) if is_discrete else array for array in self._arrays]
        args, named, loc = self._without_location(*split_arguments(arrays, self._names))
        values = self._family.rvs(*args, **named, size=shape, random_state=generator(seed, facts))
        if loc is not None:
            values += loc
        return values

    def _without_location(
        self, args: Sequence[Any], named: Mapping[str, Any]
    ) -> tuple[Sequence[Any], Mapping[str, Any], Any]:
        """The arguments with a location of 0, and the location; None if it may not be a shift."""
        from scipy.stats import rv_continuous

        if type(self._family).rvs is not rv_continuous.rvs:
            return args, named, None
        if len(args) > (at := self._family.numargs):
            return [*args[:at], 0.0, *args[at + 1 :]], named, args[at]
        return args, {name: x for name, x in named.items() if name != "loc"}, named.get("loc")


def split_arguments(
    values: Sequence[Any], names: Sequence[str]
) -> tuple[Sequence[Any], Mapping[str, Any]]:
    """Positional and keyword arguments, from one list whose last entries have `names`."""
    first = len(values) - len(names)
    return values[:first], dict(zip(names, values[first:], strict=True))


def generator(seed: Any, facts: Iterable[Any]) -> np.random.Generator:
    """The generator for a seed and for what is being drawn, which `facts` describe.

    People pass the same seed everywhere. With one stream, the two arms of a test would be all but
    perfectly correlated, and so would a parameter and the noise that is added to it.
    """
    if seed is None or isinstance(seed, np.random.Generator):
        return np.random.default_rng(seed)
    if not isinstance(seed, Integral):
        raise TypeError(f"seed must be an integer or a NumPy Generator, not {seed!r}")
    return np.random.default_rng([int(seed), *map(_checksum, facts)])


def _checksum(fact: Any) -> int:
    """A digest of text or of an array, in single precision so that rounding rarely changes it."""
    if isinstance(fact, str):
        return zlib.crc32(fact.encode())
    array = np.asarray(fact)
    with np.errstate(all="ignore"):
        some = array.flat[:: array.size // _SAMPLED + 1]
        return zlib.crc32(np.array([*some, array.size, array.sum(dtype=float)], "<f4").tobytes())


def _as_counts(array: Any) -> Any:
    """Whole numbers as integers: NumPy refuses a number of trials that is held as floats."""
    array = np.asarray(array)
    if array.dtype.kind == "f" and np.all((np.floor(array) == array) & (np.abs(array) < 2**53)):
        return array.astype(np.int64)
    return array
