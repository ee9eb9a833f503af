//! Answers a request for each parameter of some blocks.

use super::circle::{Turn, resultant};
use super::{Method, Ordered};
use crate::batch::{self, Block};
use crate::order::Sorter;
use crate::{Prob, Result, Share, memory};

/// What to compute for each parameter.
#[derive(Debug, Clone, Copy)]
pub enum Request<'a> {
    /// The lower end at each level, then the upper end at each.
    Hpd(&'a [Prob]),
    /// `None` picks the method that suits the block.
    Quantiles(&'a [Share], Option<Method>),
}

impl Request<'_> {
    /// The number of results per parameter.
    pub fn width(&self) -> usize {
        match self {
            Self::Hpd(probs) => 2 * probs.len(),
            Self::Quantiles(shares, _) => shares.len(),
        }
    }
}

/// One row of results per parameter, end to end.
pub fn evaluate(blocks: &[Block], request: Request) -> Result<Vec<f64>> {
    type Scratch = (Sorter, Vec<f64>, Vec<f64>);
    batch::map_rows(
        blocks,
        request.width(),
        |column, scratch: &mut Scratch, row| {
            let (sorter, wrapped, cumulative) = scratch;
            let turn = column
                .period
                .map(|period| Turn::reporting(column.values, period))
                .transpose()?;
            memory::refill(
                wrapped,
                column.values.iter().map(|&x| turn.map_or(x, |t| t.wrap(x))),
            )?;
            let sorted = sorter.sort(wrapped)?;
            let mut ordered = match column.weights {
                None => Ordered::unweighted(sorted.values),
                Some(w) => Ordered::weighted(
                    sorted.values,
                    sorted.order.iter().map(|&i| w[i as usize]),
                    cumulative,
                )?,
            };
            if let Some(turn) = turn {
                ordered = ordered.on_circle(
                    turn,
                    resultant(column.values, column.weights, turn.period).0,
                );
            }
            match request {
                Request::Hpd(probs) => {
                    for (level, &prob) in probs.iter().enumerate() {
                        [row[level], row[probs.len() + level]] = ordered.hpd(prob);
                    }
                }
                Request::Quantiles(shares, method) => {
                    let method = method.unwrap_or(Method::default_for(column.discrete, false));
                    for (slot, &q) in row.iter_mut().zip(shares) {
                        *slot = ordered.quantile(q, method);
                    }
                }
            }
            Ok(())
        },
    )
}
