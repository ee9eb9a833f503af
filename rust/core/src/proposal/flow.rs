//! An invertible map that turns one peak of a posterior into roughly standard normal noise.
//!
//! Coordinates are standardised and taken in a fixed order. Each has a mean that is linear in those
//! before it. The first few are *conditioning variables*: the means and log scales of later
//! coordinates may also be quadratic splines in them, which follows curved ridges and funnels. Each
//! scaled residual then goes through a piecewise linear map of its quantiles onto the normal's.

use super::dot;
use crate::{Error, Result};

/// The knots of each conditioning variable's spline, which is also its number of basis functions.
pub const KNOTS: usize = 6;
/// Log scales are held within plus or minus this, so that far points do not overflow.
const MAX_LOG_SCALE: f64 = 30.0;

/// What defines a flow of `size` coordinates. Matrices have a row for each, in `order`.
pub struct FlowParts {
    pub order: Vec<usize>,
    pub centre: Vec<f64>,
    pub scale: Vec<f64>,
    /// (size, size), of which only the part below the diagonal is read.
    pub linear: Vec<f64>,
    /// (conditioning variables, `KNOTS`), each row increasing.
    pub knots: Vec<f64>,
    /// The coefficients of [`basis`]. A row's terms for itself and later coordinates are not read.
    pub means: Vec<f64>,
    pub log_scales: Vec<f64>,
    /// Equally spaced values of the noise. It is empty if the residuals are the noise.
    pub grid: Vec<f64>,
    /// (size, grid): the residual at each value of `grid`, increasing.
    pub quantiles: Vec<f64>,
    /// Each coordinate's chance of being the wide one, for [`super::Noise`].
    pub picks: Vec<f64>,
}

pub struct Flow {
    parts: FlowParts,
    /// The log of the noise per unit of residual, in each gap between quantiles.
    log_slopes: Vec<f64>,
    /// One over each coordinate's scale, for those whose scale is constant.
    precisions: Vec<Option<f64>>,
    log_volume: f64,
}

impl Flow {
    pub fn new(parts: FlowParts) -> Result<Self> {
        let (size, terms, grid) = (parts.order.len(), 1 + parts.knots.len(), &parts.grid);
        let vectors = [&parts.centre, &parts.scale, &parts.picks];
        let fits = vectors.iter().all(|vector| vector.len() == size)
            && parts.order.iter().all(|&index| index < size)
            && parts.linear.len() == size * size
            && parts.knots.chunks_exact(KNOTS).remainder().is_empty()
            && parts.means.len() == size * terms
            && parts.log_scales.len() == size * terms
            && parts.quantiles.len() == size * grid.len()
            && grid.len() != 1;
        if !fits {
            return Err(Error::invalid("the parts of a flow do not fit together"));
        }
        let gaps = parts.quantiles.chunks(grid.len().max(1));
        let log_slopes = gaps
            .flat_map(|row| row.windows(2))
            .map(|pair| ((grid[1] - grid[0]) / (pair[1] - pair[0])).ln())
            .collect();
        let precisions = parts.log_scales.chunks(terms).map(|row| {
            let constant = row[1..].iter().all(|&coefficient| coefficient == 0.0);
            constant.then(|| (-row[0]).exp())
        });
        Ok(Self {
            log_slopes,
            precisions: precisions.collect(),
            log_volume: parts.scale.iter().map(|scale| scale.ln()).sum(),
            parts,
        })
    }

    pub fn size(&self) -> usize {
        self.parts.order.len()
    }

    pub fn picks(&self) -> &[f64] {
        &self.parts.picks
    }

    /// Writes the noise of `point`, and returns the log of the Jacobian there.
    pub fn forward(&self, point: &[f64], noise: &mut [f64], work: &mut Vec<f64>) -> f64 {
        let FlowParts { grid, .. } = &self.parts;
        let (standard, terms) = self.split(work);
        let mut log_jacobian = -self.log_volume;
        for (j, &index) in self.parts.order.iter().enumerate() {
            let (mean, log_scale, precision) = self.conditional(j, standard, terms);
            let value = (point[index] - self.parts.centre[j]) / self.parts.scale[j];
            self.record(j, value, standard, terms);
            noise[j] = (value - mean) * precision;
            log_jacobian -= log_scale;
            if let Some(gaps) = grid.len().checked_sub(1) {
                let row = &self.parts.quantiles[j * grid.len()..][..grid.len()];
                let gap = row[1..gaps].iter().filter(|&&at| at < noise[j]).count();
                let share = (noise[j] - row[gap]) / (row[gap + 1] - row[gap]);
                noise[j] = grid[gap] + share * (grid[1] - grid[0]);
                log_jacobian += self.log_slopes[j * gaps + gap];
            }
        }
        log_jacobian
    }

