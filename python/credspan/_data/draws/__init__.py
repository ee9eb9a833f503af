"""One quantity's draws, with the chains and weights that travel through any transformation."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Never, Self, TypeAlias

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import ArrayLike, NDArray

from credspan import _adapters
from credspan._adapters import arrays
from credspan._data.block import Adapted, Block, Source
from credspan._data.draws import functions, indexing, products, rearrangements, reductions
from credspan._data.draws.elementwise import apply_ufunc
from credspan._data.draws.mapping import map_draws
from credspan._data.draws.operands import holds_draws, label_fields, refuse_draw_lengths
from credspan._data.draws.padding import padded
from credspan._data.joined import describe_chains, join
from credspan._data.names import check_distinct
from credspan._data.sample_stats import with_repeats
from credspan._data.support import with_support
from credspan._data.weights import reweighted
from credspan._types.coercion import Floats
from credspan._types.docstrings import documented
from credspan._types.inputs import DrawsLike
from credspan._types.labels import Dimension
from credspan._types.options import (
    Axis,
    Bounds,
    BurnIn,
    ChainAxis,
    NanPolicy,
    Options,
    Period,
    Variables,
    Weights,
    options_from,
    refuse_axes,
)
from credspan._types.values import PerParameter

_Along: TypeAlias = int | str | None
_Over: TypeAlias = int | str | tuple[int | str, ...] | None


@documented
class Draws(Adapted, NDArrayOperatorsMixin):
    """One quantity's draws, with their chains and weights.

    A `Draws` behaves like a single draw: a number, or an array of the parameters' shape.
    Arithmetic, comparisons, ``@``, indexing, ufuncs, reductions such as `np.sum`, and `map` apply
    to every draw and give new `Draws`. Plain arrays broadcast along the parameter axes only, and
    two operands that both have labels are paired by them.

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
        variables: Variables = None,
        **unknown: Never,
    ) -> None:
        options = options_from(locals())
        source = _adapters.adapt(values, options)
        blocks, self._notes = with_repeats(source.blocks), source.notes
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

        Chains of unequal length are padded to the longest with masked values. It is an error if
        that would take far more memory than the draws do.
        """
        block = self._block
        values = block.values if block.mask is None else np.ma.array(block.values, mask=block.mask)
        return values if block.lengths is None else padded(values[0], block.lengths)

    @property
    def weights(self) -> Floats | None:
        """The weights as (chain, draw), on no particular scale, or None. Padding has none."""
        weights, lengths = self._block.weights, self._block.lengths
        if weights is None:
            return None
        if lengths is None:
            return weights.reshape(self.n_chains, -1)
        return np.asarray(padded(weights, lengths).filled(0))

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

    @property
    def labels(self) -> dict[str | int, list[Any] | None]:
        """The labels of each parameter axis, or None, under its name or else its number."""
        block = self._block
        names: Iterable[str | int] = block.dims or range(self.ndim)
        pairs = zip(names, block.coords or [None] * self.ndim, strict=True)
        return {name: None if labels is None else list(labels) for name, labels in pairs}

    @property
    def T(self) -> Draws:
        """Each draw with its axes reversed."""
        return self._new(rearrangements.transpose(self._block))

    def with_labels(self, **labels: Iterable[Hashable] | None) -> Draws:
        """The same draws with a name and labels for each parameter axis, in place of any they have.

        Parameters
        ----------
        **labels
            One keyword for each axis, in order: its name, and a label for each entry or None.

        Returns
        -------
        Draws

        Examples
        --------
        >>> theta = Draws([[1, 5], [4, 2]]).with_labels(school=["A", "B"])
        >>> theta["B"].values.tolist()
        [[5, 2]]
        """
        if len(labels) != self.ndim:
            raise ValueError(f"Draws of shape {self.shape} need one keyword for each axis")
        own = []
        for (name, given), length in zip(labels.items(), self.shape, strict=True):
            if name in ("chain", "draw", "sample"):
                raise ValueError(f"{name!r} is kept for the draws; call the axis something else")
            if isinstance(given, str | set):
                raise TypeError(f"the labels of {name} must be a list, in order, not {given!r}")
            plain: Any = np.asarray(given) if hasattr(given, "dims") else given
            entries = None if given is None else list(plain)
            if entries is not None and len(entries) != length:
                raise ValueError(f"{name} has {length} entries, but {len(entries)} labels")
            check_distinct(entries or ())
            own.append(Dimension(length, name, entries))
        block = self._block._replace(**label_fields(own))
        return self._new(block._replace(name=self._block.name or "x"))

    def without_labels(self) -> Draws:
        """The same draws without names or labels on their axes, so that they pair by position."""
        return self._new(self._block._replace(dims=None, coords=None))

    def sel(self, **labels: object) -> Draws:
        """Select by label, along dimensions given by name.

        Parameters
        ----------
        **labels
            For a dimension: one label, which removes it; a list of labels; or a slice from one
            label to another, which includes both.

        Returns
        -------
        Draws

        Examples
        --------
        >>> rate = Draws([[1, 5], [4, 2]]).with_labels(year=[2020, 2021])
        >>> rate.sel(year=2021).values.tolist()
        [[5, 2]]
        """
        return self._new(indexing.select_labels(self._block, labels))

    def sum(self, axis: _Over = None, *, keepdims: bool = False) -> Draws:
        """The sum within each draw.

        Parameters
        ----------
        axis
            A parameter axis or a tuple of them, by number or by name. By default, all of them.
        keepdims
            Whether to keep those axes, with length 1.

        Returns
        -------
        Draws

        Examples
        --------
        >>> Draws([[1, 5, 3], [4, 2, 2], [0, 1, 2]]).sum().values.tolist()
        [[9, 8, 3]]
        """
        return self._call(np.sum, axis, keepdims=keepdims)

    def mean(self, axis: _Over = None, *, keepdims: bool = False) -> Draws:
        """The mean within each draw. For the posterior mean, see `credspan.mean`.

        Parameters
        ----------
        axis
            A parameter axis or a tuple of them, by number or by name. By default, all of them.
        keepdims
            Whether to keep those axes, with length 1.

        Returns
        -------
        Draws

        Examples
        --------
        >>> Draws([[1, 5, 3], [4, 2, 2], [0, 1, 2]]).mean().values.tolist()
        [[3.0, 2.6666666666666665, 1.0]]
        """
        return self._call(np.mean, axis, keepdims=keepdims)

    def min(self, axis: _Over = None, *, keepdims: bool = False) -> Draws:
        """The smallest entry of each draw.

        Parameters
        ----------
        axis
            A parameter axis or a tuple of them, by number or by name. By default, all of them.
        keepdims
            Whether to keep those axes, with length 1.

        Returns
        -------
        Draws

        Examples
        --------
        >>> Draws([[1, 5, 3], [4, 2, 2], [0, 1, 2]]).min().values.tolist()
        [[1, 2, 0]]
        """
        return self._call(np.min, axis, keepdims=keepdims)

    def max(self, axis: _Over = None, *, keepdims: bool = False) -> Draws:
        """The largest entry of each draw.

        Parameters
        ----------
        axis
            A parameter axis or a tuple of them, by number or by name. By default, all of them.
        keepdims
            Whether to keep those axes, with length 1.

        Returns
        -------
        Draws

        Examples
        --------
        >>> Draws([[1, 5, 3], [4, 2, 2], [0, 1, 2]]).max().values.tolist()
        [[5, 4, 2]]
        """
        return self._call(np.max, axis, keepdims=keepdims)

    def argmin(self, axis: _Along = None) -> Draws:
        """The position of the smallest entry of each draw.

        Parameters
        ----------
        axis
            A parameter axis, by number or by name. By default, the entries of a draw are
            taken in C order.

        Returns
        -------
        Draws

        Examples
        --------
        >>> Draws([[1, 5, 3], [4, 2, 2], [0, 1, 2]]).argmin().values.tolist()
        [[0, 1, 0]]
        """
        return self._call(np.argmin, axis)

    def argmax(self, axis: _Along = None) -> Draws:
        """The position of the largest entry of each draw.

        Parameters
        ----------
        axis
            A parameter axis, by number or by name. By default, the entries of a draw are
            taken in C order.

        Returns
        -------
        Draws

        Examples
        --------
        >>> Draws([[1, 5, 3], [4, 2, 2], [0, 1, 2]]).argmax().values.tolist()
        [[1, 0, 2]]
        """
        return self._call(np.argmax, axis)

    def cumsum(self, axis: _Along = None) -> Draws:
        """The running total within each draw.

        Parameters
        ----------
        axis
            A parameter axis, by number or by name. By default, the entries of a draw are
            taken in C order.

        Returns
        -------
        Draws

        Examples
        --------
        >>> Draws([[1, 5, 3], [4, 2, 2], [0, 1, 2]]).cumsum().values.tolist()
        [[[1, 6, 9], [4, 6, 8], [0, 1, 3]]]
        """
        return self._call(np.cumsum, axis)

    def rank(self, axis: _Along = None) -> Draws:
        """The rank of each entry within its draw: 1 is the smallest, and ties share their mean.

        Parameters
        ----------
        axis
            A parameter axis, by number or by name. By default, all the entries of a draw.

        Returns
        -------
        Draws

        Examples
        --------
        >>> Draws([[1, 5, 3], [4, 2, 2], [0, 1, 2]]).rank().values.tolist()
        [[[1.0, 3.0, 2.0], [3.0, 1.5, 1.5], [1.0, 2.0, 3.0]]]
        """
        if not self.shape:
            raise TypeError("Draws of a scalar have no entries to rank; join several with np.stack")
        return self._new(reductions.rank(self._block, axis))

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
        return self._new(block)

    def __getitem__(self, key: Any) -> Draws:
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
        if any(isinstance(keywords.get(name), Draws | np.ndarray) for name in ("out", "where")):
            raise TypeError("out= and where= do not apply to Draws; use .map(f)")
        args = list(map(self._operand, args))
        named = {name: self._operand(value) for name, value in keywords.items()}
        if function in functions.ELEMENTWISE:
            given = [*args, *named.values()]
            self._refuse_draw_lengths(given[0] if holds_draws(given[0]) else given)
        return self._new(within_draw(*args, **named))

    def _call(self, function: Any, *args: Any, **keywords: Any) -> Draws:
        """A NumPy function as a method."""
        return function(self, *args, **keywords)  # type: ignore[no-any-return]

    def _function(self, function: Any, given: Sequence[Draws]) -> Any:
        """A NumPy function as it works within each draw; None if it is to see all the draws."""
        if function in functions.ELEMENTWISE:
            return functions.ELEMENTWISE[function]
        if not self.shape and not any(draws.shape for draws in given):
            return None
        if function not in functions.WITHIN_DRAW and function not in functions.ABOUT_SHAPE:
            raise TypeError(
                f"np.{function.__name__} does not apply to Draws with parameter axes. Use .map(f) "
                "to apply it to each draw, or .values to apply it to all the draws at once"
            )
        return functions.WITHIN_DRAW.get(function, function)

    def _operand(self, operand: Any) -> Any:
        """Blocks in place of `Draws`, also within lists."""
        if isinstance(operand, Draws):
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


def _draws_in(values: Iterable[Any]) -> list[Draws]:
    """The `Draws` among `values`, also within lists."""
    found = []
    for value in values:
        if isinstance(value, Draws):
            found.append(value)
        elif type(value) in (list, tuple):
            found += _draws_in(value)
    return found


def _as_arrays(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_as_arrays, value))
    return np.asarray(value) if isinstance(value, Draws) else value
