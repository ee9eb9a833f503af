//! The narrowest window of unweighted draws, without sorting them.
//!
//! Histograms of the draws where a window can start and end bound the width of every window from
//! both sides. Those that cannot win are dropped, until the rest are few enough to sort.

use std::ops::RangeInclusive;

use super::narrowest;
use crate::Result;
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
    let (first, count) = (*starts.start(), starts.end() - starts.start() + 1);
    let (lows, highs) = (Bins::from(low, first)?, Bins::from(high, first + span)?);

    // A stretch of windows lasts while both ends stay in their bins. Rounding a difference keeps its
    // order, so the bounds hold for the widths as they would be computed.
    let mut stretches = vec![(0, 0.0); lows.stops.len() + highs.stops.len()];
    let (mut i, mut j, mut start, mut best) = (0, 0, 0, f64::INFINITY);
    while start < count as u32 {
        let (low_stop, high_stop) = (lows.stops[i] - lows.skipped, highs.stops[j] - highs.skipped);
        let stop = low_stop.min(high_stop);
        // An empty bin makes an empty stretch, which says nothing. The course of this loop is
        // random, so it must not branch.
        let at_most =
            highs.ceilings[j] - lows.floors[i] + [0.0, f64::INFINITY][usize::from(stop == start)];
        best = if at_most < best { at_most } else { best };
        stretches[i + j] = (stop, highs.floors[j] - lows.ceilings[i]);
        let step = usize::from(low_stop <= high_stop);
        (i, j, start) = (i + step, j + 1 - step, stop);
    }
    let stretches = &stretches[..i + j];
    // NaN, between equal infinite ends, stands for a width of zero.
    let may_win = |&(_, at_least): &(u32, f64)| at_least <= best || at_least.is_nan();
    let skipped = stretches
        .iter()
        .take_while(|stretch| !may_win(stretch))
        .last()
        .map_or(0, |s| s.0);
    let stop = stretches
        .iter()
        .rfind(|stretch| may_win(stretch))
        .map_or(count, |s| count.min(s.0 as usize));
    Ok(first + (skipped as usize).min(stop - 1)..=first + stop - 1)
}

/// The bins of a slab from some rank on.
struct Bins<'a> {
    stops: &'a [u32],
    floors: &'a [f64],
    ceilings: &'a [f64],
    /// How many of the slab's draws come before that rank.
    skipped: u32,
}

impl<'a> Bins<'a> {
    #[inline]
    fn from(slab: &'a Slab, rank: usize) -> Result<Self> {
        let (histogram, skipped) = (slab.histogram()?, rank - slab.first());
        let bin = histogram.bin_of(skipped);
        let stops = &histogram.starts[bin + 1..];
        let [floors, ceilings] =
            [histogram.floors(), histogram.ceilings()].map(|all| &all[bin..][..stops.len()]);
        Ok(Self {
            stops,
            floors,
            ceilings,
            skipped: skipped as u32,
        })
    }
}
