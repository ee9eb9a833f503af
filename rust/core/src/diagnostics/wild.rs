//! A few draws so far out that they, rather than the posterior, set the mean and sd.

use super::ranked::Ranked;
use crate::Result;

/// Wild draws lie at least this many times as far from the median as any other.
const REMOTE: f64 = 10.0;
/// They are at most this many, and one more in each thousand. The steps at which a chain stays put
/// there do not count.
const FEW: usize = 3;
/// Longer stays than one in this many of all the draws are left to the checks on mixing.
const LONGEST_STAY: usize = 100;

#[derive(Debug, Default, Clone, Copy)]
pub struct Wild {
    pub count: usize,
    /// The one that lies furthest out.
    pub furthest: f64,
}

impl Wild {
    pub fn new(ranked: &Ranked) -> Result<Self> {
        let (values, median) = (ranked.sorted.values, ranked.quantile(0.5)?);
        let scale = ranked.robust_sd()?;
        let (mut low, mut high) = (0, values.len() - 1);
        let mut wild = Self::default();
        let is_finite = (values[high] - values[low]).is_finite();
        if ranked.turn.is_some() || !is_finite || scale == 0.0 {
            return Ok(wild);
        }
        let (mut variance, mut previous) = (0.0, 0.0);
        let mut arrivals = 0;
        for count in 0..=values.len() / 10 {
            let is_low = median - values[low] > values[high] - median;
            let at = if is_low { low } else { high };
            (low, high) = (
                low + usize::from(is_low),
                high.saturating_sub(usize::from(!is_low)),
            );
            let distance = (values[at] - median).abs() / scale;
            // A heavy tail leaves long gaps by itself, the longer the further out it reaches.
            let is_remote = previous > distance * REMOTE.max(2.0 * distance);
            if count == 0 {
                wild.furthest = values[at];
            } else if is_remote && variance > 3.0 {
                wild.count = count; // they at least double the sd
            }
            variance +=
                ranked.weights.map_or(1.0, |weights| weights[at]) / ranked.total * distance.powi(2);
            previous = distance;
            let draw = ranked.sorted.order[at] as usize;
            let stays = draw > 0 && ranked.line[draw - 1] == values[at];
            arrivals += usize::from(!stays || count >= values.len() / LONGEST_STAY);
            if arrivals > FEW + values.len() / 1000 {
                break;
            }
        }
        Ok(wild)
    }
}
