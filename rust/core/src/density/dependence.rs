//! How much noisier a chain's histogram is than that of independent draws.
//!
//! The autocorrelation time of the mean would overstate it: a slow drift to one side moves mass
//! about but digs no valley. What matters is the noise in a stretch against its two sides, and that
//! is measured directly, by how it changes from one batch of consecutive draws to the next.

use crate::Result;
use crate::batch::{Column, threads};
use crate::simd::vectorised;

/// Odd, so that no edge falls on the middle draw and mirrored draws get mirrored bins.
const BINS: usize = 31;
const LANES: usize = BINS.next_power_of_two();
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

impl Dependence {
    pub const NONE: Self = Self {
        repeats: 1.0,
        wander: 0.0,
    };

    /// Mass is counted in weights of `largest`. `unit` is the mass of one effective draw, which already
    /// allows for weights and ties.
    pub fn measure(column: &Column, edges: &[f64], largest: f64, unit: f64) -> Result<Self> {
        let (bins, batches) = (
            edges.len(),
            (column.values.len().isqrt() / 2).min(MOST_BATCHES),
        );
        if bins < 3 || batches < FEWEST_BATCHES {
            return Ok(Self::NONE);
        }
        let histogram = Histogram::new(column, edges, largest, batches)?;
        let neighbours = (0..bins - 2).map(|i| [i, i + 1, i + 2, i + 3]);
        let repeats = (histogram.clump(neighbours) / unit).max(1.0);
        let tails = [16, 8, 4].map(|share| ((bins + 1) / share).max(1));
        let tails = tails.map(|tail| [0, tail, bins - tail, bins]);
        let excess = histogram.clump(tails.into_iter()) - repeats * unit;
        Ok(Self {
            repeats,
            wander: excess.max(0.0) / histogram.totals[bins],
        })
    }

    /// What wandering adds to the squared relative error of the mass around a quantile. A chain's
    /// excursions are rarer, and so matter more, towards the tails.
    pub fn wander_at(self, quantile: f64) -> f64 {
        (self.wander / (4.0 * quantile * (1.0 - quantile))).min(MOST_WANDER)
    }
}

/// The highest value in each of some bins of about equal mass. Ties make them fewer.
pub fn bin_edges(sorted: &[f64], weights: Option<&[f64]>) -> Vec<f64> {
    let n = sorted.len();
    let total = weights.map_or(n as f64, |weights| weights.iter().sum());
    let weight = |i: usize| weights.map_or(1.0, |weights| weights[i]);
    let (mut end, mut held) = (0, 0.0);
    let edges = (1..BINS).filter_map(|bin| {
        let wanted = total * bin as f64 / BINS as f64;
        if weights.is_none() {
            (end, held) = (wanted as usize, wanted.floor());
        }
        while end < n && held + weight(end) / 2.0 < wanted {
            held += weight(end);
            end += 1;
        }
        // Among ties, the edge moves to the nearer end of them.
        let value = *sorted[..end].last()?;
        let first = sorted[..end].partition_point(|&x| x < value);
        let after = sorted[end..].partition_point(|&x| x == value);
        if after <= end - first {
            Some(value)
        } else {
            sorted[..first].last().copied()
        }
    });
    let mut edges: Vec<f64> = edges.chain([sorted[n - 1]]).collect();
    edges.dedup();
    edges
}

/// Running sums of mass over the bins, from zero.
type Below = [f64; LANES + 1];

struct Histogram {
    batches: Vec<Below>,
    totals: Below,
}

impl Histogram {
    fn new(column: &Column, edges: &[f64], largest: f64, batches: usize) -> Result<Self> {
        let n = column.values.len();
        let mut padded = [f64::INFINITY; LANES];
        padded[..edges.len()].copy_from_slice(edges);
        let batches = threads::map(batches, 2 * n, |batch, (): &mut ()| {
            let span = batch * n / batches..(batch + 1) * n / batches;
            let draws = column.values[span.clone()].iter().copied();
            Ok(match column.weights {
                None => mass_below(&padded, draws.map(|x| (x, 1.0))),
                Some(weights) => mass_below(
                    &padded,
                    draws.zip(weights[span].iter().map(|w| w / largest)),
                ),
            })
        })?;
        let totals = std::array::from_fn(|edge| batches.iter().map(|below| below[edge]).sum());
        Ok(Self { batches, totals })
    }

    /// The mass that seems to move as one, judged by runs of bins against a run on each side.
    /// Each of `triples` gives the four edges of three such runs.
    fn clump(&self, triples: impl ExactSizeIterator<Item = [usize; 4]>) -> f64 {
        let mut changes = vec![0.0; self.batches.len() - 1];
        // As independent draws of unit mass, each triple's change would average one in a batch's share.
        let expected = (triples.len() * changes.len()) as f64 / self.batches.len() as f64;
        for edges in triples {
            let mass = |below: &Below, run: usize| below[edges[run + 1]] - below[edges[run]];
            let [low, middle, high] = [0, 1, 2].map(|run| 1.0 / mass(&self.totals, run));
            let contrast = |below| {
                low * mass(below, 0) - 2.0 * middle * mass(below, 1) + high * mass(below, 2)
            };
            let scale = 0.5 / (low + 4.0 * middle + high);
            let mut previous = contrast(&self.batches[0]);
            for (change, below) in changes.iter_mut().zip(&self.batches[1..]) {
                let next = contrast(below);
                *change += (next - previous).powi(2) * scale;
                previous = next;
            }
        }
        let middle = changes.len() / 2;
        let most = JUMP * *changes.select_nth_unstable_by(middle, f64::total_cmp).1;
        changes.iter().map(|change| change.min(most)).sum::<f64>() / expected
    }
}

/// Comparing each draw with every edge in vectors is quicker than searching for its bin.
fn mass_below(edges: &[f64; LANES], draws: impl Iterator<Item = (f64, f64)> + Clone) -> Below {
    const IN_REGISTERS: usize = 16;
    let mut below = [0.0; LANES + 1];
    vectorised(
        #[inline(always)]
        || {
            let groups = below[1..].as_chunks_mut::<IN_REGISTERS>().0.iter_mut();
            for (below, &edges) in groups.zip(edges.as_chunks::<IN_REGISTERS>().0) {
                let mut sums = [0.0; IN_REGISTERS];
                for (x, mass) in draws.clone() {
                    for i in 0..IN_REGISTERS {
                        sums[i] += if x <= edges[i] { mass } else { 0.0 };
                    }
                }
                *below = sums;
            }
        },
    );
    below
}
