"""One quantity's draws, with the chains and weights that travel through any transformation."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Never, Self

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import ArrayLike, NDArray

from credspan import _adapters
from credspan._adapters import arrays
from credspan._data.block import Adapted, Block, Source, is_drawn
from credspan._data.draws import operations
from credspan._data.draws.mapping import map_draws
from credspan._data.joined import describe_chains, join
from credspan._data.support import with_support
from credspan._data.weights import reweighted
from credspan._types.coercion import Floats
from credspan._types.docstrings import documented
from credspan._types.inputs import DrawsLike
from credspan._types.options import (
    Axis,
    Bounds,
    BurnIn,
    ChainAxis,
    NanPolicy,
    Options,
    Period,
    Weights,
    options_from,
    refuse_axes,
)
from credspan._types.values import PerParameter


@documented
class Draws(Adapted, NDArrayOperatorsMixin):
    """One quantity's draws, with their chains and weights.

    A `Draws` behaves like a single draw: a number, or an array of the parameters' shape.
    Arithmetic, comparisons, ``@``, indexing, NumPy's and SciPy's ufuncs and `map` apply to every
    draw and give new `Draws`. Plain arrays broadcast along the parameter axes only.

    Parameters
    ----------
    values
        An array, Series, DataArray or anything else that holds draws. It is not copied.

    See Also
    --------
    Posterior : Several named quantities drawn together.

    Examples
    --------
    >>> theta = Draws([[0.0, 1.0], [2.0, 3.0], [4.0, 8.0]], weights=[1, 1, 2])
    >>> theta
    <Draws: shape (2,), 1 chain of 3 draws, weighted>
    >>> (theta[1] - theta[0]).values
    array([[1., 1., 4.]])
    >>> (100 * Draws([0.2, 0.4], bounds=(0, 1))).bounds
    (0.0, 100.0)
    """

    __slots__ = ("_block", "_notes")
    __pandas_priority__ = 5000  # so that `series * draws` comes here

    def __init__(
        self,
        values: DrawsLike,
        *,
        axis: Axis = None,
        chain_axis: ChainAxis = None,
        weights: Weights = None,
        log_weights: Weights = None,
        nan_policy: NanPolicy = None,
        period: Period = None,
        bounds: Bounds = None,
        independent: bool | None = None,
        group: str | None = None,
        burn_in: BurnIn = None,
        **unknown: Never,
    ) -> None:
        options = options_from(locals())
        source = _adapters.adapt(values, options)
        blocks, self._notes = source.blocks, source.notes
        self._block = blocks[0].by_chain() if len(blocks) == 1 else join(blocks)

    @classmethod
    def from_block(cls, block: Block, notes: Sequence[str] = ()) -> Self:
        """Wrap a block, which is trusted to be valid.

        Parameters
        ----------
        block
            The plain form, as `block` gives it.
        notes
            What was dropped or assumed on the way.

        Returns
        -------
        Draws
        """
        draws = cls.__new__(cls)
        draws._block, draws._notes = block.by_chain(), tuple(notes)
        return draws

    def _source(self, options: Options) -> Source:
        refuse_axes(options, "a Draws object")
        return Source(reweighted([self._block], options), arrays.label, self._notes)

    @property
    def block(self) -> Block:
        """The plain form that statistics read."""
        return self._block

    @property
    def values(self) -> NDArray[Any]:
        """The draws as (chain, draw, ...), masked if the input was.

        Chains of unequal length are padded to the longest with masked values.
        """
        block = self._block
        values = block.values if block.mask is None else np.ma.array(block.values, mask=block.mask)
        return values if block.lengths is None else _padded(values[0], block.lengths)

    @property
    def weights(self) -> Floats | None:
        """The weights as (chain, draw), on no particular scale, or None. Padding has none."""
        weights, lengths = self._block.weights, self._block.lengths
        if weights is None:
            return None
        if lengths is None:
            return weights.reshape(self.n_chains, -1)
        return np.asarray(_padded(weights, lengths).filled(0))

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of one draw."""
        return self._block.shape

    @property
    def ndim(self) -> int:
        """The number of parameter axes."""
        return len(self.shape)

    @property
    def chain_lengths(self) -> tuple[int, ...]:
        """The number of draws in each chain."""
        return self._block.chain_lengths

    @property
    def n_chains(self) -> int:
        """The number of chains."""
        return len(self.chain_lengths)

    @property
    def n_draws(self) -> int | tuple[int, ...]:
        """The number of draws per chain; one number for each chain if they differ."""
        lengths = self.chain_lengths
        return lengths[0] if len(set(lengths)) == 1 else lengths

    @property
    def bounds(self) -> tuple[PerParameter, PerParameter] | None:
        """The known support as (lower, upper), infinite where it is open, or None."""
        pairs = self._block.bounds
        if pairs is None or np.isinf(pairs).all():
            return None
        return arrays.unwrap(pairs[..., 0]), arrays.unwrap(pairs[..., 1])

    @property
    def period(self) -> PerParameter:
        """The period, with 0 for a parameter that has none, or None if none has."""
        period = self._block.period
        return arrays.unwrap(period) if period is not None and period.any() else None

    def map(
        self,
        function: Callable[[Any], ArrayLike],
        *,
        bounds: Bounds = None,
        period: Period = None,
        vectorized: bool = False,
    ) -> Draws:
        """Apply `function` to each draw.

        Parameters
        ----------
        function
            Takes one draw and returns a number or an array.
        bounds, period
            The support and the period of the result.
        vectorized
            If true, `function` is called once, on all the draws as (draw, ...). That is much
            faster for such functions as ``scipy.stats.norm.cdf``.

        Returns
        -------
        Draws
            The results, with the same chains and weights.

        Examples
        --------
        >>> Draws([[1.0, 3.0], [2.0, 2.0], [4.0, 1.0]]).map(max, bounds=(0, None)).values
        array([[3., 2., 4.]])
        """
        block = map_draws(self._block, function, vectorized)
        (block,) = with_support([block], {"bounds": bounds, "period": period})
        return Draws.from_block(block, self._notes)

    def __getitem__(self, key: Any) -> Draws:
        if any(isinstance(part, Draws) for part in (key if isinstance(key, tuple) else [key])):
            raise IndexError(
                "an index is the same for every draw, so it cannot be Draws. To choose draw by "
                "draw, use np.where; to condition on an event, pass it as weights"
            )
        return Draws.from_block(operations.index(self._block, key), self._notes)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("Draws of a scalar have no entries; see .n_draws and .values")
        return self.shape[0]

    def __iter__(self) -> Iterator[Draws]:
        return (self[at] for at in range(len(self)))

    def __bool__(self) -> bool:
        raise TypeError(
            "Draws are neither true nor false. Combine events with &, | and ~, as in "
            "(a < x) & (x < b), and measure them with credspan.probability"
        )

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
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
        blocks = operations.apply_ufunc(ufunc, _unwrapped(operands), keywords)
        results = tuple(Draws.from_block(block, self._notes) for block in blocks)
        return results if len(results) > 1 else results[0]

    def __array_function__(self, function: Any, types: Any, args: Any, keywords: Any) -> Any:
        if function not in operations.FUNCTIONS:
            return function(*_as_arrays(args), **{k: _as_arrays(v) for k, v in keywords.items()})
        keywords = dict(zip(keywords, _unwrapped(keywords.values()), strict=True))
        block = operations.FUNCTIONS[function](*_unwrapped(args), **keywords)
        return Draws.from_block(block, self._notes)

    def _not_in_place(self, other: Any) -> Any:
        """Makes ``a += b`` mean ``a = a + b``: the values belong to the user."""
        return NotImplemented

    __iadd__ = __isub__ = __imul__ = __imatmul__ = __itruediv__ = __ifloordiv__ = _not_in_place
    __imod__ = __ipow__ = __ilshift__ = __irshift__ = __iand__ = __ixor__ = __ior__ = _not_in_place

    def __reduce__(self) -> tuple[Any, ...]:
        return Draws.from_block, (self._block, self._notes)

    def __repr__(self) -> str:
        block = self._block
        facts = [
            f"shape {self.shape}" if self.shape else "",
            describe_chains(self.chain_lengths, "walker" if block.ensemble else "chain"),
            "" if block.weights is None else "weighted",
            "" if self.bounds is None else "bounded" if self.shape else f"bounds {self.bounds}",
            "" if self.period is None else "periodic" if self.shape else f"period {self.period:g}",
        ]
        name = "" if block.name is None else f" of {block.name}"
        return f"<Draws{name}: {', '.join(filter(None, facts))}>"


def _padded(rows: Any, lengths: Sequence[int]) -> Any:
    """Chains that lie end to end, as a masked array of (chain, draw, ...)."""
    drawn = is_drawn(lengths)
    blank = np.nan if rows.dtype.kind == "f" else 0  # what shows if the mask is lost
    padded = np.ma.array(np.full(drawn.shape + rows.shape[1:], blank, rows.dtype), mask=True)
    padded[drawn] = rows
    return padded


def _unwrapped(operands: Any) -> list[Any]:
    """Blocks in place of `Draws`, also within lists."""
    return [_replaced(operand, lambda draws: draws.block) for operand in operands]


def _as_arrays(value: Any) -> Any:
    return _replaced(value, np.asarray)


def _replaced(value: Any, convert: Callable[[Draws], Any]) -> Any:
    if type(value) in (list, tuple):
        return type(value)(_replaced(entry, convert) for entry in value)
    return convert(value) if isinstance(value, Draws) else value
