//! Angles and phases: where they are reported, and where the circle is cut to make a line.

use std::f64::consts::TAU;

use crate::{Error, Result};

/// One turn of a circle, `[start, start + period)`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Turn {
    pub start: f64,
    pub period: f64,
}

impl Turn {
    /// The turn in which results are reported: centred on zero if any draw is negative.
    pub fn reporting(values: &[f64], period: f64) -> Result<Self> {
        if values.iter().fold(false, |any, x| any | x.is_infinite()) {
            return Err(Error::invalid(
                "an infinite draw has no place on a circle; drop period",
            ));
        }
        let negative = values.iter().fold(false, |any, &x| any | (x < 0.0));
        Ok(Self {
            start: if negative { -period / 2.0 } else { 0.0 },
            period,
        })
    }

    /// The turn with `centre` in its middle.
    pub fn around(centre: f64, period: f64) -> Self {
        Self {
            start: centre - period / 2.0,
            period,
        }
    }

    /// The same angle within this turn. One that is already there keeps its bits.
    pub fn wrap(self, x: f64) -> f64 {
        let end = self.start + self.period;
        if x >= self.start && x < end {
            return x;
        }
        // The remainder is exact, and needed only beyond the neighbouring turns.
        let near = if x.abs() < 2.0 * self.period {
            x
        } else {
            x % self.period
        };
        let wrapped = near - ((near - self.start) / self.period).floor() * self.period;
        if wrapped >= self.start && wrapped < end {
            wrapped
        } else {
            self.start
        }
    }
}

/// The mean of the draws as unit vectors: its direction, in `[-period/2, period/2]`, and its length.
pub fn resultant(values: &[f64], weights: Option<&[f64]>, period: f64) -> (f64, f64) {
    let (mut sine, mut cosine, mut total) = (0.0, 0.0, 0.0);
    for (i, x) in values.iter().enumerate() {
        let weight = weights.map_or(1.0, |weights| weights[i]);
        let (s, c) = (x / period * TAU).sin_cos();
        sine += weight * s;
        cosine += weight * c;
        total += weight;
    }
    (
        sine.atan2(cosine) / TAU * period,
        sine.hypot(cosine) / total,
    )
}
