"""Draws of several parameters as one matrix, and the thresholds that hold a share of them."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from credspan import _core
from credspan._data.block import Source
from credspan._data.joined import matrix
from credspan._stats.interval_ends import quantile
from credspan._stats.joint.space import Space
from credspan._types.coercion import Floats
from credspan._types.levels import Levels
from credspan._words import listing

BATCHES = _core.joint.BATCHES


class Sample(NamedTuple):
    """The draws that a joint region or a band is made from."""

    values: Floats
    """(draw, parameter), chain after chain, with angles unwrapped."""
    weights: Floats | None
    """One positive weight per draw."""
    space: Space
    independent: bool
    precision: float
    """The relative rounding error of the type that the draws came in."""

    @property
    def size(self) -> float:
        """Kish's effective number of draws."""
        return len(self.values) if self.weights is None else _core.joint.kish_size(self.weights)

    def batches(self) -> bytes:
        """Each draw's batch: consecutive draws share one, or it is random without time order."""
        count = len(self.values)
        if self.independent:
            return np.random.default_rng(0).integers(BATCHES, size=count, dtype=np.uint8).tobytes()
        return np.repeat(np.arange(BATCHES, dtype=np.uint8), np.diff(edges(count))).tobytes()

    def select(self, indices: Sequence[int]) -> "Sample":
        """The draws of some of the parameters."""
        return self._replace(values=self.values[:, indices], space=self.space.select(indices))

    def finite(self) -> "Sample":
        """This sample, or an error that names the parameters with NaN or infinite draws."""
        if np.isfinite(self.values).all():
            return self
        if (missing := np.isnan(self.values)).any():
            raise ValueError(
                f"there are NaN draws of {self._where(missing)}, so there is no joint region; "
                'pass nan_policy="omit" to leave those draws out'
            )
        raise ValueError(
            f"there are infinite draws of {self._where(np.isinf(self.values))}; a joint region "
            "needs finite ones, so mask them or transform the parameter"
        )

    def share(self, chosen: NDArray[np.bool_]) -> float:
        """The share of the total weight that the `chosen` draws hold."""
        if self.weights is None:
            return np.count_nonzero(chosen) / len(chosen)
        return min(float(self.weights @ chosen / self.weights.sum()), 1.0)

    def upper_limits(self, scores: Floats, probs: Sequence[float]) -> Floats:
        """For each level, the least score that this share of the draws do not exceed."""
        limits: Floats = quantile(scores, probs, method="inverted_cdf", weights=self.weights)
        return limits

    def fresh_limits(self, scores: Floats, probs: Sequence[float]) -> Floats:
        """`upper_limits` for fresh draws, which fall below the k-th of n with chance k/(n + 1)."""
        return self.upper_limits(scores, [min(p * (1 + 1 / self.size), 1.0) for p in probs])

    def _where(self, found: NDArray[np.bool_]) -> str:
        return listing([self.space.names[index] for index in np.flatnonzero(found.any(axis=0))])


def edges(count: int) -> NDArray[np.intp]:
    """Where each batch of consecutive draws starts, and where the last one ends."""
    return np.arange(BATCHES + 1) * count // BATCHES


def gather(source: Source) -> Sample:
    """Every scalar parameter of `source`, side by side."""
    joined = matrix(source)
    if not joined.names:
        raise ValueError("there are no parameters")
    space = Space.of(joined)
    declared = [b.independent for b in source.blocks if b.independent is not None]
    independent = (
        declared[0]
        if declared
        else _core.joint.has_no_time_order(joined.values, joined.weights, len(joined.lengths))
    )
    is_single = any(block.values.dtype.char == "f" for block in source.blocks)
    return Sample(
        space.unwrap(joined.values),
        joined.weights,
        space,
        independent,
        float(np.finfo(np.float32 if is_single else np.float64).eps),
    )


def each_level(levels: Levels, make: Callable[[int], Any]) -> Any:
    """The result for one level, or an object array with one for each."""
    if not levels.listed:
        return make(0)
    results = np.empty(len(levels.values), dtype=object)
    results[:] = [make(index) for index in range(len(results))]
    return results
