"""Bindings of highest-density regions."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

from credspan._data.block import Block
from credspan._types.coercion import Floats

def hpd_region(probs: Sequence[float], blocks: Sequence[Block]) -> NDArray[np.object_]:
    """A `Region` for each level of each parameter in turn."""

class Curve(TypedDict):
    """A fitted density; all empty for a parameter without a result. See `density/curve.rs`."""

    stretches: list[list[tuple[float, float]]]
    points: list[tuple[float, float]]
    cells: list[tuple[float, float]]

def curves(blocks: Sequence[Block]) -> list[Curve]:
    """The density of each parameter, as `hpd_region` fits it."""

def mode(blocks: Sequence[Block]) -> Floats:
    """The highest peak of each parameter."""
