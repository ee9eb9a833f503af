//! Shortest intervals of the Poisson, binomial and negative binomial distributions.
//!
//! Each of their probabilities follows from its neighbour's by one ratio (Panjer's recursion), so
//! listing them all costs less than one call of a quantile function.

use crate::{Result, interrupt, memory};

/// Beyond this many values on one side of the mode, bisection is quicker than listing.
const REACH: usize = 8192;
/// A probability this small beside the mode's adds nothing to a sum.
const NEGLIGIBLE: f64 = 1e-18;

/// A distribution on 0, 1, 2... in which P(k) / P(k − 1) = `scale` · (`offset` + `sign` · k) / k.
#[derive(Clone, Copy)]
pub struct Counts {
    pub scale: f64,
    pub offset: f64,
    pub sign: f64,
}

/// For each distribution, the ends of the lowest of the narrowest runs that hold `prob`. They are
/// NaN for one that is too wide to list.
pub fn shortest(batch: impl Iterator<Item = Counts>, prob: f64) -> Result<Vec<f64>> {
    let (mut ends, mut masses) = (Vec::new(), Vec::new());
    for (at, counts) in batch.enumerate() {
        if at % 256 == 255 {
            interrupt::check()?;
        }
        let pair = counts.list(&mut masses).map(|(first, mode)| {
            shortest_run(&masses, mode, prob).map(|position| first + position as f64)
        });
        memory::append(&mut ends, &pair.unwrap_or([f64::NAN; 2]))?;
    }
    Ok(ends)
}

impl Counts {
    /// Lists the probabilities, up to a factor. Returns the first value and the mode's position.
    fn list(self, masses: &mut Vec<f64>) -> Option<(f64, usize)> {
        let numerator = |k: f64| self.scale * (self.offset + self.sign * k);
        let peak = (self.scale * self.offset / (1.0 - self.scale * self.sign)).floor();
        if peak.is_nan() || peak > 1e15 {
            return None;
        }
        let peak = peak.max(0.0);
        masses.clear();
        walk(masses, peak, -1.0, |k| k / numerator(k))?;
        masses.reverse();
        let mode = masses.len();
        masses.push(1.0);
        walk(masses, peak + 1.0, 1.0, |k| numerator(k) / k)?;
        Some((peak - mode as f64, mode))
    }
}

/// Appends the running products of `ratio`, from `k` on, until they are negligible.
fn walk(masses: &mut Vec<f64>, mut k: f64, step: f64, ratio: impl Fn(f64) -> f64) -> Option<()> {
    let mut mass = 1.0;
    for _ in 0..REACH {
        mass *= ratio(k);
        if k == 0.0 || mass < NEGLIGIBLE {
            return Some(());
        }
        masses.push(mass);
        k += step;
    }
    None
}

/// The first and last position of the run, in masses that rise to `mode` and then fall.
fn shortest_run(masses: &[f64], mode: usize, prob: f64) -> [usize; 2] {
    // Trimming the tails, rather than growing the run, keeps a level close to 1 accurate.
    let mut spare = (1.0 - prob) * masses.iter().sum::<f64>();
    let (mut first, mut last) = (0, masses.len() - 1);
    while first < last {
        let from_below = last == mode || (first < mode && masses[first] < masses[last]);
        let lightest = masses[if from_below { first } else { last }];
        if lightest > spare {
            break;
        }
        spare -= lightest;
        first += usize::from(from_below);
        last -= usize::from(!from_below);
    }
    // That is the most probable run of its length, but a lower one may hold enough too.
    while first > 0 && masses[last] - masses[first - 1] <= spare {
        spare -= masses[last] - masses[first - 1];
        (first, last) = (first - 1, last - 1);
    }
    [first, last]
}
