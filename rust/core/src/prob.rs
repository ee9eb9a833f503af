//! Probabilities as the decimals that users type, so that floating point never moves a rank.

use std::io::Write;

use crate::{Error, Result};

/// Decimal places kept. Twice `10^PLACES` times a 32-bit count fits a `u128`.
const PLACES: i32 = 28;

/// Summed weights count as reaching a target when they are this close, relatively, so that
/// rounding in the weights never adds a draw.
const WEIGHT_SLACK: f64 = 1e-12;

/// An exact fraction in `[0, 1]`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Share {
    numerator: u128,
    denominator: u128,
}

impl Share {
    pub const HALF: Self = Self {
        numerator: 1,
        denominator: 2,
    };

    /// The shortest decimal that rounds to `q`.
    pub fn new(q: f64) -> Result<Self> {
        if !(0.0..=1.0).contains(&q) {
            return Err(Error::invalid(format!("q must lie in [0, 1], not {q}")));
        }
        let parts = (q * 1e4 + 0.5) as u32;
        if f64::from(parts) / 1e4 == q {
            return Ok(Self {
                numerator: parts.into(),
                denominator: 10_000,
            });
        }
        let mut buffer = [0; 32];
        let mut rest = &mut buffer[..];
        write!(rest, "{q:e}").expect("a float has at most 24 characters");
        let length = 32 - rest.len();
        let text = str::from_utf8(&buffer[..length]).expect("digits are ASCII");
        let (mantissa, exponent) = text.split_once('e').expect("the format has an exponent");
        let digits = mantissa.bytes().filter(u8::is_ascii_digit);
        let places = digits.clone().count() as i32 - 1 - exponent.parse::<i32>().unwrap_or(0);
        let numerator = digits.fold(0, |sum, digit| sum * 10 + u128::from(digit - b'0'));
        let excess = (places - PLACES).clamp(0, 18);
        Ok(Self {
            numerator: numerator.div_ceil(10_u128.pow(excess as u32)),
            denominator: 10_u128.pow(places.min(PLACES) as u32),
        })
    }

    pub fn get(self) -> f64 {
        self.numerator as f64 / self.denominator as f64
    }

    /// This share of `n`, as a whole part and a fraction in `[0, 1]` that is zero only if exact.
    pub fn of(self, n: usize) -> (usize, f64) {
        let product = self.numerator * n as u128;
        match (u64::try_from(product), u64::try_from(self.denominator)) {
            // Wide division and conversion are library calls, which small inputs would notice.
            (Ok(product), Ok(denominator)) => (
                (product / denominator) as usize,
                (product % denominator) as f64 / denominator as f64,
            ),
            _ => (
                (product / self.denominator) as usize,
                (product % self.denominator) as f64 / self.denominator as f64,
            ),
        }
    }

    /// This share of `n`, rounded up.
    pub fn ceil_of(self, n: usize) -> usize {
        let (whole, fraction) = self.of(n);
        whole + usize::from(fraction > 0.0)
    }

    /// The summed weight that counts as holding this share of `total`.
    pub fn weight_of(self, total: f64) -> f64 {
        self.get() * total * (1.0 - WEIGHT_SLACK)
    }

    pub fn is_all(self) -> bool {
        self.numerator == self.denominator
    }
}

/// A credible level in `(0, 1]`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Prob(Share);

impl Prob {
    pub fn new(prob: f64) -> Result<Self> {
        if prob > 0.0 && prob <= 1.0 {
            Share::new(prob).map(Self)
        } else {
            Err(Error::invalid(format!(
                "prob must lie in (0, 1], not {prob}"
            )))
        }
    }

    pub fn share(self) -> Share {
        self.0
    }

    pub fn get(self) -> f64 {
        self.0.get()
    }

    /// How many of `n` draws a set at this level must hold.
    pub fn count(self, n: usize) -> usize {
        self.0.ceil_of(n)
    }

    /// The quantiles at the ends of the equal-tail interval.
    pub fn tails(self) -> [Share; 2] {
        let Share {
            numerator,
            denominator,
        } = self.0;
        [denominator - numerator, denominator + numerator].map(|numerator| Share {
            numerator,
            denominator: 2 * denominator,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_follow_the_decimal() {
        let count = |prob, n| Prob::new(prob).unwrap().count(n);
        assert_eq!(count(0.07, 100), 7);
        assert_eq!(count(0.95, 9000), 8550);
        assert_eq!(count(0.123_456_7, 10_000_000), 1_234_567);
        assert_eq!(count(0.950_000_000_000_000_1, 100), 96);
        assert_eq!(count(5e-324, u32::MAX as usize), 1);
        assert_eq!(count(1.0, 17), 17);
    }

    #[test]
    fn tails_follow_the_decimal() {
        let [lower, upper] = Prob::new(0.95).unwrap().tails();
        assert_eq!((lower.of(9000), upper.of(9000)), ((225, 0.0), (8775, 0.0)));
    }

    #[test]
    fn levels_outside_the_range_are_refused() {
        for prob in [0.0, -0.5, 95.0, f64::NAN] {
            assert!(Prob::new(prob).is_err());
        }
    }
}
