//! The one sort of a parameter's draws, which every statistic then shares.

use super::sums;
use crate::batch::Column;
use crate::interval::circle::{self, Turn};
use crate::interval::{Method, Ordered};
use crate::order::{Sorted, Sorter};
use crate::{Prob, Result, Share, memory};

#[derive(Debug, Clone, Copy)]
pub struct Ranked<'a> {
    pub column: &'a Column<'a>,
    /// The draws in time order; for angles, within `turn`.
    pub line: &'a [f64],
    pub turn: Option<Turn>,
    /// `line` in ascending order.
    pub sorted: Sorted<'a>,
    /// The weights of the sorted draws.
    pub weights: Option<&'a [f64]>,
    /// The weight of all the draws.
    pub total: f64,
    /// The sorted draws, read as points on a line.
    pub ordered: Ordered<'a>,
}

impl Ranked<'_> {
    /// How `quantile` reads these draws by default.
    pub fn method(&self) -> Method {
        Method::default_for(self.column.discrete, self.weights.is_some())
    }

    /// A `q` outside [0, 1] gives the outermost draw.
    pub fn quantile(&self, q: f64) -> Result<f64> {
        Ok(self
            .ordered
            .quantile(Share::new(q.clamp(0.0, 1.0))?, self.method()))
    }

    /// Half the distance between the 16% and 84% quantiles: for a normal posterior, its sd.
    pub fn robust_sd(&self) -> Result<f64> {
        Ok(self.quantile(0.84)? / 2.0 - self.quantile(0.16)? / 2.0)
    }

    /// The share of the draws above `low`, up to and with `high`.
    pub fn share_within(&self, low: f64, high: f64) -> f64 {
        let [from, to] = [low, high].map(|end| self.sorted.values.partition_point(|&x| x <= end));
        sums::total(to - from, self.weights.map(|weights| &weights[from..to])) / self.total
    }

    /// The shortest interval of some of these draws; that of angles may cross the wrap.
    pub fn shortest(&self, draws: Ordered, prob: Prob) -> [f64; 2] {
        self.turn
            .map_or(draws, |turn| draws.on_circle(turn, 0.0))
            .hpd(prob)
    }
}

#[derive(Debug, Default)]
pub struct Ranker {
    sorter: Sorter,
    wrapped: Vec<f64>,
    weights: Vec<f64>,
    cumulative: Vec<f64>,
}

impl Ranker {
    /// Angles are put on a line by cutting the circle opposite their mean.
    pub fn rank<'a>(&'a mut self, column: &'a Column<'a>) -> Result<Ranked<'a>> {
        let around_mean = |period| {
            Turn::reporting(column.values, period)?; // refuses infinite angles
            let (mean, _) = circle::resultant(column.values, column.weights, period);
            Result::Ok(Turn::around(mean, period))
        };
        self.rank_within(column, column.period.map(around_mean).transpose()?)
    }

    /// The same draws, with angles in the turn that they are reported in.
    pub fn as_reported<'a>(&'a mut self, ranked: Ranked<'a>) -> Result<Ranked<'a>> {
        let column = ranked.column;
        match column.period {
            None => Ok(ranked),
            Some(period) => self.rank_within(column, Some(Turn::reporting(column.values, period)?)),
        }
    }

    fn rank_within<'a>(
        &'a mut self,
        column: &'a Column<'a>,
        turn: Option<Turn>,
    ) -> Result<Ranked<'a>> {
        let mut line = column.values;
        if let Some(turn) = turn {
            memory::refill(&mut self.wrapped, line.iter().map(|&x| turn.wrap(x)))?;
            line = &self.wrapped;
        }
        let sorted = self.sorter.sort(line)?;
        let (weights, ordered) = match column.weights {
            None => (None, Ordered::unweighted(sorted.values)),
            Some(weights) => {
                let in_order = sorted.order.iter().map(|&draw| weights[draw as usize]);
                memory::refill(&mut self.weights, in_order)?;
                let in_order = self.weights.iter().copied();
                let ordered = Ordered::weighted(sorted.values, in_order, &mut self.cumulative)?;
                (Some(&self.weights[..]), ordered)
            }
        };
        Ok(Ranked {
            column,
            line,
            turn,
            sorted,
            weights,
            total: sums::total(line.len(), weights),
            ordered,
        })
    }
}
