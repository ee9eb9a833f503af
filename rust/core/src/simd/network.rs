//! Batcher's bitonic sorting network, for short runs.
//!
//! With `n` vectors, the value of rank `lane * n + vector` ends in that lane of that vector. All but
//! the longest comparisons are then between whole vectors, and need no shuffle.

// The merge steps are unsafe only in needing a CPU that supports their vector type.
#![allow(unsafe_op_in_unsafe_fn)]

use std::mem::MaybeUninit;

use super::backend::{Kernel, run};
use super::lanes::{Isa, Lanes, Sortable};
use super::transpose::flip_square;
use crate::Result;

/// The most values that [`sort_small`] takes.
pub const NETWORK_SIZE: usize = 512;

/// Vectors that are worked on in registers at once.
const GROUP: usize = 8;

/// Appends `values` to `out` in ascending order. They hold no NaN; a zero may change its sign.
pub fn sort_small(values: &[f64], out: &mut Vec<f64>) -> Result<()> {
    out.try_reserve(values.len().next_power_of_two().max(GROUP * 8))?;
    run(Network { values, out });
    Ok(())
}

struct Network<'a> {
    values: &'a [f64],
    out: &'a mut Vec<f64>,
}

#[repr(align(64))]
struct Padded(MaybeUninit<[f64; NETWORK_SIZE]>);

impl Kernel for Network<'_> {
    type Output = ();

    #[inline(always)]
    unsafe fn run<I: Isa>(self) {
        let (len, lanes) = (self.values.len(), I::F64::COUNT);
        let size = len.next_power_of_two().max(GROUP * lanes);
        assert!(size <= NETWORK_SIZE && size <= self.out.capacity() - self.out.len());
        let mut padded = Padded(MaybeUninit::uninit());
        let start = padded.0.as_mut_ptr().cast::<f64>();
        // SAFETY: `size` values fit in both buffers, and are written before they are read. The padded
        // one is aligned for every vector type. The caller vouches for the CPU.
        unsafe {
            start.copy_from_nonoverlapping(self.values.as_ptr(), len);
            (len..size).for_each(|i| start.add(i).write(f64::INFINITY));
            let vectors = std::slice::from_raw_parts_mut(start.cast::<I::F64>(), size / lanes);
            sort(vectors);
            let out = self.out.as_mut_ptr().add(self.out.len());
            for (square, rows) in vectors.chunks_exact(lanes).enumerate() {
                let mut lines = std::array::from_fn(|i| rows[i % lanes]);
                flip_square(&mut lines);
                for (lane, &line) in lines[..lanes].iter().enumerate() {
                    out.add(lane * vectors.len() + square * lanes)
                        .cast::<I::F64>()
                        .write_unaligned(line);
                }
            }
            self.out.set_len(self.out.len() + len);
        }
    }
}

/// Compares and exchanges pairs of vectors in a group.
macro_rules! exchange {
    ($group:ident: $($a:literal $b:literal),*) => {
        $(($group[$a], $group[$b]) = $group[$a].order($group[$b]);)*
    };
}

/// Sorts a power of two of vectors, at least a group.
#[inline(always)]
unsafe fn sort<V: Sortable>(vectors: &mut [V]) {
    for group in vectors.as_chunks_mut::<GROUP>().0 {
        // The 19 comparisons that sort eight inputs (Knuth, TAOCP 5.3.4).
        let mut g = *group;
        exchange!(g: 0 2, 1 3, 4 6, 5 7, 0 4, 1 5, 2 6, 3 7, 0 1, 2 3, 4 5, 6 7);
        exchange!(g: 2 4, 3 5, 1 4, 3 6, 1 2, 3 4, 5 6);
        *group = g;
    }
    let mut run = 2 * GROUP;
    while run <= vectors.len() {
        for pair in vectors.chunks_exact_mut(run) {
            let (first, second) = pair.split_at_mut(run / 2);
            for (a, b) in first.iter_mut().zip(second.iter_mut().rev()) {
                (*a, *b) = a.order(*b);
            }
        }
        finish(vectors, run / 4);
        run *= 2;
    }
    merge_lanes::<V, 2>(vectors);
    merge_lanes::<V, 4>(vectors);
    merge_lanes::<V, 8>(vectors);
}

/// Merges sorted runs of `LANES / 2` lanes into runs of `LANES`.
#[inline(always)]
unsafe fn merge_lanes<V: Sortable, const LANES: usize>(vectors: &mut [V]) {
    if LANES > V::COUNT {
        return;
    }
    let half = vectors.len() / 2;
    let (first, second) = vectors.split_at_mut(half);
    for (a, b) in first.iter_mut().zip(second.iter_mut().rev()) {
        let (low, high) = a.order(b.exchange(LANES - 1));
        *a = finish_lanes::<V, LANES>(low.blend(high, LANES / 2));
        *b = finish_lanes::<V, LANES>(high.blend(low, LANES / 2).exchange(LANES - 1));
    }
    finish(vectors, half);
}

/// The steps of a merge of `LANES` lanes that stay within a vector.
#[inline(always)]
unsafe fn finish_lanes<V: Sortable, const LANES: usize>(mut vector: V) -> V {
    for bit in [2, 1] {
        if bit <= LANES / 4 {
            let (low, high) = vector.order(vector.exchange(bit));
            vector = low.blend(high, bit);
        }
    }
    vector
}

/// The steps of a merge that compare vectors `distance` apart, and each half of that.
#[inline(always)]
unsafe fn finish<V: Sortable>(vectors: &mut [V], mut distance: usize) {
    while distance >= GROUP {
        for pair in vectors.chunks_exact_mut(2 * distance) {
            let (first, second) = pair.split_at_mut(distance);
            for (a, b) in first.iter_mut().zip(second) {
                (*a, *b) = a.order(*b);
            }
        }
        distance /= 2;
    }
    for group in vectors.as_chunks_mut::<GROUP>().0 {
        let mut g = *group;
        exchange!(g: 0 4, 1 5, 2 6, 3 7, 0 2, 1 3, 4 6, 5 7, 0 1, 2 3, 4 5, 6 7);
        *group = g;
    }
}
