//! The only unsafe code in the core: a few primitives for each back end ([`lanes`]), the two kernels
//! written once over them ([`filter`], [`network`]), and the choice of back end at run time.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod backend;
mod filter;
mod lanes;
#[cfg(target_arch = "aarch64")]
mod neon;
mod network;
mod scalar;

pub use backend::Backend;
pub use filter::{Real, keep_between, keep_outside};
pub use network::{NETWORK_SIZE, sort_small};

use backend::{Kernel, run};
use lanes::Isa;

/// Compiles `work` once per back end, so that the compiler vectorises it for this CPU. Mark the
/// closure `#[inline(always)]`. Rust never fuses or reorders float operations, so every back end
/// gives the same bits.
#[inline]
pub fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    struct Plain<F>(F);
    impl<R, F: FnOnce() -> R> Kernel for Plain<F> {
        type Output = R;

        #[inline(always)]
        unsafe fn run<I: Isa>(self) -> R {
            self.0()
        }
    }
    run(Plain(work))
}

/// Starts loading the cache line that holds `bytes[index]`, if there is one.
#[inline(always)]
pub fn prefetch(bytes: &[u8], index: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64, and a prefetch never faults, whatever its address.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(bytes.as_ptr().wrapping_add(index).cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (bytes, index); // Stable Rust has no prefetch here; the hardware's own has to do.
}

#[cfg(test)]
mod tests;
