"""Running a function that was written for one draw on many draws at once."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NoReturn

import numpy as np

from credspan._data.block import Block
from credspan._data.draws import Draws, functions, rearrangements, reductions
from credspan._data.draws.elementwise import apply_ufunc
from credspan._data.draws.indexing import index
from credspan._data.draws.operands import axis_number, broadcastable, derived, unpacked
from credspan._types.labels import axes_of


def _plainly(function: Any, *operands: Any) -> Block:
    """An elementwise function by NumPy's own rules: NaN > 0 is False, and True + True is True.

    `Draws` differ in both, but a batch must give what a plain call gives.
    """
    like, plain, _ = unpacked(operands)
    return derived(like, function(*broadcastable(plain)[0]))


def _flat(operand: Any) -> Any:
    return rearrangements.reshape(operand, -1) if isinstance(operand, Block) else np.ravel(operand)


def _outer(a: Any, b: Any) -> Block:
    column = index(_flat(a), np.s_[:, None]) if isinstance(a, Block) else _flat(a)[:, None]
    return apply_ufunc(np.multiply, [column, _flat(b)], {})[0]


def _take(a: Block, indices: Any, axis: int | None = None) -> Block:
    if axis is None:
        return index(_flat(a), np.asarray(indices))
    return index(a, (*[slice(None)] * axis_number(a, axis), np.asarray(indices)))


def _rearranged(function: Any, a: Block, *args: Any, **keywords: Any) -> Block:
    """A function that only moves and copies entries, applied to their positions."""
    return _take(a, function(np.arange(a.size).reshape(a.shape), *args, **keywords))


def _polyval(p: Any, x: Any) -> Block:
    terms = [index(p, at) for at in range(p.shape[0])] if isinstance(p, Block) else p
    total: Any = 0.0
    for term in terms:
        total = _plainly(lambda total, x, term: total * x + term, total, x, term)
    return total  # type: ignore[no-any-return]


def _filled(fill: Any, a: Block, dtype: Any = None) -> Block:
    return derived(a, fill(a.values, dtype))


def _norm(x: Block, *, axis: Any = None, keepdims: bool = False) -> Block:
    (squares,) = apply_ufunc(np.square, [x], {})
    total = reductions.reduction(np.sum, squares, axis, keepdims=keepdims)
    return apply_ufunc(np.sqrt, [total], {})[0]


def _of_matrices(function: Any, a: Block) -> Block:
    if len(a.shape) < 2:
        raise np.linalg.LinAlgError(f"{function.__name__} needs a matrix, not shape {a.shape}")
    return derived(a, function(a.values))


def _solve(a: Any, b: Any) -> Block:
    like, (a, b), _ = unpacked([a, b])
    if len(a.shape) != 2 or len(b.shape) not in (1, 2):
        raise TypeError("np.linalg.solve takes one matrix, and one vector or matrix, in each draw")
    left, right = (x.values if isinstance(x, Block) else x[None, None] for x in (a, b))
    if len(b.shape) == 2:
        return derived(like, np.linalg.solve(left, right))
    return derived(like, np.linalg.solve(left, right[..., None])[..., 0])


_FUNCTIONS: functions.Functions = {
    **functions.ELEMENTWISE,
    **functions.WITHIN_DRAW,
    **{
        function: partial(_rearranged, function)
        for function in (np.broadcast_to, np.flip, np.repeat, np.roll, np.tile)
    },
    np.append: lambda arr, values, axis=None: rearrangements.concatenate([arr, values], axis),
    np.cumprod: partial(reductions.accumulation, np.cumprod),
    np.linalg.cholesky: partial(_of_matrices, np.linalg.cholesky),
    np.linalg.inv: partial(_of_matrices, np.linalg.inv),
    np.linalg.norm: _norm,
    np.linalg.solve: _solve,
    np.ones_like: partial(_filled, np.ones_like),
    np.outer: _outer,
    np.polyval: _polyval,
    np.ravel: _flat,
    np.take: _take,
    np.where: partial(_plainly, np.where),
    np.zeros_like: partial(_filled, np.zeros_like),
}


class Batch(Draws):
    """`Draws` that nothing can see across: every operation stays within a row, or is a TypeError.

    Plain `Draws` show all their draws to `np.asarray`, and to `np.sum` if they are scalars. That
    would give a function written for one draw a wrong answer, so a batch does neither.
    """

    __slots__ = ()

    def __init__(self, rows: np.ndarray) -> None:
        self._block, self._notes = Block(rows[None]), ()

    @property
    def rows(self) -> Any:
        """The values, as (row, *shape)."""
        return self._block.values[0]

    @property
    def size(self) -> int:
        """The number of entries in one row."""
        return self._block.size

    def reshape(self, *shape: Any) -> Draws:
        """As `np.ndarray.reshape`, for each row."""
        return self._new(
            rearrangements.reshape(self._block, shape[0] if len(shape) == 1 else shape)
        )

    def dot(self, other: Any) -> Any:
        """As `np.ndarray.dot`, for each row."""
        return np.dot(self, other)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NoReturn:
        raise TypeError("a batch of draws cannot be a plain array")

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **keywords: Any) -> Any:
        if method != "__call__" or keywords or ufunc.signature is not None or ufunc.nout > 1:
            return super().__array_ufunc__(ufunc, method, *operands, **keywords)
        return self._new(_plainly(ufunc, *map(self._operand, operands)))

    def _function(self, function: Any, given: Sequence[Any]) -> Any:
        if function not in _FUNCTIONS and function not in functions.ABOUT_SHAPE:
            raise TypeError(f"np.{function.__name__} cannot be applied to a batch of draws")
        return _FUNCTIONS.get(function, function)

    def _operand(self, operand: Any) -> Any:
        """A Series pairs by position, as it does with the plain array of one draw."""
        is_plain = isinstance(operand, Draws | float | int | np.ndarray) or not axes_of(operand)
        return super()._operand(operand) if is_plain else np.asarray(operand)

    def _refuse_draw_lengths(self, operands: Sequence[Any]) -> None:
        """The number of rows is arbitrary, so an array of that length is an ordinary constant."""
