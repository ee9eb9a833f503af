//! Whether all the chains move on together over time, as they do before burn-in is over.

use super::split::Split;

const BATCHES: usize = 16;
/// The first batches hold any transient, so they are no measure of noise.
const EARLY: usize = 4;

/// How far the start of the chains lies from their last half, as in Geweke (1992). The start is
/// their first sixteenth, eighth, quarter or half, whichever differs most.
#[derive(Debug, Clone, Copy)]
pub struct Drift {
    /// Times the root of the effective size, this is in standard errors. That makes a sound test,
    /// but a weak one, because drift itself lowers the effective size.
    pub shift: f64,
    /// In standard errors by the steps between batches, which drift hardly inflates. It also grows
    /// under slow mixing, so it can only explain trouble that was found otherwise.
    pub trend: f64,
}

impl Drift {
    pub const UNKNOWN: Self = Self {
        shift: f64::NAN,
        trend: f64::NAN,
    };

    /// `scores` has a value for each draw, with a variance near one.
    pub fn of_series(scores: &[f64], split: &Split) -> Self {
        if split.longest() < BATCHES || split.is_constant(scores) {
            return Self::UNKNOWN;
        }
        let mut batches = [(0.0, 0.0); BATCHES];
        let mut start = 0;
        for &length in split.column.chains {
            for (batch, (sum, weight)) in batches.iter_mut().enumerate() {
                let [from, to] = [batch, batch + 1].map(|edge| start + edge * length / BATCHES);
                let stretch = split.stretch(scores, from..to);
                *sum += stretch.sum();
                *weight += stretch.weight();
            }
            start += length;
        }
        let means = batches.map(|(sum, weight)| sum / weight);
        let mean = |batches: &[f64]| batches.iter().sum::<f64>() / batches.len() as f64;
        let late = mean(&means[BATCHES / 2..]);
        let contrasts = [1, 2, 4, 8].map(|first| {
            (mean(&means[..first]) - late).abs() / (BATCHES as f64 / first as f64 + 2.0).sqrt()
        });
        let shift = contrasts.into_iter().fold(0.0, f64::max);
        let steps: [f64; BATCHES - EARLY] =
            std::array::from_fn(|i| (means[EARLY + i] - means[EARLY + i - 1]).powi(2) / 2.0);
        Self {
            shift,
            trend: shift / (mean(&steps) / BATCHES as f64).sqrt(),
        }
    }

    pub fn max(self, other: Self) -> Self {
        Self {
            shift: self.shift.max(other.shift),
            trend: self.trend.max(other.trend),
        }
    }
}
