//! Regions for several parameters at once, and bands for curves.

pub mod band;
pub mod plane;

use crate::batch::{self, Strided};
use crate::{Error, Result, interrupt, memory};

/// The number of batches that draws are dealt into.
pub const BATCHES: usize = 16;

/// The default for `independent`, which any one parameter that varies is enough to set.
pub fn has_no_time_order(values: &Strided, weights: Option<&[f64]>, chains: usize) -> Result<bool> {
    let (draws, mut column) = (values.draws(), Vec::new());
    for index in 0..values.columns() {
        interrupt::check()?;
        let mut is_in_order = |count| -> Result<bool> {
            let start = memory::scratch(&mut column, count)?;
            values.gather(index..index + 1, 0..count, start)?;
            let is_constant = count == draws && start.first() == start.last();
            Ok(!is_constant && batch::is_sorted_chain(start, chains))
        };
        // The first few draws rule out nearly every parameter, without a copy of the rest.
        if is_in_order(draws.min(BATCHES))? && is_in_order(draws)? {
            return Ok(true);
        }
    }
    Ok(weights.is_some_and(batch::are_lopsided))
}

/// What goes with each row of a (draw, parameter) matrix.
#[derive(Debug, Clone, Copy)]
pub struct Rows<'a> {
    /// Positive and finite.
    pub weights: Option<&'a [f64]>,
    /// The batch of each draw. Draws in different batches count as independent.
    pub batches: &'a [u8],
}

impl Rows<'_> {
    fn weight(&self, draw: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[draw])
    }

    fn batch(&self, draw: usize) -> usize {
        usize::from(self.batches[draw]) % BATCHES
    }

    fn validate(&self, draws: usize) -> Result<()> {
        if self.batches.len() == draws && self.weights.is_none_or(|w| w.len() == draws) {
            Ok(())
        } else {
            Err(Error::invalid("weights and batches must match the draws"))
        }
    }
}
