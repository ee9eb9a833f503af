//! A smooth map from an island onto the unit square, under which one lattice can resolve it.
//!
//! One coordinate loses its trend in the other, and long tails are drawn in. A coordinate with a
//! bound near the draws keeps its trend, so that the bound is a side of the square.

use super::axis::Axis;
use super::islands::Island;
use super::subsample::Line;
use super::trend::{Pair, Trend};
use super::{Bounds, Place, Point};
use crate::simd::vectorised;
use crate::{Result, interrupt};

/// Removing a trend slants a bound and distorts separate peaks. Then it must gain this much log
/// likelihood per draw, as a correlation of 0.9 does.
const RELUCTANCE: f64 = 0.8;

/// Draws whose scatter about a trend is less than this share of their spread lie on a line.
const THINNEST: f64 = 1e-11;

/// Points that are mapped at a time.
const PASS: usize = 512;

/// A frame as plain numbers: its axes, its trend, and the axis that follows the trend.
pub type Numbers = ([[f64; 6]; 2], [f64; 4], bool);

#[derive(Debug, Clone)]
pub struct Frame {
    axes: [Axis; 2],
    trend: Trend,
    follower: usize,
    /// Whether the lower and the upper side on each axis is a bound of the support.
    pub(super) walls: [[bool; 2]; 2],
}

impl Frame {
    /// A frame that holds all but a share `spare` of the island. `None` if that lies on a line.
    pub(super) fn new(island: &Island, bounds: Bounds, spare: f64) -> Result<Option<Self>> {
        let subsample = &island.subsample;
        let mut lines = [0, 1].map(|i| Line::new(subsample, |point| point[i]));
        let axes = [0, 1].map(|i| {
            let axis = Axis::new(&lines[i]);
            lines[i]
                .0
                .iter_mut()
                .for_each(|x| *x = axis.standardise(*x));
            axis.tamed(&lines[i])
        });
        if !axes.iter().all(|axis| axis.scale.is_normal()) {
            return Ok(None);
        }
        let bounds = [0, 1].map(|i| bounds[i].map(|bound| axes[i].standardise(bound)));
        let has_peaks = lines.iter().any(Line::has_valley);
        let candidates = [0, 1].map(|follower| {
            let plain = Self::from_parts(axes, Trend::default(), follower);
            let every_other = subsample.iter().step_by(1 + subsample.len() / 400);
            let pairs: Vec<_> = every_other.map(|&point| plain.pair(point)).collect();
            let (trend, gain) = Trend::fit(&pairs, !has_peaks);
            let ([low, high], [lower, upper]) = (lines[follower].trimmed(0.01), bounds[follower]);
            let has_wall = low - 0.1 < lower || high + 0.1 > upper;
            match gain
                - if has_wall || has_peaks {
                    RELUCTANCE
                } else {
                    0.0
                } {
                worth if worth > 0.0 => (Self { trend, ..plain }, worth),
                _ => (plain, 0.0),
            }
        });
        let [first, second] = candidates;
        let (mut frame, _) = if first.1 > second.1 { first } else { second };
        let (mut bounds, i) = (bounds, frame.follower);
        if frame.trend != Trend::default() {
            lines[i] = Line::new(subsample, |point| frame.residual(point));
            frame.axes[i] = frame.axes[i].tamed(&lines[i]);
            bounds[i] = [f64::NEG_INFINITY, f64::INFINITY];
        }
        if !lines.iter().all(|line| line.spread() > THINNEST) {
            return Ok(None);
        }
        frame.enclose(island, &lines, bounds, spare)?;
        Ok(frame
            .axes
            .iter()
            .all(|axis| axis.length.is_normal())
            .then_some(frame))
    }

    fn from_parts(axes: [Axis; 2], trend: Trend, follower: usize) -> Self {
        Self {
            axes,
            trend,
            follower,
            walls: [[false; 2]; 2],
        }
    }

