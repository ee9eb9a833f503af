//! Exact counts of each value, for draws that take few values.
//!
//! Even bins cannot tell that a run of windows all have the same width, and so cannot discard them.

use super::{Bin, quicksort};
use crate::batch::threads;
use crate::memory::Buffer;
use crate::simd::sort_small;
use crate::{Result, memory};

/// Draws per task: few enough to be sorted within the cache, at a nanosecond or two each.
const TASK: usize = 1 << 13;

/// Whether nearly every draw seems to share its value with many others.
pub fn takes_few_values(values: &[f64]) -> Result<bool> {
    // The first few draws rule out most continuous input, at almost no cost.
    let Some(first) = values.first_chunk::<16>() else {
        return Ok(false);
    };
    let repeats = (1..4).map(|lag| (0..12).filter(|&i| first[i] == first[i + lag]).count());
    if values.len() < TASK && repeats.sum::<usize>() == 0 {
        return Ok(false);
    }
    let (mut few, mut sorted) = (Buffer::default(), Buffer::default());
    memory::refill(
        &mut few,
        values
            .iter()
            .copied()
            .step_by(values.len().div_ceil(64) | 1),
    )?;
    sort_small(&few, &mut sorted)?;
    // The share of values seen only once estimates the share of draws with unseen ones (Good, 1953).
    Ok(sorted
        .chunk_by(f64::eq)
        .filter(|run| run.len() == 1)
        .count()
        <= few.len() / 10)
}

/// One bin for each distinct value.
pub fn value_counts(values: &[f64]) -> Result<Vec<Bin>> {
    let parts = threads::map(
        values.len().div_ceil(TASK),
        values.len(),
        |task, sorted: &mut Buffer| {
            sorted.clear();
            quicksort::sort(
                &values[task * TASK..values.len().min((task + 1) * TASK)],
                sorted,
            )?;
            let (mut runs, mut rest) = (Vec::new(), &sorted[..]);
            while let Some(&value) = rest.first() {
                let count = rest.partition_point(|&x| x <= value).max(1);
                memory::append(
                    &mut runs,
                    &[Bin {
                        stop: count as u32,
                        floor: value,
                        ceiling: value,
                    }],
                )?;
                rest = &rest[count..];
            }
            Ok(runs)
        },
    )?;
    let mut bins = Vec::new();
    parts
        .iter()
        .try_for_each(|runs| memory::append(&mut bins, runs))?;
    bins.sort_unstable_by(|a, b| a.floor.total_cmp(&b.floor));
    let mut stop = 0;
    for bin in &mut bins {
        stop += bin.stop;
        bin.stop = stop;
    }
    bins.dedup_by(|later, earlier| {
        let same = later.floor == earlier.floor;
        earlier.stop = if same { later.stop } else { earlier.stop };
        same
    });
    Ok(bins)
}
