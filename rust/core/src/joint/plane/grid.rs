//! Values at the nodes of a lattice, and the separable filters that run over them.

use std::ops::Range;

use super::{Place, approx};
use crate::simd::vectorised;

/// Kernels are cut off this many bandwidths from their centre.
const REACH: f32 = 4.0;

#[derive(Debug, Clone)]
pub struct Grid {
    pub rows: usize,
    pub columns: usize,
    /// Row after row.
    pub values: Vec<f32>,
}

impl Grid {
    pub fn zeros(rows: usize, columns: usize) -> Self {
        Self {
            rows,
            columns,
            values: vec![0.0; rows * columns],
        }
    }

    /// `None` unless the values fill a square of at least one cell.
    pub fn square(values: Vec<f32>) -> Option<Self> {
        let size = values.len().isqrt();
        (size > 1 && size * size == values.len()).then_some(Self {
            rows: size,
            columns: size,
            values,
        })
    }

    /// The first corner of the cell around a place in the unit square, and the place in that cell.
    #[inline]
    fn cell(&self, place: Place) -> (usize, [f32; 2]) {
        let cells = self.rows as i32 - 1;
        let [u, v] = place.map(|u| u * cells as f32);
        let (row, column) = ((u as i32).min(cells - 1), (v as i32).min(cells - 1));
        let corner = row as usize * self.columns + column as usize;
        (corner, [u - row as f32, v - column as f32])
    }

    /// Bilinear interpolation.
    #[inline]
    pub fn at(&self, place: Place) -> f64 {
        let (corner, [s, t]) = self.cell(place);
        let along = |row: &[f32]| row[0] + t * (row[1] - row[0]);
        let near = along(&self.values[corner..][..2]);
        let far = along(&self.values[corner + self.columns..][..2]);
        f64::from(near + s * (far - near))
    }

    /// Shares `amount` among the corners of the cell around `place`.
    #[inline]
    pub fn deposit(&mut self, place: Place, amount: f32) {
        let (corner, [s, t]) = self.cell(place);
        for (start, amount) in [
            (corner, amount * (1.0 - s)),
            (corner + self.columns, amount * s),
        ] {
            let pair = &mut self.values[start..][..2];
            pair[0] += amount * (1.0 - t);
            pair[1] += amount * t;
        }
    }

    /// Adds a grid of the same shape.
    pub fn add(&mut self, other: &Self) {
        self.values
            .iter_mut()
            .zip(&other.values)
            .for_each(|(sum, x)| *sum += x);
    }

    /// Adds the product of two such grids.
    pub fn add_product(&mut self, a: &Self, b: &Self) {
        for ((sum, a), b) in self.values.iter_mut().zip(&a.values).zip(&b.values) {
            *sum += a * b;
        }
    }

    pub fn at_least(mut self, floor: f32) -> Self {
        self.values.iter_mut().for_each(|x| *x = x.max(floor));
        self
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[f32] {
        &self.values[row * self.columns..][..self.columns]
    }

    /// Applies `filter` down the columns, of which there are at least 8, and transposes, so that a
    /// second call does the rows.
    pub fn pass(&self, filter: &Filter) -> Self {
        vectorised(
            #[inline(always)]
            || match self.columns {
                ..24 => self.pass_by::<8>(filter),
                _ => self.pass_by::<24>(filter),
            },
        )
    }

    /// Takes `N` columns at a time, so that their sums stay in registers.
    #[inline(always)]
    fn pass_by<const N: usize>(&self, filter: &Filter) -> Self {
        let mut out = Self::zeros(self.columns, filter.nodes.len());
        for start in (0..self.columns).step_by(N) {
            let start = start.min(self.columns - N);
            for (node, (first, taps)) in filter.nodes.iter().enumerate() {
                let mut sums = [0.0; N];
                let mut at = first * self.columns + start;
                for tap in &filter.taps[taps.clone()] {
                    let row = &self.values[at..at + N];
                    sums = std::array::from_fn(|lane| sums[lane] + tap * row[lane]);
                    at += self.columns;
                }
                for (lane, sum) in sums.into_iter().enumerate() {
                    out.values[(start + lane) * out.columns + node] = sum;
                }
            }
        }
        out
    }

    pub fn filtered(&self, filter: &Filter) -> Self {
        self.pass(filter).pass(filter)
    }

    /// Cubic interpolation to `factor` times as many cells a side.
    pub fn refined(self, factor: usize) -> Self {
        match factor {
            1 => self,
            _ => self.filtered(&Filter::cubic(self.rows, factor)),
        }
    }
}

/// A linear map from one line of nodes to another.
#[derive(Debug)]
pub struct Filter {
    /// For each node that comes out, the first that goes into it, and where its weights are.
    nodes: Vec<(usize, Range<usize>)>,
    taps: Vec<f32>,
}

impl Filter {
    /// At every `step`th of `size` nodes, the Gaussian-weighted sum of offsets to some `power`.
    pub fn gaussian(size: usize, step: usize, bandwidth: f32, power: i32) -> Self {
        let reach = ((REACH * bandwidth) as usize).min(size - 1);
        let tap = |index: usize| {
            let offset = index as f32 - reach as f32;
            approx::exp(-0.5 * (offset / bandwidth).powi(2)) * offset.powi(power)
        };
        let around = |node: usize| {
            let (first, last) = (node.saturating_sub(reach), (node + reach).min(size - 1));
            (first, first + reach - node..last + 1 + reach - node)
        };
        Self {
            nodes: (0..size).step_by(step).map(around).collect(),
            taps: (0..=2 * reach).map(tap).collect(),
        }
    }

    /// Lagrange interpolation through the four nearest of `size` nodes: exact for a Gaussian's log.
    fn cubic(size: usize, factor: usize) -> Self {
        let taps = |offset: usize| {
            let t = offset as f32 / factor as f32;
            let (a, b, c) = (t - 1.0, t - 2.0, t - 3.0);
            [-a * b * c, 3.0 * t * b * c, -3.0 * t * a * c, t * a * b].map(|tap| tap / 6.0)
        };
        let between = |node: usize| {
            let first = (node / factor).saturating_sub(1).min(size - 4);
            let offset = node - first * factor;
            (first, 4 * offset..4 * offset + 4)
        };
        Self {
            nodes: (0..=(size - 1) * factor).map(between).collect(),
            taps: (0..=3 * factor).flat_map(taps).collect(),
        }
    }
}
