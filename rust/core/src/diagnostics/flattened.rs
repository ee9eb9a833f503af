//! Whether one chain is really several, flattened: laid end to end, or interleaved.

use super::ranked::Ranked;
use super::sums;
use crate::Result;

/// The lengths of the chains, if equally long ones were laid end to end. The first may be shorter,
/// since burn-in is dropped from it alone.
///
/// The step from the end of one chain to the start of the next is unusually long. So the longest
/// step of all is taken for such a seam, and the others must follow at even intervals.
pub fn joined(values: &[f64]) -> Option<Vec<usize>> {
    const SHORTEST_CHAIN: usize = 20;
    /// A step is long if it is among the longest few of this many evenly spaced ones.
    const SAMPLED: usize = 256;
    const LONGEST: usize = 5;
    /// The share of the other seams that must be long steps, and their least number.
    const MOST: f64 = 0.6;
    const FEWEST_SEAMS: usize = 2;

    let n = values.len();
    if n < SAMPLED {
        return None;
    }
    let step = |draw: usize| (values[draw] - values[draw - 1]).abs();
    let longer = |best: (usize, f64), draw| {
        if step(draw) > best.1 {
            (draw, step(draw))
        } else {
            best
        }
    };
    let from_end = n - (1..n).fold((0, 0.0), longer).0;
    // An odd spacing, so that the sample seldom falls on the seams.
    let spacing = ((n - 1) / SAMPLED) | 1;
    let mut steps: [f64; SAMPLED] = std::array::from_fn(|at| step(1 + at * spacing % (n - 1)));
    let long = *steps
        .select_nth_unstable_by(SAMPLED - LONGEST, f64::total_cmp)
        .1;

    let divisors = (1..=from_end.isqrt()).filter(|divisor| from_end.is_multiple_of(*divisor));
    let lengths = divisors.flat_map(|divisor| [divisor, from_end / divisor]);
    let has_seams = |&length: &usize| {
        let seams = (length..n).step_by(length).filter(|&seam| seam != from_end);
        let found = seams.clone().filter(|seam| step(n - seam) > long).count();
        found >= FEWEST_SEAMS && found as f64 >= MOST * seams.count() as f64
    };
    let length = lengths
        .filter(|&length| length >= SHORTEST_CHAIN)
        .filter(has_seams)
        .min()?;
    let mut chains = vec![length; n.div_ceil(length)];
    chains[0] = n - length * (chains.len() - 1);
    Some(chains)
}

/// How often one chain leaps far out of the posterior and works its way back, as it does where the
/// next of several chains of any length begins with its burn-in.
///
/// A chain in equilibrium looks the same run backwards, so it takes steps as long towards the median
/// as away from it, however heavy its tails.
pub fn restarts(ranked: &Ranked) -> Result<usize> {
    /// In robust standard deviations: the bulk of the posterior, and the shortest leap out of it.
    const BULK: f64 = 3.0;
    const LEAP: f64 = 6.0;
    /// A leap is this many times as long as any step inwards.
    const ONE_WAY: f64 = 2.5;

    let (median, scale) = (ranked.quantile(0.5)?, ranked.robust_sd()?);
    let distance = |x: f64| (x - median).abs() / scale;
    let furthest = distance(ranked.quantile(0.0)?).max(distance(ranked.quantile(1.0)?));
    if !(LEAP..f64::INFINITY).contains(&furthest) || ranked.turn.is_some() {
        return Ok(0);
    }
    // A leap with no return is a move to another mode, so the chain is cut at its last return.
    let returned = ranked.line.iter().rposition(|&x| distance(x) < BULK);
    let steps = ranked.line[..=returned.unwrap_or(0)].windows(2);
    let steps = steps.map(|pair| (distance(pair[0]), distance(pair[1])));
    let inward = steps
        .clone()
        .fold(0.0, |most, (from, to)| f64::max(most, from - to));
    let is_leap = |&(from, to): &(f64, f64)| from < BULK && to - from > LEAP.max(ONE_WAY * inward);
    Ok(steps.filter(is_leap).count())
}

/// Whether a draw is more like one a fixed number of rows on than like any in between.
///
/// That number is then the number of chains. Beyond `MOST_CHAINS`, only numbers that divide the
/// draws are tried.
pub fn is_interleaved(scores: &[f64]) -> bool {
    const MOST_CHAINS: usize = 64;
    const EXAMINED: usize = 1024;
    /// In standard errors of an autocorrelation.
    const SURELY: f64 = 6.0;
    /// Chains that disagree keep this share of their autocorrelation at any lag.
    const LASTING: f64 = 0.7;

    if scores.len() < 4 * MOST_CHAINS {
        return false;
    }
    let late = &scores[scores.len().saturating_sub(EXAMINED)..];
    let (count, mean) = (late.len() as f64, sums::average(late, None, |x| x));
    let centred: Vec<f64> = late.iter().map(|x| x - mean).collect();
    let squares = sums::dot(&centred, &centred);
    // A few rare events that happen to lie equally far apart are no pattern.
    if sums::largest(&centred).powi(2) > squares / 30.0 {
        return false;
    }
    let rho =
        |lag: usize| sums::dot(&centred, &centred[lag..]) / squares * count / (count - lag as f64);
    let margin = SURELY / count.sqrt();
    let (mut highest, mut largest) = (rho(1), rho(1).abs());
    for lag in 2..=MOST_CHAINS {
        let own = rho(lag);
        // An antithetic chain also peaks at some lag, but no higher than its trough, and not for long.
        let lasts = || rho(2 * MOST_CHAINS / lag * lag) > LASTING * own;
        if own > highest.max(0.0) + margin && (own > largest + margin || lasts()) {
            return true;
        }
        (highest, largest) = (highest.max(own), largest.max(own.abs()));
    }
    let mut lags =
        (MOST_CHAINS + 1..late.len() / 2).filter(|&lag| scores.len().is_multiple_of(lag));
    lags.any(|lag| {
        let own = rho(lag) - 1.5 * margin;
        own > 0.0 && own > rho(lag - 1).abs().max(rho(lag + 1).abs())
    })
}
