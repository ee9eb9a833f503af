//! Counts in even bins, which say roughly where the draw of any rank lies.

use crate::batch::threads;
use crate::memory::Buffer;
use crate::simd::{nearest_whole, vectorised};
use crate::{Result, memory};

const DRAWS_PER_BIN: usize = 8;
const MIN_BINS: usize = 16;
const MAX_BINS: usize = 2048;
/// Draws per task. Counting takes about a nanosecond each.
const TASK: usize = 1 << 16;

/// Bins of some draws. The first and last take whatever lies beyond the even ones.
#[derive(Debug)]
pub struct Histogram {
    /// `starts[bin]` draws lie in earlier bins; a last entry counts them all.
    pub starts: Vec<u32>,
    /// The floors, then the ceilings.
    edges: Buffer,
}

impl Histogram {
    /// Bins `values`, which lie within `limits`.
    pub fn new(values: &[f64], limits: [f64; 2]) -> Result<Self> {
        let mut edges = Buffer::default();
        let bins = (values.len() / DRAWS_PER_BIN)
            .next_power_of_two()
            .clamp(MIN_BINS, MAX_BINS);
        let [start, end] = even_range(values, limits, bins);
        let step = (end - start) / (bins - 2) as f64;
        if !(step.is_normal() && step.recip().is_normal()) {
            memory::append(&mut edges, &limits)?;
            return Ok(Self {
                starts: vec![0, values.len() as u32],
                edges,
            });
        }
        // A draw's bin and a bin's edge each come from a few roundings at this magnitude.
        let slack = 8.0 * f64::EPSILON * start.abs().max(end.abs());
        edges.try_reserve(2 * bins)?;
        edges.extend((-1..bins as i32 - 1).map(|i| start + f64::from(i) * step - slack));
        edges.extend((0..bins as i32).map(|i| start + f64::from(i) * step + slack));
        (edges[0], edges[2 * bins - 1]) = (limits[0], limits[1]);

        let count = |task: usize| {
            count(
                &values[task * TASK..values.len().min((task + 1) * TASK)],
                start,
                step.recip(),
                bins,
            )
        };
        let mut starts = count(0);
        if values.len() > TASK {
            let rest = threads::map(
                values.len().div_ceil(TASK) - 1,
                values.len(),
                |task, (): &mut ()| Ok(count(task + 1)),
            )?;
            for counts in rest {
                starts
                    .iter_mut()
                    .zip(counts)
                    .for_each(|(total, count)| *total += count);
            }
        }
        counts_to_starts(&mut starts);
        Ok(Self { starts, edges })
    }

    /// The bin of the draw that has `rank` of these draws before it.
    pub fn bin_of(&self, rank: usize) -> usize {
        self.starts[1..self.starts.len() - 1].partition_point(|&start| start as usize <= rank)
    }

    /// For each bin, a value that is at most every draw in it.
    pub fn floors(&self) -> &[f64] {
        &self.edges[..self.edges.len() / 2]
    }

    /// For each bin, a value that is at least every draw in it.
    pub fn ceilings(&self) -> &[f64] {
        &self.edges[self.edges.len() / 2..]
    }
}

/// Replaces each count with the sum of those before it.
pub fn counts_to_starts(counts: &mut [u32]) {
    counts
        .iter_mut()
        .fold(0, |start, count| start + std::mem::replace(count, start));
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

/// The count in each bin, and a zero after them.
fn count(values: &[f64], start: f64, scale: f64, bins: usize) -> Vec<u32> {
    let mut counts = vec![0; bins + 1];
    let last = (bins - 1) as f64;
    vectorised(
        #[inline(always)]
        || {
            let mut places = [0; 128];
            for values in values.chunks(places.len()) {
                for (place, &x) in places.iter_mut().zip(values) {
                    let at = (x - start) * scale + 0.5;
                    let at = if at > 0.0 { at } else { 0.0 };
                    *place = nearest_whole(if at < last { at } else { last });
                }
                for &place in &places[..values.len()] {
                    counts[place as usize] += 1;
                }
            }
        },
    );
    counts
}
