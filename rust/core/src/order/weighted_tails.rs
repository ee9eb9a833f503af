//! The lowest and highest weighted draws of each parameter, with everything between as one lump.
//!
//! If each tail holds more weight than an interval may leave out, no end can fall in the middle, so
//! the few draws that are kept have the same intervals as all of them.

use std::ops::Range;

use super::Sorter;
use super::tails::{MAX_SHARE, Plan};
use crate::batch::{Strided, threads};
use crate::memory::Buffer;
use crate::simd::{keep_outside, vectorised};
use crate::{Result, memory};

/// Values per task. Tasks are joined in order, so sums do not depend on the threads.
const TASK: usize = 1 << 17;
/// A tail must exceed its share of the weight by this, which is far more than any rounding.
const SPARE: f64 = 1e-9;

/// Draws that stand in for all of one parameter's, in no order.
#[derive(Debug, Default)]
pub struct WeightedTails {
    pub values: Buffer,
    /// Positive.
    pub weights: Buffer,
    /// Whether a NaN of positive weight was left out.
    pub has_nan: bool,
    middle: f64,
}

impl Plan {
    /// The tails of each parameter in `columns`, or `None` where they are too light or not worth it.
    pub fn find_weighted(
        &self,
        array: &Strided,
        columns: Range<usize>,
        weights: &[f64],
        sorter: &mut Sorter,
    ) -> Result<Vec<Option<WeightedTails>>> {
        let middles = columns
            .clone()
            .map(|column| self.middle(array, column, weights, sorter));
        let middles = middles.collect::<Result<Vec<_>>>()?;
        let n = array.draws();
        let rows = (TASK / columns.len()).max(4096);
        let parts = threads::map(
            n.div_ceil(rows),
            n * columns.len(),
            |task, buffer: &mut Buffer| {
                let mut parts: Vec<_> = middles.iter().map(|_| WeightedTails::default()).collect();
                let draws = task * rows..n.min((task + 1) * rows);
                array.stream(columns.clone(), draws, buffer, |slot, first, piece| {
                    let weights = &weights[first..][..piece.len()];
                    middles[slot].map_or(Ok(()), |middle| parts[slot].add(piece, weights, middle))
                })?;
                Ok(parts)
            },
        )?;
        let mut parts = parts.into_iter();
        let mut all = parts.next().unwrap_or_default();
        for part in parts {
            all.iter_mut()
                .zip(part)
                .try_for_each(|(tails, more)| tails.absorb(&more))?;
        }
        let finish = |(tails, middle): (WeightedTails, Option<_>)| {
            middle.map_or(Ok(None), |middle| tails.finish(middle, self.shares))
        };
        all.into_iter().zip(middles).map(finish).collect()
    }

    /// The range of values to lump together, judged from the sample.
    fn middle(
        &self,
        array: &Strided,
        column: usize,
        weights: &[f64],
        sorter: &mut Sorter,
    ) -> Result<Option<[f64; 2]>> {
        let draws = &self.sample.draws;
        let mut sample = WeightedTails::default();
        memory::resize(&mut sample.values, draws.len(), 0.0)?;
        array.pick(column, draws, &mut sample.values);
        memory::refill(
            &mut sample.weights,
            draws.iter().map(|&draw| weights[draw as usize]),
        )?;
        sample.clean();
        let total: f64 = sample.weights.iter().sum();
        let size = total * total / sample.weights.iter().map(|w| w * w).sum::<f64>();
        let covers = self
            .shares
            .map(|share| share.map(|share| self.sample.cover(share, size)));
        if size.is_nan() || covers.iter().flatten().sum::<f64>() > MAX_SHARE {
            return Ok(None);
        }
        let sorted = sorter.sort(&sample.values)?;
        let limit = |ranks: &mut dyn Iterator<Item = usize>, cover: f64| {
            let mut held = 0.0;
            let mut beyond = ranks.skip_while(|&rank| {
                held += sample.weights[sorted.order[rank] as usize];
                held < cover * total
            });
            beyond.next().map(|rank| sorted.values[rank])
        };
        let ranks = 0..sorted.values.len();
        // The limits themselves are kept, with all their ties.
        let low = covers[0]
            .and_then(|cover| limit(&mut ranks.clone(), cover))
            .map(f64::next_up);
        let high = covers[1]
            .and_then(|cover| limit(&mut ranks.rev(), cover))
            .map(f64::next_down);
        let middle = [
            low.unwrap_or(f64::NEG_INFINITY),
            high.unwrap_or(f64::INFINITY),
        ];
        Ok((middle[0] < middle[1]).then_some(middle))
    }
}

impl WeightedTails {
    fn add(&mut self, values: &[f64], weights: &[f64], middle: [f64; 2]) -> Result<()> {
        keep_outside(values, values, middle, &mut self.values)?;
        keep_outside(values, weights, middle, &mut self.weights)?;
        self.middle += weight_within(values, weights, middle);
        Ok(())
    }

    fn absorb(&mut self, other: &Self) -> Result<()> {
        self.middle += other.middle;
        memory::append(&mut self.values, &other.values)?;
        memory::append(&mut self.weights, &other.weights)
    }

    /// Drops weightless draws and NaNs.
    fn clean(&mut self) {
        let is_kept = |value: f64, weight: f64| (weight > 0.0) & !value.is_nan();
        let (values, weights) = (&mut self.values[..], &mut self.weights[..]);
        let len = values.len().min(weights.len());
        let mut kept = len;
        if !values
            .iter()
            .zip(&*weights)
            .fold(true, |all, (&x, &w)| all & is_kept(x, w))
        {
            kept = 0;
            for i in 0..len {
                let (value, weight) = (values[i], weights[i]);
                (values[kept], weights[kept]) = (value, weight);
                self.has_nan |= (weight > 0.0) & value.is_nan();
                kept += usize::from(is_kept(value, weight));
            }
        }
        self.values.truncate(kept);
        self.weights.truncate(kept);
    }

    fn finish(mut self, middle: [f64; 2], shares: [Option<f64>; 2]) -> Result<Option<Self>> {
        self.clean();
        let ends = [[f64::NEG_INFINITY, middle[0]], [middle[1], f64::INFINITY]]
            .map(|range| weight_within(&self.values, &self.weights, range));
        let total = ends[0] + self.middle + ends[1];
        let enough =
            |end: usize| shares[end].is_none_or(|share| ends[end] > (share + SPARE) * total);
        if !(enough(0) && enough(1)) {
            return Ok(None);
        }
        if self.middle > 0.0 {
            memory::append(&mut self.values, &middle[..1])?;
            memory::append(&mut self.weights, &[self.middle])?;
        }
        Ok(Some(self))
    }
}

/// The summed weight of the values in `low..=high`.
fn weight_within(values: &[f64], weights: &[f64], [low, high]: [f64; 2]) -> f64 {
    const LANES: usize = 16;
    vectorised(
        #[inline(always)]
        || {
            let within = |x: f64, weight: f64| {
                if (x >= low) & (x <= high) {
                    weight
                } else {
                    0.0
                }
            };
            let (values, weights) = (values.as_chunks::<LANES>(), weights.as_chunks::<LANES>());
            let mut sums = [0.0; LANES];
            for (values, weights) in values.0.iter().zip(weights.0) {
                for i in 0..LANES {
                    sums[i] += within(values[i], weights[i]);
                }
            }
            let rest = values
                .1
                .iter()
                .zip(weights.1)
                .map(|(&x, &weight)| within(x, weight));
            sums.into_iter().chain(rest).sum()
        },
    )
}