    /// Writes the point that gives `noise`.
    pub fn inverse(&self, noise: &[f64], point: &mut [f64], work: &mut Vec<f64>) {
        let FlowParts { grid, .. } = &self.parts;
        let (standard, terms) = self.split(work);
        for (j, &index) in self.parts.order.iter().enumerate() {
            let mut residual = noise[j];
            if !grid.is_empty() {
                let row = &self.parts.quantiles[j * grid.len()..][..grid.len()];
                let place = (noise[j] - grid[0]) / (grid[1] - grid[0]);
                let gap = (place as usize).min(grid.len() - 2);
                residual = row[gap] + (place - gap as f64) * (row[gap + 1] - row[gap]);
            }
            let (mean, _, precision) = self.conditional(j, standard, terms);
            let value = mean + residual / precision;
            self.record(j, value, standard, terms);
            point[index] = self.parts.centre[j] + value * self.parts.scale[j];
        }
    }

    /// Room for the standardised coordinates and for the basis.
    #[inline]
    fn split<'a>(&self, work: &'a mut Vec<f64>) -> (&'a mut [f64], &'a mut [f64]) {
        let (size, terms) = (self.size(), 1 + self.parts.knots.len());
        if work.len() < size + terms {
            work.resize(size + terms, 0.0);
        }
        work[size] = 1.0;
        work[..size + terms].split_at_mut(size)
    }

    /// The mean, log scale and reciprocal scale of coordinate `j`, given those before it.
    #[inline]
    fn conditional(&self, j: usize, standard: &[f64], terms: &[f64]) -> (f64, f64, f64) {
        let (known, row) = (&terms[..terms.len().min(1 + j * KNOTS)], j * terms.len());
        let mean = dot(&standard[..j], &self.parts.linear[j * standard.len()..])
            + dot(known, &self.parts.means[row..]);
        if let Some(precision) = self.precisions[j] {
            return (mean, self.parts.log_scales[row], precision);
        }
        let log_scale = dot(known, &self.parts.log_scales[row..]);
        let log_scale = log_scale.clamp(-MAX_LOG_SCALE, MAX_LOG_SCALE);
        (mean, log_scale, (-log_scale).exp())
    }

    #[inline]
    fn record(&self, j: usize, value: f64, standard: &mut [f64], terms: &mut [f64]) {
        standard[j] = value;
        if let Some(knots) = self.parts.knots.get(j * KNOTS..(j + 1) * KNOTS) {
            spline(value, knots, &mut terms[1 + j * KNOTS..]);
        }
    }
}

/// For each row of conditioning variables, a constant and then each variable's spline terms.
pub fn basis(rows: usize, values: &[f64], knots: &[f64]) -> Vec<f64> {
    let (width, count) = (1 + knots.len(), knots.len() / KNOTS);
    let mut terms = vec![1.0; rows * width];
    for (row, out) in terms.chunks_mut(width).enumerate() {
        for (j, knots) in knots.chunks_exact(KNOTS).enumerate() {
            spline(values[row * count + j], knots, &mut out[1 + j * KNOTS..]);
        }
    }
    terms
}

/// The value itself, and for each gap between knots a term whose slope rises from 0 to 1 across
/// the gap. They span the quadratic splines that are straight beyond the outer knots.
#[inline]
fn spline(value: f64, knots: &[f64], terms: &mut [f64]) {
    terms[0] = value;
    for (term, pair) in terms[1..].iter_mut().zip(knots.windows(2)) {
        let width = pair[1] - pair[0];
        let inside = (value - pair[0]).max(0.0).min(width);
        *term = 0.5 * inside * inside / width + (value - pair[1]).max(0.0);
    }
}
