//! Quantiles, equal-tail intervals and shortest intervals.

pub mod circle;
mod evaluate;
mod ordered;
mod quantile;
mod request;
#[cfg(test)]
mod tests;
mod window;

pub use evaluate::evaluate;
pub use ordered::Ordered;
pub use quantile::Method;
pub use request::Request;

/// The distance between two ordered values; zero between equal infinite ones.
pub fn width(lower: f64, upper: f64) -> f64 {
    if lower == upper { 0.0 } else { upper - lower }
}

/// The first of the `windows` whose `ends` are closest.
fn narrowest<W>(
    windows: impl Iterator<Item = W> + Clone,
    ends: impl Fn(&W) -> [f64; 2],
) -> Option<W> {
    let best_at = |scale: f64| {
        let widths = windows.clone().map(|window| {
            let [lower, upper] = ends(&window);
            (width(lower * scale, upper * scale), window)
        });
        widths.reduce(|best, next| if next.0 < best.0 { next } else { best })
    };
    let (width, window) = best_at(1.0)?;
    // If every width overflowed, halved ends still tell them apart.
    if width < f64::INFINITY {
        Some(window)
    } else {
        best_at(0.5).map(|(_, window)| window)
    }
}
