//! Turns a fuzzer's bytes into the arrays and options that Python can hand to the core.

mod case;
mod numbers;

pub use case::{Case, elements};
pub use numbers::{Level, Number, Series};

use std::fmt::Debug;

use credspan_core::simd::Backend;

/// The result of `work`, which must be the same on every back end of this CPU.
pub fn on_every_backend<R: Debug>(work: impl Fn() -> R) -> R {
    let mut results = Backend::supported().map(|backend| {
        Backend::select(backend.name()).unwrap();
        work()
    });
    // As text, NaN equals NaN. The two zeros are one value to a sort, so either may come out.
    let text = |result: &R| format!("{result:?}").replace("-0.0", "0.0");
    let first = results.next().unwrap();
    results.for_each(|other| assert_eq!(text(&first), text(&other)));
    first
}
