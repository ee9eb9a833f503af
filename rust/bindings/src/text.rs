//! Bindings of the text reader.

use pyo3::prelude::*;

#[pymodule]
pub mod text {}
