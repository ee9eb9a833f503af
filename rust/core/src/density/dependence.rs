//! How much noisier a chain's histogram is than that of independent draws.
//!
//! The autocorrelation time of the mean would overstate it: a slow drift to one side moves mass
//! about but digs no valley. What matters is the noise in a bin against its two neighbours, and that
//! is measured directly, by how it changes from one batch of consecutive draws to the next.

use crate::batch::Column;
use crate::order::Sorted;

const BINS: usize = 32;
const MOST_BATCHES: usize = 32;
const FEWEST_BATCHES: usize = 4;
/// Bins merged into one for the broad view.
const BROAD: usize = 8;
/// A change between batches counts for at most this many times the median one. A rare, huge change
/// is a jump to another peak or another chain, which is no reason to doubt the peaks.
const JUMP: f64 = 8.0;

/// The squared relative error of a stretch's mass is `repeats / effective draws + drift`.
#[derive(Debug, Clone, Copy)]
pub struct Dependence {
    pub repeats: f64,
    pub drift: f64,
}

/// The mass of one range of values in each batch.
type Bin = [f64; MOST_BATCHES];

impl Dependence {
    pub const NONE: Self = Self {
        repeats: 1.0,
        drift: 0.0,
    };

    /// `unit` is the mass of one effective draw, which already allows for weights and ties.
    pub fn measure(column: &Column, sorted: Sorted, unit: f64) -> Self {
        let batches = (sorted.values.len().isqrt() / 2).min(MOST_BATCHES);
        if column.independent || batches < FEWEST_BATCHES {
            return Self::NONE;
        }
        let bins = histogram(sorted, column.weights, batches);
        let total: f64 = bins.iter().flatten().sum();
        let repeats = (clump(&bins, 1, batches) / unit).max(1.0);
        let broad = (bins.len() * BROAD / BINS).max(1);
        let excess = clump(&bins, broad, batches) - 1.3 * repeats * unit;
        Self {
            repeats,
            drift: excess.max(0.0) / (total * BROAD as f64 / BINS as f64),
        }
    }

    /// The squared relative error of a stretch with this much noise as independent draws.
    pub fn variance(self, noise: f64) -> f64 {
        self.repeats * noise + self.drift
    }
}

/// Bins of about equal mass, in units of the largest weight. Ties stay together.
fn histogram(sorted: Sorted, weights: Option<&[f64]>, batches: usize) -> Vec<Bin> {
    let Sorted { values, order } = sorted;
    let n = values.len();
    let largest = weights.map_or(1.0, |weights| weights.iter().copied().fold(0.0, f64::max));
    let weight = |draw: u32| weights.map_or(1.0, |weights| weights[draw as usize] / largest);
    let total = weights.map_or(n as f64, |w| w.iter().map(|w| w / largest).sum());
    // A multiplication and a shift in place of a division for each draw.
    let per_draw = ((batches as u64) << 48) / n as u64;
    let batch = |draw: u32| ((u64::from(draw) * per_draw) >> 48) as usize % MOST_BATCHES;

    let mut bins = Vec::with_capacity(BINS);
    let (mut next, mut held) = (0, 0.0);
    for edge in 1..=BINS {
        let (mut bin, first) = ([0.0; MOST_BATCHES], next);
        let wanted = total * edge as f64 / BINS as f64;
        while next < n && (held < wanted || (next > 0 && values[next] == values[next - 1])) {
            let mass = weight(order[next]);
            bin[batch(order[next])] += mass;
            held += mass;
            next += 1;
        }
        if next > first {
            bins.push(bin);
        }
    }
    bins
}

/// The mass that seems to move as one, judged by runs of `width` bins against their neighbours.
fn clump(bins: &[Bin], width: usize, batches: usize) -> f64 {
    let mut changes = [0.0; MOST_BATCHES - 1];
    let changes = &mut changes[..batches - 1];
    let mut expected = 0.0;
    for three in bins.windows(3 * width).step_by(width.div_ceil(4)) {
        let mut contrast = [0.0; MOST_BATCHES];
        for (run, sign) in three.chunks(width).zip([1.0, -2.0, 1.0]) {
            let mass: f64 = run.iter().flatten().sum();
            let factor = sign / mass;
            for bin in run {
                contrast
                    .iter_mut()
                    .zip(bin)
                    .for_each(|(sum, mass)| *sum += factor * mass);
            }
            expected += sign * factor;
        }
        for (change, pair) in changes.iter_mut().zip(contrast.windows(2)) {
            *change += (pair[1] - pair[0]).powi(2) / 2.0;
        }
    }
    let (_, &mut median, _) = changes.select_nth_unstable_by(changes.len() / 2, f64::total_cmp);
    let observed: f64 = changes.iter().map(|change| change.min(JUMP * median)).sum();
    // With too few bins for any contrast this is NaN, which `max` discards.
    (observed * batches as f64 / (batches - 1) as f64 / expected).max(0.0)
}
