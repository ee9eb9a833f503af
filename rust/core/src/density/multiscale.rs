//! Simultaneous confidence bounds on the density in windows of every size.

use std::ops::Range;

use super::dependence::Dependence;
use super::ranks::{Place, TIE};
use crate::simd::vectorised;

/// A window with more error than this holds too few values to show a peak, however narrow it is.
const MOST_ERROR: f64 = 0.5;

/// For each size in cells, the windows that start at each cell.
#[derive(Debug, Default)]
pub struct Windows {
    rows: Vec<Row>,
}

#[derive(Debug, Default)]
struct Row {
    size: usize,
    at_least: Vec<f64>,
    at_most: Vec<f64>,
}

impl Windows {
    /// Measures windows of 1, 2, 3, 4, 6, 8, 12... cells. `edges` are evenly spaced in rank.
    pub fn measure(&mut self, edges: &[Place], dependence: Dependence) {
        let cells = edges.len() - 1;
        let octaves = (0..cells.ilog2()).flat_map(|octave| [2 << octave, 3 << octave]);
        let sizes = [1]
            .into_iter()
            .chain(octaves)
            .take_while(|size| 5 * size <= 2 * cells);
        let wander: Vec<f64> = (0..=cells)
            .map(|edge| dependence.wander_at((edge as f64 + 0.5) / (cells + 1) as f64))
            .collect();
        self.rows.resize_with(sizes.clone().count(), Row::default);
        for (row, size) in self.rows.iter_mut().zip(sizes) {
            let count = cells - size + 1;
            row.size = size;
            row.at_least.resize(count, 0.0);
            row.at_most.resize(count, 0.0);
            let mass = edges[size].rank - edges[0].rank;
            let per_square = dependence.repeats / (mass * mass);
            // The cube root of a sum of spacings is close to normal, with a third of its error.
            let errors = allowance(cells as f64 / size as f64) / 3.0;
            let (at_least, at_most) = (&mut row.at_least[..], &mut row.at_most[..]);
            // The rows first hold each window's length and squared weights, so that the roots
            // and quotients that follow read whole vectors.
            let pairs = edges.iter().zip(&edges[size..]);
            for ((length, squares), (from, to)) in at_least.iter_mut().zip(&mut *at_most).zip(pairs)
            {
                (*length, *squares) = (from.distance_to(*to), to.squares - from.squares);
            }
            let middles = wander[size / 2..].iter().zip(&wander[size.div_ceil(2)..]);
            let windows = at_least.iter_mut().zip(at_most).zip(middles);
            vectorised(
                #[inline(always)]
                move || {
                    for ((at_least, at_most), (before, after)) in windows {
                        let (length, squares) = (*at_least, *at_most);
                        let density = mass / length;
                        let error = errors * (per_square * squares + (before + after) / 2.0).sqrt();
                        let share = if error < MOST_ERROR { 1.0 - error } else { 0.0 };
                        *at_least = density * share.powi(3);
                        *at_most = density * (1.0 + error).powi(3);
                    }
                },
            );
        }
    }

    /// Of the windows within `cells`, the one that lies furthest below some window on each side, if
    /// any surely does.
    pub fn deepest(&self, cells: &Range<usize>) -> Option<Range<usize>> {
        let rows = self.rows.iter().take_while(|row| row.size <= cells.len());
        let starts = |row: &Row| cells.start..cells.end - row.size + 1;
        let larger = |a: f64, b: f64| if b > a { b } else { a };
        // The greatest density that is certain before and after each edge.
        let (mut before, mut after) = (vec![0.0; cells.len() + 1], vec![0.0; cells.len() + 1]);
        for row in rows.clone() {
            for best in [&mut before[row.size..], &mut after[..]] {
                let windows = best.iter_mut().zip(&row.at_least[starts(row)]);
                windows.for_each(|(best, &density)| *best = larger(*best, density));
            }
        }
        for (forward, backward) in (0..cells.len()).zip((0..cells.len()).rev()) {
            before[forward + 1] = larger(before[forward + 1], before[forward]);
            after[backward] = larger(after[backward], after[backward + 1]);
        }
        let (mut depth, mut deepest) = (1.0, None);
        for row in rows {
            let windows = row.at_most[starts(row)]
                .iter()
                .zip(before.iter().zip(&after[row.size..]));
            let is_deeper = |(density, (&before, &after)): (&f64, (&f64, &f64)), depth: f64| {
                (before > density * (depth * TIE)) & (after > density * (depth * TIE))
            };
            // Most rows have no such window, and this finds that out in vectors.
            if !windows
                .clone()
                .fold(false, |any, window| any | is_deeper(window, depth))
            {
                continue;
            }
            for (window, start) in windows.zip(cells.start..) {
                if is_deeper(window, depth) {
                    let (density, (before, &after)) = window;
                    (depth, deepest) = (before.min(after) / density, Some(start..start + row.size));
                }
            }
        }
        deepest
    }
}

/// The standard errors to allow each window, when `count` of its size fit side by side.
///
/// The largest of so many normal errors grows as the square root below. The two constants are set
/// by simulation, so that a flat density, the hardest case, shows a valley about once in 300 times.
fn allowance(count: f64) -> f64 {
    1.5 * (2.0 + 2.0 * count.ln()).sqrt() - 0.85
}
