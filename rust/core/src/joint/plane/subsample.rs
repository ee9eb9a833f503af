//! A few hundred equally weighted draws that stand for all of them when shapes are judged.

use super::Point;

const SIZE: usize = 768;

/// The golden ratio's fractional part, whose multiples spread evenly and never repeat.
const GOLDEN: f64 = 0.618_033_988_749_894_9;

/// One draw from each equal slice of the `total` weight. The place within the slice varies, so
/// that interleaved chains are all sampled.
pub fn of(points: &[Point], weights: Option<&[f64]>, total: f64) -> Vec<Point> {
    let (size, last) = (SIZE.min(points.len()), points.len() - 1);
    let (mut index, mut passed) = (0, 0.0);
    let pick = |slice: usize| {
        let target = (slice as f64 + ((slice + 1) as f64 * GOLDEN).fract()) * total / size as f64;
        let Some(weights) = weights else {
            return points[last.min(target as usize)];
        };
        while index < last && passed + weights[index] <= target {
            passed += weights[index];
            index += 1;
        }
        points[index]
    };
    (0..size).map(pick).collect()
}

/// One coordinate of a subsample, in ascending order. It is not empty.
#[derive(Debug)]
pub struct Line(pub Vec<f64>);

impl Line {
    pub fn new(subsample: &[Point], coordinate: impl Fn(Point) -> f64) -> Self {
        let mut values: Vec<_> = subsample.iter().copied().map(coordinate).collect();
        values.sort_unstable_by(f64::total_cmp);
        Self(values)
    }

    pub fn quantile(&self, q: f64) -> f64 {
        self.0[(q * (self.0.len() - 1) as f64).round() as usize]
    }

    /// The ends left when a share `tail` is cut from each side.
    pub fn trimmed(&self, tail: f64) -> [f64; 2] {
        [self.quantile(tail), self.quantile(1.0 - tail)]
    }

    /// The interquartile range, or a wider range if a repeated value fills that one.
    pub fn spread(&self) -> f64 {
        let widths = [0.25, 0.05, 0.0].map(|tail| self.trimmed(tail));
        let mut widths = widths.into_iter().map(|[low, high]| high - low);
        widths.find(|&width| width > 0.0).unwrap_or(0.0)
    }

    /// Whether a stretch is clearly sparser than one on each side of it.
    pub fn has_valley(&self) -> bool {
        const SLICES: usize = 12;
        let edge = |slice: usize| self.quantile(slice as f64 / SLICES as f64);
        let widths: [f64; SLICES] = std::array::from_fn(|slice| edge(slice + 1) - edge(slice));
        let densest = |widths: &[f64]| widths.iter().copied().fold(f64::INFINITY, f64::min);
        (1..SLICES - 1).any(|i| widths[i] > 1.6 * densest(&widths[..i]).max(densest(&widths[i..])))
    }

    /// The middle of the shortest half.
    pub fn peak(&self) -> f64 {
        let halves = self.0.windows(self.0.len().div_ceil(2));
        let ends = halves.map(|half| (half[0], half[half.len() - 1] - half[0]));
        let shortest = ends.min_by(|a, b| a.1.total_cmp(&b.1));
        shortest.map_or(0.0, |(start, width)| start + width / 2.0)
    }
}
