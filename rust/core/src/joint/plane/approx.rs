//! Single-precision logarithms and exponentials that vectorise, unlike calls to the C library.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

/// `x.ln()` of a positive, normal `x`.
#[inline(always)]
pub fn ln(x: f32) -> f32 {
    // x = m · 2^exponent with m in [√½, √2), and ln m = 2 atanh((m − 1)/(m + 1)).
    let exponent = (x.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()) as i32) >> 23;
    let m = f32::from_bits(x.to_bits().wrapping_sub((exponent << 23) as u32));
    let s = (m - 1.0) / (m + 1.0);
    let t = s * s;
    exponent as f32 * LN_2 + s * (2.0 + t * (2.0 / 3.0 + t * (2.0 / 5.0 + t * (2.0 / 7.0))))
}

/// `x.exp()`, with `x` held within ±40 so that products of results stay normal.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    // Adding this leaves the nearest whole number in the low bits.
    const ROUNDER: f32 = (3 << 22) as f32;
    let x = x.clamp(-40.0, 40.0);
    let rounded = x * LOG2_E + ROUNDER;
    let r = x - (rounded - ROUNDER) * LN_2;
    let terms = [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0];
    let series = terms.iter().fold(1.0 / 720.0, |sum, term| sum * r + term);
    series * f32::from_bits(rounded.to_bits().wrapping_add(127) << 23)
}

#[cfg(test)]
mod tests {
    #[test]
    fn both_agree_with_the_library() {
        for step in -3900..3900 {
            let x = step as f32 / 100.0;
            assert!((super::exp(x) / x.exp() - 1.0).abs() < 1e-5);
            assert!((super::ln(x.exp()) - x).abs() < 1e-5);
        }
    }
}
