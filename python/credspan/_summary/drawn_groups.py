"""The columns of `compare_groups` for draws, each with its Monte Carlo error."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from credspan import _core
from credspan._data.block import Block
from credspan._data.compute import compute
from credspan._data.joined import in_memory, join
from credspan._data.sample_stats import with_repeats
from credspan._types.coercion import Floats


class DrawnGroups:
    """The groups' draws, paired by position. A draw that one group lacks is left out of all."""

    def __init__(self, blocks: Sequence[Block], names: Sequence[str], sign: int) -> None:
        (block,) = with_repeats([in_memory(join(blocks))])
        if block.period is not None and block.period.any():
            raise TypeError("no angle is highest or lowest, so angles cannot be compared")
        self._names, self._sign = names, sign
        self._missing = None if block.mask is None else block.mask.any(axis=2)
        self._template = block._replace(period=None, bounds=None, dims=None)
        # (group, chain, draw), so that each operation runs along contiguous draws.
        self._values = np.ascontiguousarray(np.moveaxis(block.values, 2, 0), np.float64)
        self._best = self._values.max(axis=0) if sign > 0 else self._values.min(axis=0)
        unknown = np.isnan(self._best)
        self._unknown = unknown if unknown.any() else None

    def block(self) -> Block:
        """The groups themselves."""
        return self._block(self._values, self._names)

    def ranking(self) -> dict[str, Floats]:
        """``p_best`` and ``expected_loss``. Groups that tie in a draw share it equally."""
        wins = self._values == self._best
        if np.count_nonzero(wins) != self._best.size or self._unknown is not None:
            wins = wins / wins.sum(axis=0)
        losses = self._best - self._values if self._sign > 0 else self._values - self._best
        spread = np.full(len(wins), np.nan)
        fields = self._means("p_best", wins) | self._means("expected_loss", losses)
        return fields | {"loss_scale": spread}

    def contrasts(
        self, baseline: int, relative: bool, rope: Floats | None
    ) -> tuple[Block, dict[str, Floats]]:
        """The other groups' differences from the baseline, and their probabilities."""
        reference = self._values[baseline]
        gaps = np.delete(self._values, baseline, axis=0)
        gaps -= reference
        fields = self._means("p_better", gaps > 0 if self._sign > 0 else gaps < 0)
        if relative:
            self._require_positive(baseline)
            gaps /= reference
        if rope is not None:
            fields |= self._means("p_rope", (gaps >= rope[0]) & (gaps <= rope[1]))
        names = [name for at, name in enumerate(self._names) if at != baseline]
        return self._block(gaps, names), fields

    def _require_positive(self, baseline: int) -> None:
        wrong = self._values[baseline] <= 0
        if self._missing is not None:
            wrong &= ~self._missing
        if self._template.weights is not None:
            wrong &= self._template.weights.reshape(wrong.shape) > 0
        if count := np.count_nonzero(wrong):
            raise ValueError(
                f"a lift needs a positive baseline, but {self._names[baseline]!r} is zero or "
                f"negative in {count:,} of its draws; without relative=True, it can be compared"
            )

    def _means(self, column: str, values: Any) -> dict[str, Floats]:
        block = self._block(values, self._names[: len(values)])
        (found,) = compute([block], _core.diagnostics.mean, 2)
        return {column: found[:, 0].copy(), f"mcse_{column}": found[:, 1].copy()}

    def _block(self, values: Any, names: Sequence[str]) -> Block:
        if self._unknown is not None:
            values = np.where(self._unknown, np.nan, values)
        values, missing = np.moveaxis(values, 0, 2), self._missing
        mask = None if missing is None else np.broadcast_to(missing[..., None], values.shape)
        return self._template._replace(values=values, mask=mask, coords=(list(names),))
