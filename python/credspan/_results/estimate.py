"""A number with its Monte Carlo error."""

from __future__ import annotations

import math
from typing import Any, Generic, NamedTuple

from credspan._types.values import Value


class Estimate(NamedTuple, Generic[Value]):
    """A value and its Monte Carlo standard error, each shaped and labelled like the parameters.

    One number prints with the digits that its error supports; the fields keep them all.

    Attributes
    ----------
    value
        The estimate.
    mcse
        Its Monte Carlo standard error.

    See Also
    --------
    mean, probability : The functions that return an estimate.

    Examples
    --------
    >>> Estimate(0.43921875, 0.00496)
    Estimate(value=0.4392, mcse=0.005)
    """

    value: Value
    mcse: Value

    def __float__(self) -> float:
        return float(self.value)  # type: ignore[arg-type]

    def __repr__(self) -> str:
        value: Any = self.value
        error: Any = self.mcse
        if isinstance(error, float) and 0 < error < math.inf:
            places = 1 - math.floor(math.log10(error))
            value, error = round(value, places), round(error, places)
        return f"Estimate(value={value!r}, mcse={error!r})"
