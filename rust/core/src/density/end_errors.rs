//! The Monte Carlo errors of the ends of a region's pieces.
//!
//! Each peak in the region has two flanks, and the region ends on each where the fitted density
//! falls to one common level. Let flank j admit `a[j]` more mass for each unit by which the log of
//! that level falls, and let `e[j]` be the error of the fitted log density at its end. The region's
//! share of the draws is fixed, so with R the error of that share, the end moves outward by the mass
//!
//! ```text
//! a[j] e[j] - (a[j] / Σ a) (Σ a e + R).
//! ```
//!
//! `influence` writes that as a mean over the draws. Two things are not linear, and are added as the
//! chance of a jump times its square: a step along a scale of counts, and an outer piece that could
//! appear or vanish.

use std::f64::consts::FRAC_1_SQRT_2;
use std::ops::Range;

use super::influence::{Cells, Heights, Influence};
use super::level_set::{Admitted, Fit, Piece, Region, held};
use super::ranks::Ranks;
use crate::interval::circle;
use crate::{Prob, Result};

/// A jump with less chance than this is left out, so that a settled end has an error of zero.
const UNLIKELY: f64 = 0.02;
/// The most effective sizes to measure. The ends of further pieces take the smallest of them.
const MOST_SIZES: usize = 12;
/// On a plateau an end can be anywhere that the mass outside the region allows. Its error is then
/// this share of that mass.
const PLATEAU: f64 = 0.4;
/// The values on each side of an end whose mean mass is the least that the end can move by.
const NEIGHBOURS: usize = 4;
/// The most steps along a coarse scale that an end is followed for, each way.
const MOST_STEPS: usize = 8;
/// The middles of nine equally likely parts of a standard normal, scaled to a variance of one.
const NORMAL: [f64; 9] = [-1.71, -1.04, -0.63, -0.3, 0.0, 0.3, 0.63, 1.04, 1.71];

/// How far a region's ends would move in another run.
#[derive(Debug)]
pub struct RegionErrors {
    /// The standard errors of the two ends of each piece.
    pub pieces: Vec<[f64; 2]>,
    /// The standard error of the steadier end, as a share of the draws, if there is one peak.
    pub slide: f64,
    /// The smallest effective size behind the errors; NaN if none is known.
    pub size: f64,
}

/// Gives the effective size for the mean of a function of the draws.
pub trait SizeOf: FnMut(&Influence) -> Result<f64> {}
impl<F: FnMut(&Influence) -> Result<f64>> SizeOf for F {}

impl Fit<'_> {
    /// The [`region`](Self::region), and the errors of its ends.
    pub fn region_with_errors(
        &self,
        prob: Prob,
        mut size_of: impl SizeOf,
    ) -> Result<(Region, RegionErrors)> {
        let admitted = self.admit(self.wanted(prob));
        let region = self.region_of(&admitted, prob);
        let errors = match &self.merged.ranks {
            Some(ranks) if !admitted.runs.is_empty() => {
                let cells = Cells::new(ranks, &self.segments, &self.merged.points, &admitted.runs);
                let mut sizes = Sizes {
                    size_of,
                    measured: Vec::new(),
                };
                LevelSet::new(self, ranks, &admitted, cells, prob).errors(&region, &mut sizes)?
            }
            _ => self.errors_of_points(&admitted, &region, prob, &mut size_of)?,
        };
        Ok((region, errors))
    }

    /// Where point masses alone fill the region, it changes only by holding more or fewer of them.
    fn errors_of_points(
        &self,
        admitted: &Admitted,
        region: &Region,
        prob: Prob,
        size_of: &mut impl SizeOf,
    ) -> Result<RegionErrors> {
        let heaviest = (region.pieces.iter()).max_by(|a, b| a.mass.total_cmp(&b.mass));
        let size = size_of(&Influence {
            steps: vec![(f64::NEG_INFINITY, 0.0)],
            points: Vec::from_iter(heaviest.map(|piece| (piece.mode, 1.0))),
        })?;
        let (p, total) = (prob.get(), self.total());
        let error = (p * (1.0 - p) / size).sqrt();
        let lightest = region.pieces.iter().map(|piece| piece.mass);
        let fewer = region.mass - lightest.fold(1.0, f64::min);
        let mut pieces = vec![[0.0; 2]; region.pieces.len()];
        let changes = [
            (region.mass - p, (region.mass + error / 2.0) * total),
            (p - fewer, fewer * total * (1.0 - 1e-12)),
        ];
        for (margin, wanted) in changes {
            let chance = chance_of_exceeding(margin, error);
            if chance > UNLIKELY && wanted > 0.0 && admitted.wanted.is_finite() {
                let other = self.region_of(&self.admit(wanted), prob).ends();
                for (side, end) in region.ends().into_iter().enumerate() {
                    add_jump(&mut pieces, side, chance, self.distance(end, other[side]));
                }
            }
        }
        Ok(RegionErrors {
            pieces,
            slide: 0.0,
            size,
        })
    }

    fn distance(&self, a: f64, b: f64) -> f64 {
        circle::distance(a, b, self.period)
    }
}

