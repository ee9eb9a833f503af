//! The dips in density that noise cannot explain.
//!
//! Windows of every size get bounds on their density that hold all at once, wider for the small sizes
//! of which there are many. A valley is a window that is surely sparser than some
//! window on each side of it.

use std::ops::Range;

use super::dependence::Dependence;
use super::ranks::{Place, Ranks, TIE};
use crate::{Result, interrupt};

/// The most cells that windows are made of. A peak needs about a cell of mass to be seen.
const MOST_CELLS: usize = 4096;
/// A gap as long as this many draws on either side of it is a hole in the support.
const HOLE: f64 = 16.0;

/// Where a valley is, in ranks.
#[derive(Debug, Clone, Copy)]
pub struct Valley {
    /// The very sparsest point.
    pub gap: f64,
    /// The middle of the floor.
    pub centre: f64,
    /// Where two exponential tails meet, the density is proportional to `hypot(rank - centre, floor)`.
    pub floor: f64,
    /// The distance to the nearer of the next valleys or ends.
    pub room: f64,
}

/// A run of cells, with bounds on its density.
#[derive(Debug, Clone, Copy)]
pub struct Window {
    start: u32,
    end: u32,
    at_least: f64,
    at_most: f64,
}

/// The valleys, in order.
pub fn find(
    ranks: &Ranks,
    dependence: Dependence,
    windows: &mut Vec<Window>,
) -> Result<Vec<Valley>> {
    let total = ranks.total();
    let [first, last] = [ranks.extent(0)[0], ranks.extent(ranks.len() - 1)[1]];
    let draws = (total / ranks.unit()) as usize;
    let cells = (8 * draws.isqrt())
        .min(draws / 2)
        .next_power_of_two()
        .min(MOST_CELLS);
    let edges: Vec<Place> = (0..=cells)
        .map(|edge| ranks.place(first + (last - first) * edge as f64 / cells as f64))
        .collect();
    scan(&edges, dependence, windows);

    let mut gaps = vec![0.0, total];
    let mut pending = vec![(0..cells, &mut windows[..])];
    while let Some((cells, windows)) = pending.pop() {
        let Some(window) = deepest(windows, &cells) else {
            continue;
        };
        interrupt::check()?;
        let (start, end) = (window.start as usize, window.end as usize);
        let [from, to] = narrow(ranks, [edges[start].rank, edges[end].rank], 0.0);
        let gap = (from + to) / 2.0;
        gaps.push(gap);
        let cell = start + edges[start + 1..end].partition_point(|edge| edge.rank < gap);
        let (before, rest) = split(windows, |window| window.end as usize <= cell);
        let (after, _) = split(rest, |window| window.start as usize > cell);
        pending.extend([(cells.start..cell, before), (cell + 1..cells.end, after)]);
    }
    gaps.sort_unstable_by(f64::total_cmp);
    let room = |near: &[f64]| (near[1] - near[0]).min(near[2] - near[1]);
    let valleys = gaps
        .windows(3)
        .map(|near| survey(ranks, near[1], room(near), dependence));
    Ok(valleys.collect())
}

/// Lists windows of 1, 2, 3, 4, 6, 8, 12... cells, which overlap by at least three quarters.
fn scan(edges: &[Place], dependence: Dependence, windows: &mut Vec<Window>) {
    let cells = edges.len() - 1;
    let sizes = (0..cells.ilog2()).flat_map(|octave| [2 << octave, 3 << octave]);
    windows.clear();
    for size in [1]
        .into_iter()
        .chain(sizes)
        .filter(|size| 5 * size <= 2 * cells)
    {
        let errors = allowance(cells as f64 / size as f64);
        let stride = 1 << (size / 4).max(1).ilog2();
        windows.extend((0..(cells - size) / stride + 1).map(|step| {
            let (start, end) = (step * stride, step * stride + size);
            let (from, to) = (edges[start], edges[end]);
            let density = (to.rank - from.rank) / from.distance_to(to);
            // The cube root of a sum of spacings is close to normal (Wilson and Hilferty, 1931).
            let error = errors / 3.0
                * dependence
                    .variance(from.noise_to(to), (start + end) as f64 / (2 * cells) as f64)
                    .sqrt();
            Window {
                start: start as u32,
                end: end as u32,
                at_least: density * (1.0 - error).powi(3),
                at_most: density * (1.0 + error).powi(3),
            }
        }));
    }
}

