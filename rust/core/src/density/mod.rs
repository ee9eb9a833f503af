//! Highest-density regions and modes of one parameter's draws.
//!
//! The spacing between sorted draws is inversely proportional to the density. So the estimator
//! smooths the log spacing over *rank*, the mass below a point, where a narrow peak and a long tail
//! look alike and there is no bandwidth to choose. Each step has a module:
//!
//! 1. `tally` merges ties, sets point masses aside, and opens a circle into a line.
//! 2. `ranks` gives the distance between any two ranks, and how many draws stand behind it.
//! 3. `dependence` measures how much less than that an autocorrelated chain knows.
//! 4. `valleys` finds the dips that noise cannot explain. Nothing else can split a region.
//! 5. `profile` fits the log spacing with `spline`, and `hill` gives it one peak between valleys.
//! 6. `level_set` admits values, densest first, until they hold the wanted mass.

mod dependence;
mod hill;
mod level_set;
mod profile;
mod ranks;
mod spline;
mod tally;
mod valleys;

pub use level_set::{Fit, Piece, Region};

use crate::batch::Column;
use crate::interval::circle::Turn;
use crate::order::{Sorted, Sorter};
use crate::{Error, Result, memory};
use dependence::Dependence;

/// Fits one parameter after another, reusing its buffers.
#[derive(Debug, Default)]
pub struct Estimator {
    wrapped: Vec<f64>,
    sorter: Sorter,
    buffers: Buffers,
}

#[derive(Debug, Default)]
struct Buffers {
    weights: Vec<f64>,
    tally: tally::Buffers,
    windows: Vec<valleys::Window>,
}

impl Estimator {
    /// Fits a column whose draws are already sorted. Angles are sorted anew, within one turn.
    pub fn fit<'a>(&'a mut self, column: &Column, sorted: Sorted<'a>) -> Result<Fit<'a>> {
        match column.period {
            Some(_) => self.sort_and_fit(column),
            None => self.buffers.fit(column, sorted),
        }
    }

    pub fn sort_and_fit(&mut self, column: &Column) -> Result<Fit<'_>> {
        let mut values = column.values;
        if let Some(period) = column.period {
            let turn = Turn::reporting(values, period)?;
            memory::refill(&mut self.wrapped, values.iter().map(|&x| turn.wrap(x)))?;
            values = &self.wrapped;
        }
        self.buffers.fit(column, self.sorter.sort(values)?)
    }
}

impl Buffers {
    fn fit<'a>(&'a mut self, column: &Column, sorted: Sorted<'a>) -> Result<Fit<'a>> {
        let bounds = support(column, sorted)?;
        let weights = column
            .weights
            .map(|weights| in_order(weights, sorted, &mut self.weights));
        let weights = weights.transpose()?;
        let tally = self.tally.tally(sorted.values, weights, column.period)?;
        let mut hills = Vec::new();
        let mut dependence = Dependence::NONE;
        if let Some(ranks) = &tally.ranks {
            if !column.independent {
                dependence = Dependence::measure(sorted, weights, ranks.unit());
            }
            let valleys = valleys::find(ranks, dependence, &mut self.windows)?;
            hills = profile::hills(ranks, &valleys, dependence);
            hill::lean_on_bounds(&mut hills, ranks, bounds, dependence);
        }
        Ok(Fit {
            tally,
            hills,
            dependence,
            bounds,
            period: column.period,
        })
    }
}

/// The weights of the sorted draws, over the largest. That keeps their squares in range, and makes
/// equal weights exactly one.
fn in_order<'a>(weights: &[f64], sorted: Sorted, buffer: &'a mut Vec<f64>) -> Result<&'a [f64]> {
    let largest = weights.iter().copied().fold(0.0, f64::max);
    memory::refill(
        buffer,
        sorted
            .order
            .iter()
            .map(|&draw| weights[draw as usize] / largest),
    )?;
    Ok(buffer)
}

/// The bounds that a region may end on, once the draws are known to respect them.
fn support(column: &Column, sorted: Sorted) -> Result<[f64; 2]> {
    let [lower, upper] = column.bounds;
    let extremes = [sorted.values[0], sorted.values[sorted.values.len() - 1]];
    let (suspects, support) = match column.period {
        Some(_) => (column.values, [f64::NEG_INFINITY, f64::INFINITY]),
        None => (&extremes[..], column.bounds),
    };
    match suspects.iter().find(|&&x| x < lower || x > upper) {
        Some(x) => Err(Error::invalid(format!(
            "the draw {x:?} lies outside bounds ({lower:?}, {upper:?}); widen bounds or drop them"
        ))),
        None => Ok(support),
    }
}
