//! Bindings of highest-density regions.

use credspan_core::density::Region;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyType;

/// A `credspan.Region`; the undefined one for a parameter without a result.
pub fn to_python<'py>(py: Python<'py>, region: Option<&Region>) -> PyResult<Bound<'py, PyAny>> {
    static CLASS: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    let class = CLASS.import(py, "credspan._results.region", "Region")?;
    let Some(region) = region else {
        return class.call_method0("undefined");
    };
    let pieces = region.pieces.iter();
    let ends: Vec<_> = pieces.clone().map(|p| (p.lower, p.upper)).collect();
    let (masses, modes): (Vec<_>, Vec<_>) = pieces.map(|p| (p.mass, p.mode)).unzip();
    class.call1((
        ends,
        masses,
        modes,
        region.level,
        region.period,
        region.mass,
    ))
}

/// The core's `Curve`, which Python receives as a dict.
#[derive(IntoPyObject)]
struct Curve {
    stretches: Vec<Vec<(f64, f64)>>,
    points: Vec<(f64, f64)>,
    cells: Vec<(f64, f64)>,
}

#[pymodule]
pub mod regions {
    use credspan_core::density::Estimator;
    use credspan_core::{Prob, Result, batch};
    use numpy::PyArray1;
    use pyo3::prelude::*;

    use super::{Curve, to_python};
    use crate::blocks::{PyBlock, with_blocks};

    #[pyfunction]
    fn hpd_region<'py>(
        py: Python<'py>,
        probs: Vec<f64>,
        blocks: Vec<PyBlock<'py>>,
    ) -> PyResult<Bound<'py, PyArray1<Py<PyAny>>>> {
        let rows = with_blocks(py, &blocks, |blocks| {
            let probs = probs.iter().map(|&prob| Prob::new(prob));
            let probs = probs.collect::<Result<Vec<_>>>()?;
            batch::map(blocks, |column, estimator: &mut Estimator| {
                let fit = estimator.sort_and_fit(column)?;
                Ok(Vec::from_iter(probs.iter().map(|&prob| fit.region(prob))))
            })
        })?;
        let mut regions = Vec::new();
        for row in &rows {
            for level in 0..probs.len() {
                regions.push(to_python(py, row.as_ref().map(|row| &row[level]))?.unbind());
            }
        }
        Ok(PyArray1::from_vec(py, regions))
    }

    #[pyfunction]
    fn curves<'py>(py: Python<'py>, blocks: Vec<PyBlock<'py>>) -> PyResult<Vec<Curve>> {
        let curves = with_blocks(py, &blocks, |blocks| {
            batch::map(blocks, |column, estimator: &mut Estimator| {
                Ok(estimator.sort_and_fit(column)?.curve())
            })
        })?;
        let named = curves.into_iter().map(Option::unwrap_or_default);
        Ok(Vec::from_iter(named.map(|curve| Curve {
            stretches: curve.stretches,
            points: curve.points,
            cells: curve.cells,
        })))
    }

    #[pyfunction]
    fn mode<'py>(
        py: Python<'py>,
        blocks: Vec<PyBlock<'py>>,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let modes = with_blocks(py, &blocks, |blocks| {
            batch::map_rows(blocks, 1, |column, estimator: &mut Estimator, row| {
                row[0] = estimator.sort_and_fit(column)?.mode();
                Ok(())
            })
        })?;
        Ok(PyArray1::from_vec(py, modes))
    }
}
