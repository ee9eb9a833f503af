//! How much noisier a chain's histogram is than that of independent draws.
//!
//! The autocorrelation time of the mean would overstate it: a slow drift to one side moves mass
//! about but digs no valley. What matters is the noise in a stretch against its two sides, and that
//! is measured directly, by how it changes from one batch of consecutive draws to the next.

use std::ops::Range;

use crate::order::Sorted;

const BINS: usize = 32;
const MOST_BATCHES: usize = 32;
const FEWEST_BATCHES: usize = 4;
/// A change between batches counts for at most this many times the median one. A rare, huge change
/// is a jump to another peak or another chain, which is no reason to doubt the peaks.
const JUMP: f64 = 12.0;
/// The most variance that is put down to wandering, so that no amount of it hides an empty valley.
const MOST_WANDER: f64 = 0.2;

#[derive(Debug, Clone, Copy)]
pub struct Dependence {
    /// How many draws say as much as one independent draw about the fine detail of the density.
    pub repeats: f64,
    /// What the chain's wandering adds to the squared relative error of the mass near the median.
    wander: f64,
}

/// The mass of some range of values in each batch.
type Bin = [f64; MOST_BATCHES];

impl Dependence {
    pub const NONE: Self = Self {
        repeats: 1.0,
        wander: 0.0,
    };

    /// `unit` is the mass of one effective draw, which already allows for weights and ties.
    pub fn measure(sorted: Sorted, weights: Option<&[f64]>, unit: f64) -> Self {
        let batches = (sorted.values.len().isqrt() / 2).min(MOST_BATCHES);
        if batches < FEWEST_BATCHES {
            return Self::NONE;
        }
        let histogram = Histogram::new(sorted, weights, batches);
        let bins = histogram.below.len() - 1;
        if bins < 3 {
            return Self::NONE;
        }
        let neighbours = (0..bins - 2).map(|i| [i..i + 1, i + 1..i + 2, i + 2..i + 3]);
        let repeats = (histogram.clump(neighbours) / unit).max(1.0);
        let tails = [16, 8, 4].map(|share| (bins / share).max(1));
        let tails = tails.map(|tail| [0..tail, tail..bins - tail, bins - tail..bins]);
        let excess = histogram.clump(tails.into_iter()) - repeats * unit;
        Self {
            repeats,
            wander: excess.max(0.0) / histogram.below[bins].iter().sum::<f64>(),
        }
    }

    /// The squared relative error of the mass around a quantile, given its `noise` as independent
    /// draws. A chain's excursions are rarer and so matter more towards the tails.
    pub fn variance(self, noise: f64, quantile: f64) -> f64 {
        let tail = 4.0 * quantile * (1.0 - quantile);
        self.repeats * noise + (self.wander / tail).min(MOST_WANDER)
    }
}

/// Mass by batch in bins of about equal mass. Ties stay together.
struct Histogram {
    /// Running sums over the bins, from zero.
    below: Vec<Bin>,
    batches: usize,
}

impl Histogram {
    fn new(Sorted { values, order }: Sorted, weights: Option<&[f64]>, batches: usize) -> Self {
        let n = values.len();
        // A multiplication and a shift in place of a division for each draw.
        let per_draw = ((batches as u64) << 48) / n as u64;
        let batch = |draw: u32| ((u64::from(draw) * per_draw) >> 48) as usize % MOST_BATCHES;

        let mut sums = [0.0; MOST_BATCHES];
        let mut below = Vec::with_capacity(BINS + 1);
        below.push(sums);
        let mut start = 0;
        for cut in equal_parts(n, weights) {
            if cut > start {
                let end = cut + values[cut..].partition_point(|&value| value == values[cut - 1]);
                for (&draw, i) in order[start..end].iter().zip(start..) {
                    sums[batch(draw)] += weights.map_or(1.0, |weights| weights[i]);
                }
                below.push(sums);
                start = end;
            }
        }
        Self { below, batches }
    }

    /// The mass that seems to move as one, judged by runs of bins against a run on each side.
    fn clump(&self, triples: impl Iterator<Item = [Range<usize>; 3]>) -> f64 {
        let mut changes = [0.0; MOST_BATCHES - 1];
        let changes = &mut changes[..self.batches - 1];
        let mut expected = 0.0;
        for triple in triples {
            let (mut contrast, mut variance) = ([0.0; MOST_BATCHES], 0.0);
            for (run, sign) in triple.into_iter().zip([1.0, -2.0, 1.0]) {
                let bin: Bin =
                    std::array::from_fn(|b| self.below[run.end][b] - self.below[run.start][b]);
                let factor = sign / bin.iter().sum::<f64>();
                contrast
                    .iter_mut()
                    .zip(bin)
                    .for_each(|(sum, mass)| *sum += factor * mass);
                variance += sign * factor;
            }
            for (change, pair) in changes.iter_mut().zip(contrast.windows(2)) {
                *change += (pair[1] - pair[0]).powi(2) / (2.0 * variance);
            }
            expected += (self.batches - 1) as f64 / self.batches as f64;
        }
        let (_, &mut median, _) = changes.select_nth_unstable_by(changes.len() / 2, f64::total_cmp);
        changes
            .iter()
            .map(|change| change.min(JUMP * median))
            .sum::<f64>()
            / expected
    }
}

/// Where each bin of equal mass ends among `n` draws.
fn equal_parts(n: usize, weights: Option<&[f64]>) -> [usize; BINS] {
    let Some(weights) = weights else {
        return std::array::from_fn(|bin| ((bin + 1) * n).div_ceil(BINS));
    };
    let total: f64 = weights.iter().sum();
    let (mut next, mut held) = (0, 0.0);
    std::array::from_fn(|bin| {
        while next < n && held < total * (bin + 1) as f64 / BINS as f64 {
            held += weights[next];
            next += 1;
        }
        next
    })
}
