"""Running a function that was written for one draw on many draws at once."""

from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from functools import partial, partialmethod
from typing import Any, NoReturn

import numpy as np

from credspan._data.block import Block
from credspan._data.draws import Draws, functions, rearrangements, reductions
from credspan._data.draws.elementwise import apply_ufunc
from credspan._data.draws.indexing import index
from credspan._data.draws.operands import axis_number, broadcastable, derived, holds_draws, unpacked
from credspan._types.labels import axes_of

# What batches have raised during the present `call_with_batches`.
_RAISED: ContextVar[list[Exception] | None] = ContextVar("raised", default=None)


def call_with_batches(
    function: Callable[..., Any], rows: Mapping[str, Any], constants: Mapping[str, Any]
) -> Any:
    """Call `function` with a `Batch` for each of `rows`.

    Whatever a batch raises is raised here, even if the function catches it. Its ``except`` clause
    would otherwise answer for all the rows, although it may apply to few of them, or to none.
    """
    raised: list[Exception] = []
    token = _RAISED.set(raised)
    try:
        result = function(**{name: Batch(values) for name, values in rows.items()}, **constants)
    finally:
        _RAISED.reset(token)
    if raised:
        raise raised[0]
    return result


def _recorded(method: Callable[..., Any]) -> Any:
    """A method whose errors `call_with_batches` gets to know of."""

    def record(*args: Any, **keywords: Any) -> Any:
        try:
            return method(*args, **keywords)
        except Exception as error:
            if (raised := _RAISED.get()) is not None:
                raised.append(error)
            raise

    return record


def _refused(what: str) -> Any:
    """A method that no batch can have."""

    def refuse(*args: Any, **keywords: Any) -> NoReturn:
        raise TypeError(f"a batch of draws {what}")

    return _recorded(refuse)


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


def _diag(v: Block, k: int = 0) -> Block:
    if len(v.shape) != 1:
        return _rearranged(np.diag, v, k)
    return _plainly(np.where, np.diag(np.ones(v.shape, bool), k), _rearranged(np.diag, v, k), 0)


def _interp(x: Any, *table: Any, **keywords: Any) -> Block:
    given = [*table, *keywords.values()]
    if any(isinstance(each, Block) or holds_draws(each) for each in given):
        raise TypeError("np.interp takes a batch of draws only as its first argument")
    return _plainly(lambda x: np.interp(x, *table, **keywords), x)


def _numbers_only(within_draw: Any, a: Block, *args: Any, **keywords: Any) -> Block:
    """For the functions that give NaN for `Draws` with a NaN, where NumPy gives an answer."""
    if np.isnan(a.values).any():
        raise TypeError("a batch of draws with a NaN has no argmin, argmax, any or all")
    return within_draw(a, *args, **keywords)  # type: ignore[no-any-return]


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


_REARRANGING: list[Any] = [
    np.broadcast_to,
    np.expand_dims,
    np.flip,
    np.repeat,
    np.roll,
    np.squeeze,
    np.tile,
]
_SEARCHING: list[Any] = [np.all, np.any, np.argmax, np.argmin]

_FUNCTIONS: functions.Functions = {
    **functions.ELEMENTWISE,
    **functions.WITHIN_DRAW,
    **{function: partial(_rearranged, function) for function in _REARRANGING},
    **{
        function: partial(_numbers_only, functions.WITHIN_DRAW[function]) for function in _SEARCHING
    },
    np.append: lambda arr, values, axis=None: rearrangements.concatenate([arr, values], axis),
    np.cumprod: partial(reductions.accumulation, np.cumprod),
    np.diag: _diag,
    np.interp: _interp,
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

    def copy(self) -> Draws:
        """As `np.ndarray.copy`. No operation changes a batch, so the values are shared."""
        return self._new(self._block)

    clip = partialmethod(Draws._call, np.clip)
    cumprod = partialmethod(Draws._call, np.cumprod)
    dot = partialmethod(Draws._call, np.dot)
    flatten = ravel = partialmethod(Draws._call, np.ravel)
    prod = partialmethod(Draws._call, np.prod)
    std = partialmethod(Draws._call, np.std)
    var = partialmethod(Draws._call, np.var)

    __array__ = _refused("cannot be a plain array")
    __bool__ = _refused("is neither true nor false")
    __complex__ = __float__ = __int__ = __round__ = _refused("cannot be a plain number")
    __setitem__ = _refused("cannot be assigned to")
    __array_function__ = _recorded(Draws.__array_function__)
    __getitem__ = _recorded(Draws.__getitem__)

    @_recorded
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
