//! Numbers, drawn so that a few bytes make ordinary and extreme ones alike.

use arbitrary::Arbitrary;
use credspan_core::Prob;

#[derive(Debug, Clone, Copy, Arbitrary)]
pub enum Number {
    Small(i8),
    PowerOfTen(i8),
    Extreme(u8),
    Any(f64),
}

impl Number {
    pub fn get(self) -> f64 {
        const EXTREMES: [f64; 5] = [0.0, 5e-324, f64::MAX, f64::INFINITY, f64::NAN];
        match self {
            Self::Small(value) => value.into(),
            Self::PowerOfTen(power) => 10_f64.powi(power.into()),
            Self::Extreme(index) => {
                let sign = if index < 128 { 1.0 } else { -1.0 };
                sign * EXTREMES[usize::from(index) % EXTREMES.len()]
            }
            Self::Any(value) => value,
        }
    }
}

/// A probability in thousandths.
#[derive(Debug, Clone, Copy, Arbitrary)]
pub struct Level(u16);

impl Level {
    pub fn get(self) -> Prob {
        Prob::new(f64::from(1000 - self.0 % 1000) / 1000.0).unwrap()
    }
}

/// Runs of numbers, each from a distribution of its own.
#[derive(Debug, Arbitrary)]
pub struct Series {
    first: Run,
    rest: Vec<Run>,
}

#[derive(Debug, Arbitrary)]
struct Run {
    shape: Shape,
    length: u8,
    stretch: bool,
    center: Number,
    scale: Number,
}

#[derive(Debug, Clone, Copy, Arbitrary)]
enum Shape {
    Bell,
    Uniform,
    Skewed,
    Heavy,
    Counts,
    Ramp,
    Walk,
    Sticky,
    Constant,
}

impl Series {
    /// The runs, end to end and over again, until there are `len` numbers.
    pub fn take(&self, len: usize) -> Vec<f64> {
        let mut rng = fastrand::Rng::with_seed(len as u64);
        let mut numbers = Vec::with_capacity(len);
        let mut runs = [&self.first].into_iter().chain(&self.rest).cycle();
        let mut last = 0.0;
        while numbers.len() < len {
            let run = runs.next().unwrap();
            let length = (usize::from(run.length) + 1) * if run.stretch { 64 } else { 1 };
            for _ in 0..length.min(len - numbers.len()) {
                last = run.shape.next(last, rng.f64(), rng.f64());
                numbers.push(run.center.get() + run.scale.get() * last);
            }
        }
        numbers
    }
}

impl Shape {
    /// The number after `last`, from two uniform ones.
    fn next(self, last: f64, u: f64, v: f64) -> f64 {
        match self {
            Self::Bell => (u / (1.0 - u)).ln(),
            Self::Uniform => u,
            Self::Skewed => -u.ln(),
            Self::Heavy => (u - 0.5) / v.powi(3),
            Self::Counts => (-3.0 * (u * v).ln()).floor(),
            Self::Ramp => last + 1.0,
            Self::Walk => last + u - 0.5,
            Self::Sticky if u < 0.9 => last,
            Self::Sticky => v,
            Self::Constant => 0.0,
        }
    }
}
