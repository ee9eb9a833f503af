//! Putting draws in order, in full or only as far as a statistic needs.

mod sort;

pub use sort::{Sorted, Sorter};