/// The effective sizes of influence functions, of which only so many are measured.
struct Sizes<F> {
    size_of: F,
    measured: Vec<f64>,
}

impl<F: SizeOf> Sizes<F> {
    fn of(&mut self, cells: &Cells, heights: &Heights) -> Result<f64> {
        if self.measured.len() >= MOST_SIZES {
            return Ok(self.smallest());
        }
        let size = (self.size_of)(&cells.by_value(heights))?;
        self.measured.push(size);
        Ok(if size.is_nan() { self.smallest() } else { size })
    }

    fn smallest(&self) -> f64 {
        self.measured.iter().copied().fold(f64::NAN, f64::min)
    }
}

/// One side of a peak that is in the region.
struct Flank {
    peak: usize,
    /// 0 for the lower side and 1 for the upper.
    side: usize,
    /// The index of the outermost value admitted.
    end: usize,
    /// The mass that it admits for each unit by which the log of the level falls.
    give: f64,
    /// The weight of each block in the fit at the end, and the standard error of that fit.
    kernel: Vec<f64>,
    noise: f64,
}

/// A region that holds ordinary values, linearised about its ends.
struct LevelSet<'a> {
    fit: &'a Fit<'a>,
    ranks: &'a Ranks<'a>,
    admitted: &'a Admitted,
    cells: Cells<'a>,
    prob: Prob,
    flanks: Vec<Flank>,
    /// The sum of the flanks' `give`.
    give: f64,
    /// The influence on the mass that the region would hold if its level stayed fixed.
    mass: Heights,
}

impl<'a> LevelSet<'a> {
    fn new(
        fit: &'a Fit<'a>,
        ranks: &'a Ranks<'a>,
        admitted: &'a Admitted,
        cells: Cells<'a>,
        prob: Prob,
    ) -> Self {
        let mut flanks = Vec::new();
        let runs = admitted.runs.iter().enumerate();
        for (index, run) in runs.filter(|(_, run)| !run.is_empty()) {
            let peak = &fit.peaks[index];
            for (side, end) in [run.start, run.end - 1].into_iter().enumerate() {
                let (kernel, noise) = cells.kernel(end);
                // A secant over the noise, since the tangent is infinite on a flat stretch.
                let [more, less] =
                    [-noise, noise].map(|by| peak.excluded(side, admitted.limit + by));
                let is_free = admitted.wanted < fit.total() && noise > 0.0;
                let give = if is_free {
                    (more - less) / (2.0 * noise)
                } else {
                    0.0
                };
                flanks.push(Flank {
                    peak: index,
                    side,
                    end,
                    give,
                    kernel,
                    noise,
                });
            }
        }
        let mut this = Self {
            give: flanks.iter().map(|flank| flank.give).sum(),
            mass: cells.zeros(),
            fit,
            ranks,
            admitted,
            cells,
            prob,
            flanks,
        };
        let mut mass = this.cells.zeros();
        mass.point_masses = 1.0;
        for flanks in this.flanks.chunks(2) {
            this.add_peak(&mut mass, flanks, 1.0);
        }
        this.mass = mass;
        this
    }

    /// Adds the influence on the mass that a peak would admit at a fixed level.
    fn add_peak(&self, to: &mut Heights, flanks: &[Flank], factor: f64) {
        let run = &self.admitted.runs[flanks[0].peak];
        self.cells.add_mass(to, run, factor);
        for flank in flanks {
            self.add_flank(to, flank, factor);
        }
    }

    /// Adds the influence on how far out the flank's end would lie at a fixed level, as a mass.
    fn add_flank(&self, to: &mut Heights, flank: &Flank, factor: f64) {
        let Flank {
            side, end, give, ..
        } = *flank;
        self.cells
            .add_log_density(to, end, &flank.kernel, factor * give);
        self.cells
            .add_rank(to, end, end + side, factor * [1.0, -1.0][side]);
    }

    /// The standard error, as a mass, of what has this influence; and its effective size.
    fn error_of(&self, heights: &Heights, sizes: &mut Sizes<impl SizeOf>) -> Result<[f64; 2]> {
        let variance = self.cells.variance(heights);
        if variance == 0.0 {
            return Ok([0.0, f64::INFINITY]);
        }
        let size = sizes.of(&self.cells, heights)?;
        Ok([self.fit.total() * (variance / size).sqrt(), size])
    }

