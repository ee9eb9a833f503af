//! Spreading counts and rounded draws over their cells, so that they do not pass for spikes.

use super::islands::Draw;
use super::sketch::Line;
use super::{Bounds, Point};

/// Steps of the additive sequence, from the plastic number, that fills a square most evenly.
const STEPS: [f64; 2] = [0.754_877_666_246_692_7, 0.569_840_290_998_053_3];

/// Spreads each coordinate that takes evenly spaced values. Returns whether there was one.
pub fn spread(draws: &mut [Draw], sketch: &[Point], bounds: Bounds) -> bool {
    let mut any = false;
    for axis in 0..2 {
        let Some(step) = step(Line::new(sketch, |point| point[axis])) else {
            continue;
        };
        any = true;
        let [lower, upper] = bounds[axis];
        for (index, draw) in draws.iter_mut().enumerate() {
            let value = &mut draw.point[axis];
            let (from, to) = (
                (*value - step / 2.0).max(lower),
                (*value + step / 2.0).min(upper),
            );
            *value = from + (to - from) * ((index + 1) as f64 * STEPS[axis]).fract();
        }
    }
    any
}

/// The spacing of values that often repeat and lie on an even grid.
fn step(Line(values): Line) -> Option<f64> {
    let gaps = values.windows(2).map(|pair| pair[1] - pair[0]);
    let gaps = gaps.filter(|&gap| gap > 0.0);
    if 2 * gaps.clone().count() > values.len() {
        return None;
    }
    let step = gaps.clone().min_by(f64::total_cmp)?;
    let is_whole = |gap: f64| (gap / step - (gap / step).round()).abs() < 0.01;
    let single = gaps.clone().filter(|&gap| gap < 1.5 * step).count();
    (gaps.clone().all(is_whole) && 3 * single > gaps.count()).then_some(step)
}
