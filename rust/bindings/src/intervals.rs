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
    fn of_chain(
        kind: &str,
        chain: &Bound<'_, PyAny>,
        level: &Bound<'_, PyAny>,
    ) -> PyResult<Option<(f64, f64)>> {
        let (Ok(chain), Ok(level)) = (
            chain.cast_exact::<PyUntypedArray>(),
            level.cast_exact::<PyFloat>(),
        ) else {
            return Ok(None);
        };
        let level = level.value();
        let plain = chain.ndim() == 1 && level > 0.0 && level <= 1.0;
        let Some(values) = plain.then(|| strided(chain, 1).ok()).flatten() else {
            return Ok(None);
        };
        let row = detached(chain.py(), || {
            answer(kind, &[level], None, &[Block::new(values)])
        })?;
        Ok(Some((row[0], row[row.len() - 1])))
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
