//! A small sample of the draws, from which to guess where the tails start.

use crate::simd::{nearest_whole, vectorised};

/// Which draws to look at, and how far to trust them.
#[derive(Debug)]
pub struct Sample {
    pub draws: Vec<u32>,
    /// Standard errors of safety. A miss costs a pass over the draws, which matters more when there
    /// are many, and the margin then costs less.
    margin: f64,
}

impl Sample {
    /// About `n^0.6` of `n` draws: one from each even stretch, at a scattered place in it, so that
    /// neither sorted nor periodic draws mislead.
    pub fn of(n: usize) -> Self {
        const GOLDEN: u32 = 0x9E37_79B9;
        let bits = (3 * n.ilog2() + 3) / 5;
        let size = 1_u32 << bits.min(13);
        // Below 2³² draws, the places are under `n` despite rounding.
        let stretch = n as f64 / f64::from(size);
        let place = |i: u32| {
            let scatter = i.wrapping_mul(i + 1).wrapping_mul(GOLDEN) >> 16;
            let place = f64::from((i << 16 | scatter) as i32) * (stretch / 65536.0);
            nearest_whole((place - 0.5).max(0.0))
        };
        let mut draws = vec![0; size as usize];
        vectorised(
            #[inline(always)]
            || {
                draws
                    .iter_mut()
                    .zip(0..size)
                    .for_each(|(draw, i)| *draw = place(i))
            },
        );
        Self {
            draws,
            margin: 0.25 * f64::from(bits.min(13)) + 0.2,
        }
    }

    /// The share of a sample of effective `size` beyond which, most likely, lies at least `share` of
    /// all the draws.
    pub fn cover(&self, share: f64, size: f64) -> f64 {
        share + (self.margin * (share * size).sqrt() + 0.7) / size
    }
}
