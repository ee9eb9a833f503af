//! The Monte Carlo error of an interval's ends, and how it falls with more draws.

use super::ess::{self, Sizer};
use super::half_samples::Halver;
use super::ranked::Ranked;
use super::split::Split;
use super::sums;
use crate::interval::{Method, width};
use crate::{Prob, Result, Share};

/// Fewer draws cannot fill the batches of the half-samples.
const FEWEST_DRAWS: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Hpd,
    Eti,
}

#[derive(Debug, Clone, Copy)]
pub struct EndErrors {
    /// The standard errors of the lower and upper end.
    pub errors: [f64; 2],
    /// Halving an end's error takes two to this power times the draws: from 2 for a quantile to 3
    /// for a shortest window that is free to slide, and infinite for one that never settles.
    pub powers: [f64; 2],
    /// The number of draws behind the errors.
    pub draws: usize,
}

pub fn of_ends(
    ranked: &Ranked,
    split: &Split,
    kind: Kind,
    prob: Prob,
    halver: &mut Halver,
    sizer: &mut Sizer,
) -> Result<EndErrors> {
    let draws = ranked.line.len();
    let mut result = EndErrors {
        errors: [f64::NAN; 2],
        powers: [2.0; 2],
        draws,
    };
    if draws < FEWEST_DRAWS || ess::without_autocorrelation(split).is_some_and(f64::is_nan) {
        return Ok(result);
    }
    if kind == Kind::Eti && !prob.share().is_all() {
        for (error, q) in result.errors.iter_mut().zip(prob.tails()) {
            *error = of_quantile(ranked, q, size_at(ranked, split, q, sizer)?)?;
        }
        return Ok(result);
    }
    let ends = ranked.shortest(ranked.ordered, prob);
    let windows = halver.windows(ranked, prob)?;
    let gaps = |end: usize| windows.iter().map(move |window| (window[end], ends[end]));
    result.errors =
        [0, 1].map(|end| root_mean_square(gaps(end).map(|(a, b)| distance(ranked, a, b))));
    // The window slides no further, in probability, than its steadier end moves.
    let moves =
        [0, 1].map(|end| root_mean_square(gaps(end).map(|(a, b)| share_between(ranked, a, b))));
    let slide = moves[0].min(moves[1]);
    result.powers = if is_flat(ranked, split, prob, slide, sizer)? {
        [f64::INFINITY; 2]
    } else {
        moves.map(|moved| {
            2.0 + if slide > 0.0 {
                (slide / moved).powi(2)
            } else {
                0.0
            }
        })
    };
    Ok(result)
}

/// The paper's error of a quantile: that of the share of draws below it, read off the sorted draws.
pub fn of_quantile(ranked: &Ranked, q: Share, size: f64) -> Result<f64> {
    if size.is_nan() {
        return Ok(f64::NAN);
    }
    // One standard deviation either side of the mean of the share's beta distribution.
    let centre = (size * q.get() + 1.0) / (size + 2.0);
    let sd = (centre * (1.0 - centre) / (size + 3.0)).sqrt();
    let [low, high] = [
        quantile(ranked, centre - sd)?,
        quantile(ranked, centre + sd)?,
    ];
    Ok(width(low / 2.0, high / 2.0))
}

/// The effective size for the share of draws below a quantile.
fn size_at(ranked: &Ranked, split: &Split, q: Share, sizer: &mut Sizer) -> Result<f64> {
    let (cut, sorted) = (
        ranked.ordered.quantile(q, Method::Linear),
        ranked.sorted.values,
    );
    let size = if cut < sorted[sorted.len() - 1] {
        sizer.of_event(ranked, split, |x| x <= cut)?
    } else {
        sizer.of_event(ranked, split, |x| x < cut)?
    };
    Ok(size.draws)
}

fn quantile(ranked: &Ranked, q: f64) -> Result<f64> {
    Ok(ranked
        .ordered
        .quantile(Share::new(q.clamp(0.0, 1.0))?, ranked.method()))
}

/// Whether windows far apart are equally short, so that more draws would not choose among them.
fn is_flat(
    ranked: &Ranked,
    split: &Split,
    prob: Prob,
    slide: f64,
    sizer: &mut Sizer,
) -> Result<bool> {
    /// With fewer effective draws outside the window, a peak cannot be told from a plateau.
    const FEWEST_OUTSIDE: f64 = 20.0;
    /// The 99.9% point of χ² with two degrees of freedom.
    const CHI_SQUARED: f64 = 13.8;
    /// Log ratios of density beyond this are not flat, however noisy. A parabola has twice as much.
    const STEEP: f64 = 0.85;
    /// Under a normal peak, the slide in the units below is about a fifth of this.
    const WANDERING: f64 = 2.5;

    let (room, [low, high]) = (1.0 - prob.get(), prob.tails());
    let size = size_at(ranked, split, low, sizer)?.min(size_at(ranked, split, high, sizer)?);
    let outside = size * room;
    if outside.is_nan() || outside < FEWEST_OUTSIDE || slide == 0.0 {
        return Ok(false);
    }
    // Moving through each half of its range, a window on a plateau gains the length that it loses.
    let length = |from| {
        Result::Ok(width(
            quantile(ranked, from)?,
            quantile(ranked, from + room / 2.0)?,
        ))
    };
    let log_ratio = |from| Result::Ok((length(from + prob.get())? / length(from)?).ln());
    let (first, second) = (log_ratio(0.0)?, log_ratio(room / 2.0)?);
    let is_level = (first * first + second * second) * outside / 4.0 < CHI_SQUARED
        && (first - second).abs().max((first + second).abs()) < STEEP;
    // That misses a plateau with sloping edges, and equal peaks, but there the window wanders.
    Ok(is_level || slide / room * (outside * prob.get().powi(2)).cbrt() > WANDERING)
}

/// On a circle, by the shorter way round.
fn distance(ranked: &Ranked, a: f64, b: f64) -> f64 {
    let direct = width(a, b).abs();
    ranked
        .turn
        .map_or(direct, |turn| direct.min(turn.period - direct))
}

/// The share of the draws that lie between two values, the higher one included.
fn share_between(ranked: &Ranked, a: f64, b: f64) -> f64 {
    let sorted = ranked.sorted.values;
    let [from, to] = [a.min(b), a.max(b)].map(|end| sorted.partition_point(|&x| x <= end));
    let share =
        sums::total(to - from, ranked.weights.map(|weights| &weights[from..to])) / ranked.total;
    if distance(ranked, a, b) < width(a, b).abs() {
        1.0 - share
    } else {
        share
    }
}

/// It neither overflows nor underflows.
fn root_mean_square(gaps: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = gaps.len() as f64;
    gaps.fold(0.0, f64::hypot) / count.sqrt()
}
