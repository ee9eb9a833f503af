//! A smooth map from an island onto the unit square, under which one lattice can resolve it.
//!
//! One coordinate loses its trend in the other, and long tails are drawn in. A coordinate with a
//! bound near the draws keeps its trend, so that the bound is a side of the square.

use super::axis::Axis;
use super::islands::Island;
use super::sketch::Line;
use super::trend::{Pair, Trend};
use super::{Bounds, Point};

/// Removing a trend slants a bound and distorts separate peaks. Then it must gain this much log
/// likelihood per draw, as a correlation of 0.9 does.
const RELUCTANCE: f64 = 0.8;

/// Draws whose scatter about a trend is less than this share of their spread lie on a line.
const THINNEST: f64 = 1e-11;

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
    pub(super) fn new(island: &Island, bounds: Bounds, spare: f64) -> Option<Self> {
        let sketch = &island.sketch;
        let mut lines = [0, 1].map(|i| Line::new(sketch, |point| point[i]));
        let axes = [0, 1].map(|i| {
            let axis = Axis::new(&lines[i]);
            lines[i]
                .0
                .iter_mut()
                .for_each(|x| *x = axis.standardise(*x));
            axis.tamed(&lines[i])
        });
        if !axes.iter().all(|axis| axis.scale.is_normal()) {
            return None;
        }
        let bounds = [0, 1].map(|i| bounds[i].map(|bound| axes[i].standardise(bound)));
        let has_peaks = lines.iter().any(Line::has_valley);
        let candidates = [0, 1].map(|follower| {
            let plain = Self::from_parts(axes, Trend::default(), follower);
            let every_other = sketch.iter().step_by(1 + sketch.len() / 400);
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
        let (mut frame, _) = candidates.into_iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
        let (mut bounds, i) = (bounds, frame.follower);
        if frame.trend != Trend::default() {
            lines[i] = Line::new(sketch, |point| frame.residual(point));
            frame.axes[i] = frame.axes[i].tamed(&lines[i]);
            bounds[i] = [f64::NEG_INFINITY, f64::INFINITY];
        }
        if !lines.iter().all(|line| line.spread() > THINNEST) {
            return None;
        }
        (0..2).for_each(|i| frame.enclose(i, island, &lines[i], bounds[i], spare));
        frame
            .axes
            .iter()
            .all(|axis| axis.length.is_normal())
            .then_some(frame)
    }

    fn from_parts(axes: [Axis; 2], trend: Trend, follower: usize) -> Self {
        Self {
            axes,
            trend,
            follower,
            walls: [[false; 2]; 2],
        }
    }

    /// Sets the sides on axis `i`: a little beyond the draws, short of far outliers, within bounds.
    fn enclose(&mut self, i: usize, island: &Island, line: &Line, bounds: [f64; 2], spare: f64) {
        let axis = self.axes[i];
        let [low, high] = line.trimmed(0.005).map(|z| axis.warp(z));
        let mut reach = (0.4 * (high - low)).max(THINNEST);
        let [first, last] = loop {
            let near = axis.unwarp(low - reach)..=axis.unwarp(high + reach);
            let (mut first, mut last, mut lost) = (f64::INFINITY, f64::NEG_INFINITY, 0.0);
            for draw in &island.draws {
                let z = if i == self.follower {
                    self.residual(draw.point)
                } else {
                    axis.standardise(draw.point[i])
                };
                if near.contains(&z) {
                    first = if z < first { z } else { first };
                    last = if z > last { z } else { last };
                } else {
                    lost += draw.weight;
                }
            }
            if lost <= spare * island.weight / 2.0 || !reach.is_finite() {
                break [first, last].map(|z| axis.warp(z));
            }
            reach *= 4.0;
        };
        // The fewer the draws, the farther a region reaches beyond them.
        let margin = (last - first) * (0.02 + 1.5 / island.size.sqrt());
        // A hair is left outside a bound, so that rounding keeps a draw on it in the square.
        let hair = 1e-9 * (last - first);
        let limits = [axis.warp(bounds[0]) - hair, axis.warp(bounds[1]) + hair];
        let sides = [
            (first - margin).max(limits[0]),
            (last + margin).min(limits[1]),
        ];
        self.walls[i] = [sides[0] == limits[0], sides[1] == limits[1]];
        (self.axes[i].start, self.axes[i].length) = (sides[0], sides[1] - sides[0]);
    }

    #[inline]
    fn pair(&self, point: Point) -> Pair {
        let (i, j) = (self.follower & 1, !self.follower & 1);
        let leader = self.axes[j].standardise(point[j]);
        Pair {
            leader,
            tamed: self.axes[j].warp(leader),
            follower: self.axes[i].standardise(point[i]),
        }
    }

    /// How far a point is from the trend.
    #[inline]
    pub(super) fn residual(&self, point: Point) -> f64 {
        self.trend.residual(self.pair(point))
    }

    /// Where a point lies in the unit square, if it does.
    #[inline]
    pub(super) fn place(&self, point: Point) -> Option<Point> {
        let pair = self.pair(point);
        let across = self.axes[self.follower & 1].warp(self.trend.residual(pair));
        let [x, y] = if self.follower == 0 {
            [across, pair.tamed]
        } else {
            [pair.tamed, across]
        };
        let [a, b] = &self.axes;
        let place = [(x - a.start) / a.length, (y - b.start) / b.length];
        place
            .iter()
            .all(|u| (0.0..=1.0).contains(u))
            .then_some(place)
    }

    /// The inverse of [`place`](Self::place).
    pub(super) fn point(&self, place: Point) -> Point {
        let (i, j) = (self.follower, 1 - self.follower);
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
