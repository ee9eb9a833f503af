//! The sampler's proposal distribution: a mixture of autoregressive flows.
//!
//! A [`Flow`] is an invertible map from points to noise, and [`Noise`] is the distribution of that
//! noise. Together they give a density that can be both drawn from and evaluated, which is what an
//! independence proposal and an importance weight need. Flows are fitted in Python; the loops over
//! points, flows and coordinates are here.

mod flow;
mod noise;

pub use flow::{Flow, FlowParts, KNOTS, basis};
pub use noise::Noise;

/// Flows of the same size, each with a weight. Points and noise are rows, laid end to end.
pub struct Mixture {
    pub flows: Vec<Flow>,
    pub log_weights: Vec<f64>,
    pub noise: Noise,
    pub size: usize,
}

/// A term this far below the greatest adds less than rounding to a sum of exponentials.
const NEGLIGIBLE: f64 = 37.0;

impl Mixture {
    /// The noise of each point, under the flow that its label picks.
    pub fn forward(&self, points: &[f64], labels: &[usize]) -> Vec<f64> {
        let (mut noise, mut work) = (vec![0.0; points.len()], Vec::new());
        let rows = points.chunks(self.size).zip(noise.chunks_mut(self.size));
        for ((point, row), &label) in rows.zip(labels) {
            self.flows[label].forward(point, row, &mut work);
        }
        noise
    }

    /// The point of each row of noise, under the flow that its label picks.
    pub fn inverse(&self, noise: &[f64], labels: &[usize]) -> Vec<f64> {
        let (mut points, mut work) = (vec![0.0; noise.len()], Vec::new());
        let rows = noise.chunks(self.size).zip(points.chunks_mut(self.size));
        for ((row, point), &label) in rows.zip(labels) {
            self.flows[label].inverse(row, point, &mut work);
        }
        points
    }

    /// The log density of each row of noise, for the flow that its label picks.
    pub fn noise_log_density(&self, noise: &[f64], labels: &[usize]) -> Vec<f64> {
        let rows = noise.chunks(self.size).zip(labels);
        rows.map(|(row, &label)| self.noise.log_density(row, self.flows[label].picks()))
            .collect()
    }

    /// The log density at each point, and a flow drawn by its share of that density, given a
    /// uniform number for each point. Where floats overflow, the log density is −∞.
    pub fn evaluate(&self, points: &[f64], uniforms: &[f64]) -> (Vec<f64>, Vec<usize>) {
        let (mut noise, mut work) = (vec![0.0; self.size], Vec::new());
        let mut terms = vec![0.0; self.flows.len()];
        let rows = points.chunks(self.size).zip(uniforms);
        rows.map(|(point, uniform)| {
            for ((term, flow), weight) in terms.iter_mut().zip(&self.flows).zip(&self.log_weights) {
                let log_jacobian = flow.forward(point, &mut noise, &mut work);
                *term = weight + log_jacobian + self.noise.log_density(&noise, flow.picks());
            }
            let top = terms.iter().copied().fold(f64::NEG_INFINITY, f64::max);
            let mut total = 0.0;
            for term in &mut terms {
                if *term > top - NEGLIGIBLE {
                    total += (*term - top).exp();
                }
                *term = total;
            }
            let label = terms.partition_point(|&below| below <= uniform * total);
            (top + total.ln(), label.min(terms.len() - 1))
        })
        .unzip()
    }

    /// For each point, the greatest over the flows of the log weight less half the squared length
    /// of the noise, and the flow that gives it. If each flow is the Gaussian around a peak and its
    /// log weight is the peak's height, this is the log density that the peaks predict.
    pub fn nearest(&self, points: &[f64]) -> (Vec<f64>, Vec<usize>) {
        let (mut noise, mut work) = (vec![0.0; self.size], Vec::new());
        let rows = points.chunks(self.size).map(|point| {
            let mut best = (f64::NEG_INFINITY, 0);
            for (label, (flow, &weight)) in self.flows.iter().zip(&self.log_weights).enumerate() {
                if weight > best.0 {
                    flow.forward(point, &mut noise, &mut work);
                    let height = weight - 0.5 * dot(&noise, &noise);
                    if height > best.0 {
                        best = (height, label);
                    }
                }
            }
            best
        });
        rows.unzip()
    }
}

/// The inner product over the length of `short`. Separate sums let the compiler vectorise it.
#[inline]
fn dot(short: &[f64], long: &[f64]) -> f64 {
    let (left, right) = (short.chunks_exact(8), long[..short.len()].chunks_exact(8));
    let rest = left.remainder().iter().zip(right.remainder());
    let total: f64 = rest.map(|(a, b)| a * b).sum();
    if short.len() < 8 {
        return total;
    }
    let mut sums = [0.0; 8];
    for (a, b) in left.zip(right) {
        for lane in 0..8 {
            sums[lane] += a[lane] * b[lane];
        }
    }
    total + sums.iter().sum::<f64>()
}
