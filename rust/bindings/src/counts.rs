//! Bindings of the shortest intervals of count distributions.

use pyo3::prelude::*;

#[pymodule]
pub mod counts {
    use credspan_core::counts::{self, Counts};
    use numpy::{PyArray1, PyUntypedArray};

    use super::*;
    use crate::blocks::floats;
    use crate::call::detached;

    #[pyfunction]
    fn shortest<'py>(
        scales: &Bound<'py, PyUntypedArray>,
        offsets: &Bound<'py, PyUntypedArray>,
        sign: f64,
        prob: f64,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let py = scales.py();
        let batch = floats(scales)?.iter().zip(floats(offsets)?);
        let batch = batch.map(|(&scale, &offset)| Counts {
            scale,
            offset,
            sign,
        });
        let ends = detached(py, || counts::shortest(batch, prob))?;
        Ok(PyArray1::from_vec(py, ends))
    }
}
