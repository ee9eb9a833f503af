"""How Python's operators and NumPy's functions reach the operations on each draw."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from credspan._data.block import Adapted, Block
from credspan._data.draws import functions, indexing, products
from credspan._data.draws.elementwise import apply_ufunc
from credspan._data.draws.operands import holds_draws, refuse_draw_lengths


class OneDraw(Adapted, NDArrayOperatorsMixin):
    """The part of `Draws` that makes a block of draws behave like the array of one draw."""

    __slots__ = ("_block", "_notes")
    __pandas_priority__ = 5000  # so that `series * draws` comes here

    _block: Block
    _notes: tuple[str, ...]

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of one draw."""
        return self._block.shape

    @property
    def ndim(self) -> int:
        """The number of parameter axes."""
        return len(self.shape)

    def __getitem__(self, key: Any) -> Self:
        if _draws_in([key]):
            raise IndexError(
                "an index is the same for every draw, so it cannot be Draws. To choose draw by "
                "draw, use np.where; to condition on an event, pass it as weights"
            )
        return self._new(indexing.index(self._block, key))

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("Draws of a scalar have no entries; see .n_draws and .values")
        return self.shape[0]

    def __iter__(self) -> Iterator[Self]:
        return (self[at] for at in range(len(self)))

    def __bool__(self) -> bool:
        raise TypeError(
            "Draws are neither true nor false. Combine events with &, | and ~, as in "
            "(a < x) & (x < b), and measure them with credspan.probability"
        )

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        _refuse_pooled_list(self, sys._getframe().f_back)
        if self._block.weights is not None or self._block.mask is not None:
            lost = "mask" if self._block.weights is None else "weights"
            raise TypeError(
                f"a plain array would lose the {lost} of these draws. Use .map(f) to transform "
                "them and credspan's functions to summarise them, or take .values and .weights"
            )
        values = np.asarray(self._block.values, dtype)
        return values.copy() if copy else values

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **keywords: Any) -> Any:
        if method != "__call__" or keywords.keys() & {"out", "where", "axes", "axis"}:
            raise TypeError(
                f"only a plain call of {ufunc.__name__} applies to Draws; for anything else, "
                "use .map(f)"
            )
        unwrapped = [self._operand(operand) for operand in operands]
        if ufunc is np.matmul:
            return self._new(products.matmul(*unwrapped))
        if ufunc.signature is not None:
            raise TypeError(f"{ufunc.__name__} does not apply to Draws; use @ or .map(f)")
        self._refuse_draw_lengths(unwrapped)
        blocks = apply_ufunc(ufunc, unwrapped, keywords)
        return self._new(blocks[0]) if len(blocks) == 1 else tuple(map(self._new, blocks))

    def __array_function__(self, function: Any, types: Any, args: Any, keywords: Any) -> Any:
        given = [*args, *keywords.values()]
        within_draw = self._function(function, _draws_in(given))
        if within_draw is None:
            return function(*_as_arrays(args), **{k: _as_arrays(v) for k, v in keywords.items()})
        if function in functions.ABOUT_SHAPE:
            return function(np.broadcast_to(0, self.shape), *given[1:])
        if keywords.get("out") is not None or "where" in keywords:
            raise TypeError("out= and where= do not apply to Draws; use .map(f)")
        args = list(map(self._operand, args))
        named = {name: self._operand(value) for name, value in keywords.items() if name != "out"}
        if function in functions.ELEMENTWISE:
            given = [*args, *named.values()]
            self._refuse_draw_lengths(given[0] if holds_draws(given[0]) else given)
        return self._new(within_draw(*args, **named))

    def _function(self, function: Any, given: Sequence[OneDraw]) -> Any:
        """A NumPy function as it works within each draw; None if it is to see all the draws."""
        if function in functions.ELEMENTWISE:
            return functions.ELEMENTWISE[function]
        if not self.shape and not any(draws.shape for draws in given):
            return None
        if function not in functions.WITHIN_DRAW and function not in functions.ABOUT_SHAPE:
            raise TypeError(
                f"NumPy's {function.__name__} does not apply to Draws with axes. Use .map(f) "
                "to apply it to each draw, or .values to apply it to all the draws at once"
            )
        return functions.WITHIN_DRAW.get(function, function)

    def _operand(self, operand: Any) -> Any:
        """Blocks in place of `Draws`, also within lists."""
        if isinstance(operand, OneDraw):
            return operand._block
        if type(operand) in (list, tuple) and _draws_in(operand):
            return type(operand)(map(self._operand, operand))
        return operand

    def _refuse_draw_lengths(self, operands: Sequence[Any]) -> None:
        refuse_draw_lengths(operands)

    def _new(self, block: Block) -> Self:
        draws = object.__new__(type(self))
        draws._block, draws._notes = block, self._notes
        return draws

    if not TYPE_CHECKING:  # or type checkers would accept any name

        def __getattr__(self, name: str) -> Any:
            # xarray asks this of the operand on its right, and never lets that operand take over.
            if name == "variable":
                raise TypeError("xarray would ignore the labels of Draws; put the Draws first")
            return object.__getattribute__(self, name)

    def _not_in_place(self, other: Any) -> Any:
        """Makes ``a += b`` mean ``a = a + b``: the values belong to the user."""
        return NotImplemented

    __iadd__ = __isub__ = __imul__ = __imatmul__ = __itruediv__ = __ifloordiv__ = _not_in_place
    __imod__ = __ipow__ = __ilshift__ = __irshift__ = __iand__ = __ixor__ = __ior__ = _not_in_place


def _draws_in(values: Iterable[Any]) -> list[OneDraw]:
    """The `Draws` among `values`, also within lists."""
    found = []
    for value in values:
        if isinstance(value, OneDraw):
            found.append(value)
        elif type(value) in (list, tuple):
            found += _draws_in(value)
    return found


def _refuse_pooled_list(draws: OneDraw, caller: Any) -> None:
    """Refuse such calls as ``np.max([a, b])``, which would run over every draw of both.

    NumPy does not dispatch on what a list holds, so only the calling frames can show this.
    """
    while caller is not None and caller.f_globals.get("__name__", "").startswith("numpy."):
        variables, names = caller.f_locals, caller.f_code.co_varnames
        first: Any = variables.get(names[0]) if names else None
        is_listed = type(first) in (list, tuple) and any(x is draws for x in _draws_in(first))
        if is_listed and variables.get("axis", 0) is None:
            raise TypeError(
                "on a list of Draws, NumPy would pool all their draws. To work within each draw, "
                "stack them first, as in np.stack([a, b]).max(); to pool them, pass their .values"
            )
        caller = caller.f_back


def _as_arrays(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_as_arrays, value))
    return np.asarray(value) if isinstance(value, OneDraw) else value
