"""Choosing the burn-in from the draws. docs/methods.md has the formulas and their sources.

Time is cut into batches. In each, the draws of all chains give three statistics per parameter:
their location, their spread, and the distance between neighbouring draws, which exposes a start
from a tight ball. The end of the run shows how these statistics vary once settled. A statistic
that begins well outside that range is unsettled until it first crosses its settled value. A walker
that is stuck for good shifts the statistics alike throughout, so it does not move the cut.

The log density, where there is one, is followed like a parameter. Nothing is dropped from rows
that have no time order, nor from a stay in what may be another mode: see `early_modes`.
"""

from collections.abc import Sequence

import numpy as np

from credspan import _core
from credspan._data.block import Block
from credspan._data.early_modes import early_stay
from credspan._data.joined import in_memory
from credspan._data.sample_stats import take_draws
from credspan._types.coercion import Floats

_BATCHES = 128
_DRAWS_PER_BATCH = 32  # over all chains; longer runs are thinned, so the cost does not grow
_MIN_LENGTH = 8
_COLUMNS_AT_ONCE = 16
_CLIP = 10  # in robust standard deviations; a draw further out counts as this far
_NORMAL_SPREADS = (1.0, 1.4, 1.1)  # of the statistics, for one draw from a normal
# Pairs of the final share of the run that is taken as settled, and a factor on the threshold. A
# short reference allows a long burn-in, but is noisier, so it needs stronger evidence.
_REFERENCES = ((1 / 2, 1), (1 / 4, 2), (1 / 8, 4))
_NARROWING = 0.93  # of the spread, over a quarter of the run
_MEMORYLESS = 0.6  # the mean step, in standard deviations; 1.13 for independent normal draws


