//! What a bound does to a local fit.
//!
//! Near a bound, the draws under the kernel follow a truncated normal along that axis rather than a
//! normal. Truncating one axis leaves the regression of the other on it alone, so only this one
//! marginal needs correcting.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};
use std::sync::LazyLock;

/// A normal with mean 0 and sd 1 once it is truncated.
#[derive(Debug, Clone, Copy)]
struct Shape {
    /// How far its mean is from the bound. This falls to 1 as it becomes an exponential.
    clearance: f32,
    /// Its log density less the standard normal's, as a polynomial, lowest power first.
    excess: [f32; 3],
}

/// From a cut 12 sd above the parent's mean to one 4 sd below, so by rising clearance.
static SHAPES: LazyLock<Vec<Shape>> = LazyLock::new(|| {
    let shape = |step: i32| {
        let cut = 12.0 - f64::from(step) / 8.0;
        let kept = 0.5 * libm::erfc(cut * FRAC_1_SQRT_2);
        let mean = (-0.5 * cut * cut).exp() / TAU.sqrt() / kept;
        let sd = (1.0 + cut * mean - mean * mean).sqrt();
        let excess = [
            (sd / kept).ln() - 0.5 * mean * mean,
            -mean * sd,
            0.5 * (1.0 - sd * sd),
        ];
        Shape {
            clearance: ((mean - cut) / sd) as f32,
            excess: excess.map(|x| x as f32),
        }
    };
    (0..=128).map(shape).collect()
});

/// What to add to a normal log density at `z` for a bound at `-clearance`, both in standard units.
pub fn correction(z: f32, clearance: f32) -> f32 {
    if clearance > 4.0 {
        return 0.0;
    }
    let next = SHAPES.partition_point(|shape| shape.clearance < clearance);
    let next = next.clamp(1, SHAPES.len() - 1);
    let (a, b) = (SHAPES[next - 1], SHAPES[next]);
    let t = ((clearance - a.clearance) / (b.clearance - a.clearance)).clamp(0.0, 1.0);
    let [c0, c1, c2] = [0, 1, 2].map(|i| a.excess[i] + t * (b.excess[i] - a.excess[i]));
    c0 + z * (c1 + z * c2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_half_normal_is_recovered() {
        let mean = (2.0 / std::f32::consts::PI).sqrt();
        let sd = (1.0 - mean * mean).sqrt();
        for x in [0.0, 0.7, 2.0] {
            let z = (x - mean) / sd;
            let fitted = -0.5 * z * z - sd.ln() + correction(z, mean / sd);
            assert!((fitted - (2.0_f32.ln() - 0.5 * x * x)).abs() < 1e-3);
        }
    }
}
