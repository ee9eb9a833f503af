"""Bindings of the sampler's mixture of flows. Arrays are C-contiguous, and results are flat."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from credspan._sampler.flow import Flow
from credspan._types.coercion import Floats

KNOTS: int

def basis(rows: int, values: Floats, knots: Floats) -> Floats:
    """For each row of conditioning variables, a constant and then `KNOTS` terms for each."""

class Mixture:
    def __init__(
        self,
        flows: Sequence[Flow],
        log_weights: Sequence[float],
        student: tuple[float, float, float],
        single: tuple[float, float],
    ) -> None: ...
    def forward(self, points: Floats, labels: Sequence[int]) -> Floats: ...
    def inverse(self, noise: Floats, labels: Sequence[int]) -> Floats: ...
    def noise_log_density(self, noise: Floats, labels: Sequence[int]) -> Floats: ...
    def evaluate(self, points: Floats, uniforms: Floats) -> tuple[Floats, NDArray[np.int64]]:
        """The log density, and a flow drawn by its share of the density."""

    def nearest(self, points: Floats) -> tuple[Floats, NDArray[np.int64]]:
        """The greatest log weight less half the squared noise, and the flow that gives it."""
