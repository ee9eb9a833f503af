//! Cutting draws at wide gaps, since one lattice cannot resolve peaks that lie far apart.

use std::borrow::Cow;

use super::subsample::{self, Line};
use super::{Bounds, Frame, Point, rounding};
use crate::joint::Rows;
use crate::{Result, memory};

const MAX_ISLANDS: usize = 32;

/// The distinct subsampled draws on either side that a gap is compared with.
const SHORE: usize = 8;

/// A gap is at least this share of the whole range, and this many times as wide as each shore.
const MIN_SHARE: f64 = 0.1;
const MIN_SHORES: f64 = 2.0;

/// At least one draw.
#[derive(Debug)]
pub struct Island<'a> {
    pub points: Cow<'a, [Point]>,
    weights: Option<Cow<'a, [f64]>>,
    batches: Cow<'a, [u8]>,
    pub weight: f64,
    /// Kish's effective number of draws.
    pub size: f64,
    pub subsample: Vec<Point>,
}

impl<'a> Island<'a> {
    pub fn whole(points: &'a [Point], rows: Rows<'a>, bounds: Bounds) -> Result<Self> {
        let whole = |points| Self::new(points, rows.weights.map(Cow::from), rows.batches.into());
        let island = whole(points.into());
        let spread = rounding::spread(points, &island.subsample, bounds)?;
        Ok(spread.map_or(island, |points| whole(points.into())))
    }

    fn new(
        points: Cow<'a, [Point]>,
        weights: Option<Cow<'a, [f64]>>,
        batches: Cow<'a, [u8]>,
    ) -> Self {
        let count = points.len() as f64;
        let (weight, squares) = weights.as_ref().map_or((count, count), |weights| {
            weights
                .iter()
                .fold((0.0, 0.0), |(sum, squares), w| (sum + w, squares + w * w))
        });
        Self {
            subsample: subsample::of(&points, weights.as_deref(), weight),
            size: weight * weight / squares,
            points,
            weights,
            batches,
            weight,
        }
    }

    pub fn rows(&self) -> Rows<'_> {
        Rows {
            weights: self.weights.as_deref(),
            batches: &self.batches,
        }
    }

    fn part(&self, keep: impl Fn(Point) -> bool) -> Result<Self> {
        fn picked<T: Copy>(items: &[T], kept: &[usize]) -> Result<Cow<'static, [T]>> {
            Ok(memory::collect(kept.iter().map(|&index| items[index]))?.into())
        }
        let mut kept = memory::collect(0..self.points.len())?;
        kept.retain(|&index| keep(self.points[index]));
        let weights = self.weights.as_ref().map(|weights| picked(weights, &kept));
        let (points, batches) = (picked(&self.points, &kept)?, picked(&self.batches, &kept)?);
        Ok(Self::new(points, weights.transpose()?, batches))
    }

    /// The two sides of the widest gap along either axis or across the trend, if there is one.
    fn halves(&self, frame: &Frame) -> Result<Option<[Self; 2]>> {
        let along = |direction: usize, point: Point| match point.get(direction) {
            Some(&coordinate) => coordinate,
            None => frame.residual(point),
        };
        let gaps = [0, 1, 2].map(|direction| {
            let line = Line::new(&self.subsample, |point| along(direction, point));
            widest_gap(line).map(|(share, cut)| (share, cut, direction))
        });
        let widest = gaps
            .into_iter()
            .flatten()
            .max_by(|a, b| a.0.total_cmp(&b.0));
        let Some((_, cut, direction)) = widest else {
            return Ok(None);
        };
        let side = |below: bool| self.part(|point| (along(direction, point) < cut) == below);
        Ok(Some([side(true)?, side(false)?]))
    }
}

/// The islands, each with its frame. `None` if all the draws lie on a line.
pub fn split(all: Island, bounds: Bounds, spare: f64) -> Result<Option<Vec<(Island, Frame)>>> {
    let framed = |island| Frame::new(&island, bounds, spare).map(|frame| Some(island).zip(frame));
    let Some(all) = framed(all)? else {
        return Ok(None);
    };
    let (mut pending, mut done) = (vec![all], Vec::new());
    while let Some((island, frame)) = pending.pop() {
        if pending.len() + done.len() + 2 <= MAX_ISLANDS
            && let Some([first, second]) = island.halves(&frame)?
            && let (Some(first), Some(second)) = (framed(first)?, framed(second)?)
        {
            pending.extend([first, second]);
        } else {
            done.push((island, frame));
        }
    }
    Ok(Some(done))
}

/// The share of the range that the widest gap takes, and where to cut it.
fn widest_gap(Line(mut values): Line) -> Option<(f64, f64)> {
    values.dedup();
    let range = values.get(values.len().checked_sub(SHORE)?)? - values[SHORE - 1];
    let gaps = values.windows(2 * SHORE).filter_map(|window| {
        let (left, right) = (window[SHORE - 1], window[SHORE]);
        let shores = [left - window[0], window[2 * SHORE - 1] - right];
        let gap = right - left;
        // The wider island is the likelier owner of a stray draw, so it gets more of the gap.
        let cut = left + gap * (shores[0] / (shores[0] + shores[1]));
        let is_wide = gap > MIN_SHARE * range && gap > MIN_SHORES * shores[0].max(shores[1]);
        (is_wide && left < cut && cut <= right).then_some((gap / range, cut))
    });
    gaps.max_by(|a, b| a.0.total_cmp(&b.0))
}
