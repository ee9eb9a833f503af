//! Chains that were driven by the same random numbers. From different starts they draw together,
//! and then take the same steps without ever having to be equal to the last bit.

use crate::batch::Column;
use crate::{Result, memory};

/// How many steps are compared: the last that all the chains took.
const STEPS: usize = 64;
/// Coupled chains' steps differ by under this share of their length. Separate chains' differ by 1.4.
const MISMATCH: f64 = 0.2;
/// The steps must go each way this often, since chains with a common trend agree anyway.
const FEWEST_EACH_WAY: usize = 6;

/// Each set of coupled chains, as the rows at which they start, in ascending order; and the length
/// of the shortest chain of all.
pub fn sets(column: &Column) -> Result<(Vec<Vec<usize>>, usize)> {
    let length = column.chains.iter().copied().min().unwrap_or(0);
    let mut sets = Vec::new();
    if column.chains.len() < 2 || length <= STEPS || column.discrete || column.independent {
        return Ok((sets, length));
    }
    let steps = |start: usize| {
        let last = &column.values[start + length - STEPS - 1..start + length];
        last.windows(2).map(|pair| pair[1] - pair[0])
    };
    // Coupled chains travel equally far, so they are neighbours in this order.
    let mut end = 0;
    let mut chains = memory::collect(column.chains.iter().map(|&own| {
        end += own;
        (steps(end - own).map(f64::abs).sum::<f64>(), end - own)
    }))?;
    chains.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let are_coupled = |&(path, a): &(f64, usize), &(_, b): &(f64, usize)| {
        let mut allowed = MISMATCH * path;
        let agree = steps(a).zip(steps(b)).all(|(a, b)| {
            allowed -= (a - b).abs();
            allowed > 0.0
        });
        let count = |sign: f64| steps(a).filter(|step| step * sign > 0.0).count();
        agree && path.is_finite() && count(1.0).min(count(-1.0)) >= FEWEST_EACH_WAY
    };
    for set in chains.chunk_by(are_coupled).filter(|set| set.len() > 1) {
        let mut starts = memory::collect(set.iter().map(|&(_, start)| start))?;
        starts.sort_unstable();
        sets.push(starts);
    }
    Ok((sets, length))
}