    /// Sets the sides: a little beyond the draws, short of far outliers, and within the bounds.
    fn enclose(
        &mut self,
        island: &Island,
        lines: &[Line; 2],
        bounds: Bounds,
        spare: f64,
    ) -> Result<()> {
        let bulk = [0, 1].map(|i| lines[i].trimmed(0.005).map(|z| self.axes[i].warp(z)));
        // First the square is put round the bulk, so that places are measured against that.
        for (axis, [low, high]) in self.axes.iter_mut().zip(bulk) {
            (axis.start, axis.length) = (low, (high - low).max(THINNEST));
        }
        let (rows, mut reach) = (island.rows(), 0.4_f32);
        let extents = loop {
            let (mut extents, mut lost) = ([[0.0_f32, 1.0]; 2], 0.0);
            self.each_place(&island.points, |index, place| {
                if !is_within(place, reach) {
                    lost += rows.weight(index);
                } else if !is_within(place, 0.0) {
                    extents =
                        [0, 1].map(|i| [extents[i][0].min(place[i]), extents[i][1].max(place[i])]);
                }
            })?;
            if lost <= spare * island.weight || reach.is_infinite() {
                break extents;
            }
            reach *= 4.0;
        };
        for (i, axis) in self.axes.iter_mut().enumerate() {
            let [first, last] = extents[i].map(|u| axis.start + f64::from(u) * axis.length);
            // The fewer the draws, the farther a region reaches beyond them.
            let margin = (last - first) * (0.02 + 1.5 / island.size.sqrt());
            // A hair is left outside a bound, so that rounding keeps a draw on it in the square.
            let hair = 1e-6 * (last - first);
            let limits = [
                axis.warp(bounds[i][0]) - hair,
                axis.warp(bounds[i][1]) + hair,
            ];
            let sides = [
                (first - margin).max(limits[0]),
                (last + margin).min(limits[1]),
            ];
            self.walls[i] = [sides[0] == limits[0], sides[1] == limits[1]];
            (axis.start, axis.length) = (sides[0], sides[1] - sides[0]);
        }
        Ok(())
    }

    /// Two things about the axes as leader's and follower's, or the other way about.
    #[inline(always)]
    fn in_turn<T>(&self, [x, y]: [T; 2]) -> [T; 2] {
        if self.follower == 0 { [y, x] } else { [x, y] }
    }

    fn pair(&self, point: Point) -> Pair {
        let ([a, b], [x, y]) = (self.in_turn(self.axes), self.in_turn(point));
        Pair {
            leader: a.standardise(x),
            tamed: a.warp(a.standardise(x)),
            follower: b.standardise(y),
        }
    }

    /// How far a point is from the trend.
    pub(super) fn residual(&self, point: Point) -> f64 {
        self.trend.residual(self.pair(point))
    }

    /// Where up to [`PASS`] points lie in the plane of the unit square, one axis after the other.
    /// Each step is a loop of its own, which is what lets the compiler vectorise them.
    #[inline(always)]
    fn places(&self, points: &[Point], work: &mut [[f64; PASS]; 3], places: &mut [[f32; PASS]; 2]) {
        let [x, y, tamed] = work.each_mut().map(|line| &mut line[..points.len()]);
        for ((x, y), point) in x.iter_mut().zip(&mut *y).zip(points) {
            (*x, *y) = (
                self.axes[0].standardise(point[0]),
                self.axes[1].standardise(point[1]),
            );
        }
        let ([leaders, followers], [a, b]) = (self.in_turn([x, y]), self.in_turn(self.axes));
        tamed.copy_from_slice(leaders);
        a.warp_all(tamed);
        let trend = self.trend;
        if trend != Trend::default() {
            for ((slot, &leader), &tamed) in followers.iter_mut().zip(&*leaders).zip(&*tamed) {
                let follower = *slot;
                *slot = trend.residual(Pair {
                    leader,
                    tamed,
                    follower,
                });
            }
        }
        b.warp_all(followers);
        let lines = self.in_turn([tamed, followers]);
        for ((places, line), axis) in places.iter_mut().zip(lines).zip(self.axes) {
            for (place, u) in places.iter_mut().zip(&*line) {
                *place = ((u - axis.start) * axis.length.recip()) as f32;
            }
        }
    }

