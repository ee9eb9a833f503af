//! Blending local fits over a ladder of bandwidths, by cross-validation in each neighbourhood.

use super::approx::{exp, ln};
use super::binning::Binned;
use super::grid::{Filter, Grid};
use super::local::Local;
use crate::Result;
use crate::batch::threads;
use crate::simd::vectorised;

/// The least bandwidth that a lattice can carry, in cells.
const FINEST: f32 = 1.6;

/// Cells a side in the lattice of neighbourhoods, and their bandwidth as a share of the side.
const NEIGHBOURHOODS: usize = 8;
const NEIGHBOURHOOD: f32 = 0.15;

/// The prior log odds of each bandwidth against the next narrower one.
const PREFER_WIDE: f32 = 0.7;

/// Phantom draws spread over the lattice, so that one stray draw cannot decide a neighbourhood.
const PHANTOMS: f32 = 10.0;

/// Rough nanoseconds per node and bandwidth.
const COST: usize = 10;

/// The blended fit, and whether the lattice was fine enough for the detail that the draws show.
pub fn fit(binned: &Binned) -> Result<(Local, bool)> {
    let size = binned.counts.rows;
    let step = (size - 1) / NEIGHBOURHOODS;
    let window = Filter::gaussian(size, step, NEIGHBOURHOOD * size as f32, 0);
    let repeats = binned.repeats(0.05 * size as f32);
    let ladder = ladder(size);
    let rungs = threads::map(
        ladder.len(),
        ladder.len() * size * size * COST,
        |rung, ()| {
            let fit = Local::new(binned, ladder[rung]);
            let scores = scores(&binned.counts, &fit, PHANTOMS * repeats).filtered(&window);
            Ok((fit, scores))
        },
    )?;
    let (fits, mut shares): (Vec<_>, Vec<_>) = rungs.into_iter().unzip();
    scores_to_shares(&mut shares, repeats);

    let draws = binned.counts.filtered(&window).values;
    let at_finest: f32 = shares[0]
        .values
        .iter()
        .zip(&draws)
        .map(|(a, b)| a * b)
        .sum();
    let is_resolved = at_finest < 0.2 * draws.iter().sum::<f32>();

    let [mut heights, mut pull, mut total] = [(); 3].map(|()| Grid::zeros(size, size));
    for (fit, shares) in fits.iter().zip(shares) {
        let shares = shares.refined(step).at_least(0.0);
        heights.add_product(&shares, &fit.heights);
        pull.add_product(&shares, &fit.pull);
        total.add(&shares);
    }
    for grid in [&mut heights, &mut pull] {
        grid.values
            .iter_mut()
            .zip(&total.values)
            .for_each(|(sum, total)| *sum /= total);
    }
    Ok((Local { heights, pull }, is_resolved))
}

/// Bandwidths in cells, up to one so wide that the fit is nearly one normal.
fn ladder(size: usize) -> Vec<f32> {
    let size = size as f32;
    let next = |&width: &f32| Some(width * if width < 0.15 * size { 1.7 } else { 3.0 });
    let ladder = std::iter::successors(Some(FINEST), next);
    ladder.take_while(|&width| width < size).collect()
}

/// Each node's part of the leave-one-out Poisson log likelihood.
fn scores(counts: &Grid, fit: &Local, phantoms: f32) -> Grid {
    let size = counts.rows;
    let haze = phantoms / (size * size) as f32;
    // Only half of a side node's cell is in the square.
    let mut widths = vec![1.0; size];
    (widths[0], widths[size - 1]) = (0.5, 0.5);
    let mut scores = Grid::zeros(size, size);
    vectorised(
        #[inline(always)]
        || {
            for (row, scores) in scores.values.chunks_exact_mut(size).enumerate() {
                let (counts, heights, pull) =
                    (counts.row(row), fit.heights.row(row), fit.pull.row(row));
                let given = counts.iter().zip(heights).zip(pull).zip(&widths);
                for (score, (((count, &height), pull), width)) in scores.iter_mut().zip(given) {
                    let expected = exp(height) + haze;
                    let area = widths[row] * width;
                    *score = count * ln(exp(height - pull) + haze)
                        + area * (haze * ln(expected) - expected);
                }
            }
        },
    );
    scores
}

/// Turns each bandwidth's scores into its posterior probability in each neighbourhood.
fn scores_to_shares(grids: &mut [Grid], repeats: f32) {
    for node in 0..grids[0].values.len() {
        let log_odds =
            |(rung, grid): (usize, &Grid)| grid.values[node] / repeats + PREFER_WIDE * rung as f32;
        let log_odds: Vec<f32> = grids.iter().enumerate().map(log_odds).collect();
        let best = log_odds.iter().copied().fold(f32::NEG_INFINITY, f32::max);
        let total: f32 = log_odds.iter().map(|x| exp(x - best)).sum();
        for (grid, x) in grids.iter_mut().zip(log_odds) {
            grid.values[node] = exp(x - best) / total;
        }
    }
}
