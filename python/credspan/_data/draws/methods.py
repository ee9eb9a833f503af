"""The methods of `Draws` that work along the parameter axes of each draw."""

from typing import Any, Self, TypeAlias

import numpy as np

from credspan._data.draws import reductions
from credspan._data.draws.protocols import OneDraw

_Along: TypeAlias = int | str | None
_Over: TypeAlias = int | str | tuple[int | str, ...] | None


class ReducingMethods(OneDraw):
    """All but `rank` are NumPy's functions of the same names, so on scalars they see all draws."""

    __slots__ = ()

    def sum(self, axis: _Over = None, *, keepdims: bool = False) -> Self:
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
        >>> from credspan import Draws
        >>> Draws([[1, 5, 3], [4, 2, 2], [0, 1, 2]]).sum().values.tolist()
        [[9, 8, 3]]
        """
        return self._call(np.sum, axis, keepdims=keepdims)

    def mean(self, axis: _Over = None, *, keepdims: bool = False) -> Self:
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
        >>> from credspan import Draws
        >>> Draws([[1, 5, 3], [4, 2, 2], [0, 1, 2]]).mean().values.tolist()
        [[3.0, 2.6666666666666665, 1.0]]
        """
        return self._call(np.mean, axis, keepdims=keepdims)

    def min(self, axis: _Over = None, *, keepdims: bool = False) -> Self:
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
        >>> from credspan import Draws
        >>> Draws([[1, 5, 3], [4, 2, 2], [0, 1, 2]]).min().values.tolist()
        [[1, 2, 0]]
        """
        return self._call(np.min, axis, keepdims=keepdims)

    def max(self, axis: _Over = None, *, keepdims: bool = False) -> Self:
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
        >>> from credspan import Draws
        >>> Draws([[1, 5, 3], [4, 2, 2], [0, 1, 2]]).max().values.tolist()
        [[5, 4, 2]]
        """
        return self._call(np.max, axis, keepdims=keepdims)

    def argmin(self, axis: _Along = None) -> Self:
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
        >>> from credspan import Draws
        >>> Draws([[1, 5, 3], [4, 2, 2], [0, 1, 2]]).argmin().values.tolist()
        [[0, 1, 0]]
        """
        return self._call(np.argmin, axis)

    def argmax(self, axis: _Along = None) -> Self:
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
        >>> from credspan import Draws
        >>> Draws([[1, 5, 3], [4, 2, 2], [0, 1, 2]]).argmax().values.tolist()
        [[1, 0, 2]]
        """
        return self._call(np.argmax, axis)

    def cumsum(self, axis: _Along = None) -> Self:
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
        >>> from credspan import Draws
        >>> Draws([[1, 5, 3], [4, 2, 2], [0, 1, 2]]).cumsum().values.tolist()
        [[[1, 6, 9], [4, 6, 8], [0, 1, 3]]]
        """
        return self._call(np.cumsum, axis)

    def rank(self, axis: _Along = None) -> Self:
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
        >>> from credspan import Draws
        >>> Draws([[1, 5, 3], [4, 2, 2], [0, 1, 2]]).rank().values.tolist()
        [[[1.0, 3.0, 2.0], [3.0, 1.5, 1.5], [1.0, 2.0, 3.0]]]
        """
        if not self.shape:
            raise TypeError("Draws of a scalar have no entries to rank; join several with np.stack")
        return self._new(reductions.rank(self._block, axis))

    def _call(self, function: Any, *args: Any, **keywords: Any) -> Self:
        """A NumPy function as a method."""
        return function(self, *args, **keywords)  # type: ignore[no-any-return]