    /// Calls `visit` with the index and place of each point.
    #[inline]
    fn each_place(&self, points: &[Point], mut visit: impl FnMut(usize, Place)) -> Result<()> {
        let (mut work, mut places) = ([[0.0; PASS]; 3], [[0.0; PASS]; 2]);
        for (pass, points) in points.chunks(PASS).enumerate() {
            interrupt::check()?;
            vectorised(
                #[inline(always)]
                || self.places(points, &mut work, &mut places),
            );
            for (index, (&u, &v)) in places[0]
                .iter()
                .zip(&places[1])
                .take(points.len())
                .enumerate()
            {
                visit(pass * PASS + index, [u, v]);
            }
        }
        Ok(())
    }

    /// Calls `visit` with the index and place of each point that is in the unit square.
    #[inline]
    pub(super) fn each_inside(
        &self,
        points: &[Point],
        mut visit: impl FnMut(usize, Place),
    ) -> Result<()> {
        self.each_place(points, |index, place| {
            if is_within(place, 0.0) {
                visit(index, place);
            }
        })
    }

    /// The point at a place in the unit square.
    pub(super) fn point(&self, place: [f64; 2]) -> Point {
        let [j, i] = self.in_turn([0, 1]);
        let warped = [0, 1].map(|k| self.axes[k].start + place[k] * self.axes[k].length);
        let mut z = [0, 1].map(|k| self.axes[k].unwarp(warped[k]));
        z[i] = self.trend.restore(Pair {
            leader: z[j],
            tamed: warped[j],
            follower: z[i],
        });
        [0, 1].map(|k| self.axes[k].center + self.axes[k].scale * z[k])
    }

    /// The log of the area that the square would cover if the map were linear.
    pub(super) fn log_area(&self) -> f64 {
        self.axes
            .iter()
            .map(|axis| axis.scale.ln() + axis.length.ln())
            .sum()
    }

    /// The log of the factor by which it is not, at each of `nodes` nodes along axis `i`.
    pub(super) fn log_stretches(&self, i: usize, nodes: usize) -> Vec<f32> {
        let axis = &self.axes[i];
        let flare = if i == self.follower {
            0.0
        } else {
            self.trend.flare
        };
        let stretch = |node: usize| {
            let u = axis.start + axis.length * node as f64 / (nodes - 1) as f64;
            ((u * axis.bend).cosh().ln() + flare * u) as f32
        };
        (0..nodes).map(stretch).collect()
    }

    pub fn to_numbers(&self) -> Numbers {
        let Trend {
            level,
            slope,
            bow,
            flare,
        } = self.trend;
        let axes = self
            .axes
            .map(|a| [a.center, a.scale, a.peak, a.bend, a.start, a.length]);
        (axes, [level, slope, bow, flare], self.follower == 1)
    }

    pub fn from_numbers((axes, [level, slope, bow, flare], second): Numbers) -> Self {
        let axes = axes.map(|[center, scale, peak, bend, start, length]| Axis {
            center,
            scale,
            peak,
            bend,
            start,
            length,
        });
        Self::from_parts(
            axes,
            Trend {
                level,
                slope,
                bow,
                flare,
            },
            second.into(),
        )
    }
}

/// Whether a place is within `reach` of the unit square on both axes.
#[inline(always)]
fn is_within([u, v]: Place, reach: f32) -> bool {
    ((u - 0.5).abs() <= 0.5 + reach) & ((v - 0.5).abs() <= 0.5 + reach)
}
