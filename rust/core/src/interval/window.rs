//! The narrowest window of unweighted draws, without sorting them.
//!
//! Histograms of the draws where a window can start and end bound the width of every window from
//! both sides. Those that cannot win are dropped, until the rest are few enough to sort.

use std::ops::RangeInclusive;

use super::narrowest;
use crate::Result;
use crate::order::{Bin, RankRange};

/// The ends of the narrowest window from a rank in `starts` to `span` ranks above; the lowest on a
/// tie. `low` holds every start, and `high` every end.
pub fn shortest(
    low: &RankRange,
    high: &RankRange,
    starts: RangeInclusive<usize>,
    span: usize,
) -> Result<[f64; 2]> {
    let ends = |starts: &RangeInclusive<usize>| starts.start() + span..=starts.end() + span;
    let windows = starts.end() - starts.start() + 1;
    if low.is_worth_narrowing(windows) || high.is_worth_narrowing(windows) {
        let starts = contenders(
            low.bins_from(*starts.start())?,
            high.bins_from(starts.start() + span)?,
            starts,
        )?;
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

/// The part of `starts` outside which every window is surely wider than some other. It takes the
/// bins of each end from the first window on, and how many draws they count before that window.
#[inline(never)] // or the loop runs short of registers
fn contenders(
    (lows, before_low): (&[Bin], u32),
    (highs, before_high): (&[Bin], u32),
    starts: RangeInclusive<usize>,
) -> Result<RangeInclusive<usize>> {
    let (first, count) = (*starts.start(), starts.end() - starts.start() + 1);

    // A stretch of windows lasts while both ends stay in their bins. Rounding a difference keeps its
    // order, so the bounds hold for the widths as they would be computed.
    let mut stretches = Vec::new();
    stretches.try_reserve(lows.len() + highs.len())?;
    let (mut i, mut j, mut best) = (0, 0, f64::INFINITY);
    while let (Some(low), Some(high)) = (lows.get(i), highs.get(j)) {
        let (low_stop, high_stop) = (low.stop - before_low, high.stop - before_high);
        let (stop, at_most) = (low_stop.min(high_stop) as usize, high.ceiling - low.floor);
        best = if at_most < best { at_most } else { best };
        stretches.push(Stretch {
            stop,
            at_least: high.floor - low.ceiling,
            at_most,
        });
        if stop >= count {
            break;
        }
        // Which bin ends first is random, so this must not branch.
        i += usize::from(low_stop <= high_stop);
        j += usize::from(high_stop <= low_stop);
    }
    // NaN, between equal infinite ends, stands for a width of zero.
    let may_win = |stretch: &Stretch| stretch.at_least <= best || stretch.at_least.is_nan();
    let may_beat = |stretch: &Stretch| may_win(stretch) && stretch.at_least != best;
    let losers = stretches
        .iter()
        .take_while(|stretch| !may_win(stretch))
        .count();
    let (losers, rest) = stretches.split_at(losers.min(stretches.len() - 1));
    let start = losers.last().map_or(0, |stretch| stretch.stop);
    // If the first window left is known to be as narrow as any can be, it wins all ties.
    let settled = rest[0].at_most == best && best.is_finite() && !rest.iter().any(may_beat);
    let stop = match rest.iter().rfind(|stretch| may_win(stretch)) {
        Some(last) if !settled => last.stop.min(count),
        _ => start + 1,
    };
    Ok(first + start..=first + stop - 1)
}

/// Consecutive windows, and bounds on their widths.
struct Stretch {
    /// How many windows there are in this stretch and those before it.
    stop: usize,
    at_least: f64,
    at_most: f64,
}
