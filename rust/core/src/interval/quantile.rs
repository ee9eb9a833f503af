//! Which ranks a quantile needs, and what it makes of their values.

use std::ops::RangeInclusive;

use crate::Share;

/// How a quantile is read off the sorted draws.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Method {
    /// Hyndman and Fan's type 7.
    Linear,
    /// Their type 1: the lowest draw with at least `q` of the draws at or below it.
    InvertedCdf,
    /// The draw of rank `q n`, rounded away from the median.
    Order,
}

/// A place among the sorted draws: `fraction` of the way from `rank`, counted from zero, to the next.
#[derive(Debug, Clone, Copy)]
pub struct Position {
    rank: usize,
    fraction: f64,
}

impl Method {
    /// Counts are not interpolated, and weights have a meaning only for the inverted CDF.
    pub fn default_for(discrete: bool, weighted: bool) -> Self {
        if discrete || weighted {
            Self::InvertedCdf
        } else {
            Self::Linear
        }
    }

    pub fn position(self, q: Share, n: usize) -> Position {
        let count = match self {
            Self::Linear => {
                let (rank, fraction) = q.of(n - 1);
                return Position { rank, fraction };
            }
            Self::Order if q.of(2).0 == 0 => q.of(n).0,
            Self::Order | Self::InvertedCdf => q.ceil_of(n),
        };
        Position {
            rank: count.max(1) - 1,
            fraction: 0.0,
        }
    }
}

impl Position {
    /// The one or two ranks that the quantile reads.
    pub fn ranks(self) -> RangeInclusive<usize> {
        self.rank..=self.rank + usize::from(self.fraction > 0.0)
    }

    /// The quantile, given the draws at the first and last of its ranks.
    pub fn between(self, below: f64, above: f64) -> f64 {
        let (gap, t) = (above - below, self.fraction);
        if below == above {
            below
        } else if gap.is_finite() {
            // Stepping from the nearer draw keeps the result between the two.
            if t < 0.5 {
                below + gap * t
            } else {
                above - gap * (1.0 - t)
            }
        } else if below.is_finite() && above.is_finite() {
            below * (1.0 - t) + above * t
        } else if above.is_finite() || (below.is_infinite() && t < 0.5) {
            below
        } else {
            above
        }
    }
}
