//! Copying draws out of a strided array, as floats, one parameter after another.

use std::ops::Range;

use super::strided::{Element, Strided, innermost, offset};
use crate::simd::{Real, prefetch, vectorised};
use crate::{Result, interrupt, memory};

/// Rows copied per parameter before moving to the next, so that their cache lines stay loaded.
const ROWS_PER_PASS: usize = 256;
/// Values in a piece of a stream: few enough to stay in the first-level cache.
const PIECE: usize = 4096;
/// The side of the squares in which (draw, parameter) input is transposed.
const SIDE: usize = 4;
/// How many rows ahead of a transposition to prefetch. Rows are often a page apart, which the
/// hardware does not follow.
const LOOKAHEAD: isize = 24;

/// Calls `$method` with its arguments as a tuple, and a function that turns an element's bytes into a `T`.
macro_rules! decoding {
    ($self:ident.$method:ident $arguments:tt) => {
        decoding!($self.$method $arguments:
            F64 f64, F32 f32, I64 i64, I32 i32, I16 i16, I8 i8, U64 u64, U32 u32, U16 u16, U8 u8)
    };
    ($self:ident.$method:ident $arguments:tt: $($variant:ident $type:ty),*) => {
        match ($self.element, $self.swapped) {
            $((Element::$variant, false) => {
                $self.$method($arguments, |bytes| T::from_f64(<$type>::from_ne_bytes(bytes) as f64))
            }
            (Element::$variant, true) => $self.$method($arguments, |mut bytes| {
                <[u8]>::reverse(&mut bytes);
                T::from_f64(<$type>::from_ne_bytes(bytes) as f64)
            }),)*
        }
    };
}

impl Strided<'_> {
    /// Copies a range of draws of some parameters into `out`.
    pub fn gather<T: Real>(
        &self,
        columns: Range<usize>,
        draws: Range<usize>,
        out: &mut [T],
    ) -> Result<()> {
        let run = innermost(&self.draw_axes);
        let mut draw = draws.start;
        while draw < draws.end {
            let most = if columns.len() > 1 {
                ROWS_PER_PASS
            } else {
                PIECE
            };
            let rows = (run.len - draw % run.len).min(draws.end - draw).min(most);
            let start = self.origin + offset(&self.draw_axes, draw);
            let out = &mut out[draw - draws.start..];
            decoding!(self.copy_rows(start, rows, columns.clone(), draws.len(), out));
            if (draw + rows) >> 16 != draw >> 16 {
                interrupt::check()?;
            }
            draw += rows;
        }
        Ok(())
    }

    /// Copies chosen draws of one parameter into `out`.
    pub fn pick<T: Real>(&self, column: usize, draws: &[u32], out: &mut [T]) {
        decoding!(self.copy_picked(column, draws, out));
    }

    /// Calls `visit` with a parameter's place in `columns`, the number of a first draw, and the draws
    /// from there, until it has seen them all. They are read in place where that is possible.
    pub fn stream<T: Real>(
        &self,
        columns: Range<usize>,
        draws: Range<usize>,
        buffer: &mut Vec<f64>,
        mut visit: impl FnMut(usize, usize, &[T]) -> Result<()>,
    ) -> Result<()> {
        if columns.len() == 1
            && let Some(all) = self.contiguous::<T>(columns.start)
        {
            let pieces = all[draws.clone()].chunks(PIECE).zip(draws.step_by(PIECE));
            return pieces
                .into_iter()
                .try_for_each(|(piece, first)| visit(0, first, piece));
        }
        let rows = (PIECE / columns.len()).max(ROWS_PER_PASS / 2);
        let buffer: &mut [T] =
            bytemuck::cast_slice_mut(memory::scratch(buffer, rows * columns.len())?);
        for first in draws.clone().step_by(rows) {
            let rows = rows.min(draws.end - first);
            let buffer = &mut buffer[..rows * columns.len()];
            self.gather(columns.clone(), first..first + rows, buffer)?;
            for (slot, piece) in buffer.chunks_exact(rows).enumerate() {
                visit(slot, first, piece)?;
            }
        }
        Ok(())
    }

    fn element_at<const SIZE: usize>(&self, at: isize) -> [u8; SIZE] {
        *self.bytes[at as usize..]
            .first_chunk()
            .expect("an element is inside the extent")
    }

    fn copy_picked<T, const SIZE: usize>(
        &self,
        (column, draws, out): (usize, &[u32], &mut [T]),
        decode: impl Fn([u8; SIZE]) -> T,
    ) {
        let start = self.origin + offset(&self.column_axes, column);
        for (out, &draw) in out.iter_mut().zip(draws) {
            *out = decode(self.element_at(start + offset(&self.draw_axes, draw as usize)));
        }
    }

    /// Copies `rows` evenly spaced draws from byte `start`. Parameters are `pitch` apart in `out`.
    fn copy_rows<T: Copy, const SIZE: usize>(
        &self,
        (start, rows, columns, pitch, out): (isize, usize, Range<usize>, usize, &mut [T]),
        decode: impl Fn([u8; SIZE]) -> T,
    ) {
        let (stride, across) = (
            innermost(&self.draw_axes).stride,
            innermost(&self.column_axes),
        );
        let side_by_side = across.stride == SIZE as isize
            && columns.len() >= SIDE
            && columns.start % across.len + columns.len() <= across.len;
        let mut done = (0, 0);
        if side_by_side {
            done = (rows - rows % SIDE, columns.len() - columns.len() % SIDE);
            let start = start + offset(&self.column_axes, columns.start);
            self.transpose(start, done, pitch, out, &decode);
        }
        for (slot, column) in columns.enumerate() {
            let first = if slot < done.1 { done.0 } else { 0 };
            if first == rows {
                continue;
            }
            let start = start + offset(&self.column_axes, column) + first as isize * stride;
            let out = &mut out[slot * pitch..][first..rows];
            if stride == SIZE as isize {
                let (elements, _) = self.bytes[start as usize..].as_chunks();
                vectorised(
                    #[inline(always)]
                    || {
                        out.iter_mut()
                            .zip(elements)
                            .for_each(|(out, &bytes)| *out = decode(bytes))
                    },
                );
            } else {
                for (out, row) in out.iter_mut().zip(0..) {
                    *out = decode(self.element_at(start + row * stride));
                }
            }
        }
    }

    /// Copies whole squares of draws of adjacent parameters.
    fn transpose<T: Copy, const SIZE: usize>(
        &self,
        start: isize,
        (rows, columns): (usize, usize),
        pitch: usize,
        out: &mut [T],
        decode: &impl Fn([u8; SIZE]) -> T,
    ) {
        let stride = innermost(&self.draw_axes).stride;
        vectorised(
            #[inline(always)]
            || {
                for row in (0..rows).step_by(SIDE) {
                    let lines: [&[[[u8; SIZE]; SIDE]]; SIDE] = std::array::from_fn(|i| {
                        let at = start + (row + i) as isize * stride;
                        for line in (0..columns * SIZE + 63).step_by(64) {
                            prefetch(
                                self.bytes,
                                ((at + LOOKAHEAD * stride) as usize).wrapping_add(line),
                            );
                        }
                        self.bytes[at as usize..][..columns * SIZE]
                            .as_chunks()
                            .0
                            .as_chunks()
                            .0
                    });
                    for square in 0..columns / SIDE {
                        let values = lines.map(|line| line[square].map(decode));
                        for i in 0..SIDE {
                            let to = (square * SIDE + i) * pitch + row;
                            out[to..to + SIDE].copy_from_slice(&values.map(|line| line[i]));
                        }
                    }
                }
            },
        );
    }
}
