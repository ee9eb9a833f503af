"""A number with its Monte Carlo error."""

import math
from typing import Any, NamedTuple


class Estimate(NamedTuple):
    """A value and its Monte Carlo standard error, each shaped and labelled like the parameters.

    One number prints with the digits that its error supports; the fields keep them all.

    Examples
    --------
    >>> Estimate(0.43921875, 0.00496)
    Estimate(value=0.4392, mcse=0.005)
    """

    value: Any
    mcse: Any

    def __float__(self) -> float:
        return float(self.value)

    def __repr__(self) -> str:
        value, error = self
        if isinstance(error, float) and 0 < error < math.inf:
            places = 1 - math.floor(math.log10(error))
            value, error = round(value, places), round(error, places)
        return f"Estimate(value={value!r}, mcse={error!r})"
