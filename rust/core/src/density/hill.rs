//! The fit between two valleys, read as a single peak.

use std::ops::Range;

use super::dependence::Dependence;
use super::ranks::{Ranks, fraction};

/// The density counts as highest at a bound unless it is this many standard errors lower there.
const BOUND_ERRORS: f64 = 2.5;
/// The fewest effective draws that the density at a bound is judged by.
const BOUND_DRAWS: f64 = 6.0;
/// The standard errors of its mass by which a peak is marked down against others.
const PEAK_ERRORS: f64 = 2.0;
/// A rise in cost too slight to matter, except that it settles exact ties.
const TILT: f64 = 1e-7;

/// A point of the fit, which is linear between them.
#[derive(Debug, Clone, Copy)]
pub struct Node {
    pub rank: f64,
    /// The log of the length per unit of mass: minus the log density, up to a constant.
    pub cost: f64,
}

#[derive(Debug)]
pub struct Hill {
    nodes: Vec<Node>,
    top: usize,
    /// The values that belong to it; at least one.
    values: Range<usize>,
    /// The known bound, if the peak is on it.
    pub bound: Option<f64>,
}

/// Cuts the fit of `values` into hills, at its sparsest points near the given valleys.
pub fn divide(
    ranks: &Ranks,
    values: Range<usize>,
    nodes: &[Node],
    valleys: impl Iterator<Item = f64>,
) -> Vec<Hill> {
    let (first, last) = (nodes[0].rank, nodes[nodes.len() - 1].rank);
    let tilted = |node: &Node| Node {
        cost: node.cost + TILT * fraction(node.rank, first, last),
        ..*node
    };
    let nodes: Vec<Node> = nodes.iter().map(tilted).collect();
    let by_cost = |a: &usize, b: &usize| nodes[*a].cost.total_cmp(&nodes[*b].cost);
    let ends = valleys.map(|rank| nodes.partition_point(|node| node.rank < rank));
    let (mut tops, mut start) = (Vec::new(), 0);
    for end in ends.chain([nodes.len()]) {
        tops.extend((start..end).min_by(by_cost));
        start = start.max(end);
    }
    let mut hills = Vec::new();
    let (mut first, mut start, mut top) = (0, values.start, tops[0]);
    for &next in &tops[1..] {
        let ridge = (top..=next).max_by(by_cost).unwrap_or(top);
        let end = ranks.slot_at(nodes[ridge].rank);
        if top < ridge && ridge < next && start < end && end < values.end {
            hills.push(Hill::new(&nodes[first..=ridge], top - first, start..end));
            (first, start, top) = (ridge, end, next);
        } else {
            // The fit has smoothed this valley away.
            top = std::cmp::min_by(top, next, by_cost);
        }
    }
    hills.push(Hill::new(&nodes[first..], top - first, start..values.end));
    hills
}

/// Moves the outer hills' peaks onto the bounds where the draws allow it.
pub fn lean_on_bounds(hills: &mut [Hill], ranks: &Ranks, bounds: [f64; 2], dependence: Dependence) {
    for (side, hill) in [0, hills.len() - 1].into_iter().enumerate() {
        let hill = &mut hills[hill];
        if hill.bound.is_none() && hill.is_highest_at(side, bounds[side], ranks, dependence) {
            hill.lean(side, bounds[side]);
        }
    }
}

impl Hill {
    /// Adds a node at the vertex of the parabola through the top one and its neighbours.
    fn new(nodes: &[Node], mut top: usize, values: Range<usize>) -> Self {
        let mut nodes = nodes.to_vec();
        if let Some(&[a, b, c]) = nodes.get(top.wrapping_sub(1)..top + 2) {
            let falling = (b.cost - a.cost) / (b.rank - a.rank);
            let rising = (c.cost - b.cost) / (c.rank - b.rank);
            let curvature = (rising - falling) / (c.rank - a.rank);
            let shift = -(falling / curvature + b.rank - a.rank) / 2.0;
            // Beside a much wider block, a parabola is no guide.
            if curvature > 0.0 && shift.abs() <= (b.rank - a.rank).min(c.rank - b.rank) / 2.0 {
                let vertex = Node {
                    rank: b.rank + shift,
                    cost: b.cost - curvature * shift * shift,
                };
                top += usize::from(shift > 0.0);
                nodes.insert(top, vertex);
            }
        }
        Self {
            nodes,
            top,
            values,
            bound: None,
        }
    }

