//! Quantiles, equal-tail intervals and shortest intervals.

pub mod circle;
mod ordered;
mod quantile;

pub use ordered::Ordered;
pub use quantile::Method;

/// The distance between two ordered values; zero between equal infinite ones.
pub fn width(lower: f64, upper: f64) -> f64 {
    if lower == upper { 0.0 } else { upper - lower }
}
