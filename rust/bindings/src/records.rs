//! The core's records as NumPy structured arrays, whose fields Python reads by name.

use credspan_core::{Record, memory};
use numpy::{PyArray1, PyArrayDescr};
use pyo3::prelude::*;

use crate::call::exception;

/// Adds the dtype of `R` to a module, under `name`.
pub fn export<R: Record>(module: &Bound<'_, PyModule>, name: &str) -> PyResult<()> {
    let fields = Vec::from_iter(R::FIELDS.iter().map(|&field| (field, "f8")));
    module.add(name, PyArrayDescr::new(module.py(), fields)?)
}

/// A 1-D array of `count` records, whose `dtype` came from [`export`].
pub fn array<'py, R: Record>(
    dtype: Bound<'py, PyAny>,
    count: usize,
    records: impl Iterator<Item = R>,
) -> PyResult<Bound<'py, PyAny>> {
    let mut table = memory::filled(count * R::FIELDS.len(), f64::NAN).map_err(exception)?;
    for (slot, value) in table.iter_mut().zip(records.flat_map(R::values)) {
        *slot = value;
    }
    PyArray1::from_vec(dtype.py(), table).call_method1("view", (dtype,))
}
