//! A vector quicksort, for when narrowing down gets nowhere and only the values are needed.

use crate::memory::Buffer;
use crate::simd::{NETWORK_SIZE, keep_between, sort_small};
use crate::{Result, interrupt, memory};

/// Appends `values`, which hold no NaN, to `out` in ascending order. A zero may change its sign.
pub fn sort(values: &[f64], out: &mut Vec<f64>) -> Result<()> {
    sort_within(values, out, 2 * values.len().max(1).ilog2())
}

fn sort_within(values: &[f64], out: &mut Vec<f64>, depth: u32) -> Result<()> {
    if values.len() <= NETWORK_SIZE {
        return sort_small(values, out);
    }
    if depth == 0 || values.is_sorted() {
        let start = out.len();
        memory::append(out, values)?;
        if depth == 0 {
            out[start..].sort_unstable_by(f64::total_cmp);
        }
        return Ok(());
    }
    interrupt::check()?;
    let mut part = Buffer::default();
    let few: [f64; 15] = std::array::from_fn(|i| values[(2 * i + 1) * values.len() / 30]);
    sort_small(&few, &mut part)?;
    let pivot = part[few.len() / 2];

    // Draws equal to the pivot are only counted, so ties make the sort quicker.
    let start = out.len();
    part.clear();
    if pivot > f64::NEG_INFINITY {
        keep_between(values, [f64::NEG_INFINITY, pivot.next_down()], &mut part)?;
    }
    sort_within(&part, out, depth - 1)?;
    part.clear();
    if pivot < f64::INFINITY {
        keep_between(values, [pivot.next_up(), f64::INFINITY], &mut part)?;
    }
    memory::resize(out, start + values.len() - part.len(), pivot)?;
    sort_within(&part, out, depth - 1)
}
