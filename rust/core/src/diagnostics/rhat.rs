//! How much wider all the chains are together than each half of one.

use super::split::{Between, Split};
use super::sums;

/// The split R-hat of a series with a value for each draw.
pub fn of_series(series: &[f64], split: &Split) -> f64 {
    if split.is_constant(series) {
        return f64::NAN;
    }
    if split.stretches(series).all(|h| sums::is_constant(h.values)) {
        return f64::INFINITY;
    }
    let mut between = Between::default();
    let (mut squares, mut total, mut lost) = (0.0, 0.0, 0.0);
    for half in split.stretches(series) {
        let weight = half.weight();
        let mean = half.sum() / weight;
        between.add(mean, weight);
        squares += sums::sum(half.values, half.weights, |x| (x - mean).powi(2));
        total += weight;
        // Estimating the half's mean uses up one typical draw.
        lost += half
            .weights
            .map_or(1.0, |w| sums::average(w, Some(w), |w| w));
    }
    let within = squares / (total - lost);
    ((squares / total + between.variance()) / within).sqrt()
}
