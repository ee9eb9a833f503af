//! One axis of a frame: a monotone map from a coordinate onto the unit interval.

use super::approx;
use super::subsample::Line;

#[derive(Debug, Clone, Copy, Default)]
pub struct Axis {
    pub center: f64,
    pub scale: f64,
    /// Where the warp is linear, and how soon it bends; zero for no warp.
    pub peak: f64,
    pub bend: f64,
    /// What is mapped to the unit interval, in warped units.
    pub start: f64,
    pub length: f64,
}

impl Axis {
    /// An axis that only standardises.
    pub fn new(line: &Line) -> Self {
        Self {
            center: line.quantile(0.5),
            scale: line.spread(),
            ..Self::default()
        }
    }

    #[inline(always)]
    pub fn standardise(&self, x: f64) -> f64 {
        (x - self.center) * self.scale.recip()
    }

    /// An inverse hyperbolic sine, which draws in long tails.
    #[inline(always)]
    pub fn warp(&self, z: f64) -> f64 {
        if self.bend == 0.0 {
            return z;
        }
        let z = (((z - self.peak) * self.bend) as f32).clamp(-1e18, 1e18);
        f64::from(approx::ln(z.abs() + (z * z + 1.0).sqrt()).copysign(z)) * self.bend.recip()
    }

    #[inline(always)]
    pub fn warp_all(self, values: &mut [f64]) {
        if self.bend != 0.0 {
            for z in values {
                *z = self.warp(*z);
            }
        }
    }

    pub fn unwarp(&self, u: f64) -> f64 {
        if self.bend == 0.0 {
            u
        } else {
            (u * self.bend).sinh() / self.bend + self.peak
        }
    }

    /// The axis bent just enough that the tails of `line` are not much longer than a normal's.
    pub fn tamed(mut self, line: &Line) -> Self {
        /// The middle 98% of a normal is 3.45 times as wide as its middle half.
        const LONGEST: f64 = 4.3;
        (self.peak, self.bend) = (line.peak(), 0.0);
        let (outer, inner) = (line.trimmed(0.01), line.trimmed(0.25));
        for step in 0..48 {
            let width = |ends: [f64; 2]| self.warp(ends[1]) - self.warp(ends[0]);
            if width(outer) <= LONGEST * width(inner) || inner[0] == inner[1] {
                break;
            }
            self.bend = 0.25 * 1.25_f64.powi(step) / line.spread();
        }
        self
    }
}
