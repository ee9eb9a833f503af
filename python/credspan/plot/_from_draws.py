"""What the plots need of a posterior that is given by draws."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from credspan import _adapters, _core, _summary
from credspan._data.block import Adapted, Block, Source
from credspan._data.compute import compute, materialize
from credspan._data.joined import in_memory
from credspan._stats.joint import density_regions, ellipsoids
from credspan._stats.joint.sample import Sample, gather
from credspan._types.coercion import Floats
from credspan._types.levels import Levels, read_probs
from credspan._types.options import Options
from credspan.plot import _profiles
from credspan.plot._marginals import Contours, Marginals, Profile, narrowed, split


class FromDraws(Marginals):
    """The marginals of an adapted input."""

    def __init__(self, source: Source) -> None:
        super().__init__(source.blocks)
        self.source = source._replace(label=_side_by_side)
        self.posterior: Any = _Flat(self.source)

    def __call__(self, statistic: Callable[..., Any], *levels: Any) -> Any:
        return np.asarray(statistic(self.posterior, *levels))

    def relabelled(self, blocks: Sequence[Block]) -> Self:
        return type(self)(self.source._replace(blocks=blocks))

    def renamed(self, names: Any) -> Self:
        return type(self)(_adapters.adapt(self.posterior, {}, names))

    def only(self, keep: np.ndarray) -> Self:
        return self.relabelled(narrowed(self.blocks, keep))

    def logarithms(self, chosen: np.ndarray) -> Self:
        pairs = zip(self.blocks, split(self.blocks, chosen), strict=True)
        return self.relabelled([_logarithms(b, at) if at.any() else b for b, at in pairs])

    def in_signed_turn(self, chosen: np.ndarray) -> Self:
        """The posterior with the `chosen` angles moved to within half a period of zero."""
        blocks = []
        for block, at in zip(self.blocks, split(self.blocks, chosen), strict=True):
            if block.period is not None and at.any():
                turns = np.floor(block.values / np.where(at, block.period, np.inf) + 0.5)
                moved = block.values - np.where(at, turns * block.period, 0)
                block = block._replace(values=moved, bounds=None)
            blocks.append(block)
        return self.relabelled(blocks)

    def profile(self, index: int, x: Floats) -> Profile:
        period = float(self.periods[index])
        return _profiles.of_fit(self._curves[index], x, period, self.origin(index))

    def spikes(self, index: int) -> list[float]:
        """Where a parameter has point masses."""
        return [value for value, _ in self._curves[index]["points"]]

    def contours(self, pair: Sequence[int], probs: list[float], kind: str, dots: int) -> Contours:
        sample = self._sample.select(pair).finite()
        if kind == "ellipse":
            regions = ellipsoids.fit(sample, probs, "empirical")
            levels = [[region.outline()] for region in regions]
        else:
            regions = density_regions.fit(sample, read_probs(probs))
            levels = [region.polygons for region in regions]
        shown = self.thinned(pair, dots)
        return Contours(levels, shown[~regions[0].contains(shown)] if dots else shown)

    def thinned(self, pair: Sequence[int], most: int) -> Floats:
        """Draws of a pair that have equal weight, spread evenly through the sample."""
        passed = self._cumulative_weights
        count = min(most, len(passed))
        rows = np.searchsorted(passed, (np.arange(count) + 0.5) / max(count, 1) * passed[-1])
        return self._sample.space.select(pair).rewrap(self._sample.values[rows][:, pair])

    def interval_texts(self, prob: float) -> list[str]:
        return _summary.interval_texts(_summary.summary(self.posterior, prob))

    def doubtful(self, prob: float, kind: Any) -> Sequence[bool]:
        return list(_summary.summary(self.posterior, prob, kind).doubtful)

    @cached_property
    def _curves(self) -> Any:
        return _side_by_side(compute(self.blocks, _fitted_curves, 1, object), None)

    @cached_property
    def _sample(self) -> Sample:
        return gather(self.source)

    @cached_property
    def _cumulative_weights(self) -> Floats:
        weights = self._sample.weights
        return np.cumsum(np.ones(len(self._sample.values)) if weights is None else weights)


class _Flat(Adapted):
    """Blocks whose results come back as one array, in memory."""

    def __init__(self, source: Source) -> None:
        self._adapted = source

    def _source(self, options: Options) -> Source:
        return self._adapted


def _side_by_side(arrays: Sequence[Any], levels: Levels | None) -> Any:
    leading = levels.shape if levels else ()
    return np.concatenate([a.reshape(*leading, -1) for a in materialize(arrays)], axis=-1)


def _fitted_curves(blocks: Sequence[Block]) -> np.ndarray:
    return np.array(_core.regions.curves(blocks), object)


def _logarithms(block: Block, chosen: np.ndarray) -> Block:
    block = in_memory(block)
    values, bounds = np.array(block.values, np.float64), block.bounds
    with np.errstate(divide="ignore", invalid="ignore"):
        np.log10(values, out=values, where=chosen)
        if bounds is not None:
            bounds = np.where(chosen[..., None], np.log10(np.maximum(bounds, 0)), bounds)
    return block._replace(values=values, bounds=bounds)
