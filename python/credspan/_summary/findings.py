"""What the one native pass finds: the numbers behind every form of a summary."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from credspan import _core
from credspan._data.block import Block
from credspan._data.compute import compute, materialize
from credspan._data.sample_stats import divergence_notes
from credspan._data.support import filled
from credspan._results.region import Region
from credspan._stats.diagnostics import IntervalKind
from credspan._types.coercion import Floats

_ROW = np.dtype([("numbers", _core.diagnostics.SUMMARY), ("region", object)])

FIELDS = _core.diagnostics.SUMMARY.names or ()
COLUMNS = FIELDS[: FIELDS.index("rhat") + 1]
"""The fields that users see. The others are the evidence for digits and notes."""


class Findings(NamedTuple):
    """A summary before it is judged or rounded."""

    prob: float
    kind: str
    names: list[str]
    fields: dict[str, Floats]
    """A value per row for each of `FIELDS`, and for its block's period, bounds and flags."""
    regions: dict[int, Region]
    """By row, those that have several pieces or reach a bound."""
    lengths: tuple[int, ...]
    """The draws in each chain, of the parameter that has most."""
    divergences: tuple[str, ...] = ()
    """The note on divergent transitions, if there were any."""

    @property
    def draws(self) -> int | list[int]:
        """The draws in a chain, or in each if they differ."""
        return list(self.lengths) if len(set(self.lengths)) > 1 else self.lengths[0]


def find(blocks: Sequence[Block], kind: IntervalKind, prob: float) -> Findings:
    """Summarise each scalar parameter of the blocks."""
    names = [name for block in blocks for name in block.row_names()]
    if not names:
        raise ValueError("there is nothing to summarise: the input has no parameters")
    results = materialize(compute(blocks, partial(_kernel, kind, prob), 1, _ROW))
    # Given the dtype, NumPy does not compare the fields of each pair of arrays.
    rows = np.concatenate([result.ravel() for result in results], dtype=_ROW)
    fields = {name: rows["numbers"][name].copy() for name in FIELDS}
    fields["period"] = np.concatenate([filled(block, "period").ravel() for block in blocks])
    bounds = np.concatenate([filled(block, "bounds").reshape(-1, 2) for block in blocks])
    fields["floor"], fields["ceiling"] = bounds.T
    flags = [(b.ensemble, b.weights is not None, bool(b.independent)) for b in blocks]
    by_row = np.array(flags, float).repeat([block.size for block in blocks], axis=0)
    fields["ensemble"], fields["weighted"], fields["declared_independent"] = by_row.T
    return Findings(
        prob,
        kind,
        names,
        fields,
        {row: region for row, region in enumerate(rows["region"]) if region is not None},
        max((block.chain_lengths for block in blocks), key=sum),
        divergences=divergence_notes(blocks),
    )


def _kernel(kind: IntervalKind, prob: float, blocks: Sequence[Block]) -> Any:
    """For each parameter, its numbers and its region or None, in one array that Dask can hold."""
    numbers, regions = _core.diagnostics.summary(kind, prob, blocks)
    rows = np.empty(len(numbers), _ROW)
    rows["numbers"] = numbers
    for row, region in regions.items():
        rows["region"][row] = region
    return rows
