//! From sorted draws to distinct values with masses, and what their ties mean.

use super::ranks::{Ranks, Seam, Sums, TIE};
use crate::{Result, memory};

/// A point mass holds at least this share of the draws,
const SPIKE_SHARE: f64 = 0.002;
/// is this many times heavier than any ordinary value,
const SPIKE_CONTRAST: f64 = 8.0;
/// and has this many ordinary values to stand out from.
const SPIKE_BACKGROUND: usize = 4;

/// Fewer distinct values than this are taken for a discrete scale, however they are spaced.
const FEW_VALUES: usize = 20;
/// Neighbouring gaps within this ratio look like steps of a scale.
const EVEN_GAPS: f64 = 1.25;
/// Gaps under this share of the spread do not: sums of rounded numbers come in clusters of values
/// that differ only in their last bits.
const FUZZ: f64 = 1e-12;

/// The most draws that a table is taken to stand for.
const MOST_TABULATED: f64 = 1e6;

/// A value that takes no part in the density estimate: a point mass, or an infinite draw.
#[derive(Debug, Clone, Copy)]
pub struct Point {
    pub value: f64,
    pub mass: f64,
    /// How many of the ordinary values come before it.
    pub slot: usize,
    /// A point mass is denser than everything else; a stray infinite draw is sparser.
    pub spike: bool,
}

/// One parameter's draws, with equal ones merged. Mass is counted in draws, or in units of the
/// largest weight.
#[derive(Debug)]
pub struct Merged<'a> {
    /// The ordinary values, if there are at least two.
    pub ranks: Option<Ranks<'a>>,
    /// The rest, in the order in which they lie.
    pub points: Vec<Point>,
    pub weighted: bool,
    /// Whether the rows are a table of values and their frequencies, with no order in time.
    pub tabulated: bool,
}

#[derive(Debug, Default)]
pub struct Buffers {
    values: Vec<f64>,
    /// Each value's own sums at first, and running sums in the end.
    sums: Vec<Sums>,
}

