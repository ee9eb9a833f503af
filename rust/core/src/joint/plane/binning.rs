//! An island's draws, binned on a lattice.

use super::Frame;
use super::grid::Grid;
use super::islands::Island;
use crate::Result;
use crate::joint::BATCHES;

/// Cells a side in the finest table of visits by batch; the others halve it in turn.
const TABLE: usize = 32;
const TABLES: usize = 4;

/// Draws summed in single precision before they join the total, which keeps the sums accurate.
const PASS: usize = 1 << 18;

#[derive(Debug)]
pub struct Binned {
    /// The weight at each node, in `unit`s.
    pub counts: Grid,
    /// The same for squared weights, if the weights differ.
    pub squares: Option<Grid>,
    /// The weight of a typical draw.
    pub unit: f64,
    pub walls: [[bool; 2]; 2],
    /// [`repeats`](Self::repeats) for the cells of each table, finest first.
    repeats: [f32; TABLES],
}

/// The weight that each batch puts in a cell, and the sum of squared weights there.
#[derive(Debug, Clone, Copy, Default)]
struct Visits {
    weights: [f32; BATCHES],
    squares: f32,
}

impl Visits {
    fn plus(mut self, other: &Self) -> Self {
        self.weights
            .iter_mut()
            .zip(other.weights)
            .for_each(|(sum, x)| *sum += x);
        self.squares += other.squares;
        self
    }
}

impl Binned {
    pub fn new(island: &Island, frame: &Frame, size: usize) -> Result<Self> {
        let unit = island.weight / island.size;
        let is_weighted = island.size < 0.99 * island.points.len() as f64;
        let zeros = || Grid::zeros(size, size);
        let (mut counts, mut squares) = (zeros(), zeros());
        let mut table = vec![Visits::default(); TABLE * TABLE];
        let rows = island.rows();
        for (pass, points) in island.points.chunks(PASS).enumerate() {
            let (mut new_counts, mut new_squares) = (zeros(), zeros());
            frame.each_inside(points, |index, place| {
                let draw = pass * PASS + index;
                let weight = (rows.weight(draw) * unit.recip()) as f32;
                new_counts.deposit(place, weight);
                if is_weighted {
                    new_squares.deposit(place, weight * weight);
                }
                let [row, column] =
                    place.map(|u| usize::from((u * TABLE as f32) as u8).min(TABLE - 1));
                let visits = &mut table[row * TABLE + column];
                visits.weights[rows.batch(draw)] += weight;
                visits.squares += weight * weight;
            })?;
            counts.add(&new_counts);
            squares.add(&new_squares);
        }
        let repeats = std::array::from_fn(|_| {
            let repeats = overdispersion(&table);
            table = halved(&table);
            repeats
        });
        Ok(Self {
            counts,
            squares: is_weighted.then_some(squares),
            unit,
            walls: frame.walls,
            repeats,
        })
    }

    /// How many draws fall under a kernel for each independent one. A chain lingers for longer
    /// under a wide kernel than under a narrow one.
    pub fn repeats(&self, bandwidth: f32) -> f32 {
        // A local quadratic fit averages over about as much as a cell two bandwidths wide.
        let cells = 2.0 * bandwidth * TABLE as f32 / (self.counts.rows - 1) as f32;
        let table = cells.log2().clamp(0.0, (TABLES - 1) as f32);
        let (finer, coarser) = (
            self.repeats[table as usize],
            self.repeats[table.ceil() as usize],
        );
        finer + table.fract() * (coarser - finer)
    }
}

/// Pearson's statistic for batches against cells, over what independent draws would give.
fn overdispersion(table: &[Visits]) -> f32 {
    let batches = table.iter().fold(Visits::default(), Visits::plus).weights;
    let total: f32 = batches.iter().sum();
    let freedom = batches.iter().filter(|&&weight| weight > 0.0).count() as f32 - 1.0;
    let (mut found, mut expected) = (0.0, 0.0);
    for cell in table.iter().filter(|cell| cell.squares > 0.0) {
        let sum: f32 = cell.weights.iter().sum();
        let filled = cell
            .weights
            .iter()
            .zip(batches)
            .filter(|(_, batch)| *batch > 0.0);
        let excess =
            |(weight, batch): (&f32, f32)| (weight - sum * batch / total).powi(2) * total / batch;
        // A cell with next to no weight, as in the far tail of a nested run, has next to no say.
        let say = sum.min(1.0);
        found += say * filled.map(excess).sum::<f32>() / cell.squares;
        expected += say * freedom * (1.0 - sum / total);
    }
    if expected > 0.0 {
        (found / expected).max(1.0)
    } else {
        1.0
    }
}

fn halved(table: &[Visits]) -> Vec<Visits> {
    let size = table.len().isqrt();
    let mut halved = vec![Visits::default(); table.len() / 4];
    for (index, visits) in table.iter().enumerate() {
        let cell = &mut halved[index / size / 2 * (size / 2) + index % size / 2];
        *cell = cell.plus(visits);
    }
    halved
}
