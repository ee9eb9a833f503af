"""When a run may stop: at a precision, or at a number of draws."""

import math
import operator
from typing import Any, NamedTuple, Protocol

import numpy as np

from credspan._data.block import Block
from credspan._data.per_parameter import numbers_per_parameter
from credspan._sampler.target import Target
from credspan._stats.diagnostics import IntervalKind, check_kind, draws_needed, mcse
from credspan._stats.interval_ends import eti, hpd
from credspan._types.coercion import Floats
from credspan._types.levels import percent, read_prob

_DEFAULT_RTOL = 0.02
# Estimates of error are not trusted from walkers of fewer autocorrelation times than this.
_MIN_TAUS = 64
# An estimate of error is noisy, and the run stops on the first that passes. So each parameter must
# also have been seen within this share of its tolerance.
_MARGIN = 0.85
# Draws this many autocorrelation times apart have a correlation of about 0.02.
_TAUS_APART = 2


class Progress(NamedTuple):
    """How far a run is from stopping."""

    growth: float
    """How many times its present length the chain should be. At most 1 means done."""
    missing: str = ""
    """What the chain lacks so far, in words."""


class StoppingRule(Protocol):
    """`positions` are (walker, row, coordinate). `tau` is the autocorrelation time, in rows."""

    def progress(self, positions: Floats, tau: float) -> Progress: ...

    def result(self, positions: Floats, tau: float) -> list[Block]: ...


class Precision:
    """Every interval end within a tolerance."""

    def __init__(
        self, target: Target, prob: float, kind: IntervalKind, rtol: Any, atol: Any
    ) -> None:
        check_kind(kind)
        self._target, self._prob, self._kind = target, read_prob(prob), kind
        if self._prob == 1:
            raise ValueError("prob must be below 1: the extremes of the draws never settle")
        blocks = target.blocks(target.draw(1, np.random.default_rng(0))[None])
        self._names = [name for block in blocks for name in block.row_names()]
        absolute, relative = (
            np.concatenate([each.ravel() for each in numbers_per_parameter(blocks, given, keyword)])
            for keyword, given in (("atol", atol), ("rtol", rtol))
        )
        if (absolute < 0).any() or (relative < 0).any():
            raise ValueError(f"rtol and atol must be zero or more, not {rtol!r} and {atol!r}")
        relative[np.isnan(relative) & np.isnan(absolute)] = _DEFAULT_RTOL
        self._atol, self._rtol = np.nan_to_num(absolute), np.nan_to_num(relative)
        self._least = np.full(len(self._names), np.inf)
        if not np.all(self._rtol + self._atol > 0):
            raise ValueError("rtol or atol must be above zero, or the run would never end")

    def progress(self, positions: Floats, tau: float) -> Progress:
        taus = positions.shape[1] / tau
        too_short = Progress(
            _MIN_TAUS / taus,
            f"each walker was {taus:.0f} autocorrelation times long, and errors need {_MIN_TAUS}",
        )
        if too_short.growth > 1:
            return too_short
        blocks = self._target.blocks(positions)
        values = np.concatenate([block.reshaped((-1,)).values for block in blocks], axis=2)
        ratios = self._error_ratios(values, self._kind)
        if self._kind == "hpd" and ratios.max() > _MARGIN:
            flat = np.isinf(draws_needed(values, 1.0, prob=self._prob, chain_axis=0))
            if flat.any():
                ratios[flat] = self._error_ratios(values[..., flat], "eti", flat)
        self._least = np.minimum(self._least, ratios)
        excess = np.maximum(ratios, self._least / _MARGIN)
        worst = int(excess.argmax())
        return Progress(
            excess[worst] ** 2,
            f"an end of the {percent(self._prob)} interval of {self._names[worst]} had "
            f"an error of about {excess[worst]:,.1f} times the tolerance",
        )

    def _error_ratios(
        self, values: Floats, kind: IntervalKind, columns: Any = slice(None)
    ) -> Floats:
        """For each column, the larger error of its two ends over its tolerance."""
        width = (hpd if kind == "hpd" else eti)(values, self._prob, chain_axis=0).width
        errors = np.maximum(*mcse(values, kind=kind, prob=self._prob, chain_axis=0))
        ratios = errors / np.maximum(self._rtol[columns] * width, self._atol[columns])
        return np.asarray(np.where(errors == 0, 0, np.nan_to_num(ratios, nan=1e3)))

    def result(self, positions: Floats, tau: float) -> list[Block]:
        return [block._replace(ensemble=True) for block in self._target.blocks(positions)]


class Count:
    """An exact number of nearly independent draws."""

    def __init__(self, target: Target, draws: int) -> None:
        self._target, self._draws = target, read_count("draws", draws)

    def progress(self, positions: Floats, tau: float) -> Progress:
        walkers, rows, _ = positions.shape
        needed = math.ceil(self._draws / walkers) * math.ceil(_TAUS_APART * tau)
        return Progress(
            max(needed, _MIN_TAUS / 2 * tau) / rows,
            f"the chain was worth {walkers * rows / tau:,.0f} independent draws, too few to be "
            f"sure of {self._draws:,} after thinning",
        )

    def result(self, positions: Floats, tau: float) -> list[Block]:
        walkers, rows, size = positions.shape
        each = min(rows, math.ceil(self._draws / walkers))
        # Thinned walkers are all but independent, so they can lie end to end in fewer chains.
        kept = positions[:, (np.arange(1, each + 1) * rows) // each - 1].reshape(-1, size)
        kept = kept[: self._draws]
        return self._target.blocks(kept.reshape(math.gcd(len(kept), 4), -1, size))


def read_count(name: str, given: Any) -> int:
    """A whole number of at least 1."""
    try:
        count = operator.index(given)
    except TypeError:
        raise TypeError(f"{name} must be a whole number, not {given!r}") from None
    if count < 1:
        raise ValueError(f"{name} must be at least 1, not {count}")
    return count
