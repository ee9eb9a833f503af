//! Bindings of `hpd`, `eti` and `quantile`.

use credspan_core::batch::Block;
use credspan_core::interval::{Method, Request, evaluate};
use credspan_core::{Error, Prob, Result, Share};
use pyo3::prelude::*;

#[pymodule]
pub mod intervals {
    use numpy::{PyArray1, PyUntypedArray, PyUntypedArrayMethods};
    use pyo3::types::PyFloat;

    use super::*;
    use crate::blocks::{PyBlock, strided, with_blocks};
    use crate::call::detached;

    #[pyfunction]
    fn of_blocks<'py>(
        py: Python<'py>,
        kind: &str,
        levels: Vec<f64>,
        method: Option<&str>,
        blocks: Vec<PyBlock<'py>>,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let rows = with_blocks(py, &blocks, |blocks| answer(kind, &levels, method, blocks))?;
        Ok(PyArray1::from_vec(py, rows))
    }

    #[pyfunction]
    fn of_array<'py>(
        kind: &str,
        level: f64,
        array: &Bound<'py, PyUntypedArray>,
        draw_ndim: usize,
    ) -> PyResult<Option<[Bound<'py, PyAny>; 2]>> {
        let py = array.py();
        let Ok(values) = strided(array, draw_ndim) else {
            return Ok(None);
        };
        let rows = detached(py, || answer(kind, &[level], None, &[Block::new(values)]))?;
        let (shape, width) = (
            &array.shape()[draw_ndim..],
            if kind == "quantile" { 1 } else { 2 },
        );
        let end = |end: usize| {
            if shape.is_empty() {
                return Ok(PyFloat::new(py, rows[end]).into_any());
            }
            let flat = PyArray1::from_iter(py, rows.iter().copied().skip(end).step_by(width));
            if shape.len() == 1 {
                Ok(flat.into_any())
            } else {
                flat.call_method1("reshape", (shape,))
            }
        };
        Ok(Some([end(0)?, end(width - 1)?]))
    }
}

fn answer(kind: &str, levels: &[f64], method: Option<&str>, blocks: &[Block]) -> Result<Vec<f64>> {
    let method = match method {
        None => None,
        Some("linear") => Some(Method::Linear),
        Some("inverted_cdf") => Some(Method::InvertedCdf),
        Some("order") => Some(Method::Order),
        Some(other) => return Err(Error::invalid(format!("unknown method {other:?}"))),
    };
    let probs = || {
        levels
            .iter()
            .map(|&level| Prob::new(level))
            .collect::<Result<Vec<_>>>()
    };
    let shares: Vec<_> = match kind {
        "hpd" => return evaluate(blocks, Request::Hpd(&probs()?)),
        "eti" => {
            let probs = probs()?;
            (0..2)
                .flat_map(|end| probs.iter().map(move |prob| prob.tails()[end]))
                .collect()
        }
        _ => levels
            .iter()
            .map(|&q| Share::new(q))
            .collect::<Result<_>>()?,
    };
    evaluate(blocks, Request::Quantiles(&shares, method))
}
