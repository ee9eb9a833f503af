"""The result of `hpd`, `eti` and everything else that has two ends."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Generic

import numpy as np

from credspan._types.values import PerParameter, Value

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class Interval(Generic[Value]):
    """An immutable pair of ends.

    Each end has the shape and labels of the input without its draw axes: a float, an array, a
    Series, an xarray object or a dict. On a circle, an interval that crosses the wrap has
    ``lower > upper``; `width` and `contains` go round with it.

    Parameters
    ----------
    lower, upper
        The ends.
    period
        The period of an angle or phase, or None on the line.

    See Also
    --------
    hpd, eti, band : The functions that return an interval.
    Region : A set of several intervals.

    Examples
    --------
    >>> interval = Interval(1.0, 4.0)
    >>> lower, upper = interval
    >>> interval.width, 2 in interval
    (3.0, True)
    >>> Interval(350.0, 10.0, period=360).width
    20.0
    """

    __slots__ = ("_lower", "_period", "_upper")

    def __init__(self, lower: Value, upper: Value, period: PerParameter = None) -> None:
        self._lower: Any = lower
        self._upper: Any = upper
        self._period = period

    @property
    def lower(self) -> Value:
        """The lower end."""
        return self._lower  # type: ignore[no-any-return]

    @property
    def upper(self) -> Value:
        """The upper end."""
        return self._upper  # type: ignore[no-any-return]

    @property
    def period(self) -> PerParameter:
        """None on the line. Otherwise the period, shaped like an end, with 0 for no period."""
        return self._period

    @property
    def width(self) -> Value:
        """The distance from the lower end up to the upper end."""
        return self._each(lambda interval, _: interval.width, _width)  # type: ignore[no-any-return]

    def contains(self, x: ArrayLike | Mapping[Any, ArrayLike]) -> PerParameter:
        """Whether `x` lies between the ends, inclusive.


        Parameters
        ----------
        x
            Values that broadcast against the ends. For named parameters, it may be a dict with a
            value for each.

        Returns
        -------
        bool or array_like
            An answer for each value and parameter, labelled as the ends are.
        """
        points = np.asarray(x) if isinstance(x, list | tuple) else x
        return self._each(
            lambda interval, name: interval.contains(x[name] if isinstance(x, Mapping) else x),
            lambda lower, upper, period: _contains(lower, upper, period, points),
        )

    def __contains__(self, x: Any) -> bool:
        inside = self.contains(x)
        if isinstance(inside, Mapping) or np.size(inside) != 1:
            raise ValueError("`in` needs one value and one interval; use .contains(x) for several")
        return bool(np.asarray(inside).item())

    def __iter__(self) -> Iterator[Value]:
        return iter((self._lower, self._upper))

    def __len__(self) -> int:
        return 2

    def __getitem__(self, key: Any) -> Any:
        """An end by position, or one parameter's interval by name."""
        if isinstance(key, int | np.integer | slice):
            return (self._lower, self._upper)[key]
        return self._named(key)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        if copy is False:
            raise ValueError("the ends of an Interval cannot be stacked without a copy")
        ends = [
            [np.asarray(value) for value in end.values()] if isinstance(end, Mapping) else end
            for end in (self._lower, self._upper)
        ]
        if isinstance(self._lower, Mapping) and len({value.shape for value in ends[0]}) > 1:
            raise ValueError("the parameters differ in shape; pick one first, as interval[name]")
        return np.array([np.asarray(end) for end in ends], dtype=dtype)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Interval | tuple) or len(other) != 2:
            return NotImplemented
        return all(map(_equal, self, other))

    def __hash__(self) -> int:
        return hash((self._lower, self._upper))

    def __reduce__(self) -> tuple[Any, ...]:
        return Interval, (self._lower, self._upper, self._period)

    def __repr__(self) -> str:
        period = "" if self._period is None else f", period={self._period!r}"
        return f"Interval(lower={self._lower!r}, upper={self._upper!r}{period})"

    def _named(self, name: Any) -> Interval:
        if not hasattr(self._lower, "keys"):
            raise TypeError(f"this interval has no named parameters, so {name!r} selects nothing")
        period = self._period
        if hasattr(period, "keys"):
            period = _plain(period[name]) if np.any(period[name]) else None
        return Interval(_plain(self._lower[name]), _plain(self._upper[name]), period)

    def _each(self, by_name: Callable[[Interval, Any], Any], whole: Callable[..., Any]) -> Any:
        """Apply `by_name` to each entry of dict ends, or else `whole` to the ends and period."""
        if isinstance(self._lower, dict):
            return {name: by_name(self._named(name), name) for name in self._lower}
        with np.errstate(all="ignore"):
            return _plain(whole(self._lower, self._upper, self._period))


# These two use only operators and ufuncs, which keep labels and stay lazy.


def _width(lower: Any, upper: Any, period: Any) -> Any:
    gap = upper - lower
    if period is not None:
        gap = gap + (lower > upper) * period
    # fmax turns the NaN between equal infinite ends into 0; maximum restores that of NaN ends.
    return np.maximum(np.fmax(gap, 0.0), np.minimum(upper, 0.0) - 0.0) + 0.0


def _contains(lower: Any, upper: Any, period: Any, x: Any) -> Any:
    inside = (lower <= x) & (upper >= x)
    if period is None:
        return inside
    # An interval that crosses the wrap is all but the gap from its upper end to its lower one.
    start, crosses = np.minimum(lower, upper), lower > upper
    # This leaves x exactly as it is within a turn of the start.
    turned = np.floor(np.divide(-start + x, period)) * -period + x
    after, before = lower <= turned, upper >= turned
    return inside | (after & before) | (crosses & (after | before))


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _equal(a: Any, b: Any) -> bool:
    if isinstance(a, Mapping) and isinstance(b, Mapping):
        return set(a) == set(b) and all(_equal(a[name], b[name]) for name in a)
    return np.array_equal(a, b)