impl Buffers {
    pub fn merge<'a>(
        &'a mut self,
        sorted: &'a [f64],
        weights: Option<&[f64]>,
        period: Option<f64>,
    ) -> Result<Merged<'a>> {
        let weighted = weights.is_some();
        if !weighted && period.is_none() && are_ordinary(sorted) {
            return Ok(Merged {
                ranks: Some(Ranks::of_draws(sorted)),
                points: Vec::new(),
                weighted,
                tabulated: false,
            });
        }
        self.merge_ties(sorted, weights)?;
        let tied = self.values.len() < sorted.len();
        let tabulated = !tied && is_table(&self.values, &self.sums);
        if tabulated {
            self.count_in_lightest();
        }
        if let Some(period) = period {
            let first = circle_start(&self.values, &self.sums, period);
            self.values.rotate_left(first);
            self.sums.rotate_left(first);
        }
        let points = self.take_points();
        let ranks =
            (!self.values.is_empty()).then(|| self.ranks(&points, period, tied || tabulated));
        Ok(Merged {
            ranks,
            points,
            weighted,
            tabulated,
        })
    }

    fn merge_ties(&mut self, sorted: &[f64], weights: Option<&[f64]>) -> Result<()> {
        let values = memory::scratch(&mut self.values, sorted.len())?;
        let merged = memory::scratch(&mut self.sums, sorted.len() + 1)?;
        let (mut last, mut previous, mut sums) = (0, sorted[0], Sums::default());
        for (i, &value) in sorted.iter().enumerate() {
            let weight = weights.map_or(1.0, |weights| weights[i]);
            // Without branches, which the ties of a Metropolis chain would defeat.
            let tied = f64::from(value == previous);
            last += usize::from(value != previous);
            sums.mass = sums.mass * tied + weight;
            sums.squares = sums.squares * tied + weight * weight;
            // Adding zero turns -0 into 0.
            (values[last], merged[last], previous) = (value + 0.0, sums, value);
        }
        self.values.truncate(last + 1);
        self.sums.truncate(last + 1);
        Ok(())
    }

    /// Reads each weight as a count of draws. Weights have no scale, so the lightest is one draw.
    fn count_in_lightest(&mut self) {
        let masses = self.sums.iter().map(|sums| sums.mass);
        let least = masses.clone().sum::<f64>() / MOST_TABULATED;
        let draw = masses.fold(f64::INFINITY, f64::min).max(least);
        for sums in &mut self.sums {
            sums.squares = sums.mass * draw.min(sums.mass);
        }
    }

    /// Removes the point masses and infinite values.
    fn take_points(&mut self) -> Vec<Point> {
        let mut lightest = lightest_spike(&self.sums);
        let is_ordinary = |value: f64, sums: Sums, limit| value.is_finite() && sums.mass < limit;
        let pairs = self.values.iter().zip(&self.sums);
        let ordinary = pairs.filter(|&(&value, &sums)| is_ordinary(value, sums, lightest));
        if ordinary.take(2).count() < 2 {
            lightest = 0.0;
        }
        let (mut points, mut slot) = (Vec::new(), 0);
        let extremes = [self.values[0], self.values[self.values.len() - 1]];
        if lightest.is_infinite() && extremes.iter().all(|value| value.is_finite()) {
            return points;
        }
        for i in 0..self.values.len() {
            let (value, sums) = (self.values[i], self.sums[i]);
            if is_ordinary(value, sums, lightest) {
                (self.values[slot], self.sums[slot]) = (value, sums);
                slot += 1;
            } else {
                points.push(Point {
                    value,
                    mass: sums.mass,
                    slot,
                    spike: sums.mass >= lightest,
                });
            }
        }
        self.values.truncate(slot);
        self.sums.truncate(slot);
        points
    }

    fn ranks(&mut self, points: &[Point], period: Option<f64>, tied: bool) -> Ranks<'_> {
        let values = &self.values[..];
        let rounded = tied && is_rounded(values, &self.sums);
        let mut running = Sums::default();
        for sums in &mut self.sums {
            let own = std::mem::replace(sums, running);
            running.mass += own.mass;
            // Draws that were rounded together are separate evidence. Repeats of one draw are not.
            running.squares += if rounded {
                own.squares
            } else {
                own.mass * own.mass
            };
        }
        self.sums.push(running);

        let mut seams = Vec::new();
        if let Some(length) = period {
            let slot = values.partition_point(|&value| value >= values[0]);
            seams.push(Seam { slot, length });
        }
        // On a scale of steps, a point mass leaves a hole that would pass for a valley.
        for &Point { value, slot, .. } in points {
            if rounded && (1..values.len()).contains(&slot) {
                let step = (value - values[slot - 1]).abs();
                let length = -step.min((values[slot] - value).abs());
                seams.push(Seam { slot, length });
            }
        }
        seams.dedup_by(|a, b| a.slot == b.slot && b.length < 0.0);
        Ranks::of_values(values, &self.sums, seams, rounded)
    }
}

/// Whether sorted values are several, finite and all different.
fn are_ordinary(values: &[f64]) -> bool {
    let pairs = values.iter().zip(&values[1..]);
    values.len() > 1
        && values[0].is_finite()
        && values[values.len() - 1].is_finite()
        && !pairs.fold(false, |tied, (a, b)| tied | (a == b))
}

