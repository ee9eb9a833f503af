//! Bindings of joint regions and bands.

use pyo3::prelude::*;

#[pymodule]
pub mod joint {}
