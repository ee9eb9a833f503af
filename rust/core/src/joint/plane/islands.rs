//! Cutting draws at wide gaps, since one lattice cannot resolve peaks that lie far apart.

use super::sketch::{self, Line};
use super::{Bounds, Frame, Point, rounding};
use crate::joint::Rows;
use crate::{Result, interrupt, memory};

const MAX_ISLANDS: usize = 32;

/// The distinct sketched draws on either side that a gap is compared with.
const SHORE: usize = 8;

/// A gap is at least this share of the whole range, and this many times as wide as each shore.
const MIN_SHARE: f64 = 0.1;
const MIN_SHORES: f64 = 2.0;

#[derive(Debug, Clone, Copy)]
pub struct Draw {
    pub point: Point,
    pub weight: f64,
    pub batch: usize,
}

/// At least one draw.
#[derive(Debug)]
pub struct Island {
    pub draws: Vec<Draw>,
    pub weight: f64,
    /// Kish's effective number of draws.
    pub size: f64,
    pub sketch: Vec<Point>,
}

impl Island {
    pub fn whole(points: &[Point], rows: Rows, bounds: Bounds) -> Result<Self> {
        let draws = points.iter().enumerate().map(|(index, &point)| Draw {
            point,
            weight: rows.weight(index),
            batch: rows.batch(index),
        });
        let mut island = Self::new(memory::collect(draws)?);
        if rounding::spread(&mut island.draws, &island.sketch, bounds) {
            island = Self::new(island.draws);
        }
        Ok(island)
    }

    fn new(draws: Vec<Draw>) -> Self {
        let add = |(sum, squares), draw: &Draw| (sum + draw.weight, squares + draw.weight.powi(2));
        let (weight, squares) = draws.iter().fold((0.0, 0.0), add);
        Self {
            sketch: sketch::of(&draws, weight),
            size: weight * weight / squares,
            draws,
            weight,
        }
    }

    fn part(&self, keep: impl Fn(Point) -> bool) -> Result<Self> {
        let kept = self.draws.iter().filter(|draw| keep(draw.point));
        let mut draws = Vec::new();
        draws.try_reserve_exact(kept.clone().count())?;
        draws.extend(kept);
        Ok(Self::new(draws))
    }

    /// The two sides of the widest gap along either axis or across the trend, if there is one.
    fn halves(&self, frame: &Frame) -> Result<Option<[Self; 2]>> {
        let along = |direction: usize, point: Point| match point.get(direction) {
            Some(&coordinate) => coordinate,
            None => frame.residual(point),
        };
        let gaps = [0, 1, 2].map(|direction| {
            let line = Line::new(&self.sketch, |point| along(direction, point));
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
    let framed = |island: Island| Frame::new(&island, bounds, spare).map(|frame| (island, frame));
    let Some(all) = framed(all) else {
        return Ok(None);
    };
    let (mut pending, mut done) = (vec![all], Vec::new());
    while let Some((island, frame)) = pending.pop() {
        interrupt::check()?;
        let has_room = pending.len() + done.len() + 2 <= MAX_ISLANDS;
        match island.halves(&frame)?.map(|halves| halves.map(framed)) {
            Some([Some(first), Some(second)]) if has_room => pending.extend([first, second]),
            _ => done.push((island, frame)),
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
