//! Spreading counts and rounded draws over their cells, so that they do not pass for spikes.

use super::subsample::Line;
use super::{Bounds, Point};
use crate::sampling::lattice;
use crate::{Result, memory};

/// Steps of the additive sequence, from the plastic number, that fills a square most evenly.
const STEPS: [f64; 2] = [0.754_877_666_246_692_7, 0.569_840_290_998_053_3];

/// The points with each coordinate that takes evenly spaced values spread, if there is one.
pub fn spread(points: &[Point], subsample: &[Point], bounds: Bounds) -> Result<Option<Vec<Point>>> {
    let steps = [0, 1].map(|axis| lattice::step(&Line::new(subsample, |point| point[axis]).0));
    if steps == [None; 2] {
        return Ok(None);
    }
    let moved = |(index, point): (usize, &Point)| {
        [0, 1].map(|axis| {
            let (half, [lower, upper]) = (steps[axis].unwrap_or(0.0) / 2.0, bounds[axis]);
            let (from, to) = (
                (point[axis] - half).max(lower),
                (point[axis] + half).min(upper),
            );
            from + (to - from) * ((index + 1) as f64 * STEPS[axis]).fract()
        })
    };
    memory::collect(points.iter().enumerate().map(moved)).map(Some)
}
