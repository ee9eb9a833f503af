"""Bindings of `hpd`, `eti` and `quantile`."""

from collections.abc import Sequence
from typing import Literal

from credspan.inputs import Block, Floats

_Kind = Literal["hpd", "eti", "quantile"]

def of_blocks(
    kind: _Kind, levels: Sequence[float], method: str | None, blocks: Sequence[Block]
) -> Floats:
    """For each parameter, the quantiles; or the lower end at each level and then the upper ends."""

def of_chain(kind: _Kind, chain: object, level: object) -> tuple[float, float] | None:
    """One interval of a 1-D array, or a quantile twice. None for any other input, valid or not."""
