//! The narrowest window of unweighted draws, without sorting them.
//!
//! Histograms of the draws where a window can start and end bound the width of every window from
//! both sides. Those that cannot win are dropped, until the rest are few enough to sort.

use std::ops::RangeInclusive;

use super::narrowest;
use crate::Result;
use crate::memory::Buffer;
use crate::order::Slab;

/// The ends of the narrowest window from a rank in `starts` to `span` ranks above; the lowest on a
/// tie. `low` holds every start, and `high` every end.
pub fn shortest(
    low: &Slab,
    high: &Slab,
    starts: RangeInclusive<usize>,
    span: usize,
) -> Result<[f64; 2]> {
    let ends = |starts: &RangeInclusive<usize>| starts.start() + span..=starts.end() + span;
    let windows = starts.end() - starts.start() + 1;
    if low.is_worth_narrowing(windows) || high.is_worth_narrowing(windows) {
        let starts = contenders(low, high, starts, span)?;
        let (low, high) = (low.narrowed(starts.clone())?, high.narrowed(ends(&starts))?);
        return shortest(&low, &high, starts, span);
    }
    let (uppers, lowers) = (high.sorted(ends(&starts))?, low.sorted(starts)?);
    let windows = lowers
        .iter()
        .zip(uppers)
        .map(|(&lower, &upper)| [lower, upper]);
    Ok(narrowest(windows, |&ends| ends).unwrap_or([f64::NAN; 2]))
}

/// The part of `starts` outside which every window is surely wider than some other.
fn contenders(
    low: &Slab,
    high: &Slab,
    starts: RangeInclusive<usize>,
    span: usize,
) -> Result<RangeInclusive<usize>> {
    let (lows, highs) = (low.histogram()?, high.histogram()?);
    let (first, stop) = (*starts.start(), starts.end() + 1);
    let mut bins = [
        lows.bin_of(first - low.first()),
        highs.bin_of(first + span - high.first()),
    ];

    // A stretch of windows lasts while both ends stay in their bins. Rounding a difference keeps its
    // order, so the bounds hold for the widths as they would be computed.
    let mut stretches = Buffer::default();
    stretches.try_reserve(2 * (lows.starts.len() + highs.starts.len()))?;
    let (mut start, mut best) = (first, f64::INFINITY);
    while start < stop {
        let low_stop = low.first() + lows.starts[bins[0] + 1] as usize;
        let high_stop = high.first() + highs.starts[bins[1] + 1] as usize - span;
        let next = low_stop.min(high_stop);
        let (lower, upper) = (lows.bounds(bins[0]), highs.bounds(bins[1]));
        // An empty bin makes an empty stretch, which says nothing. Selects keep this loop, whose
        // course is random, free of branches.
        let void = f64::from_bits(f64::INFINITY.to_bits() * u64::from(next == start));
        let at_most = upper[1] - lower[0] + void;
        best = if at_most < best { at_most } else { best };
        stretches.extend([start as f64, upper[0] - lower[1]]);
        bins[0] += usize::from(low_stop == next);
        bins[1] += usize::from(high_stop == next);
        start = next;
    }
    let (stretches, _) = stretches.as_chunks();
    // NaN, between equal infinite ends, stands for a width of zero.
    let may_win = |&[_, at_least]: &[f64; 2]| at_least <= best || at_least.is_nan();
    let first = stretches
        .iter()
        .find(|s| may_win(s))
        .map_or(first, |s| s[0] as usize);
    let after = stretches
        .iter()
        .rposition(may_win)
        .and_then(|last| stretches.get(last + 1));
    Ok(first..=after.map_or(stop, |s| s[0] as usize).max(first + 1) - 1)
}
