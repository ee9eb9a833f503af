//! Sums kept in several lanes, which vectorise and give the same bits on every CPU.

const LANES: usize = 8;

/// The sum of `term` over pairs of elements, as far as the shorter slice goes.
#[inline]
pub fn sum_pairs(a: &[f64], b: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    let n = a.len().min(b.len());
    let ((a, a_rest), (b, b_rest)) = (a[..n].as_chunks::<LANES>(), b[..n].as_chunks::<LANES>());
    let mut lanes = [0.0; LANES];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..LANES {
            lanes[lane] += term(a[lane], b[lane]);
        }
    }
    let rest = a_rest.iter().zip(b_rest).map(|(&a, &b)| term(a, b));
    lanes.into_iter().chain(rest).sum()
}

/// The sum of `term` over the values, each times its weight if there are any.
#[inline]
pub fn sum(values: &[f64], weights: Option<&[f64]>, term: impl Fn(f64) -> f64) -> f64 {
    match weights {
        None => sum_pairs(values, values, |x, _| term(x)),
        Some(weights) => sum_pairs(values, weights, |x, w| w * term(x)),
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

pub fn is_constant(values: &[f64]) -> bool {
    values.iter().all(|&x| x == values[0])
}