    fn errors(&self, region: &Region, sizes: &mut Sizes<impl SizeOf>) -> Result<RegionErrors> {
        let count = region.pieces.len();
        let mut pieces = vec![[0.0; 2]; count];
        let mut slide = if self.flanks.len() == 2 {
            f64::INFINITY
        } else {
            0.0
        };
        // The outermost pieces go first, so that their sizes are measured.
        for index in (0..count).map(|index| (index + count - 1) % count) {
            let Piece { lower, upper, .. } = region.pieces[index];
            for (side, value) in [lower, upper].into_iter().enumerate() {
                // Without a flank, the end is a point mass or a known bound.
                let mut flanks = self.flanks.iter();
                let flank = flanks.find(|f| f.side == side && self.ranks.values[f.end] == value);
                let [error, mass] = flank.map_or(Ok([0.0; 2]), |f| self.of_end(f, sizes))?;
                pieces[index][side] = error;
                slide = slide.min(mass / self.fit.total());
            }
        }
        if self.admitted.wanted < self.fit.total() {
            self.add_outer_jumps(region, &mut pieces, sizes)?;
        }
        Ok(RegionErrors {
            pieces,
            slide,
            size: sizes.smallest(),
        })
    }

    /// The standard error of a flank's end, as a length and as a mass.
    fn of_end(&self, flank: &Flank, sizes: &mut Sizes<impl SizeOf>) -> Result<[f64; 2]> {
        let (ranks, p, total) = (self.ranks, self.prob.get(), self.fit.total());
        let mut heights = self.cells.zeros();
        self.add_flank(&mut heights, flank, 1.0);
        if flank.give > 0.0 {
            heights.add_scaled(&self.mass, -flank.give / self.give);
        }
        let [error, size] = self.error_of(&heights, sizes)?;
        let most = total * (PLATEAU * (1.0 - p)).hypot((p * (1.0 - p) / size).sqrt());
        let error = if error > most { most } else { error };
        // An end is a draw, so even the outermost is uncertain by the space between two.
        let near = flank.end.saturating_sub(NEIGHBOURS)..ranks.len().min(flank.end + NEIGHBOURS);
        let draw = if ranks.rounded {
            ranks.unit()
        } else {
            ranks.mass(&near) / near.len() as f64
        };
        let mass = error.hypot(draw);
        if ranks.rounded && ranks.mass(&(flank.end..flank.end + 1)) > mass.max(3.0 * draw) {
            return Ok([self.along_scale(flank, sizes)?, error]);
        }
        let length = mass * self.neg_log_density(flank.peak, flank.end).exp();
        let rounding = ranks.step(flank.end + flank.side) / 12_f64.sqrt();
        Ok([length.hypot(rounding) / ranks.scale, error])
    }

    fn neg_log_density(&self, peak: usize, index: usize) -> f64 {
        self.fit.peaks[peak].at(self.ranks.middle(index))
    }

    /// The error of an end on a coarse scale, from the chance of each step that it could take.
    fn along_scale(&self, flank: &Flank, sizes: &mut Sizes<impl SizeOf>) -> Result<f64> {
        let (ranks, peak) = (self.ranks, &self.fit.peaks[flank.peak]);
        let (mode, p) = (peak.mode_index(ranks), self.prob.get());
        // The distance from the mode, in steps, of the end and of the flank's last value.
        let last = [peak.values.start, peak.values.end - 1][flank.side];
        let [own, most] = [flank.end, last].map(|index| index.abs_diff(mode));
        let index_at = |step: usize| {
            if flank.side == 0 {
                mode - step
            } else {
                mode + step
            }
        };
        if most == 0 || p == 1.0 {
            return Ok(0.0);
        }
        // A value is in the region if the denser ones hold too little.
        let mut denser = self.cells.zeros();
        let run = &self.admitted.runs[flank.peak];
        let part = if run.len() < ranks.len() {
            run.clone()
        } else {
            self.cells.cell_of(mode)
        };
        self.cells.add_mass(&mut denser, &part, 1.0);
        let size = self.error_of(&denser, sizes)?[1];
        let error = self.fit.total() * (p * (1.0 - p) / size).sqrt();
        if error.is_nan() {
            return Ok(error);
        }
        let others = self
            .flanks
            .iter()
            .map(|other| other.noise.powi(2))
            .sum::<f64>()
            - flank.noise.powi(2);
        let noise = (flank.noise.powi(2) + others.max(0.0) / (self.flanks.len() - 1) as f64).sqrt();
        let wanted = self.admitted.wanted - self.admitted.in_point_masses;
        let chance_inside = |step: usize| {
            let index = index_at(step);
            let chances = NORMAL.map(|z| {
                let limit = self.neg_log_density(flank.peak, index) + z * noise;
                let mut runs = self.fit.runs(ranks, limit);
                let Range { start, end } = runs[flank.peak];
                runs[flank.peak] =
                    [index + 1..end.max(mode + 1), start.min(mode)..index][flank.side].clone();
                chance_of_exceeding(held(ranks, &runs) - wanted, error)
            });
            chances.iter().sum::<f64>() / NORMAL.len() as f64
        };
        let away = |step: usize| {
            let [from, to] = [flank.end, index_at(step)].map(|index| ranks.values[index]);
            self.fit.distance(from, to)
        };
        // Each has the chance of getting at least that far, and the distances before and after.
        let outward =
            (own + 1..=most).map(|step| (chance_inside(step), away(step - 1), away(step)));
        let inward = (1..=own)
            .rev()
            .map(|step| (1.0 - chance_inside(step), away(step), away(step - 1)));
        let add = |error: f64, (chance, from, to): (f64, f64, f64)| {
            error.hypot((chance * (to - from).max(0.0)).sqrt() * (to + from).sqrt())
        };
        let is_likely = |step: &(f64, f64, f64)| step.0 > UNLIKELY;
        let outward = outward.take(MOST_STEPS).take_while(is_likely);
        Ok(outward
            .chain(inward.take(MOST_STEPS).take_while(is_likely))
            .fold(0.0, add))
    }

