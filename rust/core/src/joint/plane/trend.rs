//! How the location and spread of one coordinate, the follower, change with the other, the leader.
//!
//! Taking this away straightens ridges and bananas and opens the necks of funnels. It is only a
//! change of coordinates, so whatever it misses is left to the local fits.

use super::approx;

/// The degrees of freedom of the Student t residuals, which keep outliers from steering the fit.
const FREEDOM: f64 = 5.0;

/// Rounds of reweighting for each model.
const ROUNDS: usize = 5;

/// Log likelihood per draw that a richer model must add: as much as a correlation of 0.4 does.
const WORTHWHILE: f64 = 0.09;

/// Standardised coordinates of a draw.
#[derive(Debug, Clone, Copy)]
pub struct Pair {
    pub leader: f64,
    /// The leader with its tails drawn in, so that its square and its exponential stay modest.
    pub tamed: f64,
    pub follower: f64,
}

/// The follower is near `level + slope * leader + bow * tamed²`, and its spread about that is
/// proportional to `exp(flare * tamed)`.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Trend {
    pub level: f64,
    pub slope: f64,
    pub bow: f64,
    pub flare: f64,
}

impl Trend {
    /// The simplest trend that does about as well as any, and the log likelihood per draw that it
    /// gains over none.
    pub fn fit(pairs: &[Pair], may_curve: bool) -> (Self, f64) {
        let mut model = Model {
            pairs,
            trend: Self::default(),
            variance: 1.0,
        };
        let flat = model.improve(1);
        let (mut best, mut gain) = (Self::default(), 0.0);
        for terms in 2..=2 + usize::from(may_curve) {
            let gained = model.improve(terms) - flat;
            if gained > gain + WORTHWHILE + terms as f64 / pairs.len() as f64 {
                (best, gain) = (model.trend, gained);
            }
        }
        (best, gain)
    }

    /// What is left of the follower without the trend.
    #[inline(always)]
    pub fn residual(&self, pair: Pair) -> f64 {
        (pair.follower - self.location(pair)) * self.shrinkage(pair.tamed)
    }

    /// The follower, given a pair that holds its residual instead.
    pub fn restore(&self, pair: Pair) -> f64 {
        pair.follower / self.shrinkage(pair.tamed) + self.location(pair)
    }

    #[inline(always)]
    fn location(&self, pair: Pair) -> f64 {
        self.level + self.slope * pair.leader + self.bow * pair.tamed * pair.tamed
    }

    #[inline(always)]
    fn shrinkage(&self, tamed: f64) -> f64 {
        approx::exp((-self.flare * tamed) as f32).into()
    }
}

/// A fit in progress.
struct Model<'a> {
    pairs: &'a [Pair],
    trend: Trend,
    /// The squared scale of the residuals.
    variance: f64,
}

impl Model<'_> {
    /// Fits the first `terms` terms of the location, and with the third the flare. Returns the log
    /// likelihood per draw.
    fn improve(&mut self, terms: usize) -> f64 {
        for _ in 0..ROUNDS {
            self.relocate(terms);
            self.rescale(terms == 3);
        }
        let each = |&pair: &Pair| {
            let square = self.trend.residual(pair).powi(2) / self.variance;
            -0.5 * (FREEDOM + 1.0) * f64::from(approx::ln((1.0 + square / FREEDOM) as f32))
                - self.trend.flare * pair.tamed
        };
        self.pairs.iter().map(each).sum::<f64>() / self.pairs.len() as f64
            - 0.5 * self.variance.ln()
    }

    fn weight(&self, residual: f64) -> f64 {
        (FREEDOM + 1.0) / (FREEDOM + residual * residual / self.variance)
    }

    /// One step of weighted least squares. It is on the residuals, to keep a thin ridge's precision.
    fn relocate(&mut self, terms: usize) {
        let mut system = [[0.0; 4]; 3];
        for &pair in self.pairs {
            let shrinkage = self.trend.shrinkage(pair.tamed);
            let error = pair.follower - self.trend.location(pair);
            let leverage = 16.0 + pair.leader * pair.leader;
            let weight = self.weight(error * shrinkage) * shrinkage * shrinkage / leverage;
            let row = [1.0, pair.leader, pair.tamed * pair.tamed, error];
            for (sums, term) in system.iter_mut().zip(row) {
                sums.iter_mut()
                    .zip(row)
                    .for_each(|(sum, x)| *sum += weight * term * x);
            }
        }
        // Gauss-Jordan elimination, which needs no pivoting on normal equations.
        let mut steps = [0.0; 3];
        for i in 0..terms {
            let pivot = system[i].map(|x| x / system[i][i]);
            system = system.map(|row| std::array::from_fn(|j| row[j] - row[i] * pivot[j]));
            system[i] = pivot;
        }
        (0..terms).for_each(|i| steps[i] = system[i][3]);
        self.trend.level += steps[0];
        self.trend.slope += steps[1];
        self.trend.bow += steps[2];
    }

    /// An EM step for the variance, and one of Fisher scoring for the flare.
    fn rescale(&mut self, with_flare: bool) {
        let mut sums = [0.0; 4];
        for &pair in self.pairs {
            let residual = self.trend.residual(pair);
            let square = self.weight(residual) * residual * residual;
            let terms = [
                square,
                square * pair.tamed,
                pair.tamed,
                pair.tamed * pair.tamed,
            ];
            sums.iter_mut()
                .zip(terms)
                .for_each(|(sum, term)| *sum += term);
        }
        let [square, moment, mean, second] = sums.map(|sum| sum / self.pairs.len() as f64);
        self.variance = square.max(1e-40);
        if with_flare {
            let information = 2.0 * FREEDOM / (FREEDOM + 3.0) * (second - mean * mean);
            let step = ((moment / self.variance - mean) / information).clamp(-1.0, 1.0);
            self.trend.flare += step;
            self.variance *= (-2.0 * step * mean).exp();
        }
    }
}
