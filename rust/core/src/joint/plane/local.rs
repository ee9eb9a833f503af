//! The local log-quadratic likelihood fit at one bandwidth (Loader 1996; Hjort and Jones 1996).
//!
//! Under a Gaussian kernel it has a closed form: the normal density with the weight, mean and
//! covariance of the draws under the kernel. So it is exact for a Gaussian at any bandwidth, and it
//! follows a ridge in whatever direction that runs.

use std::f32::consts::TAU;

use super::binning::Binned;
use super::grid::{Filter, Grid};
use super::{approx, truncated};
use crate::simd::vectorised;

/// The log of the draws per cell that stands for none.
const FLOOR: f32 = -14.0;

/// The most that a draw is taken to raise its own log density.
const MAX_PULL: f32 = 5.0;

/// With this few draws under the kernel, their covariance counts no more than the kernel's own,
/// which on its own gives a log-linear fit.
const FEW_DRAWS: f32 = 2.0;

/// A log density at each node of a lattice.
#[derive(Debug)]
pub struct Local {
    /// The log of the draws per cell.
    pub heights: Grid,
    /// How much lower that would be with one independent draw fewer at the node.
    pub pull: Grid,
}

impl Local {
    /// The bandwidth is in cells.
    pub fn new(binned: &Binned, bandwidth: f32) -> Self {
        let size = binned.counts.rows;
        // A wide kernel's fit is smooth, so few nodes are computed and the rest interpolated.
        let step = (1 << (bandwidth / 1.3).log2() as u32).min((size - 1) / 8);
        let filters = [0, 1, 2].map(|power| Filter::gaussian(size, step, bandwidth, power));
        let halfway = filters.each_ref().map(|filter| binned.counts.pass(filter));
        let sums = [(0, 0), (1, 0), (0, 1), (2, 0), (1, 1), (0, 2)]
            .map(|(first, second): (usize, usize)| halfway[first].pass(&filters[second]));
        let squares = binned
            .squares
            .as_ref()
            .map(|grid| grid.filtered(&filters[0]));
        let repeats = binned.repeats(bandwidth);

        let (side, nodes) = (sums[0].rows, sums[0].values.len());
        let squares = &squares.as_ref().unwrap_or(&sums[0]).values[..nodes];
        let [a, b, c, d, e, f] = sums.each_ref().map(|grid| &grid.values[..nodes]);
        let (mut heights, mut pull) = (Grid::zeros(side, side), Grid::zeros(side, side));
        vectorised(
            #[inline(always)]
            || {
                let normal = |i: usize| {
                    let sums = [a[i], b[i], c[i], d[i], e[i], f[i]];
                    Normal::new(sums, repeats * squares[i], bandwidth)
                };
                let (heights, pull) = (&mut heights.values[..nodes], &mut pull.values[..nodes]);
                for node in 0..nodes {
                    (heights[node], pull[node]) = normal(node).height_and_pull();
                }
                if binned.walls.as_flattened().contains(&true) {
                    for (node, height) in heights.iter_mut().enumerate() {
                        let at = [node / side, node % side].map(|index| (index * step) as f32);
                        *height += normal(node).truncation(at, binned);
                    }
                }
                heights
                    .iter_mut()
                    .for_each(|height| *height = height.max(FLOOR));
            },
        );
        Self {
            heights: heights.refined(step),
            pull: pull.refined(step).at_least(0.0),
        }
    }
}

/// The draws under the kernel at one node, in cells from that node.
struct Normal {
    weight: f32,
    mean: [f32; 2],
    variances: [f32; 2],
    covariance: f32,
    /// The part of the weight that one independent draw at the node has.
    share: f32,
}

impl Normal {
    /// From the kernel-weighted sums of 1, x, y, x², xy and y², and that of squared weights.
    #[inline(always)]
    fn new([weight, x, y, xx, xy, yy]: [f32; 6], squares: f32, bandwidth: f32) -> Self {
        let weight = weight.max(1e-12);
        let inverse = 1.0 / weight;
        let share = (squares.max(1e-14) * inverse * inverse).min(1e3);
        let trust = 1.0 / (1.0 + (FEW_DRAWS * share).powi(2));
        let prior = (1.0 - trust) * bandwidth * bandwidth + 0.02;
        let (x, y) = (x * inverse, y * inverse);
        let variance = |sum: f32, mean: f32| trust * (sum * inverse - mean * mean).max(0.0) + prior;
        Self {
            weight,
            mean: [x, y],
            variances: [variance(xx, x), variance(yy, y)],
            covariance: trust * (xy * inverse - x * y),
            share,
        }
    }

    #[inline(always)]
    fn height_and_pull(&self) -> (f32, f32) {
        let ([x, y], [xx, yy], xy) = (self.mean, self.variances, self.covariance);
        let determinant = (xx * yy - xy * xy).max(1e-4);
        let distance = (yy * x * x - 2.0 * xy * x * y + xx * y * y) / determinant;
        let height = approx::ln(self.weight / (TAU * determinant.sqrt())) - 0.5 * distance;
        // A draw's influence on a normal fit, and how that grows as it comes to stand alone.
        let influence = self.share * (2.0 + 0.5 * distance * distance);
        let pull = influence / (1.0 - self.share * (1.0 + distance)).max(0.2);
        (height, pull.min(MAX_PULL))
    }

    /// What the bounds add to the height of the node `at` these cells.
    fn truncation(&self, at: [f32; 2], binned: &Binned) -> f32 {
        let cells = (binned.counts.rows - 1) as f32;
        let mut sum = 0.0;
        for (axis, [lower, upper]) in binned.walls.into_iter().enumerate() {
            let sd = self.variances[axis].sqrt();
            let (center, z) = (at[axis] + self.mean[axis], -self.mean[axis] / sd);
            if lower {
                sum += truncated::correction(z, center / sd);
            }
            if upper {
                sum += truncated::correction(-z, (cells - center) / sd);
            }
        }
        sum
    }
}
