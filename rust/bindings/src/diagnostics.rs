//! Bindings of Monte Carlo diagnostics.

use pyo3::prelude::*;

#[pymodule]
pub mod diagnostics {}
