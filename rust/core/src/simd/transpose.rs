//! Turning rows of adjacent parameters into one run of draws for each.

// The steps are unsafe only in needing a CPU that supports their vector type.
#![allow(unsafe_op_in_unsafe_fn)]

use super::backend::{Kernel, run};
use super::lanes::{Isa, Lanes, Real, Sortable, prefetch};
use super::scalar::One;

/// How many rows ahead to prefetch. Rows are often a page apart, which the hardware does not follow.
const LOOKAHEAD: usize = 16;

/// Copies a table whose rows start `stride` apart in `table` to `out`, where its columns start
/// `pitch` apart.
pub fn transpose<T: Real>(
    table: &[T],
    stride: usize,
    shape: [usize; 2],
    out: &mut [f64],
    pitch: usize,
) {
    let [rows, columns] = shape;
    let fits = |len: usize, count: usize, step: usize, last: usize| {
        (count - 1)
            .checked_mul(step)
            .is_some_and(|start| start < len && last <= len - start)
    };
    assert!(rows > 0 && columns > 0);
    assert!(fits(table.len(), rows, stride, columns) && fits(out.len(), columns, pitch, rows));
    run(Transpose {
        table: table.as_ptr(),
        stride,
        shape,
        out: out.as_mut_ptr(),
        pitch,
    });
}

/// Every element of `shape` is in bounds on both sides.
struct Transpose<T> {
    table: *const T,
    stride: usize,
    shape: [usize; 2],
    out: *mut f64,
    pitch: usize,
}

impl<T: Real> Kernel for Transpose<T> {
    type Output = ();

    #[inline(always)]
    unsafe fn run<I: Isa>(self) {
        if self.shape[0].min(self.shape[1]) >= I::F64::COUNT {
            self.by_squares::<I::F64>();
        } else {
            self.by_squares::<One<f64>>();
        }
    }
}

impl<T: Real> Transpose<T> {
    /// The table must be at least a vector long and wide. The last squares overlap their neighbours.
    #[inline(always)]
    unsafe fn by_squares<V: Sortable>(&self) {
        let ([rows, columns], side) = (self.shape, V::COUNT);
        for band in 0..rows.div_ceil(side) {
            let row = (band * side).min(rows - side);
            for ahead in row + LOOKAHEAD..row + LOOKAHEAD + side {
                let start = self
                    .table
                    .wrapping_add(ahead.wrapping_mul(self.stride))
                    .cast::<u8>();
                for line in 0..=(columns * size_of::<T>()).div_ceil(64) {
                    prefetch(start.wrapping_add(64 * line));
                }
            }
            for square in 0..columns.div_ceil(side) {
                let column = (square * side).min(columns - side);
                // SAFETY: the square lies within `shape`.
                unsafe {
                    let mut lines = [V::splat(0.0); 8];
                    for (i, line) in lines[..side].iter_mut().enumerate() {
                        *line = T::load_wide(self.table.add((row + i) * self.stride + column));
                    }
                    flip_square(&mut lines);
                    for (i, &line) in lines[..side].iter().enumerate() {
                        self.out
                            .add((column + i) * self.pitch + row)
                            .cast::<V>()
                            .write_unaligned(line);
                    }
                }
            }
        }
    }
}

/// Transposes the first `V::COUNT` lines.
#[inline(always)]
pub(super) unsafe fn flip_square<V: Sortable>(lines: &mut [V; 8]) {
    swap_blocks::<V, 1>(lines);
    swap_blocks::<V, 2>(lines);
    swap_blocks::<V, 4>(lines);
}

/// Swaps bit `BIT` of each value's line number with that of its lane number.
#[inline(always)]
unsafe fn swap_blocks<V: Sortable, const BIT: usize>(lines: &mut [V; 8]) {
    for i in 0..V::COUNT {
        if BIT < V::COUNT && i & BIT == 0 {
            let (a, b) = (lines[i], lines[i + BIT]);
            (lines[i], lines[i + BIT]) =
                (a.blend(b.exchange(BIT), BIT), a.exchange(BIT).blend(b, BIT));
        }
    }
}
