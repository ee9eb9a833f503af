//! Counts in even bins, which say roughly where the draw of any rank lies.

use crate::Result;
use crate::batch::threads;
use crate::simd::{nearest_whole, vectorised};

const DRAWS_PER_BIN: usize = 8;
const MIN_BINS: usize = 16;
const MAX_BINS: usize = 2048;
/// Draws per task. Counting takes about a nanosecond each.
const TASK: usize = 1 << 16;

/// Some draws that are adjacent in rank.
#[derive(Debug, Clone, Copy, Default)]
pub struct Bin {
    /// How many draws lie in this bin and those before it.
    pub stop: u32,
    /// At most every draw in the bin.
    pub floor: f64,
    /// At least every draw in the bin.
    pub ceiling: f64,
}

/// The bins that hold any of `values`, which lie within `limits`. The first and last take whatever
/// lies beyond the even ones.
pub fn histogram(values: &[f64], limits: [f64; 2]) -> Result<Vec<Bin>> {
    let size = (values.len() / DRAWS_PER_BIN)
        .next_power_of_two()
        .clamp(MIN_BINS, MAX_BINS);
    let [start, end] = even_range(values, limits, size);
    let step = (end - start) / (size - 2) as f64;
    if !(step.is_normal() && step.recip().is_normal()) {
        return Ok(vec![Bin {
            stop: values.len() as u32,
            floor: limits[0],
            ceiling: limits[1],
        }]);
    }
    let mut counts = vec![0; size];
    if values.len() <= TASK {
        count(values, start, step.recip(), &mut counts);
    } else {
        let parts = threads::map(
            values.len().div_ceil(TASK),
            values.len(),
            |task, (): &mut ()| {
                let mut counts = vec![0; size];
                count(
                    &values[task * TASK..values.len().min((task + 1) * TASK)],
                    start,
                    step.recip(),
                    &mut counts,
                );
                Ok(counts)
            },
        )?;
        for part in parts {
            counts
                .iter_mut()
                .zip(part)
                .for_each(|(total, count)| *total += count);
        }
    }

    // A draw's bin and a bin's edge each come from a few roundings at this magnitude.
    let slack = 8.0 * f64::EPSILON * start.abs().max(end.abs());
    let mut bins = vec![Bin::default(); size];
    let (mut used, mut stop, mut floor) = (0, 0, limits[0]);
    for (&count, i) in counts.iter().zip(0..) {
        let edge = start + f64::from(i) * step;
        stop += count;
        bins[used] = Bin {
            stop,
            floor,
            ceiling: edge + slack,
        };
        used += usize::from(count > 0);
        floor = edge - slack;
    }
    bins.truncate(used);
    if counts[size - 1] > 0 {
        bins[used - 1].ceiling = limits[1];
    }
    Ok(bins)
}

/// Where the even bins lie: between the limits, or the extremes of a few draws where there is no
/// limit. The few leave out the far end of a heavy tail, which would take up all the bins.
fn even_range(values: &[f64], limits: [f64; 2], bins: usize) -> [f64; 2] {
    if limits.iter().all(|limit| limit.is_finite()) {
        return limits;
    }
    let few = (bins / 4).clamp(16, 64);
    let (mut low, mut high) = (f64::MAX, f64::MIN);
    for &x in values
        .iter()
        .step_by(values.len() / few + 1)
        .filter(|x| x.is_finite())
    {
        low = if x < low { x } else { low };
        high = if x > high { x } else { high };
    }
    let [start, end] = [(limits[0], low), (limits[1], high)]
        .map(|(limit, extreme)| if limit.is_finite() { limit } else { extreme });
    [start, end.max(start)]
}

/// Adds each value to the count of its bin.
fn count(values: &[f64], start: f64, scale: f64, counts: &mut [u32]) {
    let last = (counts.len() - 1) as f64;
    vectorised(
        #[inline(always)]
        move || {
            let bin = |x: f64| {
                let at = (x - start) * scale + 0.5;
                let at = if at > 0.0 { at } else { 0.0 };
                nearest_whole(if at < last { at } else { last })
            };
            let mut places = [0; 256];
            for values in values.chunks(places.len()) {
                places
                    .iter_mut()
                    .zip(values)
                    .for_each(|(place, &x)| *place = bin(x));
                let (groups, rest) = places[..values.len()].as_chunks::<4>();
                for group in groups {
                    group.iter().for_each(|&place| counts[place as usize] += 1);
                }
                rest.iter().for_each(|&place| counts[place as usize] += 1);
            }
        },
    );
}
