"""Finding where chains have forgotten their starting point.

Time is cut into batches. In each, the draws of all chains give three figures per parameter: their
location, their reach, and how far apart neighbours are, which exposes a start from a tight ball.
The end of the run shows how these figures vary once settled. A figure that begins well outside
that range is in a transient until it first crosses its settled value. A walker that is stuck for
good shifts the figures alike throughout, so it neither hides nor lengthens a transient.
"""

import numpy as np

from credspan._data.block import Block
from credspan._types.coercion import Floats

_BATCHES = 128
_DRAWS_PER_BATCH = 32  # over all chains; longer runs are thinned, so the cost does not grow
_MIN_LENGTH = 8
_COLUMNS_AT_ONCE = 16
_REACH = 10  # in robust standard deviations; a draw further out counts as this far
_NORMAL_SPREADS = (1.0, 1.4, 1.1)  # of the three figures, for one draw from a normal
# The final share of the run that is taken as settled, and how strong the evidence of a transient
# must be against it. A short reference allows a long transient, but varies more itself.
_REFERENCES = ((1 / 2, 1), (1 / 4, 2), (1 / 8, 4))


def transient_share(block: Block) -> float:
    """The share of each chain, at most 7/8, that precedes its settled part."""
    lengths = np.array(block.chain_lengths)
    if lengths.max() < _MIN_LENGTH or not block.size:
        return 0.0
    batches = int(min(_BATCHES, lengths.max()))
    steps = int(np.clip(_DRAWS_PER_BATCH // len(lengths), 1, lengths.max() // batches))
    times = np.arange(batches * steps).reshape(batches, 1, steps)
    rows = (np.cumsum(lengths) - lengths)[:, None] + times * lengths[:, None] // times.size
    weights = np.ones(rows.shape)
    if block.weights is not None:  # a row without weight gives way to the next that has some
        counted = np.flatnonzero(block.weights)
        rows = counted[np.searchsorted(counted, rows).clip(max=len(counted) - 1)]
        weights = block.weights[rows]
    # Every chain counts alike, whatever its weights in this batch.
    shares = (weights / weights.sum(axis=2, keepdims=True)).reshape(batches, -1) / len(lengths)
    sample = _take(block, rows.ravel()).reshape(batches, -1, block.size)
    figures = np.concatenate(
        [
            _figures(sample[..., at : at + _COLUMNS_AT_ONCE], shares)
            for at in range(0, block.size, _COLUMNS_AT_ONCE)
        ],
        axis=1,
    )
    end = max(_settled_from(figures, sample.shape[1], *reference) for reference in _REFERENCES)
    return end / batches


def _take(block: Block, rows: np.ndarray) -> np.ndarray:
    """The draws at these positions in the chains laid end to end; NaN where masked."""
    at = np.divmod(rows, block.values.shape[1])
    values = np.asarray(block.values.vindex[at] if block.is_lazy else block.values[at])
    return values if block.mask is None else np.where(block.mask[at], np.nan, values)


def _figures(sample: np.ndarray, shares: Floats) -> Floats:
    """(figure, parameter, batch) from (batch, draw, parameter) draws and their shares."""
    z = np.array(sample.transpose(2, 0, 1), np.float64, order="C")
    late = np.sort(z[:, -(len(sample) // 8) :].reshape(len(z), -1))
    low, centre, high = (late[:, int(q * late.shape[1]), None, None] for q in (0.16, 0.5, 0.84))
    each = np.empty((3, *z.shape), np.float32)
    location, reach, apart = each
    with np.errstate(all="ignore"):
        z -= centre
        np.multiply(z, 2 / (high - low), out=location, casting="same_kind")
    np.clip(location, -_REACH, _REACH, out=location)
    location[np.isnan(location)] = 0
    np.square(location, out=reach)
    np.log(np.abs(location - np.roll(location, 1, axis=2)) + np.float32(1e-3), out=apart)
    figures: Floats = np.einsum("fpbd,bd->fpb", each, shares.astype(np.float32)).astype(float)
    return figures


def _settled_from(figures: Floats, draws: int, reference: float, caution: float) -> int:
    """The first batch at which no figure is in a transient, for batches of so many `draws`."""
    _, parameters, batches = figures.shape
    first = batches - max(int(batches * reference), _MIN_LENGTH // 2)
    offsets = figures - _median(figures[..., first:])
    spread = 1.4826 * _median(np.abs(offsets[..., first:]))
    # A slow chain shows too little of its range in the reference. The range is taken to be no
    # less than that of independent draws, nor than that of the typical parameter.
    least = np.array(_NORMAL_SPREADS)[:, None] / np.sqrt(draws)
    spread = np.maximum(spread, np.maximum(least, _median(spread[..., 0]))[..., None])
    threshold = caution * (1 + np.sqrt(2 * np.log(20 * parameters)))  # the largest of many is large
    far = (np.abs(offsets) > threshold * spread).reshape(-1, batches)
    offsets = offsets.reshape(-1, batches)
    start = 0
    # An ensemble can overshoot, so one figure's transient may begin within another's.
    while start < first and (moving := offsets[far[:, start], start:]).size:
        crossed = moving * np.sign(moving[:, :1]) <= 0
        crossed[:, -1] = True
        start += int(crossed.argmax(axis=1).max())
    return min(start, first)


def _median(rows: Floats) -> Floats:
    return np.sort(rows)[..., rows.shape[-1] // 2, None]
