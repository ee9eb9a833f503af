"""When a run may stop: at a precision, or at a number of draws."""

import math
import operator
from typing import Any, NamedTuple, Protocol

import numpy as np

from credspan._data.block import Block
from credspan._data.per_parameter import numbers_per_parameter
from credspan._sampler.target import Target
from credspan._stats.diagnostics import IntervalKind, read_kind
from credspan._summary.findings import Findings, find
from credspan._types.coercion import Floats
from credspan._types.levels import percent, read_prob
from credspan._words import listing

_DEFAULT_RTOL = 0.02
# Estimates of error are not trusted from walkers of fewer autocorrelation times than this.
MIN_TAUS = 50
# The estimated error of a shortest window's ends is noisy, and the run stops on the first that
# passes. So each parameter must also have been seen within this share of its tolerance.
_HPD_MARGIN = 0.85
# The limit of Vehtari et al. (2021).
_MAX_RHAT = 1.01
# An end whose error is this many times that of the equal-tail end is not settling at the usual
# rate, as when a minor peak is about as high as the edge of the level set.
_UNSETTLED = 6
# Nor is an end that still has this error, as a share of the width, at this effective sample size.
# A Cauchy's has less. It lies in a gap between peaks, where a few draws move it a long way.
_GAP_ERROR, _GAP_ESS = 0.05, 8000
# Draws this many autocorrelation times apart have a correlation of about 0.02.
_TAUS_APART = 2


class Progress(NamedTuple):
    """How far a run is from stopping."""

    growth: float
    """How many times its present length the chain should be. At most 1 means done."""
    missing: str = ""
    """What the chain lacks so far, in words."""
    note: str = ""
    """What to tell the user if the run stops here."""


class StoppingRule(Protocol):
    prob: float
    """The level whose tails matter most."""

    def progress(self, target: Target, positions: Floats, tau: float) -> Progress:
        """Judge (walker, row, coordinate) positions, whose autocorrelation time is `tau` rows."""

    def kept(self, table: Floats, tau: float) -> Floats:
        """The (chain, draw, column) part of a (walker, row, column) table that is returned."""


class Precision:
    """Every interval end within a tolerance."""

    def __init__(
        self, target: Target, prob: float, kind: IntervalKind, rtol: Any, atol: Any
    ) -> None:
        self.prob, self._kind = read_prob(prob), read_kind(kind)
        if self.prob == 1:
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

    def progress(self, target: Target, positions: Floats, tau: float) -> Progress:
        taus = positions.shape[1] / tau
        if taus < MIN_TAUS:
            return Progress(
                MIN_TAUS / taus,
                f"each walker was {taus:.0f} autocorrelation times long, not {MIN_TAUS}",
            )
        blocks = [block._replace(independent=False) for block in target.blocks(positions)]
        (found,) = find(blocks, self._kind, [self.prob])
        ratios, unsettled = self._error_ratios(found, blocks), ""
        margin = _HPD_MARGIN if self._kind == "hpd" else 1
        if self._kind != "eti" and ratios.max() > margin:
            equal_tails = self._error_ratios(find(blocks, "eti", [self.prob])[0], blocks)
            flat = found.fields["flat"] == 1
            slow = ~flat & (ratios > 1) & (equal_tails < 1 / _UNSETTLED)
            ratios = np.where(flat | slow, equal_tails, ratios)
        else:
            slow = np.zeros(len(ratios), dtype=bool)
        errors, width = _errors_and_width(found)
        in_gap = (
            (ratios > 1) & (errors > _GAP_ERROR * width) & (found.fields["ess_tail"] > _GAP_ESS)
        )
        ratios[in_gap] = 0
        if (names := np.array(self._names)[slow | in_gap]).size:
            unsettled = (
                f"{listing(names)}: an end of the interval would not settle to the tolerance, as "
                "when it lies between peaks, so sampling stopped. See its error in summary."
            )
        self._least = np.minimum(self._least, ratios)
        excess = np.maximum(ratios, self._least / margin)
        rhats = np.nan_to_num(found.fields["rhat"], nan=1, posinf=1)
        worst, apart = int(excess.argmax()), int(rhats.argmax())
        return max(
            Progress(
                excess[worst] ** 2,
                f"an end of the {percent(self.prob)} interval of {self._names[worst]} had an error "
                f"of about {excess[worst]:,.1f} times the tolerance",
                unsettled,
            ),
            Progress(
                (rhats[apart] - 1) / (_MAX_RHAT - 1),
                f"the walkers' R-hat for {self._names[apart]} was {rhats[apart]:.3f}",
                unsettled,
            ),
        )

    def _error_ratios(self, found: Findings, blocks: list[Block]) -> Floats:
        """For each row, the larger error of its two ends over its tolerance."""
        errors, width = _errors_and_width(found)
        ratios = errors / np.maximum(self._rtol * width, self._atol)
        # A derived quantity may be constant, undefined, or a count whose ends move in whole steps.
        whole = np.concatenate([_whole(block) for block in blocks])
        return np.asarray(np.where(np.isfinite(ratios) & ~whole, ratios, 0))

    def kept(self, table: Floats, tau: float) -> Floats:
        return table


def _errors_and_width(found: Findings) -> tuple[Floats, Floats]:
    """For each row, the larger error of its interval's two ends, and the interval's width."""
    fields = found.fields
    width = fields["upper"] - fields["lower"]
    errors = np.maximum(fields["mcse_lower"], fields["mcse_upper"])
    return errors, np.where(width < 0, width + fields["period"], width)


def _whole(block: Block) -> np.ndarray:
    """Whether each of a block's parameters takes only whole numbers."""
    last = block.values[:, -8:].reshape(-1, block.size).astype(float)
    return np.asarray(((last % 1 == 0) & (np.abs(last) < 1e9)).all(axis=0))


class Count:
    """An exact number of nearly independent draws."""

    def __init__(self, draws: int, prob: float) -> None:
        self._draws, self.prob = read_count("draws", draws), prob

    def progress(self, target: Target, positions: Floats, tau: float) -> Progress:
        walkers, rows, _ = positions.shape
        needed = math.ceil(self._draws / walkers) * math.ceil(_TAUS_APART * tau)
        return Progress(
            max(needed, MIN_TAUS * tau) / rows,
            f"the chain was worth {walkers * rows / tau:,.0f} independent draws, too few to be "
            f"sure of {self._draws:,} after thinning",
        )

    def kept(self, table: Floats, tau: float) -> Floats:
        walkers, rows, size = table.shape
        each = min(rows, math.ceil(self._draws / walkers))
        # Thinned walkers are all but independent, so they can lie end to end in fewer chains.
        kept = table[:, (np.arange(1, each + 1) * rows) // each - 1].reshape(-1, size)
        kept = kept[: self._draws]
        return kept.reshape(math.gcd(len(kept), 4), -1, size)


def read_count(name: str, given: Any, least: int = 1) -> int:
    """A whole number of at least `least`. A float such as 1e5 will do."""
    try:
        count = operator.index(int(given) if isinstance(given, float) and given % 1 == 0 else given)
    except TypeError:
        raise TypeError(f"{name} must be a whole number, not {given!r}") from None
    if count < least:
        raise ValueError(f"{name} must be at least {least}, not {count}")
    return count
