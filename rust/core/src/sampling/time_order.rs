//! Whether the order of the rows is time.
//!
//! Saying no turns off R-hat and autocorrelation, so it takes a pattern that a Markov chain does not
//! make. Several chains always have a time order, since someone said that they are chains.

use super::BATCHES;

/// Whether one parameter's rows have no time order: they are sorted, or are a nested sampler's.
pub fn is_absent(values: &[f64], weights: Option<&[f64]>, chains: usize) -> bool {
    chains == 1
        && (is_sorted(values, weights.is_some())
            || (weights.is_some_and(are_nested) && !has_memory(values)))
}

/// Whether the values were put in order. A chain that is nearly stuck can make its few moves in one
/// direction, so a few steps are evidence only between whole numbers or in a weighted table.
pub fn is_sorted(values: &[f64], weighted: bool) -> bool {
    const STEPS: usize = 8;
    const WHOLE_STEPS: usize = 2;
    if !(values.is_sorted() || values.iter().rev().is_sorted()) {
        return false;
    }
    let steps = values.windows(2).filter(|pair| pair[0] != pair[1]);
    let steps = steps.take(STEPS).count();
    let are_whole = || values.iter().all(|x| x.fract() == 0.0);
    steps == STEPS || (steps > 0 && weighted) || (steps >= WHOLE_STEPS && are_whole())
}

/// Whether the weights rise from next to nothing to a single peak, or fall from one to nothing, as
/// they do when rows are in order of likelihood.
pub fn are_nested(weights: &[f64]) -> bool {
    /// Next to nothing, as a share of the mean weight of a batch.
    const LIGHT: f64 = 0.05;
    /// A batch under this share of the heaviest on each side of it separates two peaks.
    const DIP: f64 = 0.4;
    const FEWEST_PER_BATCH: usize = 4;

    let n = weights.len();
    let batches: [f64; BATCHES] = std::array::from_fn(|batch| {
        let rows = batch * n / BATCHES..(batch + 1) * n / BATCHES;
        weights[rows].iter().sum()
    });
    let light = LIGHT * batches.iter().sum::<f64>() / BATCHES as f64;
    let heaviest = |batches: &[f64]| batches.iter().copied().fold(0.0, f64::max);
    let is_dip = |at: usize| {
        let sides = heaviest(&batches[..at]).min(heaviest(&batches[at + 1..]));
        sides > light && batches[at] < DIP * sides
    };
    n >= FEWEST_PER_BATCH * BATCHES
        && batches[0].min(batches[BATCHES - 1]) < light
        && !(0..BATCHES).any(is_dip)
}

/// Whether a draw is nearer to the next than to one a few rows on, as in a Markov chain. The rows
/// of a nested run are exchangeable over so short a stretch, or else move steadily one way.
pub fn has_memory(values: &[f64]) -> bool {
    const LAG: usize = 8;
    const STRETCH: usize = 32;
    const MOST_STRETCHES: usize = 64;
    /// The share of the steps that go the same way in a steady trend.
    const ONE_WAY: f64 = 0.9;

    let Some(room) = values.len().checked_sub(STRETCH + LAG) else {
        return false;
    };
    let stretches = (room / STRETCH + 1).min(MOST_STRETCHES);
    let (mut shares, mut counted, mut rises, mut falls) = (0.0, 0.0_f64, 0.0_f64, 0.0);
    for stretch in 0..stretches {
        let (mut near, mut far) = (0.0, 0.0);
        for x in values[stretch * room / stretches..][..STRETCH + LAG].windows(LAG + 1) {
            near += (x[1] - x[0]).abs();
            far += (x[LAG] - x[0]).abs();
            rises += f64::from(x[1] > x[0]);
            falls += f64::from(x[1] < x[0]);
        }
        let share = near / (near + far);
        if share.is_finite() {
            (shares, counted) = (shares + share, counted + 1.0);
        }
    }
    // For exchangeable rows a stretch's share is 0.5, with a standard deviation of about 0.04.
    let margin = (0.15 / counted.sqrt()).max(0.03);
    shares / counted < 0.5 - margin && rises.max(falls) < ONE_WAY * (rises + falls)
}
