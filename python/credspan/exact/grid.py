"""A posterior density tabulated on a grid."""

import numpy as np
from numpy.typing import ArrayLike


class Grid:
    """A density known at points `x`, up to a constant, and linear between them."""

    def __init__(self, x: ArrayLike, density: ArrayLike) -> None:
        self.x = np.array(x, dtype=np.float64)
        self.density = np.array(density, dtype=np.float64)
