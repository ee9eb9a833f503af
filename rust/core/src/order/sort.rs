//! The full order of one parameter's draws.

use crate::{Result, memory};

/// Draws in ascending order, with where each came from.
#[derive(Debug, Clone, Copy)]
pub struct Sorted<'a> {
    pub values: &'a [f64],
    /// `values[i]` is the input's element `order[i]`. Equal draws keep their input order.
    pub order: &'a [u32],
}

/// Sorts, reusing its buffers from call to call. The input must hold no NaN.
#[derive(Debug, Default)]
pub struct Sorter {
    values: Vec<f64>,
    order: Vec<u32>,
}

impl Sorter {
    pub fn sort(&mut self, values: &[f64]) -> Result<Sorted<'_>> {
        memory::refill(&mut self.order, 0..values.len() as u32)?;
        self.order.sort_unstable_by(|&a, &b| {
            (values[a as usize] + 0.0)
                .total_cmp(&(values[b as usize] + 0.0))
                .then(a.cmp(&b))
        });
        memory::refill(
            &mut self.values,
            self.order.iter().map(|&i| values[i as usize]),
        )?;
        Ok(Sorted {
            values: &self.values,
            order: &self.order,
        })
    }
}
