"""A number with its Monte Carlo error."""

import math
import operator
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Generic

import numpy as np

from credspan._results.formatting import formatted, shortened
from credspan._types.values import Value


def _forward(operation: Callable[..., Any]) -> Callable[..., Any]:
    return lambda self, *others: _apply(operation, self, *others)


def _reflected(operation: Callable[..., Any]) -> Callable[..., Any]:
    return lambda self, other: _apply(operation, other, self)


class Estimate(Generic[Value]):
    """A value and its Monte Carlo standard error, each shaped and labelled like the parameters.

    It formats, compares and does arithmetic as its value. The result of arithmetic is a plain
    value: for the error of a function of the draws, apply the function before `mean`. It unpacks as
    ``value, mcse``, and prints with the digits that the error supports.

    Parameters
    ----------
    value
        The estimate.
    mcse
        Its Monte Carlo standard error, which is 0 if the value is exact.

    See Also
    --------
    mean, probability : The functions that return an estimate.

    Examples
    --------
    >>> p = Estimate(0.43921875, 0.00496)
    >>> p
    Estimate(value=0.4392, mcse=0.005)
    >>> f"{p:.1%}", p < 0.5, 100 * p
    ('43.9%', True, 43.921875)
    >>> value, mcse = p
    """

    __slots__ = ("_mcse", "_value")
    __match_args__ = ("value", "mcse")
    __pandas_priority__ = 5000  # so that `series * estimate` is not taken as a list of two

    def __init__(self, value: Value, mcse: Value) -> None:
        self._value: Any = value
        self._mcse: Any = mcse

    @property
    def value(self) -> Value:
        """The estimate, at full precision."""
        return self._value  # type: ignore[no-any-return]

    @property
    def mcse(self) -> Value:
        """Its Monte Carlo standard error."""
        return self._mcse  # type: ignore[no-any-return]

    def __iter__(self) -> Iterator[Value]:
        return iter((self._value, self._mcse))

    def __len__(self) -> int:
        return 2

    def __getitem__(self, key: int | slice | str) -> Any:
        """The value or the error by position, or one parameter's estimate by name."""
        if isinstance(key, int | np.integer | slice):
            return (self._value, self._mcse)[key]
        if not hasattr(self._value, "keys"):
            raise TypeError(f"this estimate has no named parameters, so {key!r} selects nothing")
        return Estimate(self._value[key], self._mcse[key])

    def __reduce__(self) -> tuple[Any, ...]:
        return Estimate, (self._value, self._mcse)

    def __repr__(self) -> str:
        value, error = (shortened(part, self._mcse, 2) for part in self)
        return f"Estimate(value={value!r}, mcse={error!r})"

    def __format__(self, spec: str) -> str:
        return formatted(lambda value: format(value, spec), self._value) if spec else str(self)

    def __float__(self) -> float:
        return float(self._value)

    def __int__(self) -> int:
        return int(self._value)

    def __bool__(self) -> bool:
        return bool(self._value)

    def __hash__(self) -> int:
        return hash(self._value)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        if isinstance(self._value, Mapping):
            raise TypeError("this estimate has named parameters; pick one first, as estimate[name]")
        return np.array(self._value, dtype) if copy else np.asarray(self._value, dtype)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **keywords: Any) -> Any:
        if any(isinstance(out, Estimate) for out in keywords.get("out", ())):
            return NotImplemented
        return _apply(lambda *values: getattr(ufunc, method)(*values, **keywords), *inputs)

    def __eq__(self, other: object) -> Any:
        return self._compare("__eq__", other)

    def __ne__(self, other: object) -> Any:
        return self._compare("__ne__", other)

    def _compare(self, method: str, other: object) -> Any:
        """If the value does not know the type of `other`, Python then asks `other` instead."""
        if isinstance(other, Estimate):
            return getattr(operator, method)(self._value, other.value)
        return getattr(self._value, method)(other)

    __lt__, __le__ = _forward(operator.lt), _forward(operator.le)
    __gt__, __ge__ = _forward(operator.gt), _forward(operator.ge)
    __add__, __radd__ = _forward(operator.add), _reflected(operator.add)
    __sub__, __rsub__ = _forward(operator.sub), _reflected(operator.sub)
    __mul__, __rmul__ = _forward(operator.mul), _reflected(operator.mul)
    __matmul__, __rmatmul__ = _forward(operator.matmul), _reflected(operator.matmul)
    __truediv__, __rtruediv__ = _forward(operator.truediv), _reflected(operator.truediv)
    __floordiv__, __rfloordiv__ = _forward(operator.floordiv), _reflected(operator.floordiv)
    __mod__, __rmod__ = _forward(operator.mod), _reflected(operator.mod)
    __pow__, __rpow__ = _forward(operator.pow), _reflected(operator.pow)
    __neg__, __pos__, __abs__ = _forward(operator.neg), _forward(operator.pos), _forward(abs)
    __round__, __trunc__ = _forward(round), _forward(math.trunc)


def _value_of(operand: Any) -> Any:
    return operand.value if isinstance(operand, Estimate) else operand


def _apply(operation: Callable[..., Any], *operands: Any) -> Any:
    """The operation on the operands' values; name by name if any is a dict."""
    values = list(map(_value_of, operands))
    named = [value for value in values if isinstance(value, dict)]
    if not named:
        return operation(*values)
    if any(hasattr(value, "keys") and set(value.keys()) != set(named[0]) for value in values):
        raise ValueError("the two sides name different parameters; pick one, as estimate[name]")
    return {
        name: operation(*(value[name] if hasattr(value, "keys") else value for value in values))
        for name in named[0]
    }
