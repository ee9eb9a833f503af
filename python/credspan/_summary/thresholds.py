"""The columns `p_above` and `p_rope`: the probability above `ref`, and that within `rope`."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from credspan import _core
from credspan._data.block import Block
from credspan._data.compute import compute, materialize
from credspan._data.per_parameter import broadcast_numbers, numbers_per_parameter, per_parameter
from credspan._data.sample_stats import with_repeats
from credspan._data.selection import Selection
from credspan._data.support import filled
from credspan._types.coercion import Floats


class Thresholds(NamedTuple):
    """For each column that was asked for, each row's values; NaN where a row has none."""

    by_column: dict[str, Floats]
    """``p_above`` has (row, 1), and ``p_rope`` has (row, 2)."""

    def of_rows(self, chosen: np.ndarray) -> "Thresholds":
        """The thresholds of the rows that `chosen` marks."""
        return Thresholds({column: values[chosen] for column, values in self.by_column.items()})

    def legend(self) -> dict[str, str]:
        """What each column means."""
        events = {"p_above": "above each parameter's ref", "p_rope": "in each parameter's rope"}
        if ref := self._common("p_above"):
            events["p_above"] = f"above {ref[0]:.12g}"
        if rope := self._common("p_rope"):
            events["p_rope"] = describe_range(rope)
        return {c: f"{c} is the probability of a value {events[c]}." for c in self.by_column}

    def titles(self) -> dict[str, str]:
        """A header that states the event, for each column in which all rows share one."""
        titles = {}
        if ref := self._common("p_above"):
            titles["p_above"] = f"Pr(> {ref[0]:.12g})"
        if rope := self._common("p_rope"):
            titles["p_rope"] = f"Pr({describe_range(rope).removeprefix('from ')})"
        return titles

    def _common(self, column: str) -> list[float] | None:
        if (values := self.by_column.get(column)) is None:
            return None
        given = values[~np.isnan(values[:, 0])]
        return given[0].tolist() if (given == given[0]).all() else None


def describe_range(rope: Sequence[float]) -> str:
    """Such as "from -0.1 to 0.1"."""
    return f"from {rope[0]:.12g} to {rope[1]:.12g}"


def read_thresholds(blocks: Sequence[Block], ref: Any, rope: Any, chosen: Selection) -> Thresholds:
    """The user's `ref` and `rope`, each one for all parameters or a dict by name."""

    def absent(block: Block) -> Floats:
        return np.full((*block.shape, 2), np.nan)

    found = {}
    if ref is not None:
        values = numbers_per_parameter(blocks, ref, "ref", chosen)
        found["p_above"] = np.concatenate([each.reshape(-1, 1) for each in values])
    if rope is not None:
        given = zip(
            blocks, per_parameter(blocks, rope, "rope", read_rope, absent, chosen), strict=True
        )
        values = [absent(block) if pairs is None else pairs for block, pairs in given]
        found["p_rope"] = np.concatenate([each.reshape(-1, 2) for each in values])
    return Thresholds({name: rows for name, rows in found.items() if not np.isnan(rows).all()})


def read_rope(given: Any, shape: tuple[int, ...] = ()) -> Floats:
    """(*shape, 2): a region of practical equivalence, in which None means no limit."""
    if isinstance(given, Mapping) or np.shape(given)[-1:] != (2,):
        raise ValueError(f"rope must be a range (lower, upper), such as (-0.1, 0.1), not {given!r}")
    lower = broadcast_numbers(given, (*shape, 2), "rope", -np.inf)[..., 0]
    upper = broadcast_numbers(given, (*shape, 2), "rope", np.inf)[..., 1]
    if not (lower <= upper).all():
        raise ValueError(f"rope must be (lower, upper) with lower ≤ upper, not {given!r}")
    return np.stack([lower, upper], axis=-1)


def of_draws(blocks: Sequence[Block], thresholds: Thresholds) -> dict[str, Floats]:
    """Each column and its Monte Carlo error, a value per row."""
    if not thresholds.by_column:
        return {}
    blocks = with_repeats(blocks)
    fields = {}
    for column, limits in thresholds.by_column.items():
        # One block at a time, so that only one array of events is in memory.
        events = _events(blocks, limits)
        results = [compute([event], _core.diagnostics.probability, 2)[0] for event in events]
        found = np.concatenate([result.reshape(-1, 2) for result in materialize(results)])
        found[np.isnan(limits[:, 0])] = np.nan
        fields[column], fields[f"mcse_{column}"] = found.T.copy()
    return fields


def _events(blocks: Sequence[Block], limits: Floats) -> Iterator[Block]:
    stops = np.cumsum([block.size for block in blocks])
    for block, rows in zip(blocks, np.split(limits, stops[:-1]), strict=True):
        ends = [end.reshape(block.shape) for end in rows.T]
        period = None if block.period is None else filled(block, "period")
        happens = partial(_above if len(ends) == 1 else _within, *ends)
        with np.errstate(all="ignore"):
            event = happens(block.values, period)
            if block.values.dtype.kind == "f":  # NaN stays NaN, for `nan_policy` to deal with
                event = np.where(np.isnan(block.values), np.float32("nan"), event)
        yield block._replace(values=event, period=None, bounds=None)


def _above(ref: Floats, x: Any, period: Floats | None) -> Any:
    """On a circle, "above" is the half turn that follows `ref`."""
    if period is None:
        return x > ref[None]  # with an axis, so that NumPy does not round `ref` to float32
    ahead = (x - ref[None]) % period
    return np.where(period > 0, (ahead > 0) & (ahead <= period / 2), x > ref[None])


def _within(lower: Floats, upper: Floats, x: Any, period: Floats | None) -> Any:
    inside = (x >= lower[None]) & (x <= upper[None])
    if period is None:
        return inside
    return inside | ((period > 0) & ((x - lower[None]) % period <= upper - lower))
