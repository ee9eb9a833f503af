//! Intervals of draws that are already in full order.

use super::{Method, width};
use crate::{Prob, Result, Share, memory};

/// Ascending draws, at least one, with the running sum of their weights if they have any.
#[derive(Debug, Clone, Copy)]
pub struct Ordered<'a> {
    values: &'a [f64],
    /// `cumulative[i]` is the weight of the first `i` draws.
    cumulative: Option<&'a [f64]>,
}

impl<'a> Ordered<'a> {
    pub fn unweighted(values: &'a [f64]) -> Self {
        Self {
            values,
            cumulative: None,
        }
    }

    /// `weights` are positive and in the order of `values`; `buffer` receives their running sum.
    pub fn weighted(
        values: &'a [f64],
        weights: impl Iterator<Item = f64>,
        buffer: &'a mut Vec<f64>,
    ) -> Result<Self> {
        let cumulative = memory::scratch(buffer, values.len() + 1)?;
        cumulative[0] = 0.0;
        // The rounding error of each addition is carried along, so that the sums do not drift.
        let (mut sum, mut lost) = (0.0, 0.0);
        for (slot, weight) in cumulative[1..].iter_mut().zip(weights) {
            let next = sum + weight;
            let added = next - sum;
            lost += (sum - (next - added)) + (weight - added);
            sum = next;
            *slot = sum + lost;
        }
        Ok(Self {
            values,
            cumulative: Some(cumulative),
        })
    }

    /// With weights, the method is always the inverted CDF.
    pub fn quantile(&self, q: Share, method: Method) -> f64 {
        let n = self.values.len();
        match self.cumulative {
            None => {
                let position = method.position(q, n);
                position.between(
                    self.values[position.rank],
                    self.values[position.last_rank()],
                )
            }
            Some(_) if q.is_all() => self.values[n - 1],
            Some(cumulative) => {
                let needed = q.weight_of(cumulative[n]);
                self.values[cumulative[1..n].partition_point(|&held| held < needed)]
            }
        }
    }

    pub fn eti(&self, prob: Prob, method: Method) -> [f64; 2] {
        prob.tails().map(|q| self.quantile(q, method))
    }

    /// The ends of the narrowest run that holds `prob`; the lowest on a tie.
    pub fn hpd(&self, prob: Prob) -> [f64; 2] {
        self.window(prob).map(|rank| self.values[rank])
    }

    /// The ranks of the ends of [`hpd`](Self::hpd).
    pub fn window(&self, prob: Prob) -> [usize; 2] {
        let (values, n) = (self.values, self.values.len());
        let mut best = (f64::NAN, [0, n - 1]);
        let mut consider = |first: usize, last: usize| {
            let width = width(values[first], values[last]);
            if width < best.0 || best.0.is_nan() {
                best = (width, [first, last]);
            }
        };
        match self.cumulative {
            None => {
                let count = prob.count(n);
                (0..=n - count).for_each(|first| consider(first, first + count - 1));
            }
            Some(_) if prob.share().is_all() => {}
            Some(cumulative) => {
                let needed = prob.share().weight_of(cumulative[n]);
                let mut last = 0;
                for first in 0..n {
                    last = last.max(first);
                    while last < n && cumulative[last + 1] - cumulative[first] < needed {
                        last += 1;
                    }
                    if last == n {
                        break;
                    }
                    consider(first, last);
                }
            }
        }
        best.1
    }
}
