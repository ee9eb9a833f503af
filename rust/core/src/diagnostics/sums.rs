//! Reductions kept in several lanes, which vectorise and give the same bits on every CPU.

use crate::simd::vectorised;

const LANES: usize = 16;

/// Combines `term` over pairs of elements, as far as the shorter slice goes, starting from zero.
#[inline]
fn reduce(
    a: &[f64],
    b: &[f64],
    term: impl Fn(f64, f64) -> f64,
    combine: impl Fn(f64, f64) -> f64,
) -> f64 {
    let n = a.len().min(b.len());
    let ((a, a_rest), (b, b_rest)) = (a[..n].as_chunks::<LANES>(), b[..n].as_chunks::<LANES>());
    let rest = a_rest.iter().zip(b_rest).map(|(&a, &b)| term(a, b));
    let rest = rest.fold(0.0, &combine);
    if a.is_empty() {
        return rest;
    }
    let lanes = vectorised(
        #[inline(always)]
        || {
            let mut lanes = [0.0; LANES];
            for (a, b) in a.iter().zip(b) {
                for lane in 0..LANES {
                    lanes[lane] = combine(lanes[lane], term(a[lane], b[lane]));
                }
            }
            lanes
        },
    );
    combine(lanes.into_iter().fold(0.0, &combine), rest)
}

/// The sum of products, as far as the shorter slice goes.
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    reduce(a, b, |a, b| a * b, |a, b| a + b)
}

/// The sum of `term` over the values, each times its weight if there are any.
#[inline]
pub fn sum(values: &[f64], weights: Option<&[f64]>, term: impl Fn(f64) -> f64) -> f64 {
    match weights {
        None => reduce(values, values, |x, _| term(x), |a, b| a + b),
        Some(weights) => reduce(values, weights, |x, w| w * term(x), |a, b| a + b),
    }
}

/// The mean of `term` over the values, weighted if there are weights.
#[inline]
pub fn average(values: &[f64], weights: Option<&[f64]>, term: impl Fn(f64) -> f64) -> f64 {
    sum(values, weights, term) / total(values.len(), weights)
}

/// The weight of `count` draws.
pub fn total(count: usize, weights: Option<&[f64]>) -> f64 {
    weights.map_or(count as f64, |weights| sum(weights, None, |w| w))
}

/// The largest magnitude.
pub fn largest(values: &[f64]) -> f64 {
    reduce(
        values,
        values,
        |x, _| x.abs(),
        |a, b| if a > b { a } else { b },
    )
}

pub fn is_constant(values: &[f64]) -> bool {
    values.iter().all(|&x| x == values[0])
}