    /// Widens the errors of the outermost ends by the chance that a peak beyond one enters the
    /// region, or that the peak under one leaves.
    fn add_outer_jumps(
        &self,
        region: &Region,
        errors: &mut [[f64; 2]],
        sizes: &mut Sizes<impl SizeOf>,
    ) -> Result<()> {
        let (ranks, ends, count) = (self.ranks, region.ends(), region.pieces.len());
        for (index, (peak, run)) in self.fit.peaks.iter().zip(&self.admitted.runs).enumerate() {
            let top = ranks.values[peak.mode_index(ranks)];
            let jump = if run.is_empty() {
                let distances = ends.map(|end| self.fit.distance(end, top));
                let is_beyond = match ends {
                    [lower, upper] if lower <= upper => top < lower || upper < top,
                    [lower, upper] => upper < top && top < lower,
                };
                let side = usize::from(distances[1] < distances[0]);
                is_beyond.then_some((side, distances[side]))
            } else if count > 1 {
                let (first, last) = (region.pieces[0], region.pieces[count - 1]);
                let next = [region.pieces[1].lower, region.pieces[count - 2].upper];
                let mass = ranks.mass(run) / self.fit.total();
                let is_all_of =
                    |piece: Piece| piece.mode == top && piece.mass <= mass * (1.0 + 1e-9);
                let side = [first, last].into_iter().position(is_all_of);
                side.map(|side| (side, self.fit.distance(ends[side], next[side])))
            } else {
                None
            };
            if let Some((side, distance)) = jump {
                let chance = self.chance_of_change(index, sizes)?;
                if chance > UNLIKELY {
                    add_jump(errors, side, chance, distance);
                }
            }
        }
        Ok(())
    }

    /// The chance that a peak is in the region in another run if it is not in this one, or the
    /// reverse. It is in if, at the level of its top, the other peaks hold too little.
    fn chance_of_change(&self, index: usize, sizes: &mut Sizes<impl SizeOf>) -> Result<f64> {
        let (ranks, peak) = (self.ranks, &self.fit.peaks[index]);
        let mut runs = self.fit.runs(ranks, peak.top().neg_log_density);
        runs[index] = 0..0;
        let margin = held(ranks, &runs) + self.admitted.in_point_masses - self.admitted.wanted;
        let (mut heights, mut give) = (self.mass.clone(), self.give);
        if let Some(own) = self.flanks.chunks(2).find(|pair| pair[0].peak == index) {
            self.add_peak(&mut heights, own, -1.0);
            give -= own[0].give + own[1].give;
        }
        let top = peak.mode_index(ranks);
        self.cells
            .add_log_density(&mut heights, top, &self.cells.kernel(top).0, -give);
        Ok(chance_of_exceeding(
            margin.abs(),
            self.error_of(&heights, sizes)?[0],
        ))
    }
}

/// Widens the error of the lowest (0) or highest (1) end of all.
fn add_jump(errors: &mut [[f64; 2]], side: usize, chance: f64, distance: f64) {
    let error = &mut errors[side * (errors.len() - 1)][side];
    *error = error.hypot(chance.sqrt() * distance);
}

/// The chance that a normal error of this size exceeds `margin`.
fn chance_of_exceeding(margin: f64, error: f64) -> f64 {
    libm::erfc(margin / error * FRAC_1_SQRT_2) / 2.0
}
