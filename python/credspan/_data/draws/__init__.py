"""One quantity's draws, with the chains and weights that travel through any transformation."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, Never, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from credspan import _adapters
from credspan._adapters import arrays
from credspan._data.block import Block, Source
from credspan._data.draws import indexing, rearrangements
from credspan._data.draws.mapping import map_draws
from credspan._data.draws.methods import ReducingMethods
from credspan._data.draws.operands import label_fields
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


@documented
class Draws(ReducingMethods):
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

    __slots__ = ()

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
        """The same draws without labels on their axes or rows, so that they pair by position."""
        return self._new(self._block._replace(dims=None, coords=None, draw_labels=None))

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