    pub fn peak(&self) -> Node {
        self.nodes[self.top]
    }

    /// The most that the peak may really cost, so that a few draws that happen to lie close together
    /// do not outrank it.
    pub fn sure_cost(&self, ranks: &Ranks) -> f64 {
        self.peak().cost + PEAK_ERRORS * (ranks.unit() / ranks.mass(&self.values)).sqrt()
    }

    pub fn highest_cost(&self) -> f64 {
        self.nodes
            .iter()
            .map(|node| node.cost)
            .fold(f64::MIN, f64::max)
    }

    /// The value at the peak.
    pub fn summit(&self, ranks: &Ranks) -> usize {
        ranks
            .index_at(self.peak().rank)
            .clamp(self.values.start, self.values.end - 1)
    }

    /// The values around the peak that cost at most `limit`. Whatever costs more on a flank is taken
    /// off its outer end, so wiggles that are no proven valley leave no holes.
    pub fn run(&self, ranks: &Ranks, limit: f64) -> Range<usize> {
        let summit = self.summit(ranks);
        if limit < self.peak().cost {
            return summit..summit;
        }
        let excluded = |flank: &[Node]| -> f64 {
            let shares = flank.windows(2).map(|pair| {
                let (a, b) = (pair[0], pair[1]);
                let (low, high) = if a.cost < b.cost { (a, b) } else { (b, a) };
                (b.rank - a.rank) * (1.0 - fraction(limit, low.cost, high.cost))
            });
            shares.sum()
        };
        let Range { mut start, mut end } = self.values;
        let (below, above) = (
            excluded(&self.nodes[..=self.top]),
            excluded(&self.nodes[self.top..]),
        );
        if below > 0.0 {
            start = ranks
                .slot_at(self.nodes[0].rank + below)
                .clamp(start, summit);
        }
        if above > 0.0 {
            end = ranks
                .slot_at(self.nodes[self.nodes.len() - 1].rank - above)
                .clamp(summit + 1, end);
        }
        start..end
    }

    /// Compares the third of the flank next to the lower (0) or upper (1) bound with the rest.
    fn is_highest_at(
        &self,
        side: usize,
        bound: f64,
        ranks: &Ranks,
        dependence: Dependence,
    ) -> bool {
        let outermost = side * (ranks.len() - 1);
        let (edge, inward) = (ranks.extent(outermost)[side], [1.0, -1.0][side]);
        let least = (BOUND_DRAWS * ranks.unit()).min(ranks.total() / 4.0);
        let mass = ((self.peak().rank - edge).abs() / 3.0).max(least);
        let inner = edge + inward * mass;
        let (from, to) = (ranks.place(edge.min(inner)), ranks.place(edge.max(inner)));
        let empty =
            (ranks.values[outermost] - bound).abs() * ranks.scale - ranks.step(outermost) / 2.0;
        let cost = ((from.distance_to(to) + empty.max(0.0)) / mass).ln();
        let beyond = self
            .nodes
            .iter()
            .filter(|node| (node.rank - inner) * inward >= 0.0);
        let best = beyond
            .map(|node| node.cost)
            .reduce(f64::min)
            .unwrap_or(self.peak().cost);
        cost - best < BOUND_ERRORS * (dependence.repeats * from.noise_to(to)).sqrt()
    }

    /// Levels one flank, so that the peak is at its outer end.
    fn lean(&mut self, side: usize, bound: f64) {
        let (peak, end) = (self.peak(), side * (self.nodes.len() - 1));
        for i in end.min(self.top)..=end.max(self.top) {
            self.nodes[i].cost = peak.cost - TILT * i.abs_diff(self.top) as f64;
        }
        (self.top, self.bound) = (end, Some(bound));
    }
}
