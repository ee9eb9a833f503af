//! Rows that are copies of one draw, and lie apart: autocorrelation does not see them.
//!
//! Resampling, shuffling a Metropolis chain and running one seed twice all make such copies. The
//! steps at which a chain stays put are not enough to count as repeats here, so an ordinary chain
//! keeps the effective size of Vehtari et al. (2021).

use super::{coupling, scramble};
use crate::batch::{Column, kish_size};
use crate::order::Sorter;
use crate::{Result, memory};

/// A copy within this share of the run from its original is near it in time.
const NEAR: usize = 32;
/// Two discrete chains are copies if they agree throughout, and change value this many times.
const FEWEST_MOVES: usize = 32;

#[derive(Debug, Clone, Copy)]
pub struct Repeats<'a> {
    /// For each row, the row that stands for all the copies of its draw, and gives them a place in
    /// time. It is the first if they are `in_order`, and otherwise one at random.
    pub anchors: &'a [u32],
    /// Whether copies keep the order of their originals, as in copied chains and interleaved walkers.
    pub in_order: bool,
    /// Whether copies have equal values. They do not if fresh noise was added after the copying,
    /// or in coupled chains.
    pub exact: bool,
    /// Kish's size once copies are merged into weights.
    pub size: f64,
}

impl Repeats<'_> {
    /// Whether another row stands for this one.
    pub fn is_copy(&self, draw: usize) -> bool {
        self.anchors[draw] as usize != draw
    }

    /// How many times the copies multiply the variance of a mean, beyond what autocorrelation
    /// sees. `pulls` has each row's weighted deviation from that mean, plus `offset`.
    ///
    /// The pulls of a draw's copies add up before they are squared. In a chain, those of one run
    /// of copies do so anyway.
    pub fn inflation(
        &self,
        column: &Column,
        pulls: &[f64],
        offset: f64,
        buffer: &mut Vec<[f64; 2]>,
    ) -> Result<f64> {
        let groups = memory::scratch(buffer, pulls.len())?;
        groups.fill([0.0; 2]);
        let (mut apart, mut run, mut total) = (0.0, 0.0, 0.0);
        for (draw, (&anchor, pull)) in self.anchors.iter().zip(pulls).enumerate() {
            let weight = column.weights.map_or(1.0, |weights| weights[draw]);
            let [sum, mass] = &mut groups[anchor as usize];
            (*sum, *mass) = (*sum + pull - offset, *mass + weight);
            (run, total) = (run + pull - offset, total + weight);
            if column.independent || self.anchors.get(draw + 1) != Some(&anchor) {
                (apart, run) = (apart + run * run, 0.0);
            }
        }
        // As in the jackknife: a draw with many copies pulls the mean towards itself.
        let left_out = |[sum, mass]: &[f64; 2]| (sum / (1.0 - mass / total)).powi(2);
        Ok((groups.iter().map(left_out).sum::<f64>() / apart).max(1.0))
    }
}

/// The buffers behind [`Repeats`].
#[derive(Debug, Default)]
pub struct Groups {
    sorter: Sorter,
    anchors: Vec<u32>,
    in_order: bool,
    exact: bool,
    size: f64,
}

impl Groups {
    /// What the last call that returned true found.
    pub fn repeats(&self) -> Repeats<'_> {
        Repeats {
            anchors: &self.anchors,
            in_order: self.in_order,
            exact: self.exact,
            size: self.size,
        }
    }

    /// Takes rows with the same key for copies, unless it is exempt. Returns whether any lie apart.
    pub fn by_key(
        &mut self,
        column: &Column,
        keys: &[f64],
        is_exempt: impl Fn(f64) -> bool,
    ) -> Result<bool> {
        self.reset(keys.len())?;
        let sorted = self.sorter.sort(keys)?;
        let mut start = 0;
        for run in sorted.values.chunk_by(|a, b| a == b) {
            let rows = &sorted.order[start..start + run.len()];
            if rows.len() > 1 && !is_exempt(run[0]) {
                let first = rows.iter().copied().fold(u32::MAX, u32::min);
                rows.iter()
                    .for_each(|&row| self.anchors[row as usize] = first);
            }
            start += run.len();
        }
        self.finish(column)
    }

    /// Takes identical chains for copies, which shows even in discrete draws. Returns whether there
    /// are any.
    pub fn by_chain(&mut self, column: &Column) -> Result<bool> {
        let mut end = 0;
        let mut chains = memory::collect(column.chains.iter().map(|&length| {
            end += length;
            (&column.values[end - length..end], end - length)
        }))?;
        chains.sort_unstable_by(|a, b| a.partial_cmp(b).expect("draws are not NaN"));
        let mut found = false;
        for alike in chains
            .chunk_by(|a, b| a.0 == b.0)
            .filter(|alike| alike.len() > 1)
        {
            let (values, first) = alike[0];
            if values.windows(2).filter(|pair| pair[0] != pair[1]).count() < FEWEST_MOVES {
                continue;
            }
            if !std::mem::replace(&mut found, true) {
                self.reset(column.values.len())?;
            }
            for &(_, start) in &alike[1..] {
                self.anchors.copy_within(first..first + values.len(), start);
            }
        }
        Ok(found && self.finish(column)?)
    }

    /// Takes the draws that coupled chains made at one time for copies. Returns whether there are any.
    pub fn by_steps(&mut self, column: &Column) -> Result<bool> {
        let (sets, length) = coupling::sets(column)?;
        if sets.is_empty() {
            return Ok(false);
        }
        self.reset(column.values.len())?;
        for starts in sets {
            for &start in &starts[1..] {
                self.anchors
                    .copy_within(starts[0]..starts[0] + length, start);
            }
        }
        self.finish(column)
    }

    fn reset(&mut self, draws: usize) -> Result<()> {
        memory::refill(&mut self.anchors, (0..draws).map(|draw| draw as u32))
    }

    /// Fills in the rest from anchors that are each draw's first row.
    fn finish(&mut self, column: &Column) -> Result<bool> {
        let (anchors, n) = (&mut self.anchors[..], column.values.len());
        let (mut apart, mut orderly, mut last_lag) = (0_usize, 0, 0);
        for draw in 1..n {
            let lag = draw - anchors[draw] as usize;
            if lag > 0 && (column.independent || anchors[draw] != anchors[draw - 1]) {
                apart += 1;
                orderly += usize::from(lag == last_lag || lag < n / NEAR);
                last_lag = lag;
            }
        }
        if apart == 0 {
            return Ok(false);
        }
        self.in_order = 2 * orderly > apart;
        let mut masses = memory::filled(n, 0.0)?;
        self.exact = true;
        for (draw, &first) in anchors.iter().enumerate() {
            masses[first as usize] += column.weights.map_or(1.0, |weights| weights[draw]);
            self.exact &= column.values[draw] == column.values[first as usize];
        }
        self.size = kish_size(&masses);
        if !self.in_order {
            // A draw with many copies shows up early, so first rows would give time a trend.
            let mut chosen = memory::collect(anchors.iter().copied())?;
            for (draw, &first) in anchors.iter().enumerate() {
                let chosen = &mut chosen[first as usize];
                if scramble(draw + n) < scramble(*chosen as usize + n) {
                    *chosen = draw as u32;
                }
            }
            anchors
                .iter_mut()
                .for_each(|anchor| *anchor = chosen[*anchor as usize]);
        }
        Ok(true)
    }
}
