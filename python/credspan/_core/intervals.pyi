"""Bindings of `hpd`, `eti` and `quantile`."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from credspan.inputs import Block, Floats

_Kind = Literal["hpd", "eti", "quantile"]

def of_blocks(
    kind: _Kind, levels: Sequence[float], method: str | None, blocks: Sequence[Block]
) -> Floats:
    """For each parameter, the quantiles; or the lower end at each level and then the upper ends."""

def of_chain(kind: _Kind, level: float, chain: np.ndarray) -> tuple[float, float]:
    """The ends of one interval of a 1-D array; a quantile is given twice."""
