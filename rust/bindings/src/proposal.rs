//! Bindings of the sampler's mixture of flows. Results are flat, row after row.

use pyo3::prelude::*;

#[pymodule]
pub mod proposal {
    use credspan_core::proposal::{self, Flow, FlowParts, Noise};
    use numpy::{PyArray1, PyUntypedArray};
    use pyo3::exceptions::PyValueError;

    use super::*;
    use crate::blocks::floats;
    use crate::call::{detached, exception};

    type Array<'py> = Bound<'py, PyUntypedArray>;
    type Floats<'py> = Bound<'py, PyArray1<f64>>;
    type Labelled<'py> = (Floats<'py>, Bound<'py, PyArray1<i64>>);

    #[pymodule_export]
    const KNOTS: usize = proposal::KNOTS;

    #[pyfunction]
    fn basis<'py>(rows: usize, values: Array<'py>, knots: Array<'py>) -> PyResult<Floats<'py>> {
        let (py, values, knots) = (values.py(), floats(&values)?, floats(&knots)?);
        let terms = detached(py, || Ok(proposal::basis(rows, values, knots)))?;
        Ok(PyArray1::from_vec(py, terms))
    }

    #[pyclass(frozen)]
    struct Mixture(proposal::Mixture);

    #[pymethods]
    impl Mixture {
        #[new]
        fn new(
            flows: Vec<Bound<'_, PyAny>>,
            log_weights: Vec<f64>,
            student: (f64, f64, f64),
            single: (f64, f64),
        ) -> PyResult<Self> {
            let flows = flows.iter().map(flow).collect::<PyResult<Vec<_>>>()?;
            let size = flows.first().map_or(0, Flow::size);
            let same = flows.iter().all(|flow| flow.size() == size);
            if size == 0 || !same || log_weights.len() != flows.len() {
                return Err(PyValueError::new_err(
                    "a mixture needs flows of one size, and a weight for each",
                ));
            }
            Ok(Self(proposal::Mixture {
                flows,
                log_weights,
                noise: Noise::new(size, student, single),
                size,
            }))
        }

        fn forward<'py>(&self, points: Array<'py>, labels: Vec<usize>) -> PyResult<Floats<'py>> {
            mapped(&points, |rows| self.0.forward(rows, &labels))
        }

        fn inverse<'py>(&self, noise: Array<'py>, labels: Vec<usize>) -> PyResult<Floats<'py>> {
            mapped(&noise, |rows| self.0.inverse(rows, &labels))
        }

        fn noise_log_density<'py>(
            &self,
            noise: Array<'py>,
            labels: Vec<usize>,
        ) -> PyResult<Floats<'py>> {
            mapped(&noise, |rows| self.0.noise_log_density(rows, &labels))
        }

        fn evaluate<'py>(&self, points: Array<'py>, uniforms: Array) -> PyResult<Labelled<'py>> {
            let uniforms = floats(&uniforms)?;
            labelled(&points, |rows| self.0.evaluate(rows, uniforms))
        }

        fn nearest<'py>(&self, points: Array<'py>) -> PyResult<Labelled<'py>> {
            labelled(&points, |rows| self.0.nearest(rows))
        }
    }

    fn flow(given: &Bound<'_, PyAny>) -> PyResult<Flow> {
        let field = |name: &str| -> PyResult<Vec<f64>> {
            Ok(floats(given.getattr(name)?.cast::<PyUntypedArray>()?)?.to_vec())
        };
        let parts = FlowParts {
            order: given.getattr("order")?.extract()?,
            centre: field("centre")?,
            scale: field("scale")?,
            linear: field("linear")?,
            knots: field("knots")?,
            means: field("means")?,
            log_scales: field("log_scales")?,
            grid: field("grid")?,
            quantiles: field("quantiles")?,
            picks: field("picks")?,
        };
        Flow::new(parts).map_err(exception)
    }

    fn mapped<'py>(
        array: &Array<'py>,
        work: impl FnOnce(&[f64]) -> Vec<f64> + Send,
    ) -> PyResult<Floats<'py>> {
        let (py, rows) = (array.py(), floats(array)?);
        Ok(PyArray1::from_vec(py, detached(py, || Ok(work(rows)))?))
    }

    fn labelled<'py>(
        array: &Array<'py>,
        work: impl FnOnce(&[f64]) -> (Vec<f64>, Vec<usize>) + Send,
    ) -> PyResult<Labelled<'py>> {
        let (py, rows) = (array.py(), floats(array)?);
        let (values, labels) = detached(py, || Ok(work(rows)))?;
        let labels = labels.into_iter().map(|label| label as i64);
        Ok((
            PyArray1::from_vec(py, values),
            PyArray1::from_iter(py, labels),
        ))
    }
}