def auto_burn_in_share(blocks: Sequence[Block]) -> tuple[float, bool]:
    """The share of each chain, at most 7/8, before its settled part, and whether it may be a mode.

    The blocks have the same chains.
    """
    block = blocks[0]
    lengths = np.array(block.chain_lengths)
    if lengths.max() < _MIN_LENGTH or _has_no_time_order(block):
        return 0.0, False
    batches = int(min(_BATCHES, lengths.max()))
    steps = int(np.clip(_DRAWS_PER_BATCH // len(lengths), 1, lengths.max() // batches))
    times = np.arange(batches * steps).reshape(batches, 1, steps)
    rows = (np.cumsum(lengths) - lengths)[:, None] + times * lengths[:, None] // times.size
    weights = np.ones(rows.shape)
    if block.weights is not None:  # replace each row of zero weight by the next that counts
        counted = np.flatnonzero(block.weights)
        rows = counted[np.searchsorted(counted, rows).clip(max=len(counted) - 1)]
        weights = block.weights[rows]
    # Every chain counts alike, whatever its weights in this batch.
    shares = (weights / weights.sum(axis=2, keepdims=True)).reshape(batches, -1) / len(lengths)
    parts = [_take(each, rows.ravel()).reshape(batches, -1, each.size) for each in blocks]
    if (log_density := block.stats.log_density) is not None:
        parts.append(log_density[rows].reshape(batches, -1, 1))
    sample = parts[0] if len(parts) == 1 else np.concatenate(parts, axis=2)
    end, may_be_mode = _cut(sample, shares, len(lengths), log_density is not None)
    if end and len(lengths) == 1 and log_density is None and _contracts_throughout(sample):
        return 0.0, False
    return end / batches, may_be_mode


def _contracts_throughout(sample: np.ndarray) -> bool:
    """Whether (batch, draw, parameter) draws have no memory, and yet narrow to the very end.

    No chain does that. A nested run does, once it is resampled to equal weights and left in order.
    """
    rows = sample.reshape(-1, sample.shape[2])
    eighths = rows[: len(rows) // 8 * 8].reshape(8, -1, rows.shape[1]).astype(float)
    if eighths.shape[1] < _MIN_LENGTH:
        return False
    with np.errstate(all="ignore"):
        spreads: Floats = eighths.std(axis=1)
        steps: Floats = np.abs(np.diff(eighths[-1], axis=0)).mean(axis=0) / spreads[-1]
        narrowing = np.median(spreads[2:] / spreads[:-2], axis=1)
    return bool((narrowing < _NARROWING).all() and np.median(steps) > _MEMORYLESS)


def _has_no_time_order(block: Block) -> bool:
    """Whether the first chain is sorted, is in order of log density, or is a nested sampler's."""
    length = block.chain_lengths[0]
    first = take_draws(block, (slice(1), slice(length)), [length])._replace(lengths=None)
    if first.is_lazy:
        first = in_memory(
            first.with_draws(lambda a: a[(..., *[0] * len(block.shape))])._replace(
                bounds=None, period=None
            )
        )
    logs = first.stats.log_density
    return _core.sampling.has_no_time_order(first) or (
        logs is not None and _core.sampling.has_no_time_order(Block(logs[None]))
    )


def _cut(
    sample: np.ndarray, shares: Floats, chains: int, has_log_density: bool
) -> tuple[int, bool]:
    """The first batch to keep, and whether those before it may hold a mode.

    `sample` is (batch, draw, parameter). With `has_log_density`, that is its last parameter.
    """
    batches, draws, columns = sample.shape
    if batches < _MIN_LENGTH:
        return 0, False
    statistics = np.concatenate(
        [
            _statistics(sample[..., at : at + _COLUMNS_AT_ONCE], shares)
            for at in range(0, columns, _COLUMNS_AT_ONCE)
        ],
        axis=1,
    )
    end = max(_settled_from(statistics, draws, *reference) for reference in _REFERENCES)
    if not end:
        return 0, False
    steps = draws // chains
    series = sample.reshape(batches, chains, steps, columns).swapaxes(0, 1)
    departure, may_be_mode = early_stay(
        series.reshape(chains, -1, columns), end * steps, has_log_density
    )
    if departure is None:
        return end, may_be_mode
    # The mode stays, but the approach to it may still be burn-in.
    stay = min(departure // steps, batches - 1)
    return _cut(sample[:stay], shares[:stay], chains, has_log_density)


def _take(block: Block, rows: np.ndarray) -> np.ndarray:
    """The draws at these positions in the chains laid end to end; NaN where masked."""
    at = np.divmod(rows, block.values.shape[1])
    values = np.asarray(block.values.vindex[at] if block.is_lazy else block.values[at])
    return values if block.mask is None else np.where(block.mask[at], np.nan, values)


def _statistics(sample: np.ndarray, shares: Floats) -> Floats:
    """(statistic, parameter, batch) means of (batch, draw, parameter) draws, with `shares`."""
    z = np.array(sample.transpose(2, 0, 1), np.float64, order="C")
    late = np.sort(z[:, -(len(sample) // 8) :].reshape(len(z), -1))
    low, centre, high = (late[:, int(q * late.shape[1]), None, None] for q in (0.16, 0.5, 0.84))
    each = np.empty((3, *z.shape), np.float32)
    location, square, distance = each
    with np.errstate(all="ignore"):
        z -= centre
        np.multiply(z, 2 / (high - low), out=location, casting="same_kind")
    np.clip(location, -_CLIP, _CLIP, out=location)
    location[np.isnan(location)] = 0
    np.square(location, out=square)
    np.log(np.abs(location - np.roll(location, 1, axis=2)) + np.float32(1e-3), out=distance)
    statistics: Floats = np.einsum("fpbd,bd->fpb", each, shares.astype(np.float32)).astype(float)
    return statistics


def _settled_from(statistics: Floats, draws: int, reference: float, caution: float) -> int:
    """The first batch at which every statistic has settled; each batch holds `draws` draws."""
    _, parameters, batches = statistics.shape
    first = batches - max(int(batches * reference), _MIN_LENGTH // 2)
    offsets = statistics - _median(statistics[..., first:])
    spread = 1.4826 * _median(np.abs(offsets[..., first:]))
    # A slow chain shows too little of its range in the reference. So the spread is never taken
    # to be less than the spread of independent draws, or of the median parameter.
    least = np.array(_NORMAL_SPREADS)[:, None] / np.sqrt(draws)
    spread = np.maximum(spread, np.maximum(least, _median(spread[..., 0]))[..., None])
    threshold = caution * (1 + np.sqrt(2 * np.log(20 * parameters)))  # allows for many tests
    far = (np.abs(offsets) > threshold * spread).reshape(-1, batches)
    offsets = offsets.reshape(-1, batches)
    start = 0
    # An ensemble can overshoot, so one statistic may leave its range while another returns.
    while start < first and (moving := offsets[far[:, start], start:]).size:
        crossed = moving * np.sign(moving[:, :1]) <= 0
        crossed[:, -1] = True
        start += int(crossed.argmax(axis=1).max())
    return min(start, first)


def _median(rows: Floats) -> Floats:
    return np.sort(rows)[..., rows.shape[-1] // 2, None]
