"""Bindings of `hpd`, `eti` and `quantile`."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from credspan._data.block import Block
from credspan._types.coercion import Floats

_Kind = Literal["hpd", "eti", "quantile"]
_Method = Literal["linear", "inverted_cdf", "order"]

def of_blocks(
    kind: _Kind, levels: Sequence[float], method: _Method | None, blocks: Sequence[Block]
) -> Floats:
    """For each parameter, the quantiles; or the lower end at each level and then the upper ends."""

def of_array(kind: _Kind, level: float, array: np.ndarray, draw_ndim: int) -> list[Any] | None:
    """The two ends, or a quantile twice, over the leading axes. None if the array is unreadable."""
