//! The density of two parameters, for its level sets.
//!
//! Draws are cut into islands at wide gaps. Each island gets a frame in which it is roughly round
//! and light-tailed, and is binned on a lattice there. A log-quadratic density is fitted under a
//! Gaussian kernel at every node, for a ladder of bandwidths, and the fits are blended by how well
//! each predicts the draws nearby.

mod approx;
mod axis;
mod binning;
mod blend;
mod frame;
mod grid;
mod islands;
mod local;
mod rounding;
mod subsample;
mod trend;
mod truncated;

pub use frame::{Frame, Numbers};

use super::Rows;
use crate::batch::Strided;
use crate::{Error, Result, memory};
use binning::Binned;
use grid::Grid;
use islands::Island;

pub type Point = [f64; 2];

/// A point as its frame maps it.
type Place = [f32; 2];

/// The lower and upper limit on each axis; infinite where there is none.
pub type Bounds = [[f64; 2]; 2];

/// Nodes along each side of the lattices that are tried in turn.
const LATTICES: [usize; 3] = [65, 129, 257];

/// Fits are interpolated to this many nodes a side, between which they are as good as linear.
const MIN_NODES: usize = 129;

/// The density over one island. It is zero beyond the frame.
#[derive(Debug, Clone)]
pub struct Patch {
    pub frame: Frame,
    /// The log density at the nodes of a square lattice, less `offset`.
    heights: Grid,
    offset: f64,
}

/// An estimated density.
#[derive(Debug, Clone)]
pub struct Surface {
    pub patches: Vec<Patch>,
}

/// A surface and its log density at each draw.
#[derive(Debug)]
pub struct Fit {
    pub surface: Surface,
    pub given: Vec<f64>,
    /// As it would be without that draw and those correlated with it: what a fresh draw sees.
    pub held_out: Vec<f64>,
}

/// Fits finite (draw, 2) values, of which a share `spare` may be left without any density if they
/// lie very far out. `None` if the draws lie on a line.
pub fn fit(values: &Strided, rows: Rows, bounds: Bounds, spare: f64) -> Result<Option<Fit>> {
    let points = points(values)?;
    rows.validate(points.len())?;
    let all = Island::whole(&points, rows, bounds)?;
    let total = all.weight;
    let Some(islands) = islands::split(all, bounds, spare)? else {
        return Ok(None);
    };
    let mut fit = Fit {
        surface: Surface {
            patches: Vec::new(),
        },
        given: memory::filled(points.len(), f64::NEG_INFINITY)?,
        held_out: memory::filled(points.len(), f64::NEG_INFINITY)?,
    };
    for (island, frame) in islands {
        let (patch, pull) = Patch::fit(&island, frame, total)?;
        patch.frame.each_inside(&points, |index, place| {
            let height = patch.at(place);
            fit.given[index] = fit.given[index].max(height);
            fit.held_out[index] = fit.held_out[index].max(height - pull.at(place));
        })?;
        fit.surface.patches.push(patch);
    }
    Ok(Some(fit))
}

impl Surface {
    /// The log density at (point, 2) values.
    pub fn log_density(&self, values: &Strided) -> Result<Vec<f64>> {
        let points = points(values)?;
        let mut heights = memory::filled(points.len(), f64::NEG_INFINITY)?;
        for patch in &self.patches {
            patch.frame.each_inside(&points, |index, place| {
                heights[index] = heights[index].max(patch.at(place));
            })?;
        }
        Ok(heights)
    }
}

impl Patch {
    /// A patch from the parts that [`heights`](Self::heights) gives.
    pub fn new(frame: Frame, heights: Vec<f32>, offset: f64) -> Result<Self> {
        let heights = Grid::square(heights).ok_or_else(|| Error::invalid("a damaged surface"))?;
        Ok(Self {
            frame,
            heights,
            offset,
        })
    }

    /// The log density at each node, row after row, and the offset to add to it.
    pub fn heights(&self) -> (&[f32], f64) {
        (&self.heights.values, self.offset)
    }

    /// Where each node lies, and the log density there, row after row.
    pub fn mesh(&self) -> Vec<[f64; 3]> {
        let size = self.heights.rows;
        let along = |node: usize| node as f64 / (size - 1) as f64;
        let node = |(node, &height): (usize, &f32)| {
            let [x, y] = self.frame.point([along(node / size), along(node % size)]);
            [x, y, f64::from(height) + self.offset]
        };
        self.heights.values.iter().enumerate().map(node).collect()
    }

    fn at(&self, place: Place) -> f64 {
        self.heights.at(place) + self.offset
    }

    /// The patch of an island of a sample that weighs `total`, and how far a draw at each node
    /// raises its own log density.
    fn fit(island: &Island, frame: Frame, total: f64) -> Result<(Self, Grid)> {
        let mut lattices = LATTICES.into_iter().peekable();
        let (binned, blend) = loop {
            let size = lattices.next().expect("the last lattice is accepted");
            let binned = Binned::new(island, &frame, size)?;
            let (blend, is_resolved) = blend::fit(&binned)?;
            if is_resolved || lattices.peek().is_none() {
                break (binned, blend);
            }
        };
        let cells = (binned.counts.rows - 1) as f64;
        let mut heights = blend.heights;
        if heights.rows < MIN_NODES {
            heights = heights.refined(2);
        }
        let stretches = [0, 1].map(|axis| frame.log_stretches(axis, heights.rows));
        for (row, first) in heights.values.chunks_mut(heights.rows).zip(&stretches[0]) {
            for (height, second) in row.iter_mut().zip(&stretches[1]) {
                *height -= first + second;
            }
        }
        let offset = (binned.unit / total * cells * cells).ln() - frame.log_area();
        let patch = Self {
            frame,
            heights,
            offset,
        };
        Ok((patch, blend.pull))
    }
}

fn points(values: &Strided) -> Result<Vec<Point>> {
    const PASS: usize = 1024;
    if values.columns() != 2 {
        return Err(Error::invalid("a kernel region takes two parameters"));
    }
    let mut points = memory::filled(values.draws(), [0.0; 2])?;
    let mut columns = [0.0; 2 * PASS];
    for (pass, points) in points.chunks_mut(PASS).enumerate() {
        let count = points.len();
        values.gather(0..2, pass * PASS..pass * PASS + count, &mut columns)?;
        for (row, point) in points.iter_mut().enumerate() {
            *point = [columns[row], columns[count + row]];
        }
    }
    Ok(points)
}
