//! Copying out the values that lie inside or outside a range, without a branch per value.

use super::backend::{Kernel, run};
use super::lanes::{Isa, Lanes};
use super::scalar::One;
use crate::Result;

/// A float type that is filtered at its own width.
pub trait Real: bytemuck::Pod + Default + PartialOrd + Into<f64> + Send + Sync {
    type Vector<I: Isa>: Lanes<Element = Self>;

    fn from_f64(value: f64) -> Self;
}

impl Real for f64 {
    type Vector<I: Isa> = I::F64;

    #[inline(always)]
    fn from_f64(value: f64) -> Self {
        value
    }
}

impl Real for f32 {
    type Vector<I: Isa> = I::F32;

    #[inline(always)]
    fn from_f64(value: f64) -> Self {
        value as f32
    }
}

/// Appends to `out` each of `values` whose key is NaN or outside `low..=high`.
#[inline]
pub fn keep_outside<T: Real>(
    keys: &[T],
    values: &[T],
    limits: [T; 2],
    out: &mut Vec<f64>,
) -> Result<()> {
    out.try_reserve(keys.len())?;
    run(Filter::<T, false> {
        keys,
        values,
        limits,
        out,
    });
    Ok(())
}

/// Appends to `out` the values in `low..=high`, and returns how many lie below.
#[inline]
pub fn keep_between(values: &[f64], limits: [f64; 2], out: &mut Vec<f64>) -> Result<usize> {
    // Room is made a piece at a time, since few of the values may be kept.
    values.chunks(4096).try_fold(0, |below, values| {
        out.try_reserve(values.len())?;
        Ok(below
            + run(Filter::<f64, true> {
                keys: values,
                values,
                limits,
                out,
            }))
    })
}

struct Filter<'a, T, const INSIDE: bool> {
    keys: &'a [T],
    values: &'a [T],
    limits: [T; 2],
    out: &'a mut Vec<f64>,
}

impl<T: Real, const INSIDE: bool> Kernel for Filter<'_, T, INSIDE> {
    type Output = usize;

    #[inline(always)]
    unsafe fn run<I: Isa>(mut self) -> usize {
        let len = self.keys.len();
        assert!(self.values.len() == len && self.out.capacity() - self.out.len() >= len);
        let whole = len - len % <T::Vector<I>>::COUNT;
        // SAFETY: the caller vouches for the CPU, and the assertion for the ranges and the room.
        unsafe { self.sweep::<T::Vector<I>>(0, whole) + self.sweep::<One<T>>(whole, len) }
    }
}

impl<T: Real, const INSIDE: bool> Filter<'_, T, INSIDE> {
    /// # Safety
    /// `start..end` is a whole number of vectors within both inputs, and `out` has room for it all.
    #[inline(always)]
    unsafe fn sweep<V: Lanes<Element = T>>(&mut self, start: usize, end: usize) -> usize {
        let (keys, values, out) = (
            self.keys.as_ptr(),
            self.values.as_ptr(),
            self.out.as_mut_ptr(),
        );
        let (mut kept, mut below) = (self.out.len(), 0);
        // SAFETY: no more values are kept than were read, so a whole vector always fits at `kept`.
        // That holds whatever the values are, even if another thread is changing them.
        unsafe {
            let (low, high) = (V::splat(self.limits[0]), V::splat(self.limits[1]));
            for vector in 0..(end - start) / V::COUNT {
                let at = start + vector * V::COUNT;
                let key = V::load(keys.add(at));
                let mut mask = key.outside(low, high);
                if INSIDE {
                    mask ^= (1 << V::COUNT) - 1;
                    below += key.below(low).count_ones() as usize;
                }
                let value = if INSIDE { key } else { V::load(values.add(at)) };
                value.pack(mask, out.add(kept));
                kept += mask.count_ones() as usize;
            }
            self.out.set_len(kept);
        }
        below
    }
}
