//! Counts in even bins, which say roughly where the draw of any rank lies.

use crate::batch::threads;
use crate::memory::Buffer;
use crate::simd::vectorised;
use crate::{Result, memory};

const DRAWS_PER_BIN: usize = 8;
const MIN_BINS: usize = 16;
const MAX_BINS: usize = 2048;
/// Draws per task. Counting takes about a nanosecond each.
const TASK: usize = 1 << 17;

/// Bins of some draws. The first and last take whatever lies beyond the even ones.
#[derive(Debug)]
pub struct Histogram {
    /// `starts[bin]` draws lie in earlier bins; a last entry counts them all.
    pub starts: Vec<u32>,
    /// Bin `i` lies between edges `i` and `i + 1`, give or take `slack`.
    edges: Buffer,
    slack: f64,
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
                slack: 0.0,
            });
        }
        memory::refill(
            &mut edges,
            (-1..bins as i32).map(|i| start + f64::from(i) * step),
        )?;
        (edges[0], edges[bins]) = (limits[0], limits[1]);

        let count = |values: &[f64]| count(values, start, step.recip(), bins);
        let mut starts = count(&values[..if values.len() > TASK { 0 } else { values.len() }]);
        if values.len() > TASK {
            let parts = threads::map(
                values.len().div_ceil(TASK),
                values.len(),
                |task, (): &mut ()| {
                    Ok(count(
                        &values[task * TASK..values.len().min((task + 1) * TASK)],
                    ))
                },
            )?;
            for part in parts {
                starts
                    .iter_mut()
                    .zip(part)
                    .for_each(|(total, count)| *total += count);
            }
        }
        starts
            .iter_mut()
            .fold(0, |start, count| start + std::mem::replace(count, start));
        // A draw's bin and a bin's edge each come from a few roundings at this magnitude.
        let slack = 8.0 * f64::EPSILON * start.abs().max(end.abs());
        Ok(Self {
            starts,
            edges,
            slack,
        })
    }

    /// The bin of the draw that has `rank` of these draws before it.
    pub fn bin_of(&self, rank: usize) -> usize {
        self.starts[1..self.starts.len() - 1].partition_point(|&start| start as usize <= rank)
    }

    /// Values that are at most and at least every draw in `bin`.
    #[inline]
    pub fn bounds(&self, bin: usize) -> [f64; 2] {
        [
            self.edges[bin] - self.slack,
            self.edges[bin + 1] + self.slack,
        ]
    }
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
    /// Adding this leaves a small number, rounded, in the low bits.
    const ROUNDER: f64 = (1_u64 << 52) as f64;
    let mut counts = vec![0; bins + 1];
    let last = (bins - 1) as f64;
    vectorised(
        #[inline(always)]
        || {
            let mut places = [0_u64; 64];
            for values in values.chunks(places.len()) {
                for (place, &x) in places.iter_mut().zip(values) {
                    let at = (x - start) * scale + 0.5;
                    let at = if at > 0.0 { at } else { 0.0 };
                    *place = (if at < last { at } else { last } + ROUNDER).to_bits();
                }
                for &place in &places[..values.len()] {
                    counts[usize::from(place as u16)] += 1;
                }
            }
        },
    );
    counts
}
