"""Calling a function that was written for one draw on many rows, with the same results.

The function is first given a `Batch` for each argument, which behaves like one draw but holds all
the rows. If it cannot work with that, or if any of its results differs from that of a plain call,
it is called row by row from then on.
"""

import logging
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from credspan._data.draws.batch import call_with_batches
from credspan._model.conditional import Conditional
from credspan._model.univariate import Elementwise, Opaque

Rows = Mapping[str, Any]
"""Values by name, each with a leading axis of rows."""

# A batch over twice as large as any checked before has this many evenly spaced rows checked by
# plain calls, and the rows with the extreme values of this many arguments. Otherwise one row is
# checked, in the 2nd, 4th, 8th... batch.
_SPACED_CHECKS, _EXTREME_CHECKS = 3, 8
# A matrix product adds in another order in a batch, so results may differ by rounding.
_TOLERANCE = 1e-8


class Result(NamedTuple):
    """What a function gave for some rows."""

    conditional: Conditional | None
    """None if no row gave one. A row that failed or was skipped has that of another row."""
    errors: dict[int, Exception]
    """What the function raised, by row."""


class LinearTerm(ABC):
    """A function of credspan's own that needs no batching, and whose log density is concave."""

    parents: tuple[str, ...]

    @abstractmethod
    def __call__(self, /, **values: Any) -> Any:
        """The SciPy distribution for one draw."""

    @abstractmethod
    def for_rows(self, columns: Any) -> Conditional:
        """The distributions for a (parent, row) array."""


class BatchedFunction:
    """A node's function. `read` turns what it returns into a `Conditional`."""

    def __init__(
        self, label: str, function: Callable[..., Any], read: Callable[[Any], Conditional]
    ) -> None:
        self.function, self._label, self._read = function, label, read
        self.looped = False
        # The arguments that vary are not the same in scoring as in simulating.
        self._batches: Counter[tuple[str, ...]] = Counter()
        self._largest: Counter[tuple[str, ...]] = Counter()

    def __call__(
        self, rows: Rows, constants: Mapping[str, Any], wanted: NDArray[np.bool_]
    ) -> Result:
        """The result for each row. Only the `wanted` rows need be right."""
        if isinstance(self.function, LinearTerm):
            columns = [rows[n] if n in rows else constants[n] for n in self.function.parents]
            return Result(
                self.function.for_rows(np.array(np.broadcast_arrays(*columns, wanted)[:-1])), {}
            )
        if not rows:
            return self._loop(rows, constants, np.ones(1, bool))
        if self.looped or np.count_nonzero(wanted) < 2:
            return self._loop(rows, constants, wanted)
        try:
            conditional = self._read(call_with_batches(self.function, rows, constants))
        except Exception as error:
            result = self._loop(rows, constants, wanted)
            # If some row raises the same alone, the values are at fault rather than the batch.
            if result.conditional and type(error) not in map(type, result.errors.values()):
                self._give_up(f"it raised {type(error).__name__}: {str(error).rstrip('.')}")
            return result
        if self._agrees(conditional, rows, constants, np.flatnonzero(wanted)):
            return Result(conditional, {})
        self._give_up("it gave other results than it does for one draw at a time")
        return self._loop(rows, constants, wanted)

    def _call(self, rows: Rows, constants: Mapping[str, Any], row: int) -> Any:
        """One plain call, on copies that the function is free to change."""
        return self.function(**{name: a[row].copy() for name, a in rows.items()}, **constants)

    def _agrees(
        self, batched: Conditional, rows: Rows, constants: Mapping[str, Any], wanted: Any
    ) -> bool:
        if isinstance(getattr(batched, "parts", batched), Opaque):
            return False  # its parameters cannot be compared
        for row in self._rows_to_check(rows, wanted):
            try:
                alone = self._read(self._call(rows, constants, row))
            except (ArithmeticError, ValueError):
                continue  # as where a batch has NaN, for a row with invalid parameters
            except Exception:
                return False
            pairs = zip(batched.parameters, alone.parameters, strict=True)
            if alone.kind != batched.kind or not all(
                _close(many[row % len(many)], one[0]) for many, one in pairs
            ):
                return False
        return True

    def _rows_to_check(self, rows: Rows, wanted: Any) -> Any:
        """A branch that a batch takes wrongly may matter only in the tails, so look there too."""
        names = tuple(rows)
        self._batches[names] += 1
        if len(wanted) <= 2 * self._largest[names]:
            number = self._batches[names]
            return [] if number & (number - 1) else [wanted[len(wanted) // 3]]
        self._largest[names] = len(wanted)
        chosen = list(np.linspace(0, len(wanted) - 1, _SPACED_CHECKS).astype(int))
        for name in names[:_EXTREME_CHECKS]:
            if (values := rows[name][wanted]).size:
                chosen += [at // values[0].size for at in (values.argmin(), values.argmax())]
        return np.unique(wanted[chosen])

    def _loop(self, rows: Rows, constants: Mapping[str, Any], wanted: NDArray[np.bool_]) -> Result:
        found: dict[int, Conditional] = {}
        returned: dict[int, Any] = {}
        errors: dict[int, Exception] = {}
        for row in np.flatnonzero(wanted).tolist():
            try:
                returned[row] = self._call(rows, constants, row)
                found[row] = self._read(returned[row])
            except Exception as error:
                errors[row] = error
        if not found:
            return Result(None, errors)
        if len({conditional.kind for conditional in found.values()}) > 1:
            found = self._of_one_kind(found, returned, errors)
        first = next(iter(found.values()))
        return Result(first.joined([found.get(row, first) for row in range(len(wanted))]), errors)

    def _of_one_kind(
        self, found: dict[int, Conditional], returned: dict[int, Any], errors: dict[int, Exception]
    ) -> dict[int, Conditional]:
        """Where the family depends on the row, each row keeps its own SciPy object."""
        forms = {(each.shape, each.discrete) for each in found.values()}
        if len(forms) > 1 or any(
            isinstance(returned[row], Conditional) or not isinstance(each, Elementwise)
            for row, each in found.items()
        ):
            kinds = sorted({f"{each.family} of shape {each.shape}" for each in found.values()})
            raise ValueError(
                f"{self._label} must be of one shape and kind for all values of its arguments, "
                f"but it is sometimes {' and sometimes '.join(kinds[:2])}"
            )
        opaque: dict[int, Conditional] = {}
        for row in found:
            try:
                opaque[row] = Opaque(returned[row])
            except ValueError as error:
                errors[row] = error
        return opaque or {row: found[row]}

    def _give_up(self, reason: str) -> None:
        self.looped = True
        logging.getLogger("credspan").warning(
            f"{self._label[0].upper()}{self._label[1:]} is computed one draw at a time, which is "
            f"slow. Given many draws at once, {reason}. Write np.where for `if`, np.stack for "
            "np.array, x * np.ones(n) for np.full and special.ndtr for stats.norm.cdf, keep data "
            "in NumPy arrays, and return a univariate family such as stats.norm(...)."
        )


def _close(a: Any, b: Any) -> bool:
    a, b = np.asarray(a, float), np.asarray(b, float)
    size = np.abs(b).max(initial=0.0, where=np.isfinite(b))
    return bool(((np.abs(a - b) <= _TOLERANCE * size) | (a == b) | ((a != a) & (b != b))).all())
