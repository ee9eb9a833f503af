//! Putting draws in order, in full or only as far as a statistic needs.

mod histogram;
mod quicksort;
mod sample;
mod slab;
mod sort;
pub(crate) mod tails;
mod tally;
pub(crate) mod weighted_tails;

pub(crate) use histogram::Bin;
pub use slab::Slab;
pub use sort::{Sorted, Sorter};
