//! Bindings of highest-density regions.

use pyo3::prelude::*;

#[pymodule]
pub mod regions {}
