"""Bindings of highest-density regions."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from credspan._data.block import Block
from credspan._types.coercion import Floats

def hpd_region(probs: Sequence[float], blocks: Sequence[Block]) -> NDArray[np.object_]:
    """A `Region` for each level of each parameter in turn."""

def mode(blocks: Sequence[Block]) -> Floats:
    """The highest peak of each parameter."""