/// The mass from which a value is a point mass; infinite if none is.
///
/// The masses of repeated and of rounded draws tail off gradually. Point masses stand above a break.
fn lightest_spike(sums: &[Sums]) -> f64 {
    let least = SPIKE_SHARE * sums.iter().map(|sums| sums.mass).sum::<f64>();
    let mut heavy: Vec<&Sums> = sums.iter().filter(|sums| sums.mass >= least).collect();
    if heavy.is_empty() {
        return f64::INFINITY;
    }
    heavy.sort_by(|a, b| b.mass.total_cmp(&a.mass));
    let light = sums
        .iter()
        .map(|sums| sums.mass)
        .filter(|&mass| mass < least);
    let next = heavy[1..]
        .iter()
        .map(|sums| sums.mass)
        .chain([light.fold(0.0, f64::max)]);
    let breaks = heavy
        .iter()
        .zip(next)
        .take(sums.len() / (SPIKE_BACKGROUND + 1));
    let breaks = breaks.filter(|(sums, next)| {
        // Importance weights have long tails, so a lone draw must stand out that much again.
        let lone = sums.mass * sums.mass < 2.0 * sums.squares;
        sums.mass >= next * SPIKE_CONTRAST * if lone { SPIKE_CONTRAST } else { 1.0 }
    });
    breaks.last().map_or(f64::INFINITY, |(sums, _)| sums.mass)
}

/// Whether distinct values with unequal weights are a frequency table or a grid, rather than
/// weighted draws. Draws are spaced at random, and seldom twice alike.
fn is_table(values: &[f64], sums: &[Sums]) -> bool {
    let even = values
        .windows(3)
        .filter(|near| are_even(near[1] - near[0], near[2] - near[1]));
    2 * even.count() + 2 > values.len().max(2) && sums.iter().any(|each| each.mass != sums[0].mass)
}

fn are_even(gap: f64, next: f64) -> bool {
    (gap < EVEN_GAPS * next) & (next < EVEN_GAPS * gap)
}

/// Whether ties come from a scale of steps, as with counts and rounded draws, rather than from
/// repeating a draw, as Metropolis samplers and resampling do.
fn is_rounded(values: &[f64], sums: &[Sums]) -> bool {
    let n = values.len();
    let fuzz = FUZZ * (values[3 * n / 4] - values[n / 4]).abs();
    let votes = values
        .windows(5)
        .zip(sums.iter().skip(2))
        .map(|(near, sums)| {
            let gap = |i: usize| near[i + 1] - near[i];
            let is_even = |i: usize| are_even(gap(i), gap(i + 1));
            sums.mass * (f64::from(is_even(0) & is_even(1) & is_even(2) & (gap(1) > fuzz)) - 0.5)
        });
    n < FEW_VALUES || votes.sum::<f64>() > 0.0
}

/// The value before which to cut a circle open: in its widest gap, unless some arc is sparser.
fn circle_start(values: &[f64], sums: &[Sums], period: f64) -> usize {
    /// A prime, so that the arcs do not line up with the steps of a clock or a compass.
    const ARCS: usize = 47;
    const KERNEL: [f64; 7] = [1.0, 2.0, 3.0, 4.0, 3.0, 2.0, 1.0];
    let (mut widest, mut start) = (values[0] - values[values.len() - 1] + period, 0);
    for (pair, slot) in values.windows(2).zip(1..) {
        if pair[1] - pair[0] > widest * TIE {
            (widest, start) = (pair[1] - pair[0], slot);
        }
    }
    // The arcs are laid from the middle of that gap, so that they turn with the draws.
    let turned = |value: f64| {
        let turns = (value - values[start] + widest / 2.0) / period;
        (turns + f64::from(turns < 0.0)) * ARCS as f64
    };
    let mut masses = [0.0; ARCS];
    for (&value, sums) in values.iter().zip(sums) {
        masses[(turned(value) + 0.5) as usize % ARCS] += sums.mass;
    }
    let near = |arc: usize| -> f64 {
        let arcs = masses.iter().cycle().skip(arc + ARCS - KERNEL.len() / 2);
        arcs.zip(KERNEL).map(|(mass, weight)| mass * weight).sum()
    };
    let near: [f64; ARCS] = std::array::from_fn(near);
    let sparsest = (0..ARCS).fold(
        0,
        |best, arc| if near[arc] < near[best] { arc } else { best },
    );
    let passed = values
        .iter()
        .filter(|&&value| turned(value) < sparsest as f64);
    (start + passed.count()) % values.len()
}
