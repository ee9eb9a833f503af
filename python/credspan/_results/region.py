"""The result of `hpd_region`."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from credspan._results.interval import Interval
from credspan._types.values import PerParameter


class Region:
    """An immutable set of disjoint, closed pieces on which the density is highest.

    Iterating yields the pieces as `Interval` objects, and `len` counts them. Draws with a NaN to
    propagate give one piece whose ends, mass and mode are all NaN, and which contains nothing.

    Parameters
    ----------
    pieces : array_like, shape (k, 2)
        The ends of each piece, ascending.
    masses, modes : array_like, shape (k,)
        The probability and the peak of each piece.
    level : float
        The density at the region's edge.
    period : float, optional
        The period of an angle or phase.
    mass : float, optional
        The whole probability, where it is known more exactly than the sum of `masses`.

    See Also
    --------
    hpd_region : The function that returns a region.
    Interval : One piece.

    Examples
    --------
    >>> region = Region([[0, 1], [4, 6]], masses=[0.25, 0.65], modes=[0.5, 5], level=0.1)
    >>> region
    <Region [0, 1] ∪ [4, 6], mass 0.9>
    >>> f"{region:.1f}"
    '[0.0, 1.0] ∪ [4.0, 6.0]'
    >>> len(region), region.length, 5 in region
    (2, 3.0, True)
    >>> region.contains([0.5, 2])
    array([ True, False])
    """

    __slots__ = ("_level", "_mass", "_masses", "_modes", "_period", "_pieces")

    def __init__(
        self,
        pieces: ArrayLike,
        masses: ArrayLike,
        modes: ArrayLike,
        level: float,
        period: float | None = None,
        mass: float | None = None,
    ) -> None:
        self._pieces, self._masses, self._modes = _frozen(pieces), _frozen(masses), _frozen(modes)
        self._level = float(level)
        self._period = None if period is None else float(period)
        count = self._masses.size
        shapes = self._pieces.shape, self._masses.shape, self._modes.shape
        if shapes != ((count, 2), (count,), (count,)):
            raise ValueError(
                f"pieces, masses and modes must have shapes (k, 2), (k,) and (k,), not {shapes}"
            )
        self._mass = min(math.fsum(self._masses), 1.0) if mass is None else float(mass)

    @classmethod
    def undefined(cls) -> Region:
        """The region of a posterior that has none, such as draws with a NaN."""
        return cls([[math.nan, math.nan]], [math.nan], [math.nan], math.nan)

    @property
    def pieces(self) -> NDArray[np.float64]:
        """The ends, shape (k, 2). A piece that crosses the wrap is last, with lower > upper."""
        return self._pieces

    @property
    def masses(self) -> NDArray[np.float64]:
        """The share of the draws, or the exact probability, in each piece."""
        return self._masses

    @property
    def modes(self) -> NDArray[np.float64]:
        """The highest peak in each piece."""
        return self._modes

    @property
    def level(self) -> float:
        """The density threshold: the region is where the density is at least this."""
        return self._level

    @property
    def period(self) -> float | None:
        """The period of an angle or phase; None on the line."""
        return self._period

    @property
    def mass(self) -> float:
        """The share of the draws, or the exact probability, in the whole region."""
        return self._mass

    @property
    def length(self) -> float:
        """The summed width of the pieces."""
        return float(sum(piece.width for piece in self))

    def contains(self, x: ArrayLike) -> PerParameter:
        """Whether each value of `x` lies in a piece, ends included.

        Parameters
        ----------
        x
            A number, or an array of them.

        Returns
        -------
        bool or array_like
            An answer for each value, in the shape of `x`.
        """
        inside: Any = False
        for piece in self:
            inside = inside | piece.contains(x)
        return inside

    def __contains__(self, x: Any) -> bool:
        return any(x in piece for piece in self)

    # There is no __getitem__, so that NumPy stores a Region as one object, not as a sequence.
    def __iter__(self) -> Iterator[Interval]:
        return (Interval(lower, upper, self._period) for lower, upper in self._pieces.tolist())

    def __len__(self) -> int:
        return len(self._pieces)

    def __eq__(self, other: object) -> bool:
        return self._key() == other._key() if isinstance(other, Region) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._key())

    def __reduce__(self) -> tuple[Any, ...]:
        arrays = self._pieces, self._masses, self._modes
        return Region, (*arrays, self._level, self._period, self._mass)

    def __repr__(self) -> str:
        if np.isnan(self._pieces).any():
            return "<Region undefined (NaN)>"
        ends = self._pieces.ravel().tolist()
        # Enough digits to tell all the different ends apart.
        for digits in range(6, 18):
            texts = [f"{end:.{digits}g}" for end in ends]
            if len(set(texts)) >= len(set(ends)):
                break
        pieces = " ∪ ".join(f"[{a}, {b}]" for a, b in zip(texts[::2], texts[1::2], strict=True))
        period = "" if self._period is None else f", period {self._period:g}"
        return f"<Region {pieces}, mass {self.mass:.6g}{period}>"

    def __format__(self, spec: str) -> str:
        return " ∪ ".join(format(piece, spec) for piece in self) if spec else str(self)

    def _key(self) -> tuple[Any, ...]:
        numbers = np.r_[self._pieces.ravel(), self._masses, self._modes, self._level]
        return (numbers + 0.0).tobytes(), self._period


def _frozen(values: ArrayLike) -> NDArray[np.float64]:
    array = np.array(values, dtype=np.float64)
    array.setflags(write=False)
    return array