/// The standard errors to allow each window, when `count` of its size fit side by side.
///
/// The largest of so many normal errors grows as the square root below. The two constants are set
/// by simulation, so that a flat density, the hardest case, shows a valley about once in 300 times.
fn allowance(count: f64) -> f64 {
    1.5 * (2.0 + 2.0 * count.ln()).sqrt() - 0.95
}

/// Of windows within `cells`, the one that lies furthest below some window on each side, if any does.
fn deepest(windows: &[Window], cells: &Range<usize>) -> Option<Window> {
    let edge = |edge: u32| edge as usize - cells.start;
    let larger = |a: f64, b: f64| if b > a { b } else { a };
    // The greatest density that is certain before and after each edge.
    let (mut before, mut after) = (vec![0.0; cells.len() + 1], vec![0.0; cells.len() + 1]);
    for window in windows {
        let (start, end) = (edge(window.start), edge(window.end));
        before[end] = larger(before[end], window.at_least);
        after[start] = larger(after[start], window.at_least);
    }
    for (forward, backward) in (0..cells.len()).zip((0..cells.len()).rev()) {
        before[forward + 1] = larger(before[forward + 1], before[forward]);
        after[backward] = larger(after[backward], after[backward + 1]);
    }
    let (mut depth, mut deepest) = (1.0, None);
    for window in windows {
        let (before, after) = (before[edge(window.start)], after[edge(window.end)]);
        let to_beat = window.at_most * depth * TIE;
        if (before > to_beat) & (after > to_beat) {
            (depth, deepest) = (before.min(after) / window.at_most, Some(*window));
        }
    }
    deepest
}

/// Moves the windows that pass `test` to the front, and parts them from the others.
fn split(windows: &mut [Window], test: impl Fn(&Window) -> bool) -> (&mut [Window], &mut [Window]) {
    let mut passed = 0;
    for i in 0..windows.len() {
        if test(&windows[i]) {
            windows.swap(passed, i);
            passed += 1;
        }
    }
    windows.split_at_mut(passed)
}

/// Trims a range of ranks at its denser end until it is `length` long, or a fraction of a draw.
fn narrow(ranks: &Ranks, [mut from, mut to]: [f64; 2], length: f64) -> [f64; 2] {
    while to - from > ranks.unit() / 8.0 && ranks.distance(from, to) > length {
        let trim = (to - from) / 12.0;
        let (low, high) = (
            ranks.distance(from, from + trim),
            ranks.distance(to - trim, to),
        );
        if low <= high * TIE {
            from += trim;
        }
        if high <= low * TIE {
            to -= trim;
        }
    }
    [from, to]
}

/// Measures a valley by how few ranks span half the length of its surroundings.
fn survey(ranks: &Ranks, gap: f64, room: f64, dependence: Dependence) -> Valley {
    let outer = room / 4.0;
    let around = [gap - outer, gap + outer];
    let [from, to] = narrow(ranks, around, ranks.distance(around[0], around[1]) / 2.0);
    // Length grows as asinh(ranks / floor), and this solves for half of it.
    let inner = (to - from) / 2.0;
    let floor = 2.0 * inner * inner / (outer * outer - 4.0 * inner * inner).max(0.0).sqrt();
    let draw = ranks.unit() * dependence.repeats;
    let [across, nearby] = [draw, HOLE * draw].map(|half| ranks.distance(gap - half, gap + half));
    let is_hole = across > (nearby - across) / 2.0;
    Valley {
        gap,
        centre: (from + to) / 2.0,
        floor: if is_hole { 0.0 } else { floor },
        room,
    }
}
