//! The distribution of a flow's noise: standard normal, with two kinds of wider draw mixed in.

use std::f64::consts::PI;

use super::NEGLIGIBLE;

/// A mixture of a standard normal, a multivariate Student t, and a normal that is wider in one
/// coordinate. The last reaches along a ridge or down a funnel while staying inside it.
pub struct Noise {
    dof: f64,
    student_scale: f64,
    /// What a squared coordinate adds to the log density when that coordinate is the wide one.
    gain: f64,
    /// The share of the normal, and that of the one-coordinate part over its standard deviation.
    shares: (f64, f64),
    normal_constant: f64,
    student_constant: f64,
}

impl Noise {
    /// `student` is that part's share, degrees of freedom and scale. `single` is the share and the
    /// standard deviation of the part with one wide coordinate.
    pub fn new(size: usize, student: (f64, f64, f64), single: (f64, f64)) -> Self {
        let (size, (share, dof, scale)) = (size as f64, student);
        Self {
            dof,
            student_scale: dof * scale * scale,
            gain: 0.5 - 0.5 / (single.1 * single.1),
            shares: (1.0 - share - single.0, single.0 / single.1),
            normal_constant: -0.5 * size * (2.0 * PI).ln(),
            student_constant: share.ln() + libm::lgamma(0.5 * (dof + size))
                - libm::lgamma(0.5 * dof)
                - 0.5 * size * (dof * PI * scale * scale).ln(),
        }
    }

    /// The log density of one row. `picks` is each coordinate's chance of being the wide one.
    #[inline]
    pub fn log_density(&self, noise: &[f64], picks: &[f64]) -> f64 {
        let (mut squares, mut largest) = (0.0, 0.0);
        for z in noise {
            squares += z * z;
            if z * z > largest {
                largest = z * z;
            }
        }
        let power = 0.5 * (self.dof + noise.len() as f64);
        let student = self.student_constant - power * (1.0 + squares / self.student_scale).ln();
        let ceiling = self.normal_constant - 0.5 * squares + self.gain * largest;
        if ceiling > student - NEGLIGIBLE {
            let terms = noise.iter().zip(picks);
            let single: f64 = terms
                .map(|(z, pick)| pick * (self.gain * (z * z - largest)).exp())
                .sum();
            let normals = self.shares.0 * (-self.gain * largest).exp() + self.shares.1 * single;
            ceiling + (normals + (student - ceiling).exp()).ln()
        } else {
            student
        }
    }
}
