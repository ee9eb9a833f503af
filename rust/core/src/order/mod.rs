//! Putting draws in order, in full or only as far as a statistic needs.

mod histogram;
mod quicksort;
mod rank_range;
mod sample;
mod sort;
pub(crate) mod tails;
mod value_counts;
pub(crate) mod weighted_tails;

pub(crate) use histogram::Bin;
pub use rank_range::RankRange;
pub use sort::{Sorted, Sorter};
