//! Rank normalisation: each draw becomes the normal quantile of its rank.

use super::ranked::Ranked;
use super::split::Split;
use super::sums;
use crate::interval::{Method, width};
use crate::order::Sorted;
use crate::{Result, Share, interrupt, memory};

#[derive(Debug, Default)]
pub struct Scorer {
    kept: Sequence,
    in_half: Vec<bool>,
    buffers: Buffers,
}

#[derive(Debug, Default)]
struct Sequence {
    values: Vec<f64>,
    order: Vec<u32>,
}

#[derive(Debug, Default)]
struct Buffers {
    folded: Sequence,
    /// The score of each whole and half rank, from the first to the last.
    table: Vec<f64>,
    scores: Vec<f64>,
}

/// The order of the draws that are in some half of a chain.
pub struct Ranks<'a> {
    sorted: Sorted<'a>,
    median: f64,
    /// In time order.
    weights: Option<&'a [f64]>,
    folded: &'a mut Sequence,
    table: &'a [f64],
    scores: &'a mut [f64],
}

impl Scorer {
    /// `split` must have a chain.
    pub fn ranks<'a>(&'a mut self, ranked: &Ranked<'a>, split: &Split<'a>) -> Result<Ranks<'a>> {
        let (mut sorted, all, n) = (ranked.sorted, ranked.line.len(), split.draws);
        let scores = memory::scratch(&mut self.buffers.scores, all)?;
        if n < all {
            scores.fill(0.0);
            let in_half = memory::scratch(&mut self.in_half, all)?;
            in_half.fill(false);
            for half in &split.halves {
                in_half[half.clone()].fill(true);
            }
            let values = memory::scratch(&mut self.kept.values, n + 1)?;
            let order = memory::scratch(&mut self.kept.order, n + 1)?;
            let mut kept = 0;
            for (&value, &draw) in sorted.values.iter().zip(sorted.order) {
                (values[kept], order[kept]) = (value, draw);
                kept += usize::from(in_half[draw as usize]);
            }
            sorted = Sorted {
                values: &values[..n],
                order: &order[..n],
            };
        }
        if self.buffers.table.len() != 2 * n - 1 {
            fill_table(&mut self.buffers.table, n)?;
        }
        Ok(Ranks {
            sorted,
            median: match split.weights {
                None => sorted.values[n / 2 - 1].midpoint(sorted.values[n / 2]),
                Some(_) => ranked.ordered.quantile(Share::HALF, Method::InvertedCdf),
            },
            weights: split.weights,
            folded: &mut self.buffers.folded,
            table: &self.buffers.table,
            scores,
        })
    }
}

impl Ranks<'_> {
    /// The score of each draw, in time order; zero for a draw in no half.
    pub fn bulk(&mut self) -> Result<&[f64]> {
        scatter(self.sorted, self.weights, self.table, self.scores)?;
        Ok(self.scores)
    }

    /// The score of each draw's distance from the median. Those distances fall and then rise along
    /// the sorted draws, so merging from both ends orders them with no second sort.
    pub fn folded(&mut self) -> Result<&[f64]> {
        let (sorted, n) = (self.sorted, self.sorted.values.len());
        let values = memory::scratch(&mut self.folded.values, n)?;
        let order = memory::scratch(&mut self.folded.order, n)?;
        let (mut low, mut high) = (0, n - 1);
        for (value, draw) in values.iter_mut().zip(order.iter_mut()).rev() {
            let below = width(sorted.values[low], self.median);
            let above = width(self.median, sorted.values[high]);
            let takes_low = below >= above || low == high;
            *value = if below >= above { below } else { above };
            *draw = sorted.order[if takes_low { low } else { high }];
            low += usize::from(takes_low);
            high -= usize::from(!takes_low);
        }
        scatter(
            Sorted { values, order },
            self.weights,
            self.table,
            self.scores,
        )?;
        Ok(self.scores)
    }
}

/// Writes each draw's score to its place in time. Equal draws share the score of their mean rank.
fn scatter(
    sorted: Sorted,
    weights: Option<&[f64]>,
    table: &[f64],
    scores: &mut [f64],
) -> Result<()> {
    interrupt::check()?;
    let steps = table.len() as f64 / sums::total(scores.len(), weights);
    let (mut first, mut below) = (0, 0.0);
    for ties in sorted.values.chunk_by(|a, b| a == b) {
        let draws = &sorted.order[first..first + ties.len()];
        let score = match weights {
            None => table[2 * first + ties.len() - 1],
            Some(weights) => {
                let weight: f64 = draws.iter().map(|&draw| weights[draw as usize]).sum();
                below += weight;
                table[(((below - weight / 2.0) * steps) as usize).min(table.len() - 1)]
            }
        };
        for &draw in draws {
            scores[draw as usize] = score;
        }
        first += ties.len();
    }
    Ok(())
}

/// Blom's scores for `n` draws.
fn fill_table(table: &mut Vec<f64>, n: usize) -> Result<()> {
    memory::resize(table, 2 * n - 1, 0.0)?;
    let (lower, upper) = table.split_at_mut(n - 1);
    upper[0] = 0.0;
    for (step, (low, high)) in lower.iter_mut().zip(upper.iter_mut().rev()).enumerate() {
        *low = normal_quantile((step as f64 / 2.0 + 0.625) / (n as f64 + 0.25));
        *high = -*low;
    }
    Ok(())
}

/// Wichura's algorithm AS 241, without its branch for tails under 1e-11, which no rank reaches.
fn normal_quantile(p: f64) -> f64 {
    /// The coefficients of a numerator and a denominator, highest power first.
    type Rational = [(f64, f64); 8];
    const CENTRE: Rational = [
        (2509.0809287301227, 5226.495278852854),
        (33430.57558358813, 28729.085735721943),
        (67265.7709270087, 39307.89580009271),
        (45921.95393154987, 21213.794301586597),
        (13731.69376550946, 5394.196021424751),
        (1971.5909503065513, 687.1870074920579),
        (133.14166789178438, 42.31333070160091),
        (3.3871328727963665, 1.0),
    ];
    const TAIL: Rational = [
        (7.745450142783414e-4, 1.0507500716444169e-9),
        (0.022723844989269184, 5.475938084995345e-4),
        (0.2417807251774506, 0.015198666563616457),
        (1.2704582524523684, 0.14810397642748008),
        (3.6478483247632045, 0.6897673349851),
        (5.769497221460691, 1.6763848301838038),
        (4.630337846156546, 2.053191626637759),
        (1.4234371107496835, 1.0),
    ];
    let evaluate = |rational: Rational, x: f64| {
        let horner = |(a, b), (c, d)| (a * x + c, b * x + d);
        let (numerator, denominator) = rational.into_iter().fold((0.0, 0.0), horner);
        numerator / denominator
    };
    let q = p - 0.5;
    if q.abs() <= 0.425 {
        q * evaluate(CENTRE, 0.180625 - q * q)
    } else {
        evaluate(TAIL, (-p.min(1.0 - p).ln()).sqrt() - 1.6).copysign(q)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn normal_quantile_inverts_the_distribution_function() {
        for p in [1e-10, 1e-4, 0.07, 0.08, 0.3, 0.5, 0.9, 0.999] {
            let back = libm::erfc(-normal_quantile(p) / 2_f64.sqrt()) / 2.0;
            assert!((back / p - 1.0).abs() < 1e-13, "{p}");
        }
    }
}
